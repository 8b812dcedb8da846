"""The editor's text of a file, and positions in it as the client counts them."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types

from msfix.results import Location
from msfix.source.file import InvalidFile, SourceFile

Width = Callable[[str], int]
"""A text's length in the units that the client asked for."""


class Text:
    def __init__(self, text: str, width: Width) -> None:
        self.lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
        self._width = width

    def position(self, line: int, column: int) -> types.Position:
        """Both count from 1."""
        return types.Position(line - 1, self._width("".join(self.lines[line - 1 : line])[: column - 1]))

    def range(self, location: Location) -> types.Range:
        return types.Range(self.position(location.line, location.column), self.position(*location[3:5]))

    def end_of(self, line: int) -> types.Position:
        return self.position(line, len(self.lines[line - 1]) + 1)


def as_saved(path: Path, text: str) -> bytes:
    """In the encoding that its coding line names, so that the analysis reads the same characters."""
    plain = text.encode(errors="replace")
    try:
        return text.removeprefix("\ufeff").encode(SourceFile(path, plain).encoding, "replace")
    except (InvalidFile, LookupError):
        return plain


def as_shown(path: Path, raw: bytes) -> str:
    try:
        return SourceFile(path, raw).text
    except InvalidFile:
        return ""
