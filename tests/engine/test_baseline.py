"""Known findings are neither reported nor fixed."""

import pytest

from tests.cli.programs import BROKEN
from tests.command import findings, run, write_files

BAD = "nn.Dense(2.5, 3)\n"
START = "from mindspore import nn\n"


@pytest.fixture
def project(tmp_path):
    files = {".git/HEAD": "", "src/net.py": BROKEN, "a.py": START + BAD + "nn.Sequential()\n", "b.py": "def (\n"}
    write_files(tmp_path, files)
    assert run(tmp_path, "--write-baseline", "known.txt").returncode == 0
    assert all((tmp_path / name).read_text() == text for name, text in files.items())
    return tmp_path


def test_known_findings_are_left_alone_even_after_a_move(project, tmp_path_factory):
    moved = project.rename(tmp_path_factory.mktemp("elsewhere") / "project")
    write_files(moved, {"src/net.py": "# moved\n\n" + BROKEN})
    done = run(moved / "src", "--baseline", "../known.txt", "..")
    assert (done.returncode, done.stdout) == (0, b"") and b"4 findings are in the baseline" in done.stderr


def test_a_second_identical_finding_is_new(project):
    write_files(project, {"a.py": START + BAD + "nn.Sequential()\n" + BAD, "msfix.toml": 'baseline = "known.txt"'})
    assert [(each["path"], each["line"]) for each in findings(project)] == [("a.py", 4)]


def test_a_new_finding_is_fixed_beside_known_ones(project):
    write_files(project, {"a.py": START + BAD + "nn.Sequential()\nnn.ModuleList([])\n"})
    assert run(project, "--baseline", "known.txt").returncode == 0
    assert (project / "a.py").read_text() == START + BAD + "nn.Sequential()\nnn.CellList([])\n"


def test_stale_entries_are_counted_only_for_what_was_checked(project):
    write_files(project, {"a.py": START + BAD})
    (project / "b.py").unlink()
    assert b"2 baseline entries are stale" in run(project, "--baseline", "known.txt").stderr
    assert b"1 baseline entry is stale" in run(project, "--baseline", "known.txt", "src").stderr


def test_version_1_is_sorted_lines_with_relative_paths(project):
    assert (project / "known.txt").read_text().splitlines() == [
        "# msfix baseline, version 1",
        '["a.py", "argument-value", "", "nn.Dense(2.5, 3)"]',
        '["a.py", "removed-api", "", "nn.Sequential()"]',
        '["b.py", "invalid-file", "", "def ("]',
        '["src/net.py", "dense-in-features", "Net.__init__", "self.head = nn.Dense(12, 3)"]',
    ]


def test_it_is_read_as_windows_saves_it(project):
    write_files(project, {"known.txt": "\ufeff" + (project / "known.txt").read_text().replace("\n", "\r\n")})
    assert findings(project, "--baseline", "known.txt") == []


@pytest.mark.parametrize(
    "text",
    [b"", b"\xff", b"# msfix baseline, version 2\n", b"# msfix baseline, version 1\n<<<<<<< HEAD\n", None],
    ids=["empty", "binary", "newer", "conflict", "missing"],
)
def test_a_damaged_one_stops_the_run(project, text):
    (project / "known.txt").unlink() if text is None else write_files(project, {"known.txt": text})
    done = run(project, "--baseline", "known.txt")
    assert done.returncode == 2 and b"known.txt" in done.stderr and (project / "src/net.py").read_text() == BROKEN


def test_another_file_is_never_overwritten(project):
    assert run(project, "--write-baseline", "src/net.py").returncode == 2
    assert (project / "src/net.py").read_text() == BROKEN
