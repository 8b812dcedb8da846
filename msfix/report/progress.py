"""A progress bar that appears only once a run has proved slow."""

from __future__ import annotations

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from msfix.errors import MsfixError
from msfix.report.terminal import Output

_PATIENCE = 1.0
_REDRAW_INTERVAL = 0.1
_TICK = 0.25
_BAR_CELLS = 30
_ERASE_LINE = "\r\x1b[K"


class ProgressBar:
    """Call it with the number of files done and the total."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._done = self._total = 0
        self._started = time.monotonic()
        self._next_draw = self._started + _PATIENCE
        self._drawn = False

    def __call__(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        self._draw()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Redraw on a timer too, since files that import each other are all done at the same moment."""
        with ExitStack() as ending:
            ending.callback(self._erase)
            # A signal, because a thread is not safe in a process that forks workers.
            if sys.platform != "win32" and self._output.can_redraw:
                ending.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, self._tick))
                ending.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the screen to a question, and wait again before coming back."""
        self._erase()
        paused_at = time.monotonic()
        yield
        now = time.monotonic()
        self._started += now - paused_at
        self._next_draw = now + _PATIENCE

    def _tick(self, *_: object) -> None:
        # It may strike in the middle of another write, or deep in the analysis, which must not be disturbed.
        with suppress(RuntimeError, OSError, MsfixError):
            self._draw()

    def _draw(self) -> None:
        now = time.monotonic()
        if not self._output.can_redraw or now < self._next_draw:
            return
        self._next_draw, self._drawn = now + _REDRAW_INTERVAL, True
        # A line that wrapped could not be erased.
        room = self._output.columns() - 1
        self._output.write(_ERASE_LINE + self._line(f"{int(now - self._started)} s", room)[:room])

    def _line(self, elapsed: str, room: int) -> str:
        if self._total <= 0:
            return f"Reading files, {elapsed}"
        count = f"{self._done}/{self._total} files, {elapsed}"
        cells = max(min(_BAR_CELLS, room - len(f"Checking [] {count}")), 0)
        bar = ("#" * (cells * self._done // self._total)).ljust(cells, "-")
        return f"Checking [{bar}] {count}"

    def _erase(self) -> None:
        self._next_draw = float("inf")
        if self._drawn:
            self._output.write(_ERASE_LINE)
        self._drawn = False
