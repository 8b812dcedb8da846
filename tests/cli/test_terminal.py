"""Review, colour and progress, on a real pseudo-terminal."""

import json
import os
import re
import select
import signal
import subprocess

import pytest

from tests.cli.programs import BROKEN, NEEDS_A_GUESS, REPAIRED, notebook
from tests.command import MSFIX, demo_files, environment, findings, run, write_files

fcntl = pytest.importorskip("fcntl")
termios = pytest.importorskip("termios")

PROMPT = b"[q]uit: "
COLOUR = re.compile(r"\x1b\[[\d;]*m")
THREE = {"a.py": BROKEN, "b.py": BROKEN, "c.py": BROKEN}
SLOW_ANALYSIS = """\
import time
from msfix.engine.jobs import Job

run = Job.run
Job.run = lambda *arguments: time.sleep(1.6) or run(*arguments)
"""


def as_a_foreground_job():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # Tests that a shell started in the background would pass on that Ctrl-C is ignored.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def on_terminal(folder, *arguments, keys=(), stdout=None, **variables):
    """Type the next of `keys` at each prompt. Returns the exit status and all that was shown."""
    screen, device = os.openpty()
    process = subprocess.Popen(
        [MSFIX, *arguments],
        cwd=folder,
        stdin=device,
        stdout=stdout or device,
        stderr=device,
        env=environment(**variables),
        start_new_session=True,
        preexec_fn=as_a_foreground_job,
    )
    os.close(device)
    shown, typed = b"", 0
    try:
        while select.select([screen], [], [], 60)[0] and (chunk := read_or_end(screen)):
            shown += chunk
            if shown.count(PROMPT) > typed:
                os.write(screen, keys[typed].encode())
                typed += 1
        assert typed == len(keys) and b"Traceback" not in shown, shown.decode()
        return process.wait(10), shown.decode().replace("\r\n", "\n")
    finally:
        process.kill()
        os.close(screen)


def read_or_end(screen):
    try:
        return os.read(screen, 65536)
    except OSError:  # How Linux says that the other side has closed.
        return b""


def repaired_in(folder):
    return "".join(path.stem for path in sorted(folder.glob("*.py")) if path.read_text() == REPAIRED)


@pytest.mark.parametrize(
    ("keys", "repaired", "status"),
    [
        (["y\n", "n\n", "YES\n"], "ac", 1),
        (["n\n", "a\n"], "bc", 1),
        (["a\n"], "abc", 0),
        (["y\n", "q\n"], "a", 1),
        (["y\n", "\x04"], "a", 1),
        (["\n", "好\n", "q\n"], "", 1),
        (["y\n", "\x03"], "", 130),
    ],
    ids=["each", "all the rest", "all", "quit", "end of input", "unclear answers", "ctrl-c"],
)
def test_review_makes_only_the_accepted_fixes(tmp_path, keys, repaired, status):
    write_files(tmp_path, THREE)
    assert on_terminal(tmp_path, "--interactive", keys=keys)[0] == status
    assert repaired_in(tmp_path) == repaired


def test_review_shows_the_reason_and_only_that_fixs_diff(tmp_path):
    write_files(tmp_path, {**THREE, "0.py": NEEDS_A_GUESS})
    _, shown = on_terminal(tmp_path, "--interactive", keys=["y\n", "q\n"], NO_COLOR="1")
    first, second, _ = shown.split(PROMPT.decode())
    assert "error[dense-in-features]" in first and "+        self.head = nn.Dense(16, 3)" in first
    assert "b.py" not in first and "a.py" not in second and "kernel" not in first


def test_edits_that_belong_together_are_one_choice_and_the_accepted_ones_hold(tmp_path):
    write_files(tmp_path, demo_files())
    arguments = ["--interactive", "--select", "view-before-dense,dense-in-features"]
    _, shown = on_terminal(tmp_path, *arguments, keys=["n\n", "y\n"], NO_COLOR="1")
    *questions, _ = shown.split(PROMPT.decode())
    (flatten,) = (question for question in questions if "warning[view-before-dense]" in question)
    assert "+        self.flatten = nn.Flatten()" in flatten and "+        x = self.flatten(x)" in flatten
    left = {finding["rule"] for finding in findings(tmp_path, *arguments[1:])}
    assert left == {re.search(r"\[([a-z-]{5,})\]: ", questions[0])[1]}


def test_review_of_a_dry_run_gives_a_patch_of_the_accepted_fixes(tmp_path):
    write_files(tmp_path, THREE)
    with open(tmp_path / "fix.patch", "wb") as patch:
        on_terminal(tmp_path, "--interactive", "--dry-run", keys=["n\n", "y\n", "n\n"], stdout=patch)
    assert repaired_in(tmp_path) == ""
    subprocess.run(["git", "apply", "fix.patch"], cwd=tmp_path, check=True)
    assert repaired_in(tmp_path) == "b"


def test_colour_is_only_paint_and_can_be_turned_off(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    _, coloured = on_terminal(tmp_path, "--dry-run")
    assert "\x1b[1;31merror[dense-in-features]" in coloured and "\x1b[32m+        self.head" in coloured
    _, dumb = on_terminal(tmp_path, "--dry-run", TERM="dumb")
    assert "\x1b" not in dumb and not COLOUR.search(on_terminal(tmp_path, "--dry-run", NO_COLOR="1")[1])
    assert COLOUR.sub("", coloured).endswith(dumb)


def test_source_cannot_steer_the_terminal(tmp_path):
    source = BROKEN.replace("Dense(12, 3)", "Dense(12, 3)  # \x1b]0;title\x07 \x9b2J \u202e")
    write_files(tmp_path, {"net\x1b[5m.py": source})
    _, shown = on_terminal(tmp_path, "--dry-run", TERM="dumb")
    assert shown.replace("\n", "").isprintable() and shown.count(r"\x1b]0;title\x07 \x9b2J \u202e") == 3


def test_a_gbk_file_reads_as_chinese_in_the_excerpt_and_the_diff(tmp_path):
    source = "# coding: gbk\n" + BROKEN.replace("self.head", "self.分类层")
    write_files(tmp_path, {"网络.py": source.replace("\n", "\r\n").encode("gbk")})
    _, shown = on_terminal(tmp_path, "--dry-run", TERM="dumb")
    assert "+++ b/网络.py\n" in shown and "+        self.分类层 = nn.Dense(16, 3)\n" in shown
    assert " 8 |         self.分类层 = nn.Dense(12, 3)\n   |                                ^^\n" in shown


def test_a_notebooks_diff_is_shown_as_its_cells(tmp_path):
    write_files(tmp_path, {"课程.ipynb": json.dumps(json.loads(notebook(BROKEN.replace("head", "分类层"))))})
    _, shown = on_terminal(tmp_path, "--dry-run", TERM="dumb")
    assert "+++ b/课程.ipynb:cell 2\n@@ -4,7 +4,7 @@\n" in shown and "cell_type" not in shown
    assert "+        self.分类层 = nn.Dense(16, 3)\n" in shown


def test_a_slow_project_shows_progress_while_it_runs_on_a_terminal_only_and_erases_it(tmp_path):
    write_files(tmp_path, {"net.py": REPAIRED, "hook/sitecustomize.py": SLOW_ANALYSIS})
    hook = str(tmp_path / "hook")
    _, shown = on_terminal(tmp_path, "net.py", NO_COLOR="1", PYTHONPATH=hook)
    bars, _, rest = shown.rpartition("\r\x1b[K")
    assert re.search(r"Checking \[-+\] 0/1 files, \d+ s", bars) and rest.startswith("No findings.")
    assert run(tmp_path, "net.py", PYTHONPATH=hook).stderr.decode() == rest


def test_ctrl_c_during_verify_restores_every_file(tmp_path):
    write_files(tmp_path, THREE)
    asks = "grep -q 'Dense(16' c.py && printf '[q]%s: ' uit && sleep 60"
    status, shown = on_terminal(tmp_path, "--verify", asks, keys=["\x03"])
    assert status == 2 and "interrupted by SIGINT; every file was restored" in shown
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == THREE
