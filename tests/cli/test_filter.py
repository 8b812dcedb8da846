"""Source in, source out: an editor must never lose its buffer."""

import json

import pytest

from tests.cli.programs import BROKEN, NEEDS_A_GUESS, NET, PROJECT, REPAIRED, notebook
from tests.command import run, write_files


def test_the_buffer_is_fixed_from_the_projects_evidence_and_no_file_is_written(tmp_path):
    write_files(tmp_path, PROJECT)
    buffer = ("\ufeff# 未保存\n" + NET).replace("\n", "\r\n").encode()
    done = run(tmp_path, "-", "--stdin-filename", "src/net.py", stdin=buffer)
    assert (done.returncode, done.stdout) == (0, buffer.replace(b"Dense(12", b"Dense(16"))
    assert (tmp_path / "src/net.py").read_text() == NET


@pytest.mark.parametrize("naming", [[], ["--stdin-filename", "new/unsaved.py"]])
def test_the_file_need_not_exist(tmp_path, naming):
    assert run(tmp_path, "-", *naming, stdin=BROKEN.encode()).stdout == REPAIRED.encode()
    assert not list(tmp_path.iterdir())


def test_a_notebook_is_filtered_too(tmp_path):
    done = run(tmp_path, "-", "--stdin-filename", "a.ipynb", stdin=notebook(BROKEN).encode())
    assert done.stdout == notebook(REPAIRED).encode()


@pytest.mark.parametrize(
    ("source", "status"),
    [(b"", 0), (REPAIRED.encode(), 0), (NEEDS_A_GUESS.encode(), 1), (b"def (:", 1), (b"x = '\xff\x00\x1b'", 1)],
    ids=["empty", "clean", "unfixed", "bad syntax", "bad bytes"],
)
def test_source_with_nothing_to_fix_comes_back_whole(tmp_path, source, status):
    done = run(tmp_path, "-", stdin=source)
    assert (done.returncode, done.stdout) == (status, source)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--no-such-option"],
        ["--jobs", "many"],
        ["--select", "zzz"],
        ["--stdin-filename", "bad/net.py"],
        ["--stdin-filename", "bad"],
        ["--stdin-filename"],
        ["--plugin", "raises.py"],
        ["--plugin", "exits.py"],
        ["--interactive"],
        ["--verify", "true"],
        ["--from-log", "-"],
        ["other.py"],
    ],
    ids=" ".join,
)
def test_the_source_comes_back_after_any_error(tmp_path, arguments):
    write_files(tmp_path, {"bad/msfix.toml": "zzz = 1", "raises.py": "1 / 0", "exits.py": "raise SystemExit(0)"})
    done = run(tmp_path, "-", *arguments, stdin=BROKEN.encode())
    assert (done.returncode, done.stdout) == (2, BROKEN.encode()) and done.stderr.startswith(b"msfix: error: ")


def test_the_source_comes_back_after_an_internal_error(tmp_path):
    write_files(
        tmp_path, {"hook/sitecustomize.py": "import msfix.api\n\nmsfix.api.check = lambda *a, **k: {}['lost']\n"}
    )
    done = run(tmp_path, "-", stdin=BROKEN.encode(), PYTHONPATH=str(tmp_path / "hook"))
    assert (done.returncode, done.stdout) == (2, BROKEN.encode())
    assert done.stderr.startswith(b"msfix: internal error: KeyError: 'lost' (at sitecustomize.py:3, ")


def test_a_log_on_stdin_is_not_mistaken_for_source(tmp_path):
    assert run(tmp_path, "--from-log", "-", "nowhere", stdin=b"a log").stdout == b""


def test_reports_and_a_plugins_prints_stay_out_of_the_buffer(tmp_path):
    done = run(tmp_path, "-", "--output-format", "json", stdin=BROKEN.encode())
    assert done.stdout == REPAIRED.encode() and json.loads(done.stderr)["findings"][0]["fixed"]
    write_files(tmp_path, {"chatty.py": "print('loaded')"})
    done = run(tmp_path, "-", "--plugin", "chatty.py", stdin=REPAIRED.encode())
    assert done.stdout == REPAIRED.encode() and done.stderr.startswith(b"loaded\n")


def test_a_dry_run_prints_the_patch_or_report_instead(tmp_path):
    arguments = ["-", "--stdin-filename", "net.py", "--dry-run"]
    done = run(tmp_path, *arguments, stdin=BROKEN.encode())
    assert done.returncode == 1 and done.stdout.startswith(b"--- a/net.py\n")
    report = json.loads(run(tmp_path, *arguments, "--output-format", "json", stdin=BROKEN.encode()).stdout)
    assert [(finding["path"], finding["line"]) for finding in report["findings"]] == [("net.py", 7)]
