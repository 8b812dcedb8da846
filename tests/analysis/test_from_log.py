"""`--from-log`, on projects whose input size is only in a data file."""

import subprocess
import sys

import pytest

from tests.command import MSFIX, environment, findings, run, write_files
from tests.programs import run_main

NET = """\
from mindspore import nn


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3)
        self.pool = nn.MaxPool2d(2, 2)
        self.flatten = nn.Flatten()
        self.fc1 = nn.Dense(4 * 3 * 3, 8)
        self.fc2 = nn.Dense(8, 2)

    def construct(self, x):
        x = self.flatten(self.pool(self.conv(x)))
        return self.fc2(self.fc1(x))
"""
REPAIRED = NET.replace("4 * 3 * 3", "4 * 5 * 5")
LOAD = """\
import os

import numpy as np
from mindspore import Tensor, mint, nn, ops


def load(name):
    sizes = np.loadtxt(os.path.join(os.path.dirname(__file__), name), int, ndmin=1)
    return Tensor(np.ones(sizes, np.float32))


"""
PROJECT = {
    "src/net.py": NET,
    "main.py": LOAD + "from src.net import Net\n\nprint('epoch 1')\nprint(Net()(load('x.txt')).asnumpy().shape)\n",
    "x.txt": "2 3 10 10",
}
NOISE = "".join(f"\x1b[32mepoch {i}\x1b[0m 损失 0.{i}, shape [2, 36], but got {i}\r\n" for i in range(20_000)).encode()
WIDTH = "For 'MatMul' the input dimensions must be equal, but got 'x1_col': {} and 'x2_row': {}."
# As MindSpore 1.6 and 2.0 word it.
OLD_WIDTH = (
    "For 'MatMul', the input dimensions must be equal, but got 'x1_col': 100 and 'x2_row': 36. "
    "And 'x' shape [2, 100](transpose_a=False), 'y' shape [8, 36](transpose_b=True)."
)
TWINS = NET + NET.replace("Net", "Other").replace("3, 8)", "3, 6)").replace("(8, 2)", "(6, 2)")


def buried(message):
    return NOISE + b"\xff\x00ValueError: " + message.encode() + b"\n# 0 In file src/net.py(11)\n" + NOISE


def crash_log(folder):
    crash = run_main(folder)
    assert not crash.passed
    return buried(crash.stdout)


def test_a_real_crash_piped_in_gives_a_patch_that_runs(tmp_path):
    assert not run_main(write_files(tmp_path, PROJECT)).passed
    assert findings(tmp_path, "src/") == []
    pipeline = f"'{sys.executable}' main.py 2>&1 | '{MSFIX}' --from-log - --dry-run src/"
    done = subprocess.run(pipeline, shell=True, cwd=tmp_path, capture_output=True, env=environment())
    assert done.returncode == 1 and (tmp_path / "src/net.py").read_text() == NET
    subprocess.run(["git", "apply"], cwd=tmp_path, input=done.stdout, check=True)
    assert (tmp_path / "src/net.py").read_text() == REPAIRED
    assert run_main(tmp_path) == (True, "epoch 1\n(2, 2)\n")


def test_a_graph_mode_crash(tmp_path):
    crash = run_main(write_files(tmp_path, PROJECT), graph=True)
    assert run(tmp_path, "--from-log", "-", "src", stdin=crash.stdout.encode()).returncode == 0
    assert (tmp_path / "src/net.py").read_text() == REPAIRED


@pytest.mark.parametrize("view", ["x.view(x.shape[0], -1)", "x.view(x.size(0), -1)"])
def test_the_logged_size_survives_other_fixes(tmp_path, view):
    net = NET.replace("self.flatten(self.pool(self.conv(x)))", f"self.pool(self.conv(x))\n        x = {view}")
    write_files(tmp_path, {**PROJECT, "src/net.py": net})
    assert run(tmp_path, "--from-log", "-", "src", stdin=WIDTH.format(100, 36).encode()).returncode == 0
    assert run_main(tmp_path) == (True, "epoch 1\n(2, 2)\n")


CRASHES = {
    "dense": ("nn.Dense(12, 3)(x)", "2 16", "", "dense-in-features"),
    "dense-on-sequences": ("nn.Dense(12, 3)(x)", "2 5 16", "", "dense-in-features"),
    "linear": ("mint.nn.Linear(12, 3)(x)", "2 16", "", "dense-in-features"),
    "logits": ("nn.SoftmaxCrossEntropyWithLogits()(nn.Dense(4, 5)(x), y)", "2 3 4", "2 3 5", "logits-rank"),
    "bce": ("nn.BCELoss()(x, y)", "4 1", "4", "loss-shape"),
}


@pytest.mark.parametrize(("call", "x", "y", "rule"), CRASHES.values(), ids=CRASHES)
def test_each_real_message_leads_to_a_program_that_runs(tmp_path, call, x, y, rule):
    program = f"{LOAD}x, y = load('x.txt'), load('y.txt')\nout = {call}\nout.asnumpy()\n"
    write_files(tmp_path, {"main.py": program, "x.txt": x, "y.txt": y or "1"})
    (tmp_path / "crash.log").write_bytes(crash_log(tmp_path))
    assert findings(tmp_path) == []
    assert [each["rule"] for each in findings(tmp_path, "--from-log", "crash.log")] == [rule]
    assert run(tmp_path, "--from-log", "crash.log").returncode == 0
    fixed = (tmp_path / "main.py").read_text()
    assert run_main(tmp_path).passed, fixed
    run(tmp_path, "--from-log", "crash.log")
    assert (tmp_path / "main.py").read_text() == fixed, "the stale log edits again"


def test_a_real_matmul_crash_is_located(tmp_path):
    program = f"{LOAD}ops.matmul(load('x.txt'), ops.ones((5, 3))).asnumpy()\n"
    log = crash_log(write_files(tmp_path, {"main.py": program, "x.txt": "2 7"}))
    (finding,) = findings(tmp_path, "--from-log", "-", stdin=log)
    assert (finding["rule"], finding["line"]) == ("matmul-inner-dim", program.count("\n"))


@pytest.mark.parametrize(
    "log",
    [
        buried(OLD_WIDTH),
        buried(OLD_WIDTH) * 2,
        f"训练\r\n{OLD_WIDTH}".encode("utf-16"),
        f"训练 {OLD_WIDTH}".encode("gbk"),
    ],
    ids=["buried", "repeated", "utf-16", "gbk"],
)
def test_the_older_wording_is_matched_by_size_whatever_line_it_blames(tmp_path, log):
    write_files(tmp_path, {**PROJECT, "crash.log": log})
    assert run(tmp_path, "--from-log", "crash.log", "src").returncode == 0
    assert (tmp_path / "src/net.py").read_text() == REPAIRED


@pytest.mark.parametrize(
    ("call", "message", "rule"),
    [
        (
            "nn.BCELoss()(x, y)",
            f"For primitive[BinaryCrossEntropy], the {name} shape: [4,3,388,388,] must be equal to [4,2,388,388,]",
            "loss-shape",
        )
        for name in ("x", "logits")
    ]
    + [
        (
            "nn.Conv2d(1, 2, 64, pad_mode='valid')(x)",
            "Conv2D output_shape shape element [2] must be positive integer or SHP_ANY, but got -59",
            "kernel-too-large",
        )
    ],
)
def test_other_older_messages(tmp_path, call, message, rule):
    write_files(tmp_path, {"main.py": f"{LOAD}x, y = load('x.txt'), load('y.txt')\n{call}\n"})
    assert [each["rule"] for each in findings(tmp_path, "--from-log", "-", stdin=buried(message))] == [rule]


def test_several_matching_layers_are_listed_and_left_alone(tmp_path):
    write_files(tmp_path, {**PROJECT, "src/net.py": TWINS})
    said = run(tmp_path, "--from-log", "-", "src", stdin=crash_log(tmp_path)).stderr.decode()
    assert "2 layers fit" in said and "src/net.py:10" in said and "src/net.py:25" in said
    assert (tmp_path / "src/net.py").read_text() == TWINS


def test_the_weight_shape_in_the_older_wording_tells_layers_apart(tmp_path):
    write_files(tmp_path, {**PROJECT, "src/net.py": TWINS})
    run(tmp_path, "--from-log", "-", "src", stdin=OLD_WIDTH.encode())
    assert (tmp_path / "src/net.py").read_text() == TWINS.replace(NET, REPAIRED)


def test_a_fault_that_is_proven_anyway_is_fixed_once(tmp_path):
    main = PROJECT["main.py"].replace("load('x.txt')", "ops.ones((2, 3, 10, 10))")
    write_files(tmp_path, {**PROJECT, "main.py": main, "src/net.py": TWINS})
    assert run(tmp_path, "--from-log", "-", "src", stdin=WIDTH.format(100, 36).encode()).returncode == 0
    assert (tmp_path / "src/net.py").read_text() == TWINS.replace(NET, REPAIRED)


@pytest.mark.parametrize(
    ("log", "answer"),
    [
        (b"", "holds no MindSpore error message"),
        (buried("out of memory"), "no finding explains the log's traceback"),
        (WIDTH.format("9" * 5000, 36).encode(), "holds no MindSpore error message"),
        (WIDTH.format(100, 77).encode(), "no layer in the named paths fits"),
        (WIDTH.format(101, 36).encode(), "no layer in the named paths fits"),  # four channels cannot make 101
        (WIDTH.format(100, 8).encode(), "no layer in the named paths fits"),  # fc2 is known to get 8
        (WIDTH.format(-1, 36).encode(), "no layer in the named paths fits"),
        (WIDTH.format(-4, 36).encode(), "no layer in the named paths fits"),
        (WIDTH.format(0, 36).encode(), "no layer in the named paths fits"),
    ],
    ids=["empty", "other", "absurd", "unrelated", "impossible", "known", "dynamic", "negative", "zero"],
)
def test_a_log_that_does_not_help_gets_a_clear_answer(tmp_path, log, answer):
    done = run(write_files(tmp_path, PROJECT), "--from-log", "-", "src", stdin=log)
    assert done.returncode == 0 and answer in done.stderr.decode()
    assert (tmp_path / "src/net.py").read_text() == NET


def test_a_missing_log(tmp_path):
    done = run(write_files(tmp_path, PROJECT), "--from-log", "absent.log")
    assert done.returncode == 2 and b"cannot read the log absent.log" in done.stderr


def test_a_layer_outside_the_named_paths_counts_as_a_rival(tmp_path):
    main = PROJECT["main.py"].replace("print('epoch 1')", "nn.Dense(36, 2)(load('y.txt'))")
    write_files(tmp_path, {**PROJECT, "main.py": main})
    run(tmp_path, "--from-log", "-", "src", stdin=WIDTH.format(100, 36).encode())
    assert (tmp_path / "src/net.py").read_text() == NET
