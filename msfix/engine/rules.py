"""What a rule is, and what it gives back."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.edits.proposal import Proposal
from msfix.results import Severity
from msfix.source.file import SourceFile
from msfix.source.site import Site


@dataclass(frozen=True, eq=False)
class Diagnostic:
    site: Site
    message: str
    severity: Severity = "error"
    fixes: Callable[[], Iterable[Proposal | None]] | None = None
    """Best first. Called only for a finding that is reported, and may raise `CannotEdit`."""
    notes: Callable[[], Iterable[str]] | tuple[str, ...] = ()
    explains: tuple[Event, ...] = ()
    """Other events whose faults this finding covers."""
    holds_for_any_input: bool = False
    """The fix does not depend on sizes, so the project's other configs need not be tried."""
    traced: bool = True
    """False if it needs no shape trace and no origins of sizes, which spares a slower analysis."""
    translates: bool = False
    """Its fix is made before shapes are looked at, and may uncover other faults. Only names are re-checked."""
    cause: str = ""
    """What `--statistics` counts it by, if not the event's API."""


Check = Callable[[Event, Trace], Diagnostic | None]
Scan = Callable[[SourceFile, Trace], Iterable[Diagnostic]]


@dataclass(frozen=True)
class Rule:
    name: str
    doc: str
    check: Check | None = None
    faults: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()
    apis: frozenset[str] = frozenset()
    fallback: bool = False
    rewrite: Callable[[SourceFile], Iterable[Diagnostic]] | None = None
    """In place of `check`, for a rule that works on a file's text."""
    scan: Scan | None = None
    """Beside `check`: it is given each named file, with the code that no root reaches."""

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())


def rule(
    *, faults: str = "", roles: str = "", apis: str = "", fallback: bool = False, scan: Scan | None = None
) -> Callable[[Check], Rule]:
    """Make a rule of a function. Its name gives the rule's, and its docstring is the manual.

    The function gets each event with a proven fault of one of the `faults`, and each event with one of the `roles` or
    `apis`; these are separated by spaces. A `fallback` rule gets only the faults that no other rule explained.
    """

    def decorate(check: Any) -> Rule:
        name, doc = check.__name__.replace("_", "-"), inspect.cleandoc(check.__doc__ or "")
        of_faults, of_roles, of_apis = (frozenset(words.split()) for words in (faults, roles, apis))
        return Rule(name, doc, check, of_faults, of_roles, of_apis, fallback, scan=scan)

    return decorate


INVALID_FILE = Rule(
    "invalid-file",
    """A file cannot be decoded or parsed.

The message names the cause. The other files are still checked, and whatever they import from this one is unknown.
Syntax that is newer than the Python running msfix cannot be parsed: install msfix on the newer Python.""",
)
