"""Code that looks broken at some call, where that is no proof, and fixes that would be guesses."""

import pytest

from msfix.testing import run_rules

SILENT = {
    "an-attribute-hides-a-method": """\
from mindspore import nn
class Base:
    def __init__(self, **kwargs):
        for k, v in kwargs.items():
            setattr(self, k, v)
    def normalize(self, x, mean, std):
        return x
class Proc(Base):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.normalize = nn.ReLU()
    def run(self, x):
        return self.normalize(x)
""",
    "export-takes-one-column-of-a-dataset": """\
import numpy as np
import mindspore as ms
import mindspore.dataset as ds
from mindspore import nn
class Net(nn.Cell):
    def construct(self, x):
        return x + 1
data = ds.GeneratorDataset([(np.ones((3, 4), "float32"), 0)], ["image", "label"]).batch(1)
ms.export(Net(), data, file_name="net", file_format="MINDIR")
print("exported")
""",
    "concat-of-bare-tensors-runs-on-2.0": """\
from mindspore import ops
a = ops.ones((2, 3))
print(ops.Concat()(a, a).shape)
""",
    "the-constructor-raises-first": """\
from mindspore import nn, ops
pool = nn.MaxPool2d(kernel_size=(1, 2, 2))
pool(ops.ones((1, 2, 2, 4, 4)))
""",
}
RAISES_EARLIER = {
    "one-hot-twice-raises-first": """\
from mindspore import Tensor, nn, ops
once = ops.OneHot()(Tensor([0, 1]), 3, Tensor(1.0), Tensor(0.0))
nn.SoftmaxCrossEntropyWithLogits()(ops.ones((2, 3)), ops.OneHot()(once, 3, Tensor(1.0), Tensor(0.0)))
""",
    "one-hot-of-floats-raises-first": """\
import numpy as np
from mindspore import Tensor, nn, ops
x = ops.OneHot()(Tensor(np.zeros((8, 5), "float32")), 5, Tensor(1.0), Tensor(0.0))
nn.SoftmaxCrossEntropyWithLogits()(ops.ones((8, 5)), x)
""",
}


@pytest.mark.parametrize("name", RAISES_EARLIER)
def test_only_the_call_that_raises_first_is_reported(name):
    assert run_rules(RAISES_EARLIER[name]).rules == ["input-dtype"]


@pytest.mark.parametrize("name", SILENT)
def test_no_finding(name):
    assert run_rules(SILENT[name]).rules == []


def test_an_import_that_two_folders_could_mean_is_unknown():
    files = {
        "config.py": "import mindspore\ndef check(a, b):\n    return a\n",
        "src/config.py": "import mindspore\ndef check(a):\n    return a\n",
        "src/tool/convert.py": "from config import check\ncheck(1, 2)\n",
    }
    assert run_rules(files).rules == []


def test_a_keyword_is_not_renamed_to_one_given_by_position():
    text = """\
from mindspore import ops
def f(x):
    return ops.Softmax(x, dim=-1)
"""
    outcome = run_rules(text)
    assert (outcome.rules, outcome.source) == (["unknown-keyword"], text)


def test_no_size_is_taken_from_the_wrong_axes_of_a_failed_dense():
    text = """\
from mindspore import nn, ops
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(3, 16, 1)
        self.fc = nn.Dense(8, 4)
        self.bn = nn.BatchNorm1d(4)
    def construct(self, x):
        return self.bn(self.fc(self.conv(x)))
Net()(ops.ones((2, 3, 20)))
"""
    outcome = run_rules(text, unsafe_fixes=True)
    assert (outcome.rules, outcome.source) == (["dense-in-features", "norm-features"], text)


def test_a_child_that_a_factory_picks_need_not_suit_every_branch():
    text = """\
from mindspore import nn

class Plain(nn.Cell):
    def construct(self, x):
        return x

class Net(nn.Cell):
    def __init__(self, head):
        super().__init__()
        self.head = head

    def construct(self, *inputs):
        return self.head(inputs[0], inputs[1:]) if len(inputs) > 1 else self.head(inputs[0])

def plain():
    return Net(Plain())
"""
    assert run_rules(text).rules == []
    assert run_rules(text.replace("= head", "= Plain()")).rules == ["call-arity"]
