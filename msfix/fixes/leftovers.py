"""Removing a local, a stored operator or an import that an edit leaves unused."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.edits.splices import Edit
from msfix.edits.statements import remove_statement
from msfix.fixes.variables import variable_at
from msfix.index.bindings import Binder, imported_as
from msfix.index.effects import is_free_of_effects
from msfix.index.syntax import FUNCTIONS, ancestors, descendants
from msfix.source.file import SourceFile
from msfix.source.site import Site

_FEW_READERS = 4
"""Fixes that may together leave something unused are made one after another, unless very many share it."""


class Leftovers:
    """`dropped` are the nodes that the edit deletes, and `kept` the text that it writes."""

    def __init__(self, trace: Trace, site: Site, dropped: Iterable[ast.AST], kept: str = "") -> None:
        self._trace = trace
        self._kept = set(re.findall(r"\w+", kept))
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
        name = getattr(read.node, "id", None) or read.node.attr
        variable = None if name in self._kept else variable_at(read, self._trace)
        if variable is None or len(variable.stores) != 1 or variable.stores[0].source is not read.source:
            return
        store, home = variable.stores[0], variable.home.node
        if any(site.node not in self._gone for site in variable.reads):
            self.claims += [(home, name)] * (len(variable.reads) <= _FEW_READERS)
        elif store.node in self._gone or (not isinstance(home, FUNCTIONS) and self._may_be_seen(home)):
            return
        elif type(store.node) is ast.alias:
            self.edits += self._without_import(store)
        elif type(home) is not ast.Module and self._is_inert_assignment(store):
            statement = ancestors(store)[0]
            edits = remove_statement(Site(read.source, statement))
            self.edits += edits
            yield from [statement] * len(edits)

    def _may_be_seen(self, home: Any) -> bool:
        return bool(self._trace.unread) or (type(home) is ast.ClassDef and self._trace.is_inspected(home.name))

    def _without_import(self, alias: Site) -> list[Edit]:
        source, statement = alias.source, ancestors(alias)[0]
        package = imported_as(Binder(alias.node, statement)).partition(".")[0]
        if package != "mindspore" or source.path.name == "__init__.py" or statement not in source.tree.body:
            return []
        if _is_in_a_string(source, alias.node.asname or alias.node.name):
            return []
        self._gone.add(alias.node)
        aliases = statement.names
        if len(aliases) == 1:
            return remove_statement(Site(source, statement))
        place = aliases.index(alias.node)
        spans = [source.span(item) for item in aliases[max(place - 1, 0) : max(place + 1, 2)]]
        start, end = (spans[0][1], spans[1][1]) if place else (spans[0][0], spans[1][0])
        touches = any(edit.start <= end and start <= edit.end for edit in self.edits)
        return [] if touches or "#" in source.text[start:end] else [Edit(source, start, end, "")]

    def _is_inert_assignment(self, store: Site) -> bool:
        statement = ancestors(store)[0]
        if not isinstance(statement, ast.Assign) or statement.targets != [store.node]:
            return False
        if isinstance(store.node, ast.Attribute) and not isinstance(statement.value, ast.Call):
            return False  # a stored number may be read from outside
        return is_free_of_effects(Site(store.source, statement.value), self._trace.index)


def _is_in_a_string(source: SourceFile, name: str) -> bool:
    """A doctest, a quoted annotation or a text for `eval` may use it."""
    strings = (node.value for node in descendants(source.tree) if type(node) is ast.Constant)
    return any(re.search(rf"(?<![\w.]){re.escape(name)}[.(]", text) for text in strings if type(text) is str)
