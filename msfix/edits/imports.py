"""Spelling a MindSpore name as the file does, and importing it if need be."""

from __future__ import annotations

import ast

from msfix.catalogue.lookup import CONVENTIONAL
from msfix.edits.layout import indentation, line_end
from msfix.edits.splices import CannotEdit, Edit
from msfix.edits.statements import insert_after, insert_before
from msfix.index.bindings import (
    UNKNOWN,
    bound_in,
    bound_name,
    canonical,
    home_of,
    imported_as,
    module_of,
    occurrences,
    star_imports,
    unbound_meaning,
)
from msfix.index.syntax import ancestors, memo, spelling, statements_in
from msfix.source.file import SourceFile
from msfix.source.site import Site

Spelling = tuple[str, list[Edit]]


def spell_nn(frame: object, at: Site, name: str) -> Spelling:
    """How to write `mindspore.nn.<name>` at a node, and the edits that make it valid. `frame` is not needed."""
    source = at.source
    top = [at.node, *ancestors(at)][-2]
    imports = _imports_until(source, top.lineno)
    in_scope = _imported_apis(at, imports, name)
    for api, rest in ((f"nn.{name}", ""), ("nn", f".{name}"), ("ms", f".nn.{name}")):
        if api in in_scope and (api != "ms" or not _from_nn(imports)):
            return in_scope[api] + rest, []
    if (statement := _from_nn(imports)) is not None and is_free(source, name):
        return name, add_to(Site(source, statement), name)
    alias = next((word for word in ("nn", "ms_nn") if is_free(source, word)), None)
    if alias is None:
        raise CannotEdit
    line = "from mindspore import nn" + ("" if alias == "nn" else f" as {alias}")
    edits = insert_after(Site(source, imports[-1]), line) if imports else insert_before(Site(source, top), line)
    return f"{alias}.{name}", edits


def _imported_apis(at: Site, imports: list[ast.Import | ast.ImportFrom], wanted: str) -> dict[str, str]:
    """Canonical name -> the global that surely holds it at that place."""
    module = module_of(at.source)
    found: dict[str, str] = {}
    imported = (bound_name(alias) for node in imports for alias in node.names)
    for word in (*imported, wanted, *CONVENTIONAL):
        home = home_of(at, word)
        binders = bound_in(module).get(word, [])
        if home is None and not any(each.level or not canonical(each.module or "") for each in star_imports(at.source)):
            apis = {canonical(unbound_meaning(at.source, word))}
        elif home == module and all(binder.statement in imports for binder in binders):
            apis = {canonical(imported_as(binder)) for binder in binders}
        else:
            continue
        if len(apis) == 1 and apis != {UNKNOWN} and not _is_stored(module, word):
            found.setdefault(apis.pop(), word)
    return found


def _is_stored(module: Site, word: str) -> bool:
    known = memo(module.source, "is_stored")
    if word not in known:
        known[word] = any(type(node.ctx) is ast.Store for node in occurrences(module, word))
    return bool(known[word])


def _imports_until(source: SourceFile, line: int) -> list[ast.Import | ast.ImportFrom]:
    known = memo(source, "top_imports")
    if not known:
        known[None] = [node for node in source.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    return [node for node in known[None] if node.lineno <= line]


def imports_on_demand(source: SourceFile) -> bool:
    """Whether the file imports MindSpore, but only in a function or under a condition or a handler."""
    statements = (node for node in statements_in(source.tree) if isinstance(node, ast.Import | ast.ImportFrom))
    found = [
        node
        for node in statements
        if any((getattr(node, "module", None) or each.name).partition(".")[0] == "mindspore" for each in node.names)
    ]
    return bool(found) and set(found).isdisjoint(source.tree.body)


def is_free(source: SourceFile, word: str) -> bool:
    """Whether a new global of that name would hide nothing, and be hidden nowhere."""
    is_spelled = any(type(node) not in (ast.Attribute, ast.alias, ast.Constant) for node in spelling(source, word))
    return not is_spelled and word not in bound_in(module_of(source))


def _from_nn(imports: list[ast.Import | ast.ImportFrom]) -> ast.ImportFrom | None:
    found = (node for node in imports if isinstance(node, ast.ImportFrom) and node.module == "mindspore.nn")
    return next((node for node in found if node.names[0].name != "*"), None)


def add_to(statement: Site, name: str) -> list[Edit]:
    """In its sorted place, if the names are sorted."""
    source, aliases = statement.source, statement.node.names
    one_a_line = len(aliases) > 1 and len({alias.lineno for alias in aliases}) == len(aliases)
    gap = line_end(source, aliases[0].lineno) + indentation(source, aliases[-1].lineno) if one_a_line else " "
    names = [alias.name for alias in aliases]
    following = next((alias for alias in aliases if alias.name > name), None) if names == sorted(names) else None
    if following is not None:
        return [Edit(source, source.start(following), source.start(following), f"{name},{gap}")]
    end = source.span(aliases[-1])[1]
    return [Edit(source, end, end, f",{gap}{name}")]


def spell(at: Site, *paths: str) -> Spelling:
    """How to write one API at a node, and the edits that make it valid. `paths` are its full names, best first."""
    source = at.source
    top = [at.node, *ancestors(at)][-2]
    imports = _imports_until(source, top.lineno)
    in_scope = _imported_apis(at, imports, paths[0].rpartition(".")[2])
    for depth in range(4):
        for parts in (path.split(".") for path in paths):
            start = parts[: len(parts) - depth]
            if start and (word := in_scope.get(canonical(".".join(start)))) and (depth < 3 or len(start) > 1):
                return ".".join([word, *parts[len(start) :]]), []
    module, _, name = paths[0].rpartition(".")
    for word in (bound_name(each) for node in imports for each in node.names if each.name == module):
        binders = bound_in(module_of(source))[word]
        is_only_that = all(each.statement in imports and imported_as(each) == module for each in binders)
        if is_only_that and home_of(at, word) == module_of(source):  # a module that the catalogue does not list
            return f"{word}.{name}", []
    package, _, last = module.rpartition(".")
    usual = {"mindspore": "ms", "numpy": "np"}.get(module, last)
    alias = next((word for word in (usual, module if not package else f"ms_{usual}") if is_free(source, word)), None)
    if alias is None:
        raise CannotEdit
    line = f"from {package} import {last}" if package else f"import {module}"
    line += "" if alias == last else f" as {alias}"
    edits = insert_after(Site(source, imports[-1]), line) if imports else insert_before(Site(source, top), line)
    return f"{alias}.{name}", edits


def spell_dtype(at: Site, name: str) -> Spelling:
    name = "bool_" if name == "bool" else name
    return spell(at, f"mindspore.{name}", f"mindspore.dtype.{name}")
