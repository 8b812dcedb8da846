"""One use of an API while it is being translated."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from msfix.analysis.trace import Trace
from msfix.catalogue.counterparts import Counterpart
from msfix.edits.calls import CallEdit, Slot, joined
from msfix.edits.imports import spell
from msfix.edits.layout import quoted
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit, Edit
from msfix.index.flows import call_of
from msfix.results import Severity
from msfix.source.site import Site

_OUTSIDE = ("numpy", "contextlib", "math", "pickle", "mindspore")


class Translation(NamedTuple):
    """A finding of these fixes, as a rule reports it."""

    site: Site
    cause: str
    message: str
    severity: Severity
    proposal: Proposal | None
    notes: tuple[str, ...] = ()


class NotThisDialect(CannotEdit):
    """The call is not one that the row is about, so there is nothing to report."""


class Changes:
    """What one fix does, gathered from all the places that it touches."""

    def __init__(self) -> None:
        self.edits: list[Edit] = []
        self.imports: list[Edit] = []
        self.steps: list[str] = []
        self.doubts: list[str] = []  # any of them makes the fix unsafe
        self.claims: list[Hashable] = []

    def spell(self, at: Site, *paths: str) -> str:
        text, imports = spell(
            at,
            *(path if path.startswith(_OUTSIDE) else f"mindspore.{path}" for path in paths),
        )
        self.imports += imports
        return text

    def proposal(self, description: str = "") -> Proposal:
        edits = list(dict.fromkeys(self.edits))
        imports = [_clear_of(edit, edits) for edit in dict.fromkeys(self.imports)]
        return Proposal(
            description or ", ".join(dict.fromkeys(self.steps)),
            joined([*imports, *edits]),
            unsafe=bool(self.doubts),
            notes=tuple(dict.fromkeys(self.doubts)),
            claims=tuple(self.claims),
        )


def _clear_of(added: Edit, edits: Iterable[Edit]) -> Edit:
    """A line that was to follow one that is removed takes its place."""
    for edit in edits:
        if edit.source is added.source and edit.start < added.start < edit.end:
            line = added.content.lstrip("\r\n")
            return Edit(edit.source, edit.start, edit.start, line + added.content.removesuffix(line))
    return added


class Rewrite:
    """`restores` is set when the meaning is to be kept even where the call would run as it is."""

    def __init__(self, callee: Site, row: Counterpart, trace: Trace, changes: Changes, *, restores: bool) -> None:
        self.callee = callee
        self.call = call_of(callee)
        self.row = row
        self.trace = trace
        self.changes = changes
        self.restores = restores
        self.new = row.new
        self.is_replaced = False  # the callee has been written over, and needs no new name
        self.closing = ""  # of what is written around the call
        self.given: dict[str, Slot] = {}  # by the old name

    @cached_property
    def arguments(self) -> CallEdit:
        if self.call is None:
            raise CannotEdit
        return CallEdit(self.call)

    def has_keyword(self, name: str) -> bool:
        is_added = any(text.startswith(f"{name}=") for text in self.arguments.added)
        return is_added or any(slot.keyword == name and not slot.is_dropped for slot in self.arguments.slots)

    def add(self, keyword: str, text: str) -> None:
        if not self.has_keyword(keyword):
            text = quoted(self.callee.source, text[1:-1], self.callee.node) if text[0] == '"' else text
            self.arguments.added.append(f"{keyword}={text}")
            self.changes.steps.append(f"add {keyword}={text}")

    def literal(self, name: str, default: Any = None) -> Any:
        """`...` if the argument is not a literal."""
        return literal_of(self.given[name].value.node) if name in self.given else default


def literal_of(node: Any) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...
