import errno
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from msfix.edits.verify import write_verified
from msfix.edits.write import write
from msfix.errors import MsfixError
from msfix.results import Change
from tests.command import write_files

OLD = {"a.py": b"a = 1\r\n", "b.py": b"b = 1", "c.py": b"c = 1\n"}
NEW = {name: content.replace(b"1", b"2") for name, content in OLD.items()}

CHILD = """
import os, signal, sys
from pathlib import Path
from msfix.errors import MsfixError
from msfix.results import Change
from msfix.edits.verify import write_verified
from msfix.edits.write import write

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
changes = [Change(p, p.read_bytes(), p.read_bytes().replace(b"1", b"2")) for p in sorted(Path().glob("*.py"))]

def signal_from_second_call(name, number):
    real, calls = getattr(os, name), []
    def wrapper(*arguments):
        real(*arguments)
        calls.append(arguments)
        if len(calls) >= 2:
            os.kill(os.getpid(), number)
    setattr(os, name, wrapper)

try:
    exec(sys.argv[1])
except MsfixError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def changes(tmp_path):
    write_files(tmp_path, OLD)
    return [Change(tmp_path / name, OLD[name], NEW[name]) for name in OLD]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def in_child(folder, code, **options):
    command = [sys.executable, "-B", "-c", CHILD, code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60, **options)


def test_mode_and_owner_are_kept(tmp_path, changes):
    path = changes[0].path
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o2751)
    os.utime(path, (0, 0))
    before = path.stat()
    write(changes)
    after = path.stat()
    assert contents(tmp_path) == NEW
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0


def test_a_link_stays_a_link(tmp_path, changes):
    link = tmp_path / "link.py"
    link.symlink_to("a.py")
    write([changes[0]._replace(path=link)])
    assert link.is_symlink() and changes[0].path.read_bytes() == NEW["a.py"]


def test_the_longest_name(tmp_path):
    name = "n" * 252 + ".py"
    write([Change(write_files(tmp_path, {name: b"1"}) / name, b"1", b"2")])
    assert contents(tmp_path) == {name: b"2"}


def test_from_a_thread(tmp_path, changes):
    with ThreadPoolExecutor() as pool:
        pool.submit(write, changes).result()
    assert contents(tmp_path) == NEW


def test_signal_handlers_are_put_back(changes):
    before = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    write(changes)
    assert [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)] == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.chmod(0o444), "it is read-only"),
        (lambda path: path.write_bytes(b"c = 7\n"), "it changed since it was read"),
        (lambda path: path.unlink(), "No such file or directory"),
        (lambda path: (path.unlink(), os.mkfifo(path)), "it is not a regular file"),
        (lambda path: (path.unlink(), path.symlink_to(path)), "Too many levels of symbolic links"),
    ],
)
def test_one_bad_file_stops_all(tmp_path, changes, spoil, cause):
    spoil(changes[-1].path)
    before = contents(tmp_path)
    with pytest.raises(MsfixError, match=f"^cannot write .*c.py: {cause}; no file was changed$"):
        write(changes)
    assert contents(tmp_path) == before


def test_a_file_saved_while_others_land_is_not_overwritten(tmp_path, changes, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (replace(*paths), changes[-1].path.write_bytes(b"mine")))
    with pytest.raises(MsfixError, match="changed since it was read; every file was restored"):
        write(changes)
    assert contents(tmp_path) == {**OLD, "c.py": b"mine"}


def test_a_full_disk(tmp_path, changes):
    write_files(tmp_path, {"c.py": b"1" * 10_000})
    before = contents(tmp_path)
    limit = (resource.RLIMIT_FSIZE, (4096, 4096))
    done = in_child(tmp_path, "write(changes)", preexec_fn=lambda: resource.setrlimit(*limit))
    assert done.stderr.endswith("c.py: File too large; no file was changed\n")
    assert contents(tmp_path) == before


def fail_renames(monkeypatch, fails):
    replace, calls = os.replace, []

    def wrapper(source, target):
        calls.append(target)
        if fails(len(calls)):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        replace(source, target)

    monkeypatch.setattr(os, "replace", wrapper)


def test_a_failed_rename_is_rolled_back(tmp_path, changes, monkeypatch):
    os.utime(changes[0].path, (5, 5))
    fail_renames(monkeypatch, lambda call: call == 3)
    with pytest.raises(MsfixError, match="c.py: Input/output error; every file was restored"):
        write(changes)
    assert contents(tmp_path) == OLD
    assert changes[0].path.stat().st_mtime == 5


def test_a_failed_rollback_says_where_the_old_text_is(tmp_path, changes, monkeypatch):
    fail_renames(monkeypatch, lambda call: call > 1)
    with pytest.raises(MsfixError, match="a.py could not be restored") as caught:
        write(changes)
    assert contents(tmp_path) == {**OLD, "a.py": NEW["a.py"], str(caught.value).split()[-1]: OLD["a.py"]}


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_repeated_signals_in_mid_write(tmp_path, changes, step, name):
    done = in_child(tmp_path, f"signal_from_second_call({step!r}, signal.{name}); write(changes)")
    assert done.stderr.startswith(f"interrupted by {name}; ")
    assert contents(tmp_path) == OLD


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_sigkill_leaves_every_file_whole(tmp_path, changes, step):
    done = in_child(tmp_path, f"signal_from_second_call({step!r}, signal.SIGKILL); write(changes)")
    assert done.returncode == -signal.SIGKILL
    left = contents(tmp_path)
    assert all(left[name] in (OLD[name], NEW[name]) for name in OLD)
    assert set(OLD.values()) <= set(left.values())
    assert {name for name in left if name.endswith(".py")} == set(OLD)


def test_verify_sees_the_new_files_and_prints_to_stderr(tmp_path, changes, capfd):
    write_verified(changes, 'cat c.py - && echo "$WORD"', cwd=tmp_path, timeout=30, env={**os.environ, "WORD": "ok"})
    assert capfd.readouterr() == ("", "c = 2\nok\n")
    assert contents(tmp_path) == NEW


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("exit 3", "failed with exit status 3"),
        ("no-such-program", "failed with exit status 127"),
        ("kill -9 $$", "was killed by signal 9"),
        ("rm a.py; false", "failed with exit status 1"),
        ("rm .msfix-* a.py; false", "failed with exit status 1"),
    ],
)
def test_a_failed_verify_restores(tmp_path, changes, command, cause):
    with pytest.raises(MsfixError, match=f"^the verify command {cause}; every file was restored$"):
        write_verified(changes, command, cwd=tmp_path, timeout=30)
    assert contents(tmp_path) == OLD


def test_verify_in_a_missing_folder(tmp_path, changes):
    with pytest.raises(MsfixError, match="cannot run the verify command in .*gone: No such file"):
        write_verified(changes, "true", cwd=tmp_path / "gone", timeout=30)
    assert contents(tmp_path) == OLD


def test_an_edit_made_during_verify_is_not_lost(tmp_path, changes):
    with pytest.raises(MsfixError, match="b.py was edited meanwhile") as caught:
        write_verified(changes, "echo mine > b.py; false", cwd=tmp_path, timeout=30)
    assert contents(tmp_path) == {**OLD, str(caught.value).split()[-1]: b"mine\n"}


def test_restoring_needs_no_free_space(tmp_path, changes):
    fill_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    code = f"from msfix.edits.write import written\nwith written(changes):\n {fill_disk}\n raise MsfixError('full')"
    assert in_child(tmp_path, code).stderr == "full; every file was restored\n"
    assert contents(tmp_path) == OLD


@pytest.mark.parametrize(
    ("ending", "timeout", "message"),
    [
        ("true", 50, ""),
        ("wait", 0.5, "the verify command timed out after 0.5 s; every file was restored\n"),
        ("kill -INT $PPID; wait", 50, "interrupted by SIGINT; every file was restored\n"),
        ("kill -TERM $PPID; wait", 50, "interrupted by SIGTERM; every file was restored\n"),
    ],
)
def test_no_process_outlives_verify(tmp_path, changes, ending, timeout, message):
    # A surviving `sleep` would hold stderr open, and `in_child` would time out.
    command = f"trap '' TERM; sleep 100 & {ending}"
    done = in_child(tmp_path, f"write_verified(changes, {command!r}, cwd=Path(), timeout={timeout})")
    assert done.stderr == message
    assert contents(tmp_path) == (OLD if message else NEW)
