"""Files and options as people really save and type them."""

import json
import os
import textwrap

import pytest

import msfix
from tests.cli.programs import BROKEN
from tests.command import findings, run, write_files

NET = BROKEN.rpartition("Net()")[0]
MESSAGE = "ValueError: For 'MatMul' the input dimensions must be equal, but got 'x1_col': 160 and 'x2_row': 12."
CONFIGURED = NET + 'import yaml\nNet()(Tensor(np.ones((2, yaml.full_load(open("c.yaml"))["width"]), np.float32)))\n'


def rules(folder, *arguments):
    return [each["rule"] for each in findings(folder, *arguments)]


def notebook(*sources, image=""):
    outputs = [{"output_type": "display_data", "metadata": {}, "data": {"image/png": image}}]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": outputs, "source": each} for each in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def test_a_notebooks_plots_do_not_count_towards_its_size(tmp_path):
    assert rules(write_files(tmp_path, {"a.ipynb": notebook(BROKEN, image="A" * (20 << 20))})) == ["dense-in-features"]


def test_cells_that_ipython_runs_are_not_invalid(tmp_path):
    cells = ["rm -rf out", "cp a.ckpt b.ckpt", "load_ext autoreload", ">>> for a in (1, 2):\n...     b = a", BROKEN]
    assert rules(write_files(tmp_path, {"a.ipynb": notebook(*cells)})) == ["dense-in-features"]


def test_gbk_in_a_comment_is_kept_and_in_a_string_is_refused(tmp_path):
    text = "# coding: utf-8\n" + BROKEN.replace("12, 3)", "12, 3)  # 分类层")
    run(write_files(tmp_path, {"a.py": text.encode("gbk")}))
    assert (tmp_path / "a.py").read_bytes() == text.replace("12", "16").encode("gbk")
    assert rules(write_files(tmp_path, {"a.py": "name = '分类层'".encode("gbk")})) == ["invalid-file"]


def test_what_macos_and_git_hide_is_skipped(tmp_path):
    files = {"._a.py": b"\0\5\x16\7", ".git/info/exclude": "old/", ".gitignore": "run[[:digit:]]/"}
    write_files(tmp_path, {**files, "old/a.py": BROKEN, "run1/a.py": BROKEN, "runs/a.py": BROKEN})
    assert [(each["path"], each["fixed"]) for each in findings(tmp_path)] == [("runs/a.py", True)]


def test_a_python_tag_hides_only_its_own_value(tmp_path):
    config = "hook: !!python/object/apply:os.mkdir [effect]\nwidth: 16\n"
    assert rules(write_files(tmp_path, {"a.py": CONFIGURED, "c.yaml": config})) == ["dense-in-features"]
    assert not (tmp_path / "effect").exists()


@pytest.mark.parametrize(
    ("config", "cause"),
    [("width: 16\na:\n\tb: 2\n", "line 3"), ("ids: [" + "1, " * 60_000 + "]", "50,000 values")],
    ids=["syntax", "size"],
)
def test_a_config_that_cannot_be_read_says_why(tmp_path, config, cause):
    assert cause in run(write_files(tmp_path, {"a.py": CONFIGURED, "c.yaml": config}), "--shapes").stdout.decode()


@pytest.mark.parametrize(
    "log",
    [
        textwrap.fill(MESSAGE, 79),
        f"{MESSAGE[:80]}\n{MESSAGE[80:]}",
        MESSAGE.replace("x1_col", "\x1b[01;31m\x1b[Kx1_col\x1b[m\x1b[K"),
        "loss is 0.1\n" * 100_000 + MESSAGE + "\nloss is 0.1" * 100_000,
    ],
    ids=["wrapped", "cut", "coloured", "buried"],
)
def test_a_log_as_terminals_leave_it(tmp_path, log):
    write_files(tmp_path, {"a.py": NET + 'Net()(Tensor(np.load("x.npy")))\n', "t.log": log})
    assert ["160" in each["message"] for each in findings(tmp_path, "--from-log", "t.log")] == [True]


@pytest.mark.parametrize("spec", ["a:Net=2x16", "a:Net=2 16", "a:Net=None,16", "a:Net=(-1, 16)", "a: Net = 2×16"])
def test_ways_to_type_a_shape(tmp_path, spec):
    assert rules(write_files(tmp_path, {"a.py": NET}), "--input", spec) == ["dense-in-features"]


def test_a_huge_table_of_numbers_is_unknown_and_moves_nothing(tmp_path):
    table = "TABLE = [\n" + "    [1.5, -2e3],\n" * 20_000 + "]\n"
    (found,) = findings(write_files(tmp_path, {"a.py": table + BROKEN + "nn.Dense(2, 2)(Tensor(TABLE))\n"}))
    assert (found["line"], found["fixed"]) == (20_009, True)


def test_a_file_on_another_drive_keeps_its_whole_path(tmp_path, monkeypatch):
    def refuse(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    changes = msfix.check([write_files(tmp_path, {"a.py": BROKEN})]).changes
    monkeypatch.setattr(os.path, "relpath", refuse)
    assert os.fsencode(tmp_path.resolve() / "a.py") in msfix.patch(changes, tmp_path)
