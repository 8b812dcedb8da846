"""`--interactive`: show each fix and ask."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from msfix.errors import MsfixError
from msfix.report import full
from msfix.report.patch import show_patch
from msfix.report.progress import ProgressBar
from msfix.report.streams import Streams
from msfix.results import Change, Finding

_CHOICES = ("yes", "no", "all", "quit")
_HELP = """\
  y  make this fix
  n  skip it
  a  make it and all the rest
  q  skip it and all the rest; the fixes accepted so far are kept
  Ctrl-C stops with nothing written
"""


class Reviewer:
    """The `review` callback of `check`."""

    def __init__(self, streams: Streams, progress: ProgressBar) -> None:
        if not (streams.err.is_terminal and streams.is_typed_at):
            raise MsfixError("--interactive needs a terminal on stdin and stderr; use --dry-run to see the fixes")
        self._output = streams.err
        self._progress = progress
        self._for_the_rest: bool | None = None

    def __call__(self, finding: Finding, changes: Sequence[Change]) -> bool:
        if self._for_the_rest is not None:
            return self._for_the_rest
        with self._progress.paused():
            self._output.write(full.render([finding], self._output.look))
            show_patch(changes, self._output)
            answer = self._ask()
            self._output.write("\n")
        accepted = answer in ("yes", "all")
        if answer in ("all", "quit"):
            self._for_the_rest = accepted
        return accepted

    def _ask(self) -> str:
        while True:
            self._output.write(self._output.look.paint("Make this fix? [y]es, [n]o, [a]ll, [q]uit: ", "strong"))
            line = sys.stdin.buffer.readline()
            if not line:
                return "quit"
            typed = line.decode(self._output.look.encoding, "replace").strip().lower()
            for choice in _CHOICES:
                if typed in (choice, choice[0]):
                    return choice
            self._output.write(_HELP)
