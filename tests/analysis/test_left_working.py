"""Working programs that look broken: they draw no error, and print the same on MindSpore after the default fixes."""

import pytest

import msfix
from tests.command import write_files
from tests.programs import run_main

HEADER = """\
import os, sys
import numpy as np
from mindspore import Tensor, nn, ops
def ones(*shape):
    return Tensor(np.ones(shape, np.float32))
def use(width):
    print(nn.Dense(4, 2)(ones(1, width)).shape)
"""
SOURCE = """\
class Source:
    width = 2
    def __iter__(self):
        self.width = 4
        return iter([1, 2])
source = Source()
"""
CHECKPOINTS = """\
import pathlib, shutil, tempfile
from mindspore import load_checkpoint, save_checkpoint
folder = tempfile.mkdtemp()
narrow, wide = nn.Dense(2, 2), nn.Dense(4, 2)
"""
SAVED = f'{CHECKPOINTS}save_checkpoint(narrow, "last.ckpt")\nsave_checkpoint(wide, "next.ckpt")\n'
LOADED = '\nprint(len(load_checkpoint("last.ckpt", wide)))\n'
GRAPH = """\
import mindspore as ms
ms.set_context(mode=ms.GRAPH_MODE)
class Net(nn.Cell):
    def construct(self, x):
        first, second = {}
        return x.sum((2, 3)) * first
print(Net()({}).shape)
"""
MIXED = """\
import mindspore as ms
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.act = nn.Tanh()
        self.fc = nn.Dense(8, 1, "ones", "zeros")
    def construct(self, x):
        x = self.act(x)
        return self.fc(x.view(x.shape[0], -1))
net = Net()
{}
print(net(ones(1, 2, 2, 2)).asnumpy().tolist())
"""
PROGRAMS = {
    "a-comprehension-skips-the-class-body": """\
width = 4
class Sizes:
    width = 8
    outer = [width for _ in range(2)]
    own = [each for each in (width,)]
print(nn.SequentialCell(nn.Dense(4, Sizes.own[0]), nn.Dense(8, 1))(ones(1, Sizes.outer[0])).shape)
""",
    "a-quotient-of-tensors-is-no-float": "n = eval('ones(2)')\nnn.CrossEntropyLoss(weight=n.sum() / n)\n",
    **{
        f"a-dtype-adds-an-axis-{number}": f"print(nn.Dense(2, 1)(Tensor(np.zeros(5, {dtype}))).shape)\n"
        for number, dtype in enumerate(("(np.float32, 2)", "'2f4'", "'(2,)<f4'", "np.dtype((np.float32, 2))"))
    },
    **{
        f"a-head-keeps-its-precision-{number}": MIXED.format(lines)
        for number, lines in enumerate(
            (
                "net.to_float(ms.float16)\nnet.act.to_float(ms.float32)\nnet.fc.to_float(ms.float32)",
                "net.to_float(ms.float16)\nfor cell in net.cells():\n    cell.to_float(ms.float32)",
                "net.add_flags_recursive(fp16=True)\nnet.act.to_float(ms.float32)\nnet.fc.to_float(ms.float32)",
            )
        )
    },
    "a-graph-ignores-further-sizes": GRAPH.format("x.shape", "ones(2, 3, 4, 4)"),
    "a-graph-ignores-further-tensors": GRAPH.format("ops.split(x.sum((2, 3)), 1, 1)", "ones(2, 3, 4, 4)"),
    "a-graph-proves-no-rank": GRAPH.format("x.shape", "Tensor(np.ones(eval('(2, 3, 4, 4)'), np.float32))"),
    "super-is-given-a-name-that-two-branches-bind": """\
if os.environ.get("FUSED"):
    Block = nn.ReLU
else:
    class Block(nn.Cell):
        def __init__(self):
            super(Block, self).__init__()
            self.act = nn.ReLU()
        def construct(self, x):
            return self.act(x)
print(Block()(ones(2)))
""",
    **{
        f"a-checkpoint-is-replaced-{number}": SAVED + line + LOADED
        for number, line in enumerate(
            (
                'os.replace("next.ckpt", "last.ckpt")',
                'pathlib.Path("next.ckpt").replace("last.ckpt")',
                'getattr(shutil, os.environ.get("HOW", "move"))("next.ckpt", "last.ckpt")',
            )
        )
    },
    "checkpoints-of-one-name-in-two-folders": f"""{CHECKPOINTS}\
os.chdir(folder)
save_checkpoint(wide, "last.ckpt")
os.chdir(tempfile.mkdtemp())
save_checkpoint(narrow, "last.ckpt")
os.chdir(folder){LOADED}""",
    **{
        f"renamed-by-a-holder-that-is-gone-{number}": f"""\
first, second = nn.Dense(3, 2), nn.Dense(2, 3)
class Both(nn.Cell):
    def __init__(self, a, b):
        super().__init__()
        self.a, self.b = a, b
{holder}
print(len(nn.Adam(first.trainable_params() + second.trainable_params()).parameters))
"""
        for number, holder in enumerate(("Both(first, second)", "nn.SequentialCell(first, second)"))
    },
    "an-exception-prints-the-cell": """\
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(8, 2, has_bias=False)
    def construct(self, x):
        return self.fc(x.view(x.shape[0], -1))
try:
    if not os.environ.get("QUIET"):
        raise ValueError(Net())
except ValueError as error:
    print(error)
""",
    "a-setting-is-stored-through-vars": """\
loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="sum")
vars(loss).update(reduction="mean")
print(loss(ones(2, 4, 5), Tensor(np.ones((2, 4), np.int32))))
""",
    "bytes-under-another-dtype": """\
raw = np.zeros((1, 16), np.uint8)
raw.dtype = np.float32
print(nn.Dense(4, 2)(Tensor(raw)).shape)
""",
    "new-initialises-the-base": """\
class Base(nn.Cell):
    def __new__(cls):
        self = super().__new__(cls)
        nn.Cell.__init__(self)
        self.scale = nn.Dense(2, 2)
        return self
class Net(Base):
    def __init__(self):
        self.fc = nn.Dense(3, 2)
    def construct(self, x):
        return self.scale(self.fc(x))
print(Net()(ones(1, 3)).shape)
""",
    "a-helper-stores-its-callers-locals": """\
def store_arguments():
    scope = sys._getframe(1).f_locals
    for name in scope.keys() - {"self", "__class__"}:
        setattr(scope["self"], name, scope[name])
class Scale(nn.Cell):
    def __init__(self, gain):
        super().__init__()
        store_arguments()
    def construct(self, x):
        return x * self.gain
print(Scale(3.0)(ones(1, 2)))
""",
    "loaded-parameters-are-resized": f"""{CHECKPOINTS}\
from mindspore import load_param_into_net
save_checkpoint(nn.Dense(4, 9), "old.ckpt")
loaded = load_checkpoint("old.ckpt")
for each in loaded.values():
    each.assign_value(Tensor(each.asnumpy()[:2].copy()))
print(load_param_into_net(wide, loaded))
""",
    "mindspore-is-patched-by-path": """\
import mindspore, operator
for path, value in {"nn.Sequential": nn.SequentialCell, "Tensor.cuda": lambda x: x + 1}.items():
    owner, _, name = path.rpartition(".")
    setattr(operator.attrgetter(owner)(mindspore), name, value)
print(nn.Sequential(nn.ReLU())(ones(1, 2)).cuda())
""",
    "a-finaliser-sets-the-width": """\
config = {"width": 2}
class Scope:
    def __del__(self):
        config["width"] = 4
scope = Scope()
config["width"] = 3
del scope
use(config["width"])
""",
    "the-parser-exits": "import argparse\nuse(4)\nargparse.ArgumentParser().exit()\nuse(2)\n",
    "another-program-takes-over": 'os.execv(sys.executable, [sys.executable, "-c", "print(1)"])\nuse(2)\n',
    "a-special-method-by-name": """\
net = nn.SequentialCell(nn.Dense(4, 8), nn.Dense(4, 2))
drop = net.__delitem__
drop(0)
print(net(ones(1, 4)).shape)
""",
    "an-f-string-prints-the-view": """\
fc, x = nn.Dense(8, 2), ones(3, 2, 2, 2)
print(f"{fc(x.view(x.shape[0], -1)).shape = }")
""",
    "the-reshape-also-gets-an-array": """\
import pickle
def flat(x):
    return x.reshape(x.shape[0], -1)
print(nn.Dense(8, 2)(flat(ones(3, 2, 2, 2))).shape)
print(flat(pickle.loads(pickle.dumps(np.ones((3, 2, 2))))))
""",
    "a-property-of-one-of-two-objects": """\
class Wide:
    @property
    def result(self):
        return use(8)
class Narrow:
    @property
    def result(self):
        return use(4)
(Wide() if os.environ.get("WIDE") else Narrow()).result
""",
    "tuple-runs-iter": f"{SOURCE}tuple(source)\nuse(source.width)\n",
    "in-runs-iter": f"{SOURCE}1 in source\nuse(source.width)\n",
    "eval-of-a-name-that-is-not-known": """\
config = {"width": 2}
def widen():
    config["width"] = 4
eval(os.environ.get("STEP", "widen"))()
use(config["width"])
""",
    "a-numpy-integer-is-no-int": """\
use(2 if isinstance(np.prod((2, 2)), int) else 4)
use(2 if type(np.prod((2, 2))) is int else 4)
""",
    "a-key-that-may-have-come-first": """\
widths = {}
if os.environ.get("EARLY"):
    widths["b"] = 2
widths["a"] = 4
widths["b"] = 2
use(list(widths.values())[0])
""",
    "bases-are-exact": """\
class A:
    width = 4
class B(A):
    width = 2
use(B.__bases__[0].width)
""",
    "a-script-only-prints-the-cell": """\
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(8, 2, has_bias=False)
    def construct(self, x):
        return self.fc(x.view(x.shape[0], -1))
print(getattr(sys.modules[__name__], os.environ.get("MODEL", "Net"))())
""",
}
ONLY_TRAINED = """\
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.Dense(4, 4)
        self.head = nn.Dense(8, 2)
    def construct(self, x):
        x = self.body(x)
        if self.training:
            x = ops.cat([x, x], {axis})
        return self.head(x)
def make():
    return Net()
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_works_as_before(tmp_path, name):
    write_files(tmp_path, {".git/HEAD": "", "main.py": HEADER + PROGRAMS[name]})
    report = msfix.check([tmp_path])
    assert [finding.message for finding in report.findings if finding.severity == "error"] == []
    before = run_main(tmp_path)
    msfix.write(report.changes)
    assert before.passed
    assert run_main(tmp_path) == before


@pytest.mark.parametrize("axis", [1, -1])
def test_a_size_that_suits_training_is_not_changed_for_the_factorys_mode(tmp_path, axis):
    write_files(tmp_path, {".git/HEAD": "", "main.py": HEADER + ONLY_TRAINED.format(axis=axis)})
    report = msfix.check([tmp_path])
    assert ([finding.rule for finding in report.findings], report.changes) == (["dense-in-features"], ())


def test_importing_a_submodule_replaces_the_packages_name(tmp_path):
    main = HEADER + "import nets\nfrom nets.stem import WIDTH\nuse(nets.stem.WIDTH)\n"
    nets = {
        "nets/__init__.py": "from . import old as stem\n",
        "nets/old.py": "WIDTH = 2\n",
        "nets/stem.py": "WIDTH = 4\n",
    }
    write_files(tmp_path, {".git/HEAD": "", "main.py": main, **nets})
    assert msfix.check([tmp_path]).findings == ()
    assert run_main(tmp_path).passed


def test_a_flatten_is_safe_if_its_dense_would_round_alike(tmp_path):
    text = HEADER + MIXED.format("net.to_float(ms.float16)\nnet.act.to_float(ms.float32)")
    write_files(tmp_path, {".git/HEAD": "", "main.py": text})
    before = run_main(tmp_path)
    msfix.write(msfix.check([tmp_path]).changes)
    assert "Flatten" in (tmp_path / "main.py").read_text()
    assert before.passed
    assert run_main(tmp_path) == before
