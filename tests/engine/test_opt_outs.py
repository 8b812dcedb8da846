"""An opt-out is obeyed, or stops the run. A file that cannot be read is never taken to agree."""

import pytest

import msfix
from tests.cli.programs import BROKEN, FEED, NET
from tests.command import run, write_files


def checked(folder, files):
    return msfix.check([write_files(folder, {".git/HEAD": "", **files})])


@pytest.mark.parametrize(
    "comment",
    [
        "msfix: ignore[dense_in_features]",
        "msfix: ignore[Dense-In-Features]",
        "msfix: ignore[dense-in-feature]",
        "msfix: ingore",
        "MSFIX: Ignore",
        "msfix ignore",
        "msfix：ignore",
        "msfix: disable=dense-in-features",
    ],
)
def test_a_misspelt_comment_holds_back_the_fix(tmp_path, comment):
    report = checked(tmp_path, {"main.py": BROKEN.replace("(12, 3)", f"(12, 3)  # {comment}")})
    assert not report.changes and len(report.findings) == 1
    assert report.notices[0].startswith("main.py:7: nothing is fixed on this line")


def test_a_misspelt_comment_for_the_file_holds_back_every_fix(tmp_path):
    report = checked(tmp_path, {"main.py": "# msfix: ignore_file\n" + BROKEN})
    assert not report.changes and "nothing is fixed in this file" in report.notices[0]


@pytest.mark.parametrize("comment", ["msfix: ignore[size-call]", "msfix made this", "see the msfix: manual"])
def test_other_comments_hold_back_nothing(tmp_path, comment):
    report = checked(tmp_path, {"main.py": BROKEN.replace("(12, 3)", f"(12, 3)  # {comment}")})
    assert report.changes and not report.notices


@pytest.mark.parametrize("pattern", [".\\legacy\\", "legacy\\", "legacy\\old.py", "legacy\\*.py"])
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_windows_path_excludes(tmp_path, pattern, is_stored):
    write_files(tmp_path, {"legacy/old.py": BROKEN, "msfix.toml": f"exclude = ['{pattern}']" * is_stored})
    assert run(tmp_path, *(() if is_stored else ("--exclude", pattern))).returncode == 0
    assert (tmp_path / "legacy/old.py").read_text() == BROKEN


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[tool.msfix]\nexclude = ['*']\n".encode("utf-16"), b"not valid UTF-8"),
        ("[tools.msfix]\nexclude = ['*']\n", b"must be [tool.msfix]"),
        ("[tool.MSFix]\nexclude = ['*']\n", b"must be [tool.msfix]"),
        ("[msfix]\nexclude = ['*']\n", b"must be [tool.msfix]"),
    ],
)
def test_settings_that_are_not_understood_stop_the_run(tmp_path, settings, cause):
    done = run(write_files(tmp_path, {"main.py": BROKEN, "pyproject.toml": settings}))
    assert done.returncode == 2 and cause in done.stderr
    assert (tmp_path / "main.py").read_text() == BROKEN


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.py", "name = '训练'\nfrom net import Net\n".encode("gbk")),
        ("train.py", "from net import Net\nprint 'old'\n"),
        ("train.ipynb", '{"cells": ['),
    ],
)
def test_an_unread_user_makes_a_size_fix_unsafe(tmp_path, name, content):
    report = checked(tmp_path, {"net.py": NET, "demo.py": "from net import Net\n" + FEED, name: content})
    (finding,) = (each for each in report.findings if each.rule == "dense-in-features")
    assert not report.changes and finding.fix.applicability == "unsafe"
    assert any(note.startswith(f"{name} could not be read") for note in finding.notes)


def test_an_unread_file_that_cannot_use_the_module_does_not(tmp_path):
    assert checked(tmp_path, {"main.py": BROKEN, "other.py": "print 'old'\n"}).changes
