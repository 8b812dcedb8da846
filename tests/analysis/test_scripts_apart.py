"""Each of a project's scripts behaves as a process of its own."""

from textwrap import indent
from typing import NamedTuple

import pytest

from msfix.testing import run_rules

IMPORTS = "from mindspore import nn, ops\n"
WIDTH = ("dense-in-features", "model.py")
FLATTEN = ("missing-flatten", "model.py")


class Case(NamedTuple):
    files: dict[str, str]
    found: tuple[tuple[str, str], ...] = ()
    head: str = ""
    """The input size of `self.head` after the fix. Without it, no file may change."""


def _model(parameters="", *, width="16", head="16", features="self.body(x)", before="", extra="pass"):
    return f"""{IMPORTS}{before}
class Net(nn.Cell):
    def __init__(self, {parameters}):
        super().__init__()
        self.body = nn.Dense(8, {width})
        self.head = nn.Dense({head}, 4)
        {extra}

    def construct(self, x):
        return self.head({features})
"""


def _script(*lines, shape=(2, 8)):
    body = "\n".join((*lines, f"print(net(ops.ones({shape})).shape)"))
    return f"{IMPORTS}import model\nfrom model import Net\n\ndef main():\n{indent(body, '    ')}\n\nmain()\n"


def _settings(model, text, *, change, argument="", shape=(2, 8)):
    """`train.py` changes what `config.py` holds, and `eval.py` does not."""
    build = f"net = Net({argument})"
    return {
        "config.py": text,
        "model.py": model,
        "eval.py": _script("import config", build, shape=shape),
        "train.py": _script("import config", change, build, shape=shape),
    }


def _decoder(width):
    """A costly time step, whose outputs are stacked."""
    step = "            x = self.act(x)\n" * 20
    return f"""{IMPORTS}
class Net(nn.Cell):
    def __init__(self, steps, stride):
        super().__init__()
        self.steps = steps
        self.conv = nn.Conv2d(3, 4, 3, stride=stride)
        self.act = nn.Tanh()
        self.head = nn.Dense({width}, 4)

    def construct(self, x):
        x = self.conv(x)
        outputs = []
        for _ in range(self.steps):
{step}            outputs.append(x)
        x = ops.stack(outputs).mean(0)
        return self.head(x)
"""


IMAGE = (2, 3, 16, 16)
STRIDED = f"""{IMPORTS}
class Net(nn.Cell):
    def __init__(self, cfg):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3, stride=cfg.stride)
        self.head = nn.Dense(16, 4)

    def construct(self, x):
        x = self.conv(x)
        return self.head(x)
"""
OPTIONAL_HEAD = _model("cfg").replace("self.head =", "if cfg.with_head:\n            self.head =")
TILED = _model("repeats", features="ops.tile(self.body(x), (1, self.repeats[0]))", extra="self.repeats = repeats")
NECK = """
class Neck(nn.Cell):
    def construct(self, x):
        return x if self.training else ops.cat((x, x), 1)
"""
BY_MODE = _model(before=NECK, features="self.neck(self.body(x))", extra="self.neck = Neck()")
PATHS = "import types\npaths = types.SimpleNamespace(data='data')\n"
ZOO = "from model import Net\ndefault = Net()\n"
WIDE_FIRST = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'wide'))\n"
PLAIN = _script("net = Net()")

CASES = {
    "a changed dict": Case(
        _settings(
            _model(before="from config import sizes", width="sizes['hidden']"),
            "sizes = {'hidden': 16}\n",
            change="config.sizes['hidden'] = 32",
        ),
        (WIDTH,),
        'sizes["hidden"]',
    ),
    "a changed parser": Case(
        _settings(
            _model("width", width="width"),
            "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--w', type=int, default=16)\n",
            change="config.parser.set_defaults(w=32)",
            argument="config.parser.parse_args().w",
        ),
        (WIDTH,),
        "width",
    ),
    "a registry filled by an import": Case(
        {
            "model.py": _model(before="WIDTHS = [16]", width="WIDTHS[-1]"),
            "wide.py": "import model\nmodel.WIDTHS.append(32)\n",
            "eval.py": PLAIN,
            "train.py": _script("import wide", "net = Net()"),
        },
        (WIDTH,),
        "WIDTHS[-1]",
    ),
    "a module that sys.path chooses": Case(
        {
            "model.py": _model(before="from config import WIDTH", width="WIDTH"),
            "config.py": "WIDTH = 16\n",
            "wide/config.py": "WIDTH = 32\n",
            "eval.py": PLAIN,
            "train.py": WIDE_FIRST + PLAIN,
        },
        (WIDTH,),
        "WIDTH",
    ),
    "a layer that the earlier script removes": Case(
        {"model.py": _model(), "eval.py": _script("net = Net()", "del net.head", "net = net.body"), "train.py": PLAIN}
    ),
    "a layer that the later script replaces": Case(
        {"model.py": _model(), "eval.py": PLAIN, "train.py": _script("net = Net()", "net.body = nn.Dense(8, 32)")},
        (WIDTH,),
    ),
    "one of two networks is edited": Case(
        {
            "model.py": _model(),
            "eval.py": PLAIN,
            "train.py": _script("net, teacher = Net(), Net()", "del teacher.head"),
        }
    ),
    "only one script trains": Case(
        {"model.py": BY_MODE, "eval.py": _script("net = Net()", "net.set_train()"), "train.py": PLAIN}, (WIDTH,)
    ),
    "a module as the argument: the finding": Case(
        _settings(
            _model("cfg", head="cfg.width"), f"width = 16\n{PATHS}", change="config.width = 32", argument="config"
        ),
        (WIDTH,),
        "16",
    ),
    "a module as the argument: a fix that would break the other script": Case(
        _settings(STRIDED, f"stride = 8\n{PATHS}", change="config.stride = 1", argument="config", shape=IMAGE),
        (FLATTEN,),
    ),
    "a module as the argument: no false error": Case(
        {
            "config.py": f"with_head = False\n{PATHS}",
            "model.py": OPTIONAL_HEAD,
            "eval.py": _script("import config", "net = Net(config).body"),
            "train.py": _script("import config", "config.with_head = True", "net = Net(config)"),
        }
    ),
    "the argument's class: a fix that would break the other script": Case(
        _settings(
            STRIDED,
            "class Config:\n    stride = 8\ndefault = Config()\n",
            change="config.Config.stride = 1",
            argument="config.Config()",
            shape=IMAGE,
        ),
        (FLATTEN,),
    ),
    "the argument's class: changed within one script": Case(
        {
            "model.py": OPTIONAL_HEAD,
            "train.py": "class Config:\n    with_head = False\n"
            + _script("encoder = Net(Config()).body", "Config.with_head = True", "net = Net(Config())"),
        }
    ),
    "a new layer is changed between two calls": Case(
        {
            "model.py": _model(),
            "train.py": _script(
                "net = Net()",
                "net.body = nn.SequentialCell([nn.Dense(8, 16)])",
                "net(ops.ones((2, 8)))",
                "net.body.append(nn.Dense(16, 32))",
            ),
        },
        (WIDTH,),
    ),
    "a new network is not the imported one": Case(
        {
            "model.py": _model(),
            "zoo.py": ZOO,
            "eval.py": _script("from zoo import default as net"),
            "train.py": _script("from zoo import default as net", "features = Net()", "del features.head"),
        }
    ),
    "an argument is changed through the network": Case(
        {
            "model.py": TILED,
            "eval.py": _script("net = Net([1])"),
            "train.py": _script("repeats = [1]", "Net(repeats).repeats[0] = 2", "net = Net(repeats)"),
        },
        (WIDTH,),
        "16 * repeats[-1]",
    ),
    "a child has its own mode": Case(
        {
            "model.py": BY_MODE,
            "eval.py": _script("net = Net()", "net.set_train()"),
            "train.py": _script("net = Net()", "net.set_train()", "net.neck.set_train(False)"),
        },
        (WIDTH,),
    ),
    "a dict on a function": Case(
        {
            "model.py": _model(before="def dense():\n    return nn.Dense(8, 4, **dense.options)\ndense.options = {}\n"),
            "eval.py": _script("model.dense.options['rate'] = 0.1", "net = Net()"),
            "train.py": _script("net = model.dense()"),
        }
    ),
    "a parameter that the other script resizes": Case(
        {
            "model.py": _model(
                before="from mindspore import Parameter",
                head="24",
                features="ops.matmul(self.body(x), self.table)",
                extra="self.table = Parameter(ops.ones((16, 16)))",
            ),
            "eval.py": _script("Net().table.set_data(ops.ones((16, 32)), slice_shape=True)", "net = Net().body"),
            "train.py": PLAIN,
        },
        (WIDTH,),
        "16",
    ),
    "an iterator that the other script used up": Case(
        {
            "model.py": _model(extra="self.stages = zip([1, 2], [3, 4])"),
            "eval.py": _script("net = Net()", "list(net.stages)"),
            "train.py": _script("net = Net()", "net.body = nn.Dense(8, 16 * len(list(net.stages)))"),
        },
        (WIDTH,),
    ),
    "a long loop: the finding after it": Case(
        {"model.py": _decoder(12), "train.py": _script("net = Net(100, 1)", shape=IMAGE)}, (WIDTH,)
    ),
    "a long loop: a fix that would break the other script": Case(
        {
            "model.py": _decoder(16),
            "eval.py": _script("net = Net(4, 8)", shape=IMAGE),
            "train.py": _script("net = Net(100, 1)", shape=IMAGE),
        },
        (FLATTEN,),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_findings_and_fixes(name):
    files, found, head = CASES[name]
    outcome = run_rules(files)
    assert tuple((finding.rule, finding.location.path.name) for finding in outcome.findings) == found
    before, after = ("".join(texts.values()).splitlines() for texts in (files, outcome.files))
    changed = [line.strip() for line in after if line not in before]
    assert changed == ([f"self.head = nn.Dense({head}, 4)"] if head else [])


def test_a_note_describes_the_network_of_the_script_that_fails():
    files = {"model.py": _model(), "eval.py": PLAIN, "train.py": _script("net = Net()", "del net.head")}
    files["visualise.py"] = PLAIN
    assert [(finding.rule, finding.notes) for finding in run_rules(files).findings] == [("missing-attribute", ())]


def test_a_note_describes_an_imported_network_as_the_first_script_left_it():
    model = _model() + "\ndefault = Net()\n"
    files = {
        "model.py": model,
        "eval.py": _script("net = model.default", "del net.head"),
        "train.py": _script("net = model.default"),
    }
    assert [(finding.rule, finding.notes) for finding in run_rules(files).findings] == [("missing-attribute", ())]
