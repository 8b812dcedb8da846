"""Changing several arguments of one call at once, in splices so small that the calls inside them can change too."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msfix.edits.layout import indentation, line_end
from msfix.edits.splices import CannotEdit, Edit
from msfix.source.file import SourceFile
from msfix.source.site import Site

Range = tuple[int, int]


class Slot:
    """One argument. What is assigned to its fields says how it is to change."""

    def __init__(self, call: Site, node: Any, span: Range) -> None:
        self.span = span
        self.written: str | None = node.arg if type(node) is ast.keyword else None
        self.keyword = self.written
        self.value = Site(call.source, node.value if self.written else node)
        gap = re.match(r"\w+\s*=\s*", call.source.text[span[0] : span[1]]) if self.written else None
        self.value_span = (span[0] + (gap.end() if gap else 0), span[1])
        self.before = self.after = ""
        self.content: str | None = None
        self.is_dropped = False

    @property
    def text(self) -> str:
        return self.value.source.text[self.value_span[0] : self.value_span[1]]

    def edits(self) -> Iterator[Edit]:
        source, (start, end) = self.value.source, self.value_span
        if self.keyword != self.written and self.keyword and self.written:
            yield Edit(source, self.span[0], self.span[0] + len(self.written), self.keyword)
        elif self.keyword != self.written:
            yield Edit(source, self.span[0], start, f"{self.keyword}=" if self.keyword else "")
        yield Edit(source, start, start, self.before)
        if self.content not in (None, self.text):
            yield Edit(source, start, end, self.content or "")
        yield Edit(source, end, end, self.after)


def _punctuation(source: SourceFile, start: int, end: int) -> list[tuple[str, int]]:
    """Between two nodes, where there are no strings."""
    found = re.finditer(r"#[^\r\n]*|[(),]", source.text[start:end])
    return [(match[0], start + match.start()) for match in found if match[0][0] != "#"]


class CallEdit:
    def __init__(self, call: Site) -> None:
        source, node = self.site = call
        if type(node) is not ast.Call:
            raise CannotEdit
        items = sorted([*node.args, *node.keywords], key=source.start)
        self.is_spread = any(type(item) is ast.Starred or getattr(item, "arg", "") is None for item in items)
        self._closing = source.span(node)[1] - 1
        if items and source.span(items[-1])[1] > self._closing:
            raise CannotEdit  # a generator that shares the call's brackets
        spans = [list(source.span(item)) for item in items]
        starts = [*(start for start, _ in spans), self._closing]
        self._opening, *inner = (
            at for mark, at in _punctuation(source, source.span(node.func)[1], starts[0]) if mark == "("
        )
        # A node's span leaves out the brackets around it.
        for span, following in zip(spans, starts[1:], strict=True):
            marks = _punctuation(source, span[1], following)
            span[0] = inner[0] if inner else span[0]
            span[1] = max([span[1], *(at + 1 for mark, at in marks if mark == ")")])
            inner = [at for mark, at in marks if mark == "("]
        self.slots = [Slot(call, item, (span[0], span[1])) for item, span in zip(items, spans, strict=True)]
        self.added: list[str] = []

    def edits(self) -> list[Edit]:
        source, slots = self.site.source, self.slots
        kept = [slot for slot in slots if not slot.is_dropped]
        if not kept:
            is_same = not slots and not self.added
            return [] if is_same else [Edit(source, self._opening + 1, self._closing, ", ".join(self.added))]
        edits: list[Edit] = []
        for at, slot in enumerate(slots):
            if not slot.is_dropped:
                edits += slot.edits()
            elif at < slots.index(kept[0]):
                edits.append(Edit(source, slot.span[0], slots[at + 1].span[0], ""))
            else:
                edits.append(Edit(source, slots[at - 1].span[1], slot.span[1], ""))
        lines = [source.line_number(slot.span[0]) for slot in slots]
        is_one_a_line = len(set(lines)) == len(lines) > 1
        gap = line_end(source, lines[0]) + indentation(source, lines[-1]) if is_one_a_line else " "
        end = slots[-1].span[1]
        return joined([*edits, Edit(source, end, end, "".join(f",{gap}{text}" for text in self.added))])


def joined(edits: Iterable[Edit]) -> list[Edit]:
    """Without the empty ones, and with those that touch made one, so that insertions at one place keep their order."""
    found: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (str(edit.source.path), edit.start, edit.end)):
        last = found[-1] if found else None
        if last is not None and last.source is edit.source and last.end == edit.start:
            found[-1] = last._replace(end=edit.end, content=last.content + edit.content)
        elif edit.content or edit.end > edit.start:
            found.append(edit)
    return found


def receiver_range(call: Site) -> Range:
    """Of `x` in `x.method()`, with its brackets."""
    source, callee = call.source, call.node.func
    end = source.span(callee.value)[1]
    closings = (at + 1 for _, at in _punctuation(source, end, source.span(callee)[1]))
    return source.start(callee), max([end, *closings])


def rewritten(site: Site, pieces: Sequence[str | Range]) -> list[Edit]:
    """Replace a node with new text and ranges of its own. Those that stay in order are not touched."""
    source = site.source
    at, end = source.span(site.node)
    edits, pending = [], ""
    for piece in pieces:
        if isinstance(piece, str):
            pending += piece
        elif at <= piece[0] <= piece[1] <= end:
            edits.append(Edit(source, at, piece[0], pending))
            at, pending = piece[1], ""
        else:
            pending += source.text[piece[0] : piece[1]]
    edits.append(Edit(source, at, end, pending))
    return [edit for edit in edits if source.text[edit.start : edit.end] != edit.content]
