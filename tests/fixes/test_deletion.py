"""An edit deletes only what is known to have no effect, and adds only what nothing else can see."""

import pytest

from msfix.testing import run_rules

NET = """\
from mindspore import nn, ops

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.shape = ops.Shape()
        self.fc = nn.Dense({size}, 2)

    @property
    def rows(self):
        return 2

    def count(self, x):
        return x.shape[0]

    def construct(self, x):
        return self.fc(x.view({batch}, -1))

def width():
    return 5

net = Net()
net(ops.ones((2, 3, 4)))
"""


@pytest.mark.parametrize("batch", ["x.shape[0]", "len(x)", "self.shape(x)[0]", "ops.shape(x)[0]", "1 + 1"])
def test_a_read_of_the_shape_is_dropped(batch):
    assert "self.fc(self.flatten(x))" in run_rules(NET.format(size=12, batch=batch)).source


@pytest.mark.parametrize("batch", ["self.count(x)", "self.rows", "next(iter(x.shape))", "(n := 2)"])
def test_any_other_size_stays(batch):
    text = NET.format(size=12, batch=batch)
    assert run_rules(text, unsafe_fixes=True).source == text


def test_a_helper_that_gives_a_wrong_size_goes_only_as_an_unsafe_fix():
    text = NET.format(size="width()", batch="self.rows")
    assert run_rules(text).source == text
    assert "nn.Dense(12, 2)" in run_rules(text, unsafe_fixes=True).source


@pytest.mark.parametrize(
    ("observer", "form"),
    [
        ("print(net)", "nn.Flatten()(x)"),
        ("names = [name for name, _ in net.cells_and_names()]", "nn.Flatten()(x)"),
        ("for _, cell in net.cells_and_names():\n    if isinstance(cell, nn.Dense):\n        pass", "self.flatten(x)"),
        ("hasattr(net, 'flatten')", "self.flatten_layer(x)"),
    ],
)
def test_the_flatten_takes_a_form_that_is_not_seen(observer, form):
    assert f"self.fc({form})" in run_rules(NET.format(size=12, batch="x.shape[0]") + observer + "\n").source
