"""Where a program does something whose effect has no bound, an error is a warning, and a fix is unsafe."""

import pytest

import msfix

HEADER = "import numpy as np\nfrom mindspore import Tensor, nn, ops\n"
MISSIZED = "print(nn.Dense(8, 2)(Tensor(np.ones((3, 4), np.float32))))\n"
VIEWING = """
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(8, 2)

    def construct(self, x):
        x = x.view(x.shape[0], -1)
        return self.fc(x)


print(Net()(Tensor(np.ones((3, 2, 4), np.float32))))
"""
CLOSES = "class Log:\n    def __del__(self):\n        pass\n"


def only_finding(tmp_path, *parts):
    (tmp_path / ".git").mkdir()
    (tmp_path / "main.py").write_text(HEADER + "".join(parts))
    (finding,) = msfix.check([tmp_path]).findings
    return finding


@pytest.mark.parametrize(
    "unbounded",
    [
        "import sys\nsys._getframe()\n",
        "from weakref import ref\n",
        "import plugins\nclass Hook:\n    pass\nplugins.register(Hook)\n",
        "import threading\nclass State(threading.local):\n    pass\nState()\n",
        "class Counted:\n    def __len__(self):\n        self.asked = True\n        return 0\nCounted()\n",
        "nn.Linear = nn.Dense\n",
        "class Key:\n    pass\nid(Key())\n",
        "class Sized:\n    def __abs__(self):\n        return 1\nsized = Sized()\nsized.__abs__()\n",
        "class Described:\n    def __format__(self, spec):\n        return spec\n",
    ],
)
def test_a_wrong_size_is_only_a_warning(tmp_path, unbounded):
    finding = only_finding(tmp_path, unbounded, MISSIZED)
    assert (finding.severity, finding.fix.applicability, finding.fixed) == ("warning", "unsafe", False)
    assert any("the code in main.py" in note for note in finding.notes)


@pytest.mark.parametrize(
    "ordinary",
    [
        "",
        f"{CLOSES}Log()\n",
        "import traceback\ntraceback.extract_stack()\nBASE = '__BASE__'\n",
        "import plugins\nplugins.map(ops.partial(ops.MultitypeFuncGraph('scale'), 2))\n",
        "ops.ones(2).asnumpy().__abs__()\n",
        "class Data:\n    def __getdata__(self):\n        return 1\ndata = Data()\ndata.__getdata__()\n",
        "from collections import namedtuple\nSize = namedtuple('Size', 'a b')\nSize.__new__.__defaults__ = (1, 2)\n",
        "net = nn.Dense(1, 1)\nlist(filter(lambda each: id(each) > 0, net.trainable_params()))\n",
        "__license__ = 'MIT'\nweakref = marshal = 1\n",
        "import plugins\nplugins.register(lambda x: x + 1)\n",
        "scale = ops.MultitypeFuncGraph('scale')\n@scale.register('Tensor')\ndef _scale(x):\n    return x\n",
    ],
)
def test_ordinary_python_leaves_it_an_error(tmp_path, ordinary):
    finding = only_finding(tmp_path, ordinary, MISSIZED)
    assert (finding.severity, finding.fix.applicability, finding.fixed) == ("error", "safe", True)


def test_a_wrong_keyword_stays_an_error(tmp_path):
    finding = only_finding(tmp_path, "import sys\nsys._getframe()\n", "nn.Dense(8, 2, bias=False)\n")
    assert (finding.severity, finding.fixed) == ("error", True)


@pytest.mark.parametrize(
    ("code", "applicability"), [("import inspect\ninspect.getsource(Net)\n", "unsafe"), (CLOSES, "safe")]
)
def test_an_edit_of_working_code_is_unsafe_only_where_it_could_be_seen(tmp_path, code, applicability):
    assert only_finding(tmp_path, VIEWING, code).fix.applicability == applicability


def test_a_store_through_an_unknown_leaves_other_settings_of_primitives_alone(tmp_path):
    program = """
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.mean, self.mul, self.fc = ops.ReduceMean(), ops.Mul(), nn.Dense(8, 2)

    def construct(self, x):
        return self.fc(self.mean(self.mul(x, x), 2))

net = Net()
for _, cell in net.cells_and_names():
    cell.{name} = True
net(ops.ones((3, 4, 5)))
"""
    (tmp_path / "main.py").write_text(HEADER + program.format(name="frozen"))
    assert [finding.rule for finding in msfix.check([tmp_path]).findings] == ["dense-in-features"]
    (tmp_path / "main.py").write_text(HEADER + program.format(name="keep_dims"))
    assert msfix.check([tmp_path]).findings == ()
