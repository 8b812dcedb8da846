"""Spelling a MindSpore name as the file does, and importing it if need be."""

from __future__ import annotations

import ast
import re

from msfix.domain.scopes import Scope
from msfix.domain.values import External
from msfix.edits.layout import indentation, line_end
from msfix.edits.splices import CannotEdit, Edit
from msfix.edits.statements import insert_after, insert_before
from msfix.index.syntax import ancestors, scope_of, writes
from msfix.source.site import Site

Spelling = tuple[str, list[Edit]]


def spell_nn(frame: Scope, at: Site, name: str) -> Spelling:
    """How to write `mindspore.nn.<name>` at a node of the frame's file, and the edits that make it valid."""
    source, names = at.source, frame.globals.vars
    top = [at.node, *ancestors(at)][-2]
    imports = [
        node for node in source.tree.body if isinstance(node, ast.Import | ast.ImportFrom) and node.lineno <= top.lineno
    ]
    imported = {(alias.asname or alias.name).partition(".")[0] for node in imports for alias in node.names}
    has_star = "*" in imported or not imports
    scope = scope_of(at)
    hidden = (
        {node.arg for node in ast.walk(scope.node.args) if isinstance(node, ast.arg)}
        if hasattr(scope.node, "args")
        else set()
    )
    for api, rest in ((f"nn.{name}", ""), ("nn", f".{name}"), ("ms", f".nn.{name}")):
        for alias, value in names.items():
            is_usable = (
                (alias in imported or has_star) and alias not in hidden and not writes(Site(source, source.tree), alias)
            )
            if type(value) is External and value.name == api and is_usable and (api != "ms" or not _from_nn(imports)):
                return alias + rest, []
    if (statement := _from_nn(imports)) is not None and not re.search(rf"\b{name}\b", source.text):
        return name, _add_to(Site(source, statement), name)
    alias = "nn" if "nn" not in names and not re.search(r"(?<![\w.])nn\b", source.text) else "ms_nn"
    if re.search(r"\bms_nn\b", source.text):
        raise CannotEdit
    line = "from mindspore import nn" + ("" if alias == "nn" else f" as {alias}")
    edits = insert_after(Site(source, imports[-1]), line) if imports else insert_before(Site(source, top), line)
    return f"{alias}.{name}", edits


def _from_nn(imports: list[ast.Import | ast.ImportFrom]) -> ast.ImportFrom | None:
    found = (node for node in imports if isinstance(node, ast.ImportFrom) and node.module == "mindspore.nn")
    return next((node for node in found if node.names[0].name != "*"), None)


def _add_to(statement: Site, name: str) -> list[Edit]:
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
