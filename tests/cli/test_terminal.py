"""Review, colour and progress, on a real pseudo-terminal."""

import os
import re
import select
import subprocess

import pytest

from tests.cli.programs import BROKEN, NEEDS_A_GUESS, REPAIRED, SLOW_PLUGIN
from tests.command import MSFIX, environment, run, write_files

fcntl = pytest.importorskip("fcntl")
termios = pytest.importorskip("termios")

PROMPT = b"[q]uit: "
COLOUR = re.compile(r"\x1b\[[\d;]*m")
THREE = {"a.py": BROKEN, "b.py": BROKEN, "c.py": BROKEN}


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
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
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


def test_a_slow_run_shows_progress_on_a_terminal_only_and_erases_it(tmp_path):
    write_files(tmp_path, {"net.py": REPAIRED, "slow.py": SLOW_PLUGIN})
    arguments = ["--plugin", "slow.py", "net.py"]
    _, shown = on_terminal(tmp_path, *arguments, NO_COLOR="1")
    bars, _, rest = shown.rpartition("\r\x1b[K")
    assert re.search(r"Checking \[[#-]+\] \d+/\d+$", bars) and rest.startswith("No findings.")
    assert run(tmp_path, *arguments).stderr.decode() == rest
