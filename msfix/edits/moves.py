"""Pointing an import at another place: in its own statement, in one that is there already, or in a new one."""

from __future__ import annotations

import ast
import re
from typing import Any

from msfix.edits.imports import add_to, is_free
from msfix.edits.splices import CannotEdit, Edit, replace
from msfix.edits.statements import insert_after, remove_statement
from msfix.index.bindings import Binder, bound_in, bound_name, canonical, home_of, imported_as, module_of, occurrences
from msfix.index.syntax import ancestors
from msfix.source.site import Site


def rename_module(statement: Site, module: str) -> list[Edit]:
    """Of a `from` import."""
    found = re.match(r"from[\s\\]+([\w.]+)", statement.text)
    if found is None or found[1] != statement.node.module:
        raise CannotEdit
    start = statement.source.start(statement.node)
    return [Edit(statement.source, start + found.start(1), start + found.end(1), module)]


def remove_alias(alias: Site) -> list[Edit]:
    """Nothing if a comment or another statement is in the way."""
    source, statement = alias.source, ancestors(alias)[0]
    if len(statement.names) == 1:
        return remove_statement(Site(source, statement))
    place = statement.names.index(alias.node)
    spans = [source.span(item) for item in statement.names[max(place - 1, 0) : max(place + 1, 2)]]
    start, end = (spans[0][1], spans[1][1]) if place else (spans[0][0], spans[1][0])
    return [] if "#" in source.text[start:end] else [Edit(source, start, end, "")]


def already_imported(alias: Site, path: str, uses: list[Site]) -> str | None:
    """A global that holds the same thing wherever this import is used."""
    source, module = alias.source, module_of(alias.source)
    body = source.tree.body
    if ancestors(alias)[0] not in body:
        return None
    first_use = min((use.node.lineno for use in uses), default=len(source.line_starts))
    for word, binders in bound_in(module).items():
        is_same = all(
            type(node) is ast.alias
            and node is not alias.node
            and statement in body
            and statement.lineno < first_use
            and canonical(imported_as(Binder(node, statement))) == canonical(path)
            for node, statement in binders
        )
        is_seen = is_same and all(home_of(use, word) == module for use in uses)
        if is_seen and all(type(node.ctx) is ast.Load for node in occurrences(module, word)):
            return word
    return None


def best_name(alias: Site, path: str) -> str:
    """The user's own alias stays. The old name of the thing gives way to the new one, unless that is taken."""
    last = path.rpartition(".")[2]
    return last if not alias.node.asname and is_free(alias.source, last) else bound_name(alias.node)


def move_alias(alias: Site, path: str, name: str) -> list[Edit]:
    """Make the import bind `name` to `path`."""
    source, statement = alias.source, ancestors(alias)[0]
    if type(statement) is ast.Import:
        return replace(alias, f"{path} as {name}" if alias.node.asname else path)
    module, _, last = path.rpartition(".")
    item = last if name == last else f"{last} as {name}"
    if module == statement.module:
        return replace(alias, item)
    earlier: list[Any] = [node for node in source.tree.body if node.lineno < statement.lineno] * (
        statement in source.tree.body
    )
    homes: list[Any] = [node for node in earlier if getattr(node, "module", "") == module and node.names[0].name != "*"]
    removal = remove_alias(alias)
    if homes and removal and not homes[0].level:
        return [*removal, *add_to(Site(source, homes[0]), item)]
    if len(statement.names) == 1:
        return [*rename_module(Site(source, statement), module), *replace(alias, item)]
    if not removal:
        raise CannotEdit
    return [*removal, *insert_after(Site(source, statement), f"from {module} import {item}")]
