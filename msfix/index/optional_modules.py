"""The project's modules that are imported only where a release has what they need."""

from __future__ import annotations

import ast
from typing import Any

from msfix.index.flows import origins
from msfix.index.project import Index
from msfix.index.syntax import ancestors, statements_in
from msfix.source.file import SourceFile
from msfix.source.site import Site

_PROBES = frozenset({"__version__", "dir", "find_spec", "hasattr"})


def is_optional(source: SourceFile, index: Index) -> bool:
    """Whether each import of the file has a fallback, or is under a check of what is installed."""
    return index.remembered((is_optional, source), lambda: _is_optional(source, index))


def _is_optional(source: SourceFile, index: Index) -> bool:
    guards = [_guard(statement, index) for statement in _imports_of(source, index)]
    # One that both arms import, by two paths, always runs.
    return bool(guards) and all(guards) and len(set(guards)) == len({guard and guard[0] for guard in guards})


def _imports_of(source: SourceFile, index: Index) -> list[Site]:
    word = source.path.parent.name if source.path.stem == "__init__" else source.path.stem
    importers = (each for each in index.sources if word in each.text and index.parses(each))
    statements = (Site(each, node) for each in importers for node in statements_in(each.tree))
    return [site for site in statements if source in (index.imported_file(site.source, name) for name in _names(site))]


def _names(statement: Site) -> list[str]:
    node = statement.node
    if type(node) is ast.Import:
        return [alias.name for alias in node.names]
    if type(node) is not ast.ImportFrom:
        return []
    module = "." * node.level + (node.module or "")
    return [module, *(f"{module}{'.' * bool(node.module)}{alias.name}" for alias in node.names)]


def _guard(statement: Site, index: Index) -> tuple[Any, bool] | None:
    """The `try` or `if` that may keep it from running, and whether it is in the first arm."""
    around = ancestors(statement)
    for inner, outer in zip([statement.node, *around], around, strict=False):
        handlers = getattr(outer, "handlers", ())
        has_fallback = any(type(handler.body[-1]) is not ast.Raise for handler in handlers)
        if has_fallback or (type(outer) is ast.If and _is_probe(Site(statement.source, outer.test), index)):
            return outer, inner in outer.body
    return None


def _is_probe(test: Site, index: Index) -> bool:
    names = (Site(test.source, node) for node in ast.walk(test.node) if type(node) is ast.Name)
    parts = [test, *filter(None, (origin for name in names for origin in origins(name, index)))]
    words = (getattr(node, "attr", None) or getattr(node, "id", None) for part in parts for node in ast.walk(part.node))
    return not _PROBES.isdisjoint(words)
