"""A cached run gives what a fresh one gives."""

import os
from dataclasses import replace
from random import Random

import pytest

import msfix
from msfix.engine import cache, jobs
from tests.cli.programs import BROKEN
from tests.command import run, write_files

TRAIN = """\
import yaml
from mindspore import nn, ops
from {} import Net
Net()(ops.ones((2, yaml.safe_load(open("config.yaml"))["width"])))
"""
NET = BROKEN.rpartition("Net()")[0]
VERSIONS = {
    "train.py": [TRAIN.format("src.net"), TRAIN.format("net"), "def ("],
    "src/net.py": [NET, NET.replace("12", "16"), NET + "nn.ResizeBilinear()\n"],
    "net.py": [NET.replace("12", "20")],
    "src/__init__.py": [""],
    "config.yaml": ["width: 12", "width: 16", "width: ["],
    "requirements.txt": ["mindspore==2.0.0", "mindspore==2.10.0"],
    "src/requirements.txt": ["mindspore==2.7.0", "numpy"],
    "other/alone.py": [BROKEN, BROKEN.replace("12", "13")],
    ".gitignore": ["other/", "net.py"],
}


@pytest.fixture
def settings(tmp_path_factory):
    return msfix.Settings(cache=tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize("seed", range(5))
def test_cached_and_fresh_runs_agree_through_random_changes(tmp_path, settings, seed):
    random = Random(seed)
    write_files(tmp_path, {".git/HEAD": "", **{name: texts[0] for name, texts in VERSIONS.items()}})
    for _ in range(40):
        name = random.choice(list(VERSIONS))
        text = random.choice([None, *VERSIONS[name]])
        (tmp_path / name).unlink(missing_ok=True) if text is None else write_files(tmp_path, {name: text})
        chosen = replace(settings, unsafe_fixes=random.random() < 0.2)
        paths = [tmp_path / random.choice([".", ".", "src"])]
        assert msfix.check(paths, chosen) == msfix.check(paths, replace(chosen, cache=None))


def test_a_second_run_analyses_nothing(tmp_path, settings, monkeypatch):
    write_files(tmp_path, {"net.py": BROKEN})
    first = msfix.check([tmp_path], settings)
    monkeypatch.delattr(jobs.Job, "run")
    second = msfix.check([tmp_path], settings)
    assert second == first and second.findings[0].trace[0].dtype == "float32"


def test_an_edited_plugin_or_an_unsaved_buffer_counts(tmp_path, settings):
    rule = "from msfix.codemod import *\n@rule(apis='nn.Dense')\ndef own(e, t):\n    return Diagnostic(e.site, '{}')\n"
    settings = replace(settings, plugins=(tmp_path / "rule.txt",), select=("own",))
    for word in ("one", "two"):
        write_files(tmp_path, {"net.py": BROKEN, "rule.txt": rule.format(word)})
        assert msfix.check([tmp_path], settings).findings[0].message == word
    assert not msfix.check([tmp_path], settings, buffers={tmp_path / "net.py": b"import mindspore"}).findings


@pytest.mark.parametrize("damage", [lambda raw: b"", lambda raw: raw[:-9], lambda raw: raw[:50] + b"x" + raw[51:]])
def test_a_damaged_entry_is_rebuilt_in_silence(tmp_path, settings, damage):
    write_files(tmp_path, {"net.py": BROKEN})
    first = msfix.check([tmp_path], settings)
    (entry,) = settings.cache.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert msfix.check([tmp_path], settings) == first and entry.read_bytes() == whole


def test_the_oldest_entries_go_and_other_files_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 10_000)
    names = ["notes.report", *(f"{number:032}.report" for number in range(4))]
    for age, name in enumerate(names):
        os.utime(write_files(tmp_path, {name: ""}) / name, (age, age))
    cache.prune(tmp_path)
    assert {each.name for each in tmp_path.iterdir()} == {names[0], *names[3:]}


def test_the_command_keeps_it_outside_the_project(tmp_path):
    project, home = write_files(tmp_path / "project", {"net.py": BROKEN}), tmp_path / "home"
    variables = {"MSFIX_CACHE_DIR": "", "HOME": str(home), "XDG_CACHE_HOME": ""}
    run(project, "--dry-run", "--no-cache", **variables)
    assert not home.exists()
    assert run(project, "--dry-run", **variables).stdout == run(project, "--dry-run", **variables).stdout
    assert len(list(home.rglob("*.report"))) == 1 and os.listdir(project) == ["net.py"]
    assert run(project, "--dry-run", MSFIX_CACHE_DIR=str(project / "net.py")).returncode == 1
