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
