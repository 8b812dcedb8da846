"""Small programs with known findings."""

import json

NET = """\
from mindspore import nn


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.head = nn.Dense(12, 3)

    def construct(self, x):
        return self.head(x)
"""
FEED = """\
import numpy as np
from mindspore import Tensor

Net()(Tensor(np.ones((2, 16), np.float32)))
"""
BROKEN = NET + FEED
"""One `dense-in-features` error at 7:30, with a safe fix."""
REPAIRED = BROKEN.replace("Dense(12", "Dense(16")
PROJECT = {"src/net.py": NET, "train.py": "from src.net import Net\n" + FEED}
"""The same, with the input in another file."""

NEEDS_A_GUESS = """\
import numpy as np
from mindspore import Tensor, nn

conv = nn.Conv2d(2, 4, 9, pad_mode="valid")
conv(Tensor(np.ones((1, 2, 4, 4), np.float32)))
"""
"""One `kernel-too-large` error, with an unsafe fix."""


def notebook(*sources):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# 标题"]}]
    cells += [
        {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": [], "source": text.splitlines(True)}
        for text in sources
    ]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
