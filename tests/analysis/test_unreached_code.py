"""The checks that need no shape, in code that no script runs."""

from msfix.testing import run_rules


def _found(text):
    return [(finding.rule, finding.location.line) for finding in run_rules(text).findings]


def test_a_top_level_branch_and_a_nested_function_are_checked():
    text = """\
import argparse
from mindspore import nn
p = argparse.ArgumentParser(); p.add_argument("--big", action="store_true"); a = p.parse_args()
if a.big:
    net = nn.Dense(in_features=3, out_features=4)
else:
    net = nn.Dense(3, 2)
def outer():
    def inner():
        return nn.Conv2d(3, 4, 3, bias=False)
    return inner
"""
    assert _found(text) == [("unknown-keyword", 5), ("unknown-keyword", 10)]


def test_what_one_function_forgets_through_vars_is_known_again_in_the_next():
    text = """\
import argparse, elsewhere
from mindspore import nn, ops
args = argparse.Namespace(width=8)
def first():
    elsewhere.save(vars(args), nn.ReLU())
def second():
    return nn.Dense(5, 2)(ops.ones((2, args.width)))
"""
    assert _found(text) == [("dense-in-features", 7)]


def test_a_helper_that_only_a_version_check_reaches_draws_nothing():
    text = """\
import mindspore as ms
from mindspore import nn, ops
OLD = ms.__version__.startswith("1.")
def old(x):
    return ops.split(x, output_num=2)
def pick(x):
    if OLD:
        return old(x)
    return ops.split(x, 2)
class N(nn.Cell):
    def __init__(self):
        super().__init__()
        if OLD:
            self.d = nn.Dropout(rate=1)
"""
    assert _found(text) == []


def test_what_follows_a_version_checks_return_draws_nothing():
    text = """\
import mindspore as ms
from mindspore import nn, ops
from packaging import version
def f(x):
    if version.parse(ms.__version__) >= version.parse("2.0"):
        return ops.split(x, 2)
    return ops.split(x, output_num=2)
"""
    assert _found(text) == []


def test_only_mindspores_tensors_have_no_size_method():
    text = """\
import torch, mindspore
import torch.nn as tnn
from mindspore import nn
class T(tnn.Module):
    def forward(self, x):
        return self.fc(x.view(x.size(0), -1))
def conv(w):
    return mindspore.Tensor(w.view(w.size(0), -1).numpy())
class M(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(10, 2)
    def construct(self, x):
        return self.fc(x.view(x.size(0), -1))
"""
    assert _found(text) == [("view-before-dense", 14), ("size-call", 14)]


def test_an_operator_proves_that_its_operand_is_a_tensor():
    text = """\
from mindspore import nn, ops
class M(nn.Cell):
    def construct(self, x):
        n = x.size(0)
        return ops.relu(x) / n
class K(nn.Cell):
    def __init__(self, flag=False):
        super().__init__()
        self.flag = flag
        self.c = nn.Conv2d(3, 3, 1)
    def construct(self, x):
        y = self.c(x)
        if self.flag:
            return y.size(1)
        return y
"""
    assert _found(text) == [("size-call", 4), ("size-call", 14)]


def test_a_pasted_snippet_gets_the_usual_names():
    text = """\
class Net(nn.Cell):
    def __init__(self):
        super(Net, self).__init__()
        self.conv = nn.Conv2d(3, 64, kernel_size=3)
        self.pool = nn.MaxPool2d(kernel_size=2)
        self.fc = nn.Dense(64 * 54 * 54, 10)
    def construct(self, x):
        x = self.pool(self.conv(x))
        x = x.view(x.shape[0], -1)
        return self.fc(x)
net = Net()
x = Tensor(np.random.rand(2, 3, 224, 224), mindspore.float32)
out = net(x)
"""
    assert "nn.Dense(64 * 223 * 223, 10)" in run_rules(text).source


def test_an_unused_method_is_checked_with_its_layers_known():
    text = """\
from mindspore import nn
def rows(layer):
    return layer.weight.size(0)
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(3, 4)
    def construct(self, x):
        return self.fc(x)
    def describe(self):
        return rows(self.fc)
"""
    assert _found(text) == [("size-call", 3)]


def test_definitions_that_a_version_check_picks_among_draw_nothing():
    text = """\
import mindspore as ms
from mindspore import nn, ops
def get_norm():
    def new(x):
        return ops.norm(x, ord=2)
    def old(x):
        return ops.norm(x, 1, p=2, keep_dims=True)
    if ms.__version__ >= "2":
        return new
    return old
class Old(nn.Cell):
    def construct(self, x):
        return ops.split(x, output_num=2)
class New(nn.Cell):
    def construct(self, x):
        return ops.split(x, 2)
Split = New if ms.__version__ >= "2" else Old
"""
    assert _found(text) == []
