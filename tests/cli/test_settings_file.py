from pathlib import Path

import pytest

from msfix.errors import MsfixError
from msfix.options import settings_for
from msfix.settings import Settings
from msfix.settings_file import load_settings
from tests.command import write_files

EVERY_KEY = """\
select = ["broadcast", "size-call"]
ignore = ["size-call"]
exclude = ["legacy/"]
unsafe-fixes = true
mindspore-version = "2.10"
inputs = ["net:Net()=1,3"]
jobs = 3
"""


@pytest.mark.parametrize(("name", "heading"), [("msfix.toml", ""), ("pyproject.toml", "[tool.msfix]\n")])
def test_every_key_is_read_from_above_the_start(tmp_path, name, heading):
    write_files(tmp_path, {name: heading + EVERY_KEY})
    assert load_settings(tmp_path / "src" / "unsaved.py") == Settings(
        select=("broadcast", "size-call"),
        ignore=("size-call",),
        exclude=("legacy/",),
        root=tmp_path,
        unsafe_fixes=True,
        mindspore_version="2.10",
        inputs=("net:Net()=1,3",),
        jobs=3,
    )


def test_without_a_file_every_core_is_used(tmp_path):
    assert load_settings(tmp_path) == Settings(jobs=0)


def test_only_the_nearest_file_counts(tmp_path):
    write_files(tmp_path, {"msfix.toml": EVERY_KEY, "inner/pyproject.toml": "[tool.msfix]\njobs = 2"})
    assert load_settings(tmp_path / "inner") == Settings(jobs=2, root=tmp_path / "inner")


def test_msfix_toml_outranks_pyproject_beside_it(tmp_path):
    write_files(tmp_path, {"msfix.toml": "\ufeffjobs = 2", "pyproject.toml": "[tool.msfix]\njobs = 5"})
    assert load_settings(tmp_path).jobs == 2


@pytest.mark.parametrize("unrelated", ['[project]\ndependencies = ["msfix"]', "not toml [", 'tool = "msfix"'])
def test_a_pyproject_without_the_table_is_passed_over(tmp_path, unrelated):
    write_files(tmp_path, {"msfix.toml": "jobs = 2", "inner/pyproject.toml": unrelated})
    assert load_settings(tmp_path / "inner").jobs == 2


def test_several_paths_use_the_file_that_covers_them_all(tmp_path):
    write_files(tmp_path, {"msfix.toml": "jobs = 2", "a/msfix.toml": "jobs = 5"})
    assert settings_for([tmp_path / "a/x.py", tmp_path / "a/y.py"]).jobs == 5
    assert settings_for([tmp_path / "a/x.py", tmp_path / "b"]).jobs == 2


def test_absent_options_override_nothing(tmp_path):
    write_files(tmp_path, {"msfix.toml": EVERY_KEY})
    assert load_settings(tmp_path, select=(), inputs=[], unsafe_fixes=None, jobs=None) == load_settings(tmp_path)


def test_options_replace_but_ignore_and_exclude_add(tmp_path):
    write_files(tmp_path, {"msfix.toml": EVERY_KEY})
    found = load_settings(
        tmp_path, select=["a"], ignore=["b"], exclude=["*_old.py"], unsafe_fixes=False, jobs=0, log=""
    )
    assert (found.select, found.ignore, found.exclude) == (("a",), ("size-call", "b"), ("legacy/", "*_old.py"))
    assert (found.unsafe_fixes, found.jobs, found.log) == (False, 0, "")


def test_selecting_a_rule_outranks_a_file_that_ignores_it(tmp_path):
    write_files(tmp_path, {"msfix.toml": EVERY_KEY})
    assert load_settings(tmp_path, select=["size-call"]).ignore == ()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("old", "old"),
        ("old/", "old/"),
        ("**/old/a.py", "**/old/a.py"),
        ("./old/", "/src/old/"),
        ("/old", "/src/old"),
        ("nets/*.py", "/src/nets/*.py"),
        ("!nets/a.py", "!/src/nets/a.py"),
        ("../tools/x", "/tools/x"),
        ("{root}/tools", "/tools"),
    ],
)
def test_a_typed_exclude_starts_from_the_current_folder(tmp_path, monkeypatch, typed, stored):
    write_files(tmp_path, {"msfix.toml": "", "src/a.py": ""})
    monkeypatch.chdir(tmp_path / "src")
    assert load_settings(Path(), exclude=[typed.format(root=tmp_path)]).exclude == (stored,)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("unsafe_fixes = true", "unknown key `unsafe_fixes`; did you mean `unsafe-fixes`?"),
        ("zzz = 1", "unknown key `zzz`; choose from baseline, crashes-only"),
        ('select = "broadcast"', "`select` must be a list of strings, not 'broadcast'"),
        ("exclude = [1]", "must be a list of strings"),
        ('unsafe-fixes = "yes"', "must be true or false"),
        ("mindspore-version = 2.10", 'in quotes, such as "2.10"'),
        ('mindspore-version = "latest"', "must be a version"),
        ("jobs = true", "must be a whole number"),
        ("jobs = -1", "must be a whole number"),
        ('plugins = ["rules.py"]', "must never make msfix run code; pass --plugin"),
        ('verify = "make"', "must never make msfix run code; pass --verify"),
        ("[tool.msfix]\njobs = 1", "no [tool.msfix] heading"),
        ("jobs = ", "not valid TOML"),
        ("# 设置".encode("gbk"), "not valid UTF-8"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_it(tmp_path, content, expected):
    write_files(tmp_path, {"msfix.toml": content})
    with pytest.raises(MsfixError) as raised:
        load_settings(tmp_path)
    message = str(raised.value)
    assert expected in message and message.startswith(str(tmp_path / "msfix.toml")) and "\n" not in message
