"""The ways in which running a path ends early."""

from __future__ import annotations

from msfix.domain.scopes import Scope


class BudgetSpent(Exception):
    """The root has used its steps."""


class Raised(Exception):
    """This path of the analysed program ends in an exception or an exit."""

    def __init__(self, frame: Scope | None = None) -> None:
        self.frame = frame  # set when the program refuses its own settings there


class SharedWrite(Exception):
    """A write reached an object that summaries made stand for several. The root must run again without them."""
