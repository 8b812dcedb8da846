"""A progress bar that appears only once a run has proved slow."""

from __future__ import annotations

import time

from msfix.report.terminal import Output

_PATIENCE = 1.0
_REDRAW_INTERVAL = 0.1
_BAR_CELLS = 30
_ERASE_LINE = "\r\x1b[K"


class ProgressBar:
    """Call it with the work done and the total."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._next_draw = time.monotonic() + _PATIENCE
        self._drawn = False

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if not self._output.can_redraw or now < self._next_draw or total <= 0:
            return
        self._next_draw, self._drawn = now + _REDRAW_INTERVAL, True
        count = f"{done}/{total}"
        # A line that wrapped could not be erased.
        room = self._output.columns() - 1
        cells = max(min(_BAR_CELLS, room - len(f"Checking [] {count}")), 0)
        bar = ("#" * (cells * done // total)).ljust(cells, "-")
        self._output.write(_ERASE_LINE + f"Checking [{bar}] {count}"[:room])

    def clear(self) -> None:
        """Erase the bar, and wait again before it comes back."""
        if self._drawn:
            self._output.write(_ERASE_LINE)
        self._next_draw, self._drawn = time.monotonic() + _PATIENCE, False
