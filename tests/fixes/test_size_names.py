"""A helper's own parameter is a better size than a number, where more than its value ties it to the layer."""

import pytest

from msfix.testing import run_rules

PROGRAM = """\
import numpy as np
from mindspore import Tensor, nn, ops

def make(count, classes):
    {before}
    return nn.Dense(5, classes{more})

make(8, 2)(ops.ones((3, 8)))
"""


@pytest.mark.parametrize(
    ("before", "more", "size"),
    [
        ("pass", "", "count"),
        ("weight = Tensor(np.ones((classes, count), np.float32))", ", weight_init=weight", "count"),
        ("print(count)", "", "8"),
    ],
)
def test_the_size_that_is_written(before, more, size):
    text = PROGRAM.format(before=before, more=more)
    assert run_rules(text).source == text.replace("Dense(5,", f"Dense({size},")


def test_the_size_that_the_other_arm_gives_its_layer():
    text = """\
from mindspore import nn, ops

def make(count, kind):
    if kind == "conv":
        return nn.Conv1d(count, 2, 1)
    elif kind == "dense":
        return nn.Dense(5, 2)

make(8, "dense")(ops.ones((3, 8)))
"""
    assert run_rules(text).source == text.replace("Dense(5,", "Dense(count,")


@pytest.mark.parametrize(("default", "size"), [("7", "width"), ("inner", "inner")])
def test_a_factory_that_a_script_picks_among_several_is_checked_without_its_defaults(default, size):
    text = f"""\
import os
from mindspore import nn, ops

class Net(nn.Cell):
    def __init__(self, width, inner):
        super().__init__()
        self.a, self.b = nn.Dense(4, width), nn.Dense({default}, 2)

    def construct(self, x):
        return self.b(self.a(x))

def small(inner=1):
    return Net(8, inner)

def large(inner=1):
    return Net(16, inner)

{{"small": small, "large": large}}[os.environ["ARCH"]](int(os.environ["INNER"]))(ops.ones((1, 4)))
"""
    assert run_rules(text).source == text.replace(f"Dense({default},", f"Dense({size},")


@pytest.mark.parametrize(
    "use",
    [
        '{"small": small, "large": large}[os.environ["ARCH"]](int(os.environ["WIDTH"]))(ops.ones((1, 4)))',
        "import fire\nfire.Fire({'small': small, 'large': large})",
    ],
)
def test_where_only_its_defaults_show_the_fault_the_fix_is_unsafe(use):
    text = """\
import os
from mindspore import nn, ops

def small(width=8):
    return Net(width)

def large(width=16):
    return Net(width)

class Net(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.a, self.b = nn.Dense(4, width), nn.Dense(7, 2)

    def construct(self, x):
        return self.b(self.a(x))

"""
    text += use
    outcome = run_rules(text)
    assert [(finding.severity, finding.fix.applicability) for finding in outcome.findings] == [("warning", "unsafe")]
    assert "Dense(width, 2)" in run_rules(text, unsafe_fixes=True).source
