"""Keeping changes only if the user's own command passes with them."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msfix.edits.write import written
from msfix.errors import MsfixError
from msfix.results import Change

_STDERR = 2
_POLL_SECONDS = 0.05


def write_verified(
    changes: Sequence[Change], command: str, *, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
) -> None:
    """Write, then run a shell command. Unless it passes in time, restore every file and raise `MsfixError`."""
    with written(changes) as check_signals:
        try:
            process = subprocess.Popen(
                command, shell=True, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=_STDERR, start_new_session=True
            )
        except OSError as error:
            raise MsfixError(f"cannot run the verify command in {cwd}: {error.strerror}") from None
        try:
            status = _wait(process, timeout, check_signals)
        finally:
            _kill_group(process)
        if status > 0:
            raise MsfixError(f"the verify command failed with exit status {status}")
        if status < 0:
            raise MsfixError(f"the verify command was killed by signal {-status}")


def _wait(process: subprocess.Popen[bytes], timeout: float, check_signals: Callable[[], None]) -> int:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        check_signals()
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
    raise MsfixError(f"the verify command timed out after {timeout:g} s")


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    """Data-loader workers outlive a training script that fails."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
