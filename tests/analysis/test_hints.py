"""`--input` and `--shapes`."""

import re

import pytest

from tests.cli.programs import NET, PROJECT
from tests.command import findings, run, write_files
from tests.programs import run_text

PAIR = """\
from mindspore import nn, ops


class Pair(nn.Cell):
    def __init__(self, width=4, name=""):
        super().__init__()
        self.head = nn.Dense(width, 3)

    def construct(self, x, y):
        return self.head(ops.concat((x, y), 1))


def tiny():
    return Pair(6)
"""
FILES = {"src/net.py": NET, "src/pair/__init__.py": PAIR}


@pytest.mark.parametrize(
    "spec",
    [
        "src.net:Net()=2,16",
        "src.net:Net=2,16",
        "src/net.py:Net=?,16",
        "./src/net.py:Net=2,16",
        "net:Net=2,5,16",
        " src.net:Net = (2, 16) ",
        "src.net:Net=[2, 16]",
        "src.net:Net=2，16",
    ],
)
def test_a_hint_proves_the_fault_and_gives_the_fix(tmp_path, spec):
    done = run(write_files(tmp_path, FILES), "--input", spec, "src")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "src/net.py").read_text() == NET.replace("Dense(12", "Dense(16")


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ("src.pair:tiny=2,2;2,4", []),
        ("src.pair:tiny=2,2;2,?", []),
        ("src.pair:tiny=2,2;2,5", ["dense-in-features"]),
        ("src.pair:tiny=2,2;3,4", ["concat-shape"]),
        ("src.pair:Pair(width=2 * 4, name='a:b=c')=2,4;2,4", []),
        ("src.pair:Pair(width=9)=2,4;2,4", ["dense-in-features"]),
    ],
)
def test_factories_arguments_and_several_inputs(tmp_path, spec, rules):
    assert [each["rule"] for each in findings(write_files(tmp_path, FILES), "--input", spec)] == rules


def test_hints_that_disagree_get_no_fix(tmp_path):
    hints = ["--input", "src.net:Net=2,16", "--input", "src.net:Net=2,12"]
    assert [each["fix"] for each in findings(write_files(tmp_path, FILES), *hints)] == [None]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("", "expected one such as"),
        ("Net=2,16", "expected one such as"),
        ("src.net:Net", "expected one such as"),
        ("src.net:Net=", "positive sizes"),
        ("src.net:Net=2,0", "positive sizes"),
        ("src.net:Net=-2,16", "positive sizes"),
        ("src.net:Net=2xx16", "positive sizes"),
        ("src.net:Net=2,16;", "positive sizes"),
        ("src.net:Net=2," + "9" * 5000, "positive sizes"),
        ("src.net:Net(1,,)=2,16", "not a Python call"),
        ("src.net:Net(1) + Net(2)=2,16", "not a Python call"),
        ("src.absent:Net=2,16", "was not found"),
        ("src.net:Absent=2,16", "Absent"),
        ("src.net:Net(1, 2)=2,16", "Net"),
        ("src.pair:tiny=2,16", "Pair"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_hint_is_refused_with_its_cause(tmp_path, spec, cause):
    done = run(write_files(tmp_path, FILES), "--input", spec)
    said = done.stderr.decode()
    assert done.returncode == 2 and "invalid --input" in said and cause in said.rpartition("': ")[2], said
    assert (tmp_path / "src/net.py").read_text() == NET


def test_an_ambiguous_module(tmp_path):
    done = run(write_files(tmp_path, {"a/net.py": NET, "b/net.py": NET}), "--input", "net:Net=2,16")
    assert done.returncode == 2 and b"2 modules are named net" in done.stderr


def test_a_hint_for_a_module_that_no_named_file_uses(tmp_path):
    done = run(write_files(tmp_path, FILES), "--input", "src.net:Net=2,16", "src/pair")
    assert done.returncode == 0 and (tmp_path / "src/net.py").read_text() == NET


def test_a_hint_is_never_run(tmp_path):
    run(write_files(tmp_path, FILES), "--input", "src.pair:Pair(open('effect', 'w').write('x'))=2,2;2,2")
    assert not (tmp_path / "effect").exists()


def test_shapes_are_the_ones_that_mindspore_gives(tmp_path):
    net = (
        "from mindspore import nn, ops\n\n\nclass Net(nn.Cell):\n    def __init__(self):\n        super().__init__()\n"
        "        self.body = nn.SequentialCell(nn.Conv2d(3, 4, 3), nn.MaxPool2d(2), nn.Flatten(), nn.Dense(196, 5))\n\n"
        "    def construct(self, x):\n        return self.body(x)\n"
    )
    table = run(write_files(tmp_path, {"net.py": net}), "--shapes", "--input", "net:Net=2,3,8,8").stdout.decode()
    each_layer = "x = ops.ones((2, 3, 8, 8))\nprint(x.shape)\nfor f in Net().body:\n    x = f(x)\n    print(x.shape)\n"
    real = run_text(tmp_path, net + each_layer).stdout.splitlines()
    assert len(real) == 5 and re.findall(r"\(\d+, [\d, ]+\)", table) == real, table


def test_shapes_writes_nothing_and_names_the_script(tmp_path):
    done = run(write_files(tmp_path, PROJECT), "--shapes", "src")
    assert done.returncode == 0 and b"train.py" in done.stdout and b"(2, 16)" in done.stdout
    assert (tmp_path / "src/net.py").read_text() == NET


def test_shapes_says_why_one_is_unknown_and_what_to_do(tmp_path):
    train = PROJECT["train.py"].replace("np.ones((2, 16), np.float32)", "np.load('x.npy')")
    done = run(write_files(tmp_path, {**PROJECT, "train.py": train}), "--shapes")
    assert b"(..., 3)" in done.stdout and b"--input" in done.stderr
    assert b"its input's size is not known" in done.stdout


def test_shapes_with_no_network(tmp_path):
    done = run(write_files(tmp_path, {"a.py": "x = 1\n"}), "--shapes")
    assert (done.returncode, done.stdout) == (0, b"") and b"no network was found" in done.stderr


@pytest.mark.parametrize("body", ["return 3", "raise NotImplementedError"])
def test_a_call_that_makes_no_network_is_refused(tmp_path, body):
    write_files(tmp_path, {"net.py": f"import mindspore\ndef make():\n    {body}\n"})
    done = run(tmp_path, "--input", "net:make=2,16")
    assert done.returncode == 2 and b"invalid --input" in done.stderr
