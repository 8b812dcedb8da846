"""Every call of a MindSpore API gives an event, with or without a shape model."""

import pytest

from msfix.analysis.snippet import evaluate

SET_UP = """\
import mindspore as ms
from mindspore import dataset, nn, ops
net, x = nn.SequentialCell(nn.Dense(4, 2)), ops.ones((3, 4))
data, model = dataset.MnistDataset("data"), ms.Model(net)
"""
CALLS = {
    "ms.set_context": "ms.set_context(mode=0)",
    "ms.load_checkpoint": "ms.load_checkpoint('net.ckpt')",
    "ms.get_seed": "ms.get_seed()",
    "ms.grad": "ms.grad(net)",
    "nn.Adam": "nn.Adam([])",
    "ms.Model.train": "model.train(1, data)",
    "ms.Model.build": "model.build(data)",
    "nn.Cell.set_train": "net.set_train()",
    "nn.Cell.to_float": "net.to_float(ms.float16)",
    "nn.Cell.trainable_params": "net.trainable_params()",
    "ops.shape": "ops.shape(x)",
    "ops.pinv": "ops.pinv(x)",
    "Tensor.tolist": "x.tolist()",
    "Tensor.cholesky": "x.cholesky()",
    "dataset.Dataset.batch": "data.batch(2)",
    "dataset.Dataset.get_dataset_size": "data.get_dataset_size()",
}


@pytest.mark.parametrize("api", CALLS)
def test_the_call_gives_an_event(api):
    assert api in evaluate(SET_UP + CALLS[api]).apis - evaluate(SET_UP + "0").apis
