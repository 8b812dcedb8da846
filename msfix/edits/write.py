"""Putting changes on disk: all of them or none, and never half a file."""

from __future__ import annotations

import os
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msfix.errors import MsfixError
from msfix.results import Change

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class _Staged(NamedTuple):
    """Both versions wait beside the file, so that going forward or back is a rename, which needs no free space."""

    change: Change
    new: Path
    old: Path


def write(changes: Sequence[Change]) -> None:
    """Raises `MsfixError`, with every file as it was, if one cannot be written or the run is interrupted."""
    with written(changes):
        pass


@contextmanager
def written(changes: Sequence[Change]) -> Iterator[Callable[[], None]]:
    """Write the changes, and undo them if the block raises.

    Ctrl-C and SIGTERM are held back. A long block calls the function it is given, which raises once one has come.
    """
    with _signals_held() as check_signals, ExitStack() as cleanup:
        landed: list[_Staged] = []
        try:
            staged = []
            for change in changes:
                check_signals()
                if change.before != change.after:
                    staged.append(_stage(change, cleanup))
            for each in staged:
                check_signals()
                with _writing(each.change.path):
                    _refuse_if_changed(each.change)
                    os.replace(each.new, each.change.path)
                landed.append(each)
            yield check_signals
            check_signals()
        except BaseException as error:
            outcome = _restore(landed, cleanup)
            if isinstance(error, MsfixError):
                raise MsfixError(f"{error}; {outcome}") from None
            raise


def _stage(change: Change, cleanup: ExitStack) -> _Staged:
    with _writing(change.path):
        change = change._replace(path=Path(os.path.realpath(change.path)))
        mode = change.path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise MsfixError(f"cannot write {change.path}: it is not a regular file")
        # A rename would replace a read-only file without complaint, and root may write anything.
        if not (mode & 0o222 and os.access(change.path, os.W_OK)):
            raise MsfixError(f"cannot write {change.path}: it is read-only")
        _refuse_if_changed(change)
        new = _twin(change.path, change.after, cleanup)
        os.utime(new)
        return _Staged(change, new, _twin(change.path, change.before, cleanup))


def _refuse_if_changed(change: Change) -> None:
    if change.path.read_bytes() != change.before:
        raise MsfixError(f"cannot write {change.path}: it changed since it was read")


def _twin(path: Path, content: bytes, cleanup: ExitStack) -> Path:
    """A temporary file beside `path`, with its owner, mode and times."""
    descriptor, name = tempfile.mkstemp(prefix=".msfix-", suffix=".tmp", dir=path.parent)
    cleanup.callback(_discard, name)
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(descriptor)
    if sys.platform != "win32":
        status = path.stat()
        # Apart, because a user who may not give a file away may still keep its group.
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(name, *owner)
    shutil.copystat(path, name)
    return Path(name)


def _discard(name: str) -> None:
    with suppress(OSError):
        os.unlink(name)


def _restore(landed: Sequence[_Staged], cleanup: ExitStack) -> str:
    """Put the old versions back, and say how that went."""
    remarks, complete = [], True
    for (path, before, after), _, old in landed:
        try:
            if not old.exists():  # The block cleaned the folder.
                path.touch()
                old = _twin(path, before, cleanup)
            if path.exists() and path.read_bytes() not in (before, after, b""):
                remarks.append(f"{path} was edited meanwhile, and that version is kept as {_set_aside(path).name}")
            os.replace(old, path)
        except OSError as error:
            complete = False
            remarks.append(f"{path} could not be restored ({error.strerror})")
            with suppress(OSError):
                remarks[-1] += f", and its old text is in {old.rename(old.with_suffix('.orig')).name}"
    if complete:
        remarks.insert(0, "every file was restored" if landed else "no file was changed")
    return "; ".join(remarks)


def _set_aside(path: Path) -> Path:
    descriptor, name = tempfile.mkstemp(prefix=f"{path.name}.", suffix=".edited", dir=path.parent)
    os.close(descriptor)
    return path.replace(name)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MsfixError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _signals_held() -> Iterator[Callable[[], None]]:
    """A signal is only noted, so it cannot strike between a rename and its record, or during a restore."""
    received: list[int] = []

    def check() -> None:
        if received:
            raise MsfixError(f"interrupted by {signal.Signals(received[0]).name}")

    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for each in _STOP_SIGNALS:
                if signal.getsignal(each) not in (signal.SIG_IGN, None):
                    previous = signal.signal(each, lambda number, _: received.append(number))
                    handlers.callback(signal.signal, each, previous)
        yield check
