"""Questions about where a node stands, and which names its scope reads and binds."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from msfix.source.file import SourceFile
from msfix.source.site import Site

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
EFFECTS = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
_WORD_FIELDS = {
    ast.Name: "id", ast.Attribute: "attr", ast.alias: "name", ast.keyword: "arg", ast.arg: "arg", ast.Constant: "value",
    ast.FunctionDef: "name", ast.AsyncFunctionDef: "name", ast.ClassDef: "name",
}  # fmt: skip
_OUTER_BINDINGS = frozenset({ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom})
_WITH_FIELDS = frozenset(kind for kind in vars(ast).values() if isinstance(kind, type) and vars(kind).get("_fields"))
_CHILD_FIELDS: dict[type, tuple[str, ...]] = {ast.Name: (), ast.Constant: (), ast.Attribute: ("value",)}
"""For the commonest nodes, whose other fields hold no node."""
_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)


def memo(source: SourceFile, name: str) -> dict[Any, Any]:
    """A table that lives as long as this version of the file."""
    return source.tables[name]


def descendants(top: ast.AST) -> dict[Any, Any]:
    """Each with its parent, in the order of `ast.walk`, which takes three times as long."""
    parents = {}
    nodes: list[Any] = [top]
    for node in nodes:
        for field in _CHILD_FIELDS.get(type(node), node._fields):
            value = getattr(node, field, None)
            for child in value if type(value) is list else (value,):
                if type(child) in _WITH_FIELDS:
                    parents[child] = node
                    nodes.append(child)
    return parents


def statements_in(top: Any) -> list[Any]:
    """At any depth, with the handlers and cases that hold them. It skips expressions, which are most of a tree."""
    found = list(top.body)
    for node in found:
        if hasattr(node, "body") or type(node) is ast.Match:
            for field in ("body", "orelse", "handlers", "finalbody", "cases"):
                found += getattr(node, field, ())
    return found


def _statements_over(source: SourceFile, line: int) -> Iterator[ast.stmt]:
    """The top-level statements on a line."""
    body = source.tree.body
    for index in range(bisect_left(body, line, key=lambda node: node.end_lineno or 0), len(body)):
        if first_line(body[index]) > line:
            return
        yield body[index]


def _parents(source: SourceFile, statement: ast.stmt) -> dict[Any, Any]:
    """Of the nodes in one top-level statement. Most questions are about a small part of a file."""
    known = memo(source, "descendants")
    if statement not in known:
        known[statement] = {statement: source.tree, **descendants(statement)}
        memo(source, "parents").update(known[statement])
    return known[statement]  # type: ignore[no-any-return]


def ancestors(site: Site) -> list[Any]:
    """The nodes around one, nearest first, ending with the module."""
    parents, node = memo(site.source, "parents"), site.node
    if node not in parents:
        for statement in _statements_over(site.source, getattr(node, "lineno", 0)):
            _parents(site.source, statement)
    found = []
    while node in parents:
        node = parents[node]
        found.append(node)
    return found


def spelling(source: SourceFile, word: str) -> list[Any]:
    """The names, attributes, imports, keywords, definitions and strings that spell a word. Never a comment."""
    known = memo(source, "spelling")
    if word not in known:
        lines = set(map(source.line_number, offsets_of(word, source.text)))
        statements = dict.fromkeys(each for line in sorted(lines) for each in _statements_over(source, line))
        known[word] = [node for statement in statements for node in _words(source, statement).get(word, ())]
    return known[word]  # type: ignore[no-any-return]


def offsets_of(word: str, text: str) -> Iterator[int]:
    """Where it is not part of a longer name."""
    at = text.find(word) if word else -1
    while at >= 0:
        end = at + len(word)
        before, after = text[at - 1 : at], text[end : end + 1]
        if not (before.isalnum() or after.isalnum() or "_" in (before, after)):
            yield at
        at = text.find(word, end)


def _words(source: SourceFile, statement: ast.stmt) -> dict[str, list[Any]]:
    known = memo(source, "words")
    if statement not in known:
        words = known[statement] = {}
        for node in _parents(source, statement):
            field = _WORD_FIELDS.get(type(node))
            if field is not None and type(word := getattr(node, field)) is str:
                words.setdefault(word.rpartition(".")[2], []).append(node)
    return known[statement]  # type: ignore[no-any-return]


def first_line(node: ast.stmt) -> int:
    """Counting its decorators."""
    decorators = getattr(node, "decorator_list", None)
    return decorators[0].lineno if decorators else node.lineno


def enclosing(site: Site, *kinds: type) -> Any:
    return next((node for node in ancestors(site) if isinstance(node, kinds)), None)


def statement_of(site: Site) -> Site:
    return site if isinstance(site.node, ast.stmt) else Site(site.source, enclosing(site, ast.stmt))


def scope_of(site: Site) -> Site:
    """The function or module whose variables the node sees first."""
    return Site(site.source, enclosing(site, *FUNCTIONS) or site.source.tree)


def block_of(statement: Site) -> list[ast.stmt]:
    parent = ancestors(statement)[0]
    return next(value for _, value in ast.iter_fields(parent) if isinstance(value, list) and statement.node in value)


def dotted(node: Any) -> str | None:
    """`a.b.c` for a name or a chain of attributes."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def uses(scope: Site, name: str) -> list[Any]:
    """Every read and write of a name, or of a chain such as `self.fc`, inside a node."""
    known = memo(scope.source, "uses")
    if scope.node not in known:
        found = known[scope.node] = {}
        for node in (scope.node, *descendants(scope.node)):
            if type(node) is ast.Name or type(node) is ast.Attribute:
                found.setdefault(dotted(node), []).append(node)
    return known[scope.node].get(name, [])  # type: ignore[no-any-return]


def reads(scope: Site, name: str) -> list[Any]:
    return [node for node in uses(scope, name) if isinstance(node.ctx, ast.Load)]


def writes(scope: Site, name: str) -> list[Any]:
    return [node for node in uses(scope, name) if not isinstance(node.ctx, ast.Load)]


def has_no_effect(node: ast.AST) -> bool:
    """Whether it calls and binds nothing. `can_be_dropped` also knows the project's properties."""
    return not any(isinstance(part, (ast.Call, *EFFECTS)) for part in ast.walk(node))


def names_in(node: ast.AST) -> frozenset[str]:
    """Every variable that the code mentions. Kept on the node."""
    known = vars(node)
    if "variable_names" not in known:
        names, pending = set(), [node]
        for part in pending:
            if type(part) is ast.Name:
                names.add(part.id)
            elif type(part) in _OUTER_BINDINGS:
                known["rebinds_outer_names"] = True
            elif type(part) is not ast.Constant:
                for field in part._fields:
                    value = getattr(part, field, None)
                    if type(value) is list:
                        pending += [child for child in value if isinstance(child, ast.AST)]
                    elif isinstance(value, ast.AST):
                        pending.append(value)
        known["variable_names"] = frozenset(names)
    return known["variable_names"]  # type: ignore[no-any-return]


def rebinds_outer_names(function: ast.AST) -> bool:
    """Whether it has a `global`, a `nonlocal` or an import."""
    names_in(function)
    return "rebinds_outer_names" in vars(function)


def as_operand(site: Site) -> str:
    """The node's text, in brackets if `.method()` could not follow it."""
    return site.text if isinstance(site.node, _ATOMS) else f"({site.text})"


def free_name(text: str, wanted: str, taken: frozenset[str] = frozenset()) -> str:
    """`wanted`, with a number if the text already has that word."""
    names = (wanted if number == 1 else f"{wanted}{number}" for number in range(1, 10_000))
    return next(name for name in names if name not in taken and not re.search(rf"\b{re.escape(name)}\b", text))


def is_bound_before(site: Site, name: str) -> bool:
    """Whether every path to the node has assigned a name that its function assigns at all."""
    scope = scope_of(site)
    arguments = getattr(scope.node, "args", None)
    if not writes(scope, name) or (
        arguments and any(getattr(node, "arg", None) == name for node in ast.walk(arguments))
    ):
        return True
    for child, parent in zip([site.node, *ancestors(site)], ancestors(site), strict=False):
        targets = (
            [parent.target] if isinstance(parent, ast.For) else [g.target for g in getattr(parent, "generators", ())]
        )
        if any(name in _targets(target) for target in targets):
            return True
        if isinstance(child, ast.stmt):
            block = block_of(Site(site.source, child))
            if _binds(block[: block.index(child)], name):
                return True
        if parent is scope.node:
            break
    return False


def _targets(target: ast.AST) -> Iterator[str | None]:
    return (dotted(node) for node in ast.walk(target) if isinstance(getattr(node, "ctx", None), ast.Store))


def _binds(block: list[ast.stmt], name: str) -> bool:
    for statement in block:
        if isinstance(statement, ast.Assign | ast.AugAssign) or (
            isinstance(statement, ast.AnnAssign) and statement.value
        ):
            if any(
                name in _targets(target)
                for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
            ):
                return True
        elif isinstance(statement, ast.If):
            if all(
                _binds(arm, name) or (arm and isinstance(arm[-1], ast.Raise | ast.Return))
                for arm in (statement.body, statement.orelse)
            ):
                return True
        elif isinstance(statement, ast.With) and _binds(statement.body, name):
            return True
    return False


def nodes_around(source: SourceFile, start: int, end: int) -> set[Any]:
    """The nodes on the lines of a range, apart from functions."""
    first, last = source.line_number(start), source.line_number(end)
    found = set()
    pending: list[Any] = list({each for line in range(first, last + 1) for each in _statements_over(source, line)})
    for node in pending:
        if not hasattr(node, "lineno") or (first_line(node) <= last and first <= node.end_lineno):
            pending += ast.iter_child_nodes(node)
            found.add(node)
    return {node for node in found if not isinstance(node, FUNCTIONS)}


def names_written_to(function: ast.AST) -> set[str]:
    """The outer variables that it rebinds, and the names whose attributes or items it stores. Kept on the node."""
    known: dict[str, set[str]] = vars(function)
    if "names_written_to" in known:
        return known["names_written_to"]
    found = known["names_written_to"] = set()
    for node in descendants(function):
        if isinstance(node, ast.Global | ast.Nonlocal):
            found.update(node.names)
        elif isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
            found |= names_in(node.value)
    return found
