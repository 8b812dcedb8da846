"""Small working programs, composed from a seed: a width that changes before use, a Cell, and a way to use it.

Every program gives its Dense 12 features. The width starts as something else, so a missed change looks like a bug.
"""

import re
from random import Random
from textwrap import dedent, indent

# Each stores OLD, changes it to NEW, and leaves it in `width$`. `$` keeps the names of chained parts apart.
WIDTHS = {
    "class attribute": """
        class Base$:
            width = OLD
        class Sizes$(Base$):
            pass
        sizes$ = Sizes$()
        Base$.width = NEW
        width$ = sizes$.width""",
    "dict": """
        sizes$ = {"head": {"width": OLD}}
        dict(sizes$)["head"].update(width=NEW)
        width$ = sizes$["head"]["width"]""",
    "instance dict": """
        import types
        sizes$ = types.SimpleNamespace(width=OLD)
        vars(sizes$)["width"] = NEW
        width$ = sizes$.width""",
    "dataclass": """
        import dataclasses
        @dataclasses.dataclass(frozen=True, kw_only=True)
        class Sizes$:
            wanted: dataclasses.InitVar[int] = OLD
            width: int = dataclasses.field(default=OLD, init=False)
            def __post_init__(self, wanted):
                object.__setattr__(self, "width", wanted)
        width$ = Sizes$(wanted=NEW).width""",
    "dataclass replace": """
        import dataclasses
        @dataclasses.dataclass(slots=True, order=True)
        class Sizes$:
            width: int = OLD
        width$ = dataclasses.replace(Sizes$(), width=NEW).width""",
    "argparse words": """
        import argparse
        parser$ = argparse.ArgumentParser()
        parser$.add_argument("-w", "--head-width", type=int, default=OLD)
        width$ = parser$.parse_args(["--head", str(NEW)]).head_width""",
    "argparse namespace": """
        import argparse
        parser$ = argparse.ArgumentParser()
        parser$.add_argument("--width", type=int, default=OLD)
        width$ = parser$.parse_args([], argparse.Namespace(width=NEW)).width""",
    "globals": """
        width$ = OLD
        globals()["width" + "$"] = NEW""",
    "global statement": """
        width$ = OLD
        def resize$(value):
            global width$
            width$ = value
        list(map(resize$, [NEW]))""",
    "setattr": """
        class Sizes$:
            width = OLD
        for pair$ in {"WIDTH": NEW}.items():
            setattr(Sizes$, pair$[0].lower(), pair$[1])
        width$ = Sizes$.width""",
    "exec": """
        width$ = OLD
        exec("width$ = %d" % NEW)""",
    "mock.patch.object": """
        from unittest import mock
        class Sizes$:
            width = OLD
        with mock.patch.object(Sizes$, "width", NEW):
            width$ = Sizes$.width""",
    "mock.patch.dict": """
        from unittest import mock
        sizes$ = {"width": OLD}
        @mock.patch.dict(sizes$, width=NEW)
        def read$():
            return sizes$["width"]
        width$ = read$()""",
    "thread": """
        import threading
        sizes$ = [OLD]
        thread$ = threading.Thread(target=sizes$.insert, args=(0, NEW))
        thread$.start()
        thread$.join()
        width$ = sizes$[0]""",
    "thread subclass": """
        import threading
        class Worker$(threading.Thread):
            def __init__(self):
                super().__init__()
                self.width = OLD
            def run(self):
                self.width = NEW
        worker$ = Worker$()
        worker$.start()
        worker$.join()
        width$ = worker$.width""",
    "closure": """
        def cell$(value):
            def write(new):
                nonlocal value
                value = new
            return lambda: value, write
        read$, write$ = cell$(OLD)
        write$(NEW)
        width$ = read$()""",
    "descriptor": """
        class Halved$:
            def __get__(self, owner, kind):
                return owner.stored // 2
            def __set__(self, owner, value):
                owner.stored = value
        class Sizes$:
            width = Halved$()
        sizes$ = Sizes$()
        sizes$.width = OLD
        sizes$.width = 2 * NEW
        width$ = sizes$.width""",
    "private name": """
        class Base$:
            def __init__(self):
                self.__width = NEW
            def read(self):
                return self.__width
        class Sizes$(Base$):
            def __init__(self):
                super().__init__()
                self.__width = OLD
        width$ = Sizes$().read()""",
    "copy": """
        import copy
        sizes$ = {"widths": [OLD]}
        copy.copy(sizes$)["widths"][0] = NEW
        copy.deepcopy(sizes$)["widths"][0] = OLD
        width$ = sizes$["widths"][0]""",
    "class decorator": """
        def resized$(kind):
            kind.width = NEW
            return kind
        @resized$
        class Sizes$:
            width = OLD
        width$ = Sizes$().width""",
    "add_flags": """
        from mindspore.nn import Cell
        class Sizes$(Cell):
            def __init__(self):
                super().__init__()
                self.wide = False
        sizes$ = Sizes$()
        sizes$.add_flags(wide=True)
        width$ = NEW if sizes$.wide else OLD""",
    "cells_and_names": """
        from mindspore.nn import Cell, SequentialCell
        class Sizes$(Cell):
            def __init__(self):
                super().__init__()
                self.width = OLD
        sizes$ = Sizes$()
        for _, child$ in SequentialCell([sizes$]).cells_and_names():
            if hasattr(child$, "width"):
                child$.width = NEW
        width$ = sizes$.width""",
    "generator": """
        def widths$():
            yield (yield OLD)
        stream$ = widths$()
        width$ = next(stream$)
        width$ = stream$.send(NEW)""",
    "handler": """
        width$ = OLD
        try:
            int("wide")
        except ValueError:
            width$ = NEW""",
    "in-place operator": """
        sizes$ = same$ = [OLD]
        same$ += [NEW]
        width$ = sizes$[-1]""",
    "array view": """
        import numpy
        sizes$ = numpy.array([OLD, 1])
        sizes$[:1][0] = NEW
        width$ = int(sizes$[0])""",
    "exit stack": """
        import contextlib
        sizes$ = {"width": OLD}
        with contextlib.ExitStack() as stack$:
            stack$.callback(sizes$.update, width=NEW)
        width$ = sizes$["width"]""",
}

# A line for `__init__`, and lines that make `rows` from `x`.
FLATTENS = {
    "view": ("", "rows = x.view(x.shape[0], -1)"),
    "reshape": ("", "rows = x.reshape((x.shape[0], -1))"),
    "function": ("", "rows = ops.reshape(x, (x.shape[0], -1))"),
    "width": ("self.width = width", "rows = x.view(-1, self.width)"),
    "stored operator": ("self.reshape = ops.Reshape()", "rows = self.reshape(x, (x.shape[0], -1))"),
    "stored shape": ("self.shape = ops.Shape()", "rows = x.view(self.shape(x)[0], -1)"),
    "local": ("", "batch = x.shape[0]\nrows = x.view(batch, -1)"),
    "unpacked": ("", "n, c, h, w = x.shape\nrows = x.view(n, c * h * w)"),
    "local read later": ("", "batch = x.shape[0]\nrows = x.view(batch, -1)\nprint(sorted(locals()))"),
    "walrus": ("", "rows = x.view((batch := x.shape[0]), -1)\nprint(batch)"),
    "call that prints": ("", "rows = x.view(noted(x.shape[0]), -1)"),
    "local from a call": ("", "batch = noted(x.shape[0])\nrows = x.view(batch, -1)"),
    "pop": ("self.sizes = [2, 2, 2]", "rows = x.view(self.sizes.pop(), -1)\nprint(self.sizes)"),
    "write to the rows": ("", "rows = x.view(x.shape[0], -1)\nrows[0] = 0"),
    "write to the input": ("", "rows = x.view(x.shape[0], -1)\nx[0] = 0"),
}

NETWORK = """\
from mindspore import nn, ops
def noted(size):
    print("size", size)
    return size
class Net(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.fc = nn.Dense(width, 2, weight_init="ones", bias_init="zeros")
{}
    def construct(self, x):
{}
        return self.fc(rows)
"""

# The import of network.py, and what the class is then called.
IMPORTS = {
    "same file": (None, "Net"),
    "from": ("from network import Net", "Net"),
    "class alias": ("from network import Net as Plain", "Plain"),
    "module alias": ("import network as lib", "lib.Net"),
    "star": ("from network import *", "Net"),
    "import_module": ("import importlib\nlib = importlib.import_module('network')", "lib.Net"),
    "borrowed import": ("import network as lib\nprint(lib.ops.ones(2).shape)", "lib.Net"),
}

# Each makes `net`.
USES = {
    "plain": "net = NET(WIDTH)",
    "subclass": """
        class Child(NET):
            def construct(self, x):
                return super().construct(x) * 2
        net = Child(WIDTH)""",
    "subclass owns an attribute": """
        class Child(NET):
            def __init__(self, width):
                super().__init__(width)
                self.flatten = nn.Tanh()
            def construct(self, x):
                return self.flatten(super().construct(x) / 500)
        net = Child(WIDTH)""",
    "subclass owns a method": """
        class Child(NET):
            def flatten(self, scores):
                return scores.sum()
        net = Child(WIDTH)
        print(float(net.flatten(x)))""",
    "subclass uses the names": """
        class Child(NET):
            def construct(self, x):
                scores = super().construct(x)
                return self.reshape(scores, (-1,)) if hasattr(self, "reshape") else scores
        net = Child(WIDTH)""",
    "subclass skips __init__": """
        class Child(NET):
            def __init__(self, other):
                nn.Cell.__init__(self)
                self.fc, self.width, self.sizes = other.fc, 12, [2]
                self.reshape, self.shape = ops.Reshape(), ops.Shape()
        net = Child(NET(WIDTH))""",
    "printed": "net = NET(WIDTH)\nprint(net)",
    "formatted in a parent": "net = nn.SequentialCell(NET(WIDTH))\nprint(f'{net}')",
    "children counted": "net = NET(WIDTH)\nprint(len(net.cells()))",
    "children named": "net = NET(WIDTH)\nprint([name for name, _ in net.cells_and_names()])",
    "children visited": "net = NET(WIDTH)\nnet.apply(lambda cell: print(type(cell).__name__))",
    "parameters named": "net = NET(WIDTH)\nprint([each.name for each in net.get_parameters()])",
    "probed": "net = NET(WIDTH)\nprint([hasattr(net, name) for name in ('flatten', 'reshape')])",
    "flag set": "net = NET(WIDTH)\nnet.add_flags(flatten=True)",
    "copied": "import copy\nnet = copy.deepcopy(NET(WIDTH))",
    "hook writes": """
        def clear(cell, inputs):
            inputs[0][1] = 0
        net = NET(WIDTH)
        net.fc.register_forward_pre_hook(clear)""",
}

MAIN = """\
import numpy as np
from mindspore import Tensor, nn, ops
{network}
{widths}
x = Tensor(np.arange({features} * 2, dtype=np.float32).reshape(2, {features} // 4, 2, 2))
{use}
print(net(x).asnumpy().round(3).tolist(), float(x.sum()))
"""


def generate(seed):
    """The names of the parts, and the project as `{name: text}`."""
    random, files, widths, width = Random(seed), {}, "", "12"
    # Every part comes up in turn, so that a small sample leaves none out.
    first, flatten, imported, use = (list(parts)[seed % len(parts)] for parts in (WIDTHS, FLATTENS, IMPORTS, USES))
    chain = [*random.sample(list(WIDTHS), random.randrange(3)), first]
    for number, name in enumerate(chain):
        part = dedent(WIDTHS[name]).replace("$", str(number)).replace("NEW", width)
        widths += part.replace("OLD", random.choice(["8", "16", "20"]))
        width = f"width{number}"
    if random.random() < 0.3:
        files["sizes.py"], widths = widths + "\n", f"from sizes import {width}"

    network = NETWORK.format(*(indent(lines, " " * 8) for lines in FLATTENS[flatten]))
    statement, net = IMPORTS[imported]
    if statement:
        files["network.py"] = network
    # The width sizes either the Dense or the input, and the other is a literal that it could be held against.
    dense, features = random.choice([(width, "12"), ("12", width)])
    lines = re.sub(r"\bNET\b", net, dedent(USES[use])).replace("WIDTH", dense)
    files["main.py"] = MAIN.format(network=statement or network, widths=widths, features=features, use=lines)
    return [*chain, flatten, imported, use], files
