"""Seeded random networks, each with a twin that has one wrong size. The arithmetic here owes nothing to msfix's."""

import math
import random
import re
from typing import NamedTuple

_HEAD = """\
import numpy as np
from mindspore import Tensor, nn, ops


def conv_block(cin, cout):
    return nn.SequentialCell([nn.Conv2d(cin, cout, 3), nn.BatchNorm2d(cout), nn.ReLU()])


def dense(inputs, outputs):
    return nn.Dense(inputs, outputs)


class Residual(nn.Cell):
    def __init__(self, channels):
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3)

    def construct(self, x):
        return x + self.conv(x)
"""
_SPOILABLE = re.compile(r"<<(.*?)>>")


class Pair(NamedTuple):
    original: str
    spoiled: str


class _Builder:
    """`shape` is that of `x` so far, and `size` spells its channels or features. `<<size>>` may be spoiled."""

    def __init__(self, rng):
        self.rng = rng
        self.width = rng.choice([2, 3, 4])
        self.is_symbolic = rng.random() < 0.5
        self.groups_layers = rng.random() < 0.4
        self.steps = []  # (constructor or None, statement with {} for the layer)
        self.shape, self.size = [], ""

    def new_size(self):
        factor = self.rng.randint(1, 3)
        text = "width" if factor == 1 else self.rng.choice([f"{factor} * width", f"width * {factor}"])
        return factor * self.width, text if self.is_symbolic else str(factor * self.width)

    def add(self, constructor, statement="x = {}(x)"):
        self.steps.append((constructor, statement))

    def images(self):
        rng, side = self.rng, self.rng.randint(8, 14)
        fed = [rng.randint(2, 3), rng.choice([1, 3]), side, rng.choice([side, side, side + 2])]
        self.shape = list(fed)
        self.conv(str(fed[1]))
        for _ in range(rng.randint(1, 4)):
            rng.choice(
                [self.conv, self.conv, self.pool, self.pool, self.norm, self.block, self.residual, self.concat]
            )()
        self.flatten()
        return fed

    def conv(self, channels=None):
        rng = self.rng
        kernel, stride = rng.choice([1, 2, 3]), rng.choice([1, 1, 2])
        mode = rng.choice(["same", "valid", "pad"]) if min(self.shape[2:]) > kernel else "same"
        padding = {"same": kernel - 1, "valid": 0, "pad": 2}[mode]
        options = {"same": "", "valid": ', pad_mode="valid"', "pad": ', pad_mode="pad", padding=1'}[mode]
        count, text = self.new_size()
        names = rng.choice([("", "", ""), ("in_channels=", "out_channels=", "kernel_size=")])
        sizes = ", ".join(map("".join, zip(names, (channels or f"<<{self.size}>>", text, str(kernel)), strict=True)))
        self.add(f"nn.Conv2d({sizes}, stride={stride}{options})")
        self.shape[1:] = [count, *((side + padding - kernel) // stride + 1 for side in self.shape[2:])]
        self.size = text
        self.activation()

    def activation(self):
        self.steps += self.rng.choice([[], [("nn.ReLU()", "x = {}(x)")], [(None, "x = ops.tanh(x)")]])

    def pool(self):
        if min(self.shape[2:]) >= 3:
            kernel, stride = self.rng.choice([2, 3]), self.rng.choice([1, 2])
            options = f", stride={stride}" if stride > 1 else ""
            self.add(f"nn.{self.rng.choice(['Max', 'Avg'])}Pool2d({kernel}{options})")
            self.shape[2:] = [(side - kernel) // stride + 1 for side in self.shape[2:]]

    def norm(self):
        self.add(self.rng.choice(["nn.BatchNorm2d(<<{}>>)", "nn.GroupNorm(1, <<{}>>)"]).format(self.size))

    def block(self):
        self.shape[1], text = self.new_size()
        self.add(f"conv_block(<<{self.size}>>, {text})")
        self.size = text

    def residual(self):
        self.add(f"Residual(<<{self.size}>>)")

    def concat(self):
        count, text = self.new_size()
        self.add(f"nn.Conv2d(<<{self.size}>>, {text}, 1)", "x = ops.concat((x, {}(x)), axis=1)")
        self.shape[1] += count
        self.size = f"{self.size} + {text}" if self.is_symbolic else str(self.shape[1])

    def flatten(self):
        batch, *rest = self.shape
        if self.rng.random() < 0.15:
            self.add(None, "x = x.mean(axis=(2, 3))")
            self.shape = [batch, rest[0]]
            return
        statements = ["x = ops.flatten(x)", "x = x.view(x.shape[0], -1)", "x = x.reshape((x.shape[0], -1))"]
        self.steps.append(self.rng.choice([("nn.Flatten()", "x = {}(x)")] * 2 + [(None, text) for text in statements]))
        self.shape = [batch, math.prod(rest)]
        factors = f"({self.size})" if "+" in self.size else self.size
        is_factored = self.is_symbolic or self.rng.random() < 0.5
        self.size = f"{factors} * {rest[1]} * {rest[2]}" if is_factored else str(self.shape[1])

    def sequences(self):
        rng = self.rng
        fed = [rng.randint(2, 3), rng.randint(4, 5), rng.randint(5, 7)]
        (count, text), is_two_way = self.new_size(), rng.random() < 0.5
        layer = (
            f"nn.{rng.choice(['RNN', 'GRU', 'LSTM'])}({fed[2]}, {text}, batch_first=True, bidirectional={is_two_way})"
        )
        self.add(layer, "x, _ = {}(x)")
        self.add(None, rng.choice(["x = x[:, -1, :]", "x = x.mean(axis=1)"]))
        self.shape, self.size = [fed[0], count * (1 + is_two_way)], f"2 * {text}" if is_two_way else text
        return fed

    def vectors(self):
        fed = [self.rng.randint(2, 3), self.rng.randint(5, 9)]
        self.shape, self.size = list(fed), str(fed[1])
        return fed

    def head(self):
        rng = self.rng
        for _ in range(rng.randint(0, 2)):
            self.shape[1], text = self.new_size()
            self.add(f"{rng.choice(['nn.Dense', 'nn.Dense', 'dense'])}(<<{self.size}>>, {text})")
            self.size = text
            if rng.random() < 0.4:
                self.add(rng.choice(["nn.BatchNorm1d(<<{}>>)", "nn.LayerNorm((<<{}>>,))"]).format(text))
            self.activation()
        self.add(f"nn.Dense(<<{self.size}>>, classes)")

    def program(self, fed):
        groups = []
        for constructor, statement in self.steps:
            if self.groups_layers and groups and groups[-1][1] == statement == "x = {}(x)":
                groups[-1][0].append(constructor)
            else:
                groups.append(([constructor], statement))
        made, called = [], []
        for index, (layers, statement) in enumerate(groups):
            if layers[0] is not None:
                listed = "".join(f"            {layer},\n" for layer in layers)
                value = layers[0] if len(layers) == 1 else f"nn.SequentialCell([\n{listed}        ])"
                made.append(f"        self.layer{index} = {value}\n")
            called.append(f"        {statement.format(f'self.layer{index}')}\n")
        parameters, arguments = ("width, classes", f"{self.width}, 5") if self.is_symbolic else ("classes", "5")
        return (
            f"{_HEAD}\n\nclass Net(nn.Cell):\n    def __init__(self, {parameters}):\n        super().__init__()\n"
            f"{''.join(made)}\n    def construct(self, x):\n{''.join(called)}        return x\n\n\n"
            f"net = Net({arguments})\noutput = net(Tensor(np.ones({tuple(fed)}, np.float32)))\n"
        )


def generate(seed):
    rng = random.Random(seed)
    builder = _Builder(rng)
    fed = rng.choices([builder.images, builder.sequences, builder.vectors], [7, 2, 1])[0]()
    builder.head()
    marked = builder.program(fed)
    place = rng.choice(list(_SPOILABLE.finditer(marked)))
    right = eval(place[1], {"width": builder.width})
    wrong = [str(right + rng.choice([1, 3, 7])), str(right * 2)]
    if not place[1].isdigit():
        wrong += [f"{place[1]} * 2"]
    spoiled = marked[: place.start()] + rng.choice(wrong) + marked[place.end() :]
    return Pair(*(_SPOILABLE.sub(r"\1", text) for text in (marked, spoiled)))
