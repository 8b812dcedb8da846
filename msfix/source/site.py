"""Places in a file."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from msfix.source.file import SourceFile


class Site(NamedTuple):
    """A syntax node in one version of a file."""

    source: SourceFile
    node: Any

    @property
    def text(self) -> str:
        return self.source.text if type(self.node) is ast.Module else self.source.segment(self.node)


class Span(NamedTuple):
    """Stands in for a syntax node where there is only a range of text."""

    lineno: int
    col_offset: int
    end_lineno: int
    end_col_offset: int

    @classmethod
    def of(cls, source: SourceFile, start: int, end: int) -> Span:
        lines = [source.line_number(offset) for offset in (start, end)]
        columns = [
            len(source.text[source.line_starts[line - 1] : at].encode())
            for line, at in zip(lines, (start, end), strict=True)
        ]
        return cls(lines[0], columns[0], lines[1], columns[1])
