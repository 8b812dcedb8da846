"""Containers, shape queries and training wrappers, on real MindSpore and through msfix."""

import pytest

from msfix.analysis.snippet import evaluate
from tests.library.oracle.compare import PRELUDE, RAISES, agrees, is_informative, run_real

pytest.importorskip("mindspore")

HEADER = """\
from collections import OrderedDict
net = nn.SequentialCell(nn.Dense(3, 4), nn.ReLU(), nn.Dense(4, 5))
layers = nn.CellList([nn.Dense(3, 4), nn.Dense(3, 6)])
each = nn.MSELoss("none")
mean = nn.MSELoss()
def sgd(): return nn.SGD(net.trainable_params())
def objective(x): return net(x).sum(), net(x)
class Loss(nn.LossBase):
    def construct(self, x, y): return self.get_loss(x - y)
"""

KNOWN = [
    "net(f(2, 3))",
    "net[0](f(2, 3))",
    "net[-1](f(2, 4))",
    "net[:2](f(2, 3))",
    "len(net)",
    "nn.SequentialCell([nn.Dense(3, 4), nn.Flatten()])(f(2, 5, 3))",
    "nn.SequentialCell(nn.Dense(3, 4))(f(2, 3))",
    "nn.SequentialCell(OrderedDict(a=nn.Dense(3, 4), b=nn.Dense(4, 2)))(f(2, 3))",
    "nn.SequentialCell()(f(2, 3))",
    "net.append(nn.Dense(5, 7))\nnet(f(2, 3))",
    "layers[1](f(2, 3))",
    "layers[1:][0](f(2, 3))",
    "[layer(f(2, 3)) for layer in layers]",
    "layers.insert(1, nn.Dense(3, 7))\nlayers[1](f(2, 3))",
    "layers.extend([nn.Dense(3, 7)])\nlayers[-1](f(2, 3)), len(layers)",
    "nn.CellDict({'a': nn.Dense(3, 7)})['a'](f(2, 3))",
    "net.to_float(ms.float32).set_train(False)(f(2, 3))",
    "ops.Shape()(f(2, 3)), ops.shape(f(4)), f().shape",
    "ops.Size()(f(2, 3)), ops.size(f(4)), ops.numel(f(2, 2)), f(2, 5).size, f(2, 5).numel(), f(3).nelement()",
    "ops.Rank()(f(2, 3)), ops.rank(f(4)), f().ndim, f(2, 5).dim(), f(3).ndimension()",
    "len(f(3, 2).tolist()), f(3, 2).T",
    "nn.WithLossCell(net, each)(f(2, 3), f(2, 5))",
    "nn.WithLossCell(net, mean).backbone_network(f(2, 3))",
    "nn.WithEvalCell(net, mean)(f(2, 3), f(2, 5))",
    "nn.TrainOneStepCell(nn.WithLossCell(net, each), sgd())(f(2, 3), f(2, 5))",
    "ms.value_and_grad(net)(f(2, 3))[0]",
    "ms.value_and_grad(objective, None, net.trainable_params(), has_aux=True)(f(2, 3))[0]",
    "ms.jit(net[0].construct)(f(2, 3))",
    "ms.Model(net).predict(f(2, 3))",
    "nn.get_activation('relu')(f(2, 3)), nn.get_activation('softmax')(f(2, 3)), nn.get_activation(None)",
    "Loss()(f(2, 3), f(3)), Loss('sum')(f(2, 3), f(3)), Loss(reduction='none')(f(2, 3), f(3))",
    "ops.clip_by_global_norm((f(2, 3), f(4)))",
]

PARTLY_KNOWN = [
    "net[2] = nn.Dense(4, 7)\nnet(f(2, 3))",
    "del net[2]\nnet(f(2, 3))",
    "layers[0] = nn.Dense(2, 7)\nlayers[0](f(2, 2))",
    "del layers[0]\nlayers[0](f(2, 3))",
    "net.insert_child_to_cell('2', nn.Dense(4, 7))\nnet(f(2, 3))",
    "net[0].weight = ms.Parameter(f(4, 9), 'w')\nnet(f(2, 9))",
    "net.register_forward_hook(lambda cell, inputs, output: output[0])\nnet(f(2, 3))",
    "net[0].register_forward_pre_hook(lambda cell, inputs: (f(2, 3),))\nnet(f(2, 9))",
    "nn.TrainOneStepCell(nn.WithLossCell(net, mean), sgd(), return_grad=True)(f(2, 3), f(2, 5))",
    "ms.grad(net)(f(2, 3))",
    "ms.grad(objective, has_aux=True)(f(2, 3))",
    "ops.GradOperation()(net)(f(2, 3))",
    "ops.GradOperation(sens_param=True)(net)(f(2, 3), f(2, 5))",
]

FAULTY = [
    "net(f(2, 4))",
    "layers[1](f(2, 4))",
    "f(2, 3).size(0)",
    "nn.WithLossCell(net, mean)(f(2, 3), f(2, 4))",
    "nn.TrainOneStepCell(nn.WithLossCell(net, mean), sgd())(f(2, 4), f(2, 5))",
    "ms.value_and_grad(net)(f(2, 4))",
    "ms.grad(net)(f(2, 4))",
    "ms.Model(net).predict(f(2, 4))",
    "ms.Model(net, mean, sgd()).train(1, ms.dataset.NumpySlicesDataset((np.ones((4, 2, 3), np.float32),) * 2))",
    "ms.Model(net, mean, sgd()).train(1, ms.dataset.NumpySlicesDataset((np.ones((4, 2, 3), np.float32),) * 3))",
]


def inferred_for(snippet):
    """What msfix infers, once it is seen to agree with the real result."""
    real, error = run_real(HEADER + snippet)
    assert error is None
    outcome = evaluate(PRELUDE + HEADER + snippet, (2, 10))
    assert not outcome.faults
    assert agrees(outcome.value, real), f"the result is {real}, but msfix says {outcome.value}"
    return outcome.value


@pytest.mark.parametrize("snippet", KNOWN)
def test_the_result_is_known(snippet):
    assert is_informative(inferred_for(snippet))


@pytest.mark.parametrize("snippet", PARTLY_KNOWN)
def test_nothing_false_is_claimed(snippet):
    inferred_for(snippet)


@pytest.mark.parametrize("snippet", FAULTY)
def test_a_fault_is_found_through_the_wrapper(snippet):
    assert run_real(HEADER + snippet)[0] == RAISES
    assert evaluate(PRELUDE + HEADER + snippet, (2, 10)).faults
