"""A file's own habits: indentation, line ends and quotes."""

from __future__ import annotations

import ast
import re

from msfix.source.file import SourceFile

_LINE_END = re.compile(r"\r\n|\r|\n")


def line_end(source: SourceFile, line: int) -> str:
    """That line's, or the first in the file."""
    found = _LINE_END.search(source.line(line)) or _LINE_END.search(source.text)
    return found[0] if found else "\n"


def indentation(source: SourceFile, line: int) -> str:
    text = source.line(line).lstrip("\f")
    return text[: len(text) - len(text.lstrip(" \t"))]


def indent_unit(source: SourceFile) -> str:
    for node in source.tree.body:
        body = getattr(node, "body", None)
        if body and body[0].lineno > node.lineno and (unit := indentation(source, body[0].lineno)):
            return unit
    return "    "


def quoted(source: SourceFile, text: str, near: ast.AST | None = None) -> str:
    """A string literal in the quotes of the code nearby, or else of the file."""
    for sample in (source.segment(near) if near else "", source.text):
        single, double = (len(re.findall(rf"[=(\[,]\s*{quote}[^'\"\n]+{quote}", sample)) for quote in "'\"")
        if single != double:
            return f"'{text}'" if single > double else f'"{text}"'
    return f'"{text}"'
