"""Naming a file's functions and classes, so that they can be found again after edits."""

from __future__ import annotations

import ast

from msfix.source.file import SourceFile


def definitions(source: SourceFile) -> dict[str, ast.FunctionDef | ast.ClassDef]:
    """The file's functions, classes and methods by a name that survives edits."""
    found: dict[str, ast.FunctionDef | ast.ClassDef] | None = vars(source).get("definitions")
    if found is None:
        found = vars(source)["definitions"] = {}
        _collect(source.tree.body, "", found)
    return found


def _collect(block: list[ast.stmt], prefix: str, found: dict[str, ast.FunctionDef | ast.ClassDef]) -> None:
    for node in block:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            name = prefix + node.name
            name = f"{name}#{len(found)}" if name in found else name
            found[name] = node
            _collect(node.body, f"{name}.", found)
        elif isinstance(node, ast.If) and not node.orelse and isinstance(node.test, ast.Constant):
            _collect(node.body, prefix, found)  # an indented notebook cell
