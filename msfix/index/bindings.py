"""What a name means within one file: which scope binds it, and what it was imported or assigned from."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import Any, NamedTuple

from msfix.catalogue import lookup
from msfix.catalogue.lookup import CONVENTIONAL, MODULES
from msfix.index.syntax import COMPREHENSIONS, FUNCTIONS, ancestors, dotted, enclosing, memo, spelling
from msfix.source.file import SourceFile
from msfix.source.site import Site

UNKNOWN = ""
_SCOPES = (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef, ast.Module)
_BIND_NOTHING = frozenset({ast.BinOp, ast.BoolOp, ast.Call, ast.Compare, ast.Constant, ast.Dict, ast.Expr, ast.Return})
_MAX_MEANINGS, _MAX_LENGTH = 8, 200


class Binder(NamedTuple):
    """`node` binds a name. `statement` is the import or plain assignment that it is part of, if it is."""

    node: Any
    statement: Any = None


def bound_in(scope: Site) -> dict[str, list[Binder]]:
    """The names that a module, class body, function or comprehension binds itself."""
    known = memo(scope.source, "bound")
    if scope.node not in known:
        found: dict[str, list[Binder]] = {}
        outer: set[str] = set()
        pending = list(ast.iter_child_nodes(scope.node))
        has_walrus = ":=" in scope.source.text
        for node in pending:
            if not has_walrus and (type(node) in _BIND_NOTHING or type(getattr(node, "ctx", None)) is ast.Load):
                continue
            for name, binder in _binders(node):
                found.setdefault(name, []).append(binder)
            if isinstance(node, ast.Global | ast.Nonlocal):
                outer.update(node.names)
            elif not isinstance(node, _SCOPES) and not _is_plain_assignment(node):
                pending += ast.iter_child_nodes(node)
        known[scope.node] = {name: binders for name, binders in found.items() if name not in outer}
    return known[scope.node]  # type: ignore[no-any-return]


def bound_name(alias: Any) -> str:
    return str(alias.asname or alias.name.partition(".")[0])


def _is_plain_assignment(node: ast.AST) -> bool:
    return type(node) is ast.Assign and len(node.targets) == 1 and type(node.targets[0]) is ast.Name


def _binders(node: Any) -> Iterator[tuple[str, Binder]]:
    if _is_plain_assignment(node):
        yield node.targets[0].id, Binder(node.targets[0], node)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        yield from ((bound_name(alias), Binder(alias, node)) for alias in node.names)
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id, Binder(node)
    elif isinstance(node, ast.arg):
        yield node.arg, Binder(node)
    elif not isinstance(node, ast.alias) and type(name := getattr(node, "name", None)) is str:
        yield name, Binder(node)  # a definition, a handler or a pattern


def home_of(site: Site, name: str) -> Site | None:
    """The scope whose variable a name is at that place. None for a built-in, or a name that is not defined."""
    is_nearest = True
    for node in ancestors(site):
        if isinstance(node, _SCOPES):
            if (is_nearest or type(node) is not ast.ClassDef) and name in bound_in(Site(site.source, node)):
                return Site(site.source, node)
            is_nearest = False
    return None


def module_of(source: SourceFile) -> Site:
    return Site(source, source.tree)


def occurrences(home: Site, name: str) -> list[Any]:
    """Every read and write of one variable."""
    known = memo(home.source, "occurrences")
    if name not in known:
        by_home = known[name] = {}
        for node in (node for node in spelling(home.source, name) if type(node) is ast.Name):
            by_home.setdefault(home_of(Site(home.source, node), name), []).append(node)
    return known[name].get(home, [])  # type: ignore[no-any-return]


def star_imports(source: SourceFile) -> list[ast.ImportFrom]:
    return [binder.statement for binder in bound_in(module_of(source)).get("*", ())]


def meanings(site: Site) -> set[str]:
    """What an expression may stand for, as imported: `mindspore.nn.Dense`, `.layers.Block`, `builtins.int`.

    `()` follows what was called. A file's own definition is `:name`, and anything else `UNKNOWN`.
    """
    source, node = site
    if isinstance(node, ast.Attribute | ast.Call):
        owner, suffix = (node.value, f".{node.attr}") if isinstance(node, ast.Attribute) else (node.func, "()")
        return {found and found + suffix for found in meanings(Site(source, owner))}
    if not isinstance(node, ast.Name):
        return {UNKNOWN}
    home = home_of(site, node.id)
    if home is None:
        return {unbound_meaning(source, node.id)}
    known, key = memo(source, "meanings"), (home.node, node.id)
    if key not in known:
        known[key] = {UNKNOWN}  # for `x = x.next`
        found = {each for binder in bound_in(home)[node.id] for each in _bound(source, binder)}
        known[key] = found if len(found) <= _MAX_MEANINGS and max(map(len, found)) <= _MAX_LENGTH else {UNKNOWN}
    return known[key]  # type: ignore[no-any-return]


def _bound(source: SourceFile, binder: Binder) -> set[str]:
    node, statement = binder
    if isinstance(statement, ast.Assign):
        return meanings(Site(source, statement.value))
    if statement is not None:
        return {imported_as(binder)}
    return {f":{node.name}" if isinstance(node, ast.FunctionDef | ast.ClassDef) else UNKNOWN}


def imported_as(binder: Binder) -> str:
    alias, statement = binder
    if isinstance(statement, ast.Import):
        return str(alias.name if alias.asname else alias.name.partition(".")[0])
    return "." * statement.level + ".".join(filter(None, (statement.module, alias.name)))  # type: ignore[no-any-return]


def unbound_meaning(source: SourceFile, name: str) -> str:
    for statement in star_imports(source):
        if not statement.level and name in (lookup.exported(canonical(statement.module or "")) or ()):
            return f"{statement.module}.{name}"
    if name in CONVENTIONAL and is_snippet(source):
        return "mindspore" + f".{CONVENTIONAL[name]}".removeprefix(".ms")
    return f"builtins.{name}" if hasattr(builtins, name) else UNKNOWN


def is_snippet(source: SourceFile) -> bool:
    """Whether the file defines a Cell but imports nothing, as pasted code does."""
    body = source.tree.body
    statements = (each for node in body for each in (node, *getattr(node, "body", ())))
    return "nn.Cell" in source.text and not any(isinstance(node, ast.Import | ast.ImportFrom) for node in statements)


def canonical(imported: str) -> str:
    """The name that the catalogue and the library use, or `UNKNOWN` for what is not of a modelled package."""
    first, *rest = imported.split(".")
    name = MODULES.get(first, UNKNOWN)
    for part in rest if name else ():
        word = part.rstrip("()")
        name = (lookup.member(name, word) if first == "mindspore" else f"{name}.{word}") + part[len(word) :]
    return name


def api_of(site: Site) -> str:
    """The canonical name of the outside API that an expression surely is, however it is imported or aliased."""
    found = set(map(canonical, meanings(site)))
    return found.pop() if len(found) == 1 else UNKNOWN


def receiver_class(site: Site) -> Site | None:
    """The class, if the node is the first parameter of one of its methods, whatever that is called."""
    home = home_of(site, site.node.id) if type(site.node) is ast.Name else None
    if home is None or not isinstance(home.node, ast.FunctionDef):
        return None
    cls, first = enclosing(home, *_SCOPES), [*home.node.args.posonlyargs, *home.node.args.args][:1]
    is_static = any(dotted(decorator) == "staticmethod" for decorator in home.node.decorator_list)
    is_receiver = type(cls) is ast.ClassDef and [item.arg for item in first] == [site.node.id] and not is_static
    return Site(site.source, cls) if is_receiver else None
