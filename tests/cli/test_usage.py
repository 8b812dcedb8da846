"""Options that print and exit, bad usage, and the ways a run can be cut short."""

import os
import signal
import subprocess
import sys

import pytest

from msfix.version import __version__
from tests.cli.programs import BROKEN, NET, REPAIRED
from tests.command import MSFIX, environment, run, write_files


def test_version_from_the_script_and_the_module(tmp_path):
    as_module = subprocess.check_output([sys.executable, "-m", "msfix", "--version"], cwd=tmp_path)
    assert run(tmp_path, "--version").stdout == as_module == f"msfix {__version__}\n".encode()


def test_rules_are_listed_and_explained_whatever_the_settings(tmp_path):
    write_files(tmp_path, {"msfix.toml": "broken ["})
    listed = dict(line.split(None, 1) for line in run(tmp_path, "--list-rules").stdout.decode().splitlines())
    assert {"view-before-dense", "dense-in-features", "logits-rank", "extra-loss-argument"} <= set(listed)
    done = run(tmp_path, "--explain", "dense-in-features")
    assert done.returncode == 0 and done.stdout.startswith(b"# dense-in-features\n") and b"Dense" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["nowhere"], "nowhere"),
        ([""], "a path is empty"),
        (["--dryrun"], "--dry-run"),
        (["--select"], "requires an argument"),
        (["--select", "dense-in-feature"], "dense-in-features"),
        (["--select", "dense"], "did you mean `dense-in-features` or `view-before-dense`?"),
        (["--ignore", "broadcast,zzz"], "zzz"),
        (["--explain", "logit-rank"], "did you mean `logits-rank`?"),
        (["--output-format", "xml"], "'xml' is not one of"),
        (["--jobs", "-1"], "is negative"),
        (["--verify", " "], "the command is empty"),
        (["--verify-timeout", "nan"], "seconds above 0"),
        (["--mindspore-version", "new"], "not a version"),
        (["--input", "nonsense"], "nonsense"),
        (["--plugin", "absent.py"], "absent.py"),
        (["--from-log", "absent.log"], "cannot read the log absent.log: No such file"),
        (["--interactive"], "needs a terminal"),
        (["--dry-run", "--verify", "true"], "--verify cannot be used with --dry-run"),
        (["--shapes", "--output-format", "json"], "--shapes cannot be used with --output-format"),
        (["--stdin-filename", "a.py"], "needs - as the path"),
        (["--exit-zero", "nowhere"], "nowhere"),
        (["--bad\x1b[2J\nname"], "--bad"),
    ],
)
def test_bad_usage_is_one_line_and_changes_nothing(tmp_path, arguments, expected):
    write_files(tmp_path, {"net.py": BROKEN})
    done = run(tmp_path, *arguments)
    (line,) = done.stderr.decode().splitlines()
    assert line.startswith("msfix: error: ") and expected in line and line.isprintable()
    assert (done.returncode, done.stdout, (tmp_path / "net.py").read_text()) == (2, b"", BROKEN)


def test_a_closed_pipe_is_quiet_and_the_fix_still_lands(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([MSFIX], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, env=environment())
    os.close(writer)
    assert done.returncode == 0 and b"pipe" not in done.stderr and (tmp_path / "net.py").read_text() == REPAIRED


def test_closed_streams_do_not_stop_a_run(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    done = subprocess.run(["sh", "-c", '"$0" <&- >&- 2>&-', MSFIX], cwd=tmp_path, env=environment())
    assert done.returncode == 0 and (tmp_path / "net.py").read_text() == REPAIRED


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_patch_that_cannot_be_saved_is_an_error(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    with open("/dev/full", "wb") as full:
        done = subprocess.run([MSFIX, "--dry-run"], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and done.stderr.endswith(b"cannot write the output: No space left on device\n")


def test_ctrl_c_ends_without_a_traceback(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN, "wait.py": "import time\nprint('ready', flush=True)\ntime.sleep(60)\n"})
    process = subprocess.Popen(
        [MSFIX, "--plugin", "wait.py", "net.py"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stderr.readline() == b"ready\n"
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[1].strip() == b"msfix: stopped: interrupted"
    assert process.returncode == 130 and (tmp_path / "net.py").read_text() == BROKEN


def test_a_clean_run_imports_nothing_that_only_fixes_and_formats_need(tmp_path):
    write_files(tmp_path, {"net.py": NET})
    timings = run(tmp_path, "net.py", PYTHONPROFILEIMPORTTIME="1").stderr.decode().splitlines()
    imported = {line.rpartition("|")[2].strip() for line in timings}
    assert "msfix.cli" in imported
    heavy = {"libcst", "yaml", "tomllib", "multiprocessing", "subprocess", "difflib", "msfix.report.full", "mindspore"}
    assert not imported & heavy
