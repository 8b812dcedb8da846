"""Removing a local, a stored operator or an import that an edit leaves unused."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.edits.splices import Edit
from msfix.edits.statements import remove_statement
from msfix.index.syntax import FUNCTIONS, ancestors, dotted, enclosing, reads, scope_of, writes
from msfix.source.site import Site

_READS_NOTHING_BUT_SHAPES = re.compile(r"(^|\.)(Reshape|Shape|shape|len|int|prod)$")
_FEW_READERS = 4
"""Fixes that may together leave something unused are made one after another, unless very many share it."""


class Leftovers:
    """`dropped` are the nodes that the edit deletes, and `kept` the text that it writes."""

    def __init__(self, trace: Trace, site: Site, dropped: Iterable[ast.AST], kept: str = "") -> None:
        self._trace, self._site, self._kept = trace, site, kept
        self._gone: set[ast.AST] = set()
        self.edits: list[Edit] = []
        self.claims: list[Hashable] = []
        pending = list(dropped)
        while pending:
            nodes = list(ast.walk(pending.pop()))
            self._gone.update(nodes)
            for node in nodes:
                if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                    pending += self._release(Site(site.source, node))

    def _release(self, read: Site) -> Iterator[ast.AST]:
        name = dotted(read.node)
        if name is None or re.search(rf"(?<![\w.]){re.escape(name)}\b", self._kept):
            return
        scope = self._scope(read, name)
        if scope is None:
            return
        readers = reads(scope, name)
        if any(node not in self._gone for node in readers):
            self.claims += [(scope.node, name)] * (len(readers) <= _FEW_READERS)
        elif isinstance(scope.node, ast.Module):
            self.edits += self._without_import(scope, name)
        elif len(stores := writes(scope, name)) == 1:
            statement = ancestors(Site(read.source, stores[0]))[0]
            if statement not in self._gone and _is_inert_assignment(statement):
                edits = remove_statement(Site(read.source, statement))
                self.edits += edits
                yield from [statement] * len(edits)

    def _scope(self, read: Site, name: str) -> Site | None:
        if "." not in name:
            scope = scope_of(read)
            if isinstance(scope.node, FUNCTIONS) and writes(scope, name):
                return None if re.search(r"\b(global|nonlocal|locals)\b", scope.text) else scope
            return Site(read.source, read.source.tree)
        owner, _, attribute = name.partition(".")
        cls = enclosing(read, ast.ClassDef)
        if owner != "self" or "." in attribute or cls is None or self._trace.has_subclass(cls.name):
            return None
        # `x.reshape(...)` and `ops.reshape(...)` are not the stored operator, but `net.head.reshape` may be.
        elsewhere = rf"""\.{attribute}(?<!\bself\.{attribute})\b(?!\()|["']{attribute}["']"""
        return (
            None if attribute not in ("reshape", "shape") and self._trace.count(elsewhere) else Site(read.source, cls)
        )

    def _without_import(self, module: Site, name: str) -> list[Edit]:
        source = module.source
        is_passed_on = source.path.name == "__init__.py" or re.search(rf"""["']{name}["']""", source.text)
        stem = re.escape(source.path.stem)
        if is_passed_on or self._trace.count(rf"{stem} import (?:\*|[\w, (\n]*\b{name}\b)|\b{stem}\.{name}\b"):
            return []
        for statement in module.node.body:
            aliases: list[Any] = statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else []
            for place, alias in enumerate(aliases):
                if (alias.asname or alias.name) == name and "mindspore" in source.segment(statement):
                    if alias in self._gone:
                        return []
                    self._gone.add(alias)
                    if len(aliases) == 1:
                        return remove_statement(Site(source, statement))
                    spans = [source.span(item) for item in aliases[max(place - 1, 0) : max(place + 1, 2)]]
                    start, end = (spans[0][1], spans[1][1]) if place else (spans[0][0], spans[1][0])
                    touches = any(edit.start <= end and start <= edit.end for edit in self.edits)
                    return [] if touches or "#" in source.text[start:end] else [Edit(source, start, end, "")]
        return []


def _is_inert_assignment(statement: ast.AST) -> bool:
    if not isinstance(statement, ast.Assign) or len(statement.targets) != 1:
        return False
    calls = [node.func for node in ast.walk(statement.value) if isinstance(node, ast.Call)]
    if isinstance(statement.targets[0], ast.Attribute) and not calls:
        return False  # a stored number may be read from outside
    names = (dotted(callee.func if isinstance(callee, ast.Call) else callee) for callee in calls)
    return all(name and _READS_NOTHING_BUT_SHAPES.search(name) for name in names)
