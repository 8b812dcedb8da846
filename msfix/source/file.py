"""One version of a Python file: its bytes, its text, its syntax tree, and positions in them."""

from __future__ import annotations

import ast
import io
import operator
import re
import sys
import tokenize
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count
from pathlib import Path
from typing import Any, NamedTuple

from msfix.results import Location

MAX_FILE_BYTES = 16 << 20
MAX_TABLE = 200_000
_NUMBERS = re.compile(r"[\d\s.,eE+\-\[\]]{1000,}")
_BRACKET = re.compile(r"[\[\]]")
_LINE_END = re.compile(r"\r\n|\r|\n")


class Splice(NamedTuple):
    """Replace `text[start:end]`. Offsets count characters."""

    start: int
    end: int
    content: str


class InvalidFile(Exception):
    """The file cannot be decoded or parsed. `line` and `column` are positions in `text`, from 1."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column


class SourceFile:
    """Immutable. `text` and `tree` are made on first use, and raise `InvalidFile`."""

    def __init__(self, path: Path, raw: bytes) -> None:
        self.path = path
        self.raw = raw
        self.tables: dict[str, dict[Any, Any]] = defaultdict(dict)  # what the index has worked out

    @cached_property
    def encoding(self) -> str:
        try:
            return tokenize.detect_encoding(io.BytesIO(self.raw).readline)[0]
        except SyntaxError as error:
            if "unknown encoding" in error.msg or "encoding problem" in error.msg:
                raise InvalidFile(f"bad coding line: {error.msg}") from None
            return "utf-8"

    @cached_property
    def text(self) -> str:
        """The Python code, with its line ends as they are and no BOM."""
        try:
            return self.raw.decode(self.encoding)
        except UnicodeDecodeError as error:
            if self._is_taken_by_python():  # the stray bytes are in comments, and a fix keeps them
                return self.raw.decode(self.encoding, "surrogateescape")
            raise InvalidFile(
                f"not valid {self.encoding.removesuffix('-sig').upper()} (byte 0x{error.object[error.start]:02x}); "
                "save it as UTF-8, or name its encoding in a first line such as `# coding: gbk`",
                self.raw.count(b"\n", 0, error.start) + 1,
            ) from None
        except (LookupError, UnicodeError):
            raise InvalidFile(f"bad coding line: {self.encoding} is not a text encoding") from None

    def _is_taken_by_python(self) -> bool:
        try:
            self._syntax(self.raw)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    @staticmethod
    def _syntax(code: str | bytes) -> ast.Module:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(code)

    @cached_property
    def tree(self) -> ast.Module:
        return self.parse(self.text)

    def parse(self, text: str) -> ast.Module:
        try:
            return self._syntax(_without_tables(_printable(text)))
        except SyntaxError as error:
            running = f"{sys.version_info.major}.{sys.version_info.minor}"
            message = f"cannot be parsed by Python {running}: {error.msg}"
            raise InvalidFile(
                f"{message} (if the syntax is newer, run msfix on that Python)", error.lineno or 1, error.offset or 1
            ) from None
        except (RecursionError, MemoryError):
            raise InvalidFile("cannot be parsed: an expression is too long or too deeply nested") from None
        except ValueError as error:
            raise InvalidFile(f"cannot be parsed: {error}") from None

    @cached_property
    def line_starts(self) -> list[int]:
        if self.text.count("\r") == self.text.count("\r\n"):
            return [0, *map(operator.add, accumulate(map(len, self.text.split("\n")[:-1])), count(1))]
        return [0, *(match.end() for match in _LINE_END.finditer(self.text))]

    def line(self, number: int) -> str:
        """A line with its line end. Numbers count from 1."""
        starts = self.line_starts
        if number > len(starts):
            return ""
        return self.text[starts[number - 1] : starts[number] if number < len(starts) else None]

    def shown_line(self, number: int) -> str:
        return _printable(self.line(number)).rstrip("\r\n")

    def line_number(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def span(self, node: Any) -> tuple[int, int]:
        """Where a syntax node starts and ends in `text`."""
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def start(self, node: Any) -> int:
        return self._offset(node.lineno, node.col_offset)

    def _offset(self, number: int, utf8_column: int) -> int:
        if self.text.isascii():
            return self.line_starts[number - 1] + utf8_column
        line = self.line(number)
        column = (
            utf8_column if line.isascii() else len(line.encode(errors="replace")[:utf8_column].decode(errors="ignore"))
        )
        return self.line_starts[number - 1] + column

    def segment(self, node: Any) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def location(self, start: int, end: int) -> Location:
        """The range as a user sees it."""
        first, last = self.line_number(start), self.line_number(end)
        starts = self.line_starts
        return Location(self.path, first, start - starts[first - 1] + 1, last, end - starts[last - 1] + 1)

    def invalid_at(self, error: InvalidFile) -> Location:
        return Location(self.path, error.line, error.column, error.line, error.column)

    def edited(self, splices: Sequence[Splice]) -> SourceFile:
        """The file after sorted, disjoint splices. Raises `InvalidFile` if another byte would have to change."""
        if self.text.encode(self.encoding, "surrogateescape") != self.raw:
            raise InvalidFile(f"{self.encoding} would not write this file back as it is")
        try:
            return SourceFile(self.path, spliced(self.text, splices).encode(self.encoding, "surrogateescape"))
        except UnicodeEncodeError:
            raise InvalidFile(f"the fix cannot be written in {self.encoding}") from None


def _printable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _without_tables(text: str) -> str:
    """A long list of numbers becomes an unknown one in the same place. Its syntax would take 200 times its size."""
    splices = []
    for run in _NUMBERS.finditer(text) if len(text) > MAX_TABLE else ():
        opening, depth = text.find("[", run.start(), run.end()), 0
        for bracket in _BRACKET.finditer(text, opening, run.end()) if len(run[0]) > MAX_TABLE and opening >= 0 else ():
            depth += 1 if bracket[0] == "[" else -1
            if not depth:
                blank = re.sub(r"[^\r\n]", " ", text[opening + 1 : bracket.start()])
                is_display = len(blank) > MAX_TABLE // 2 and not text[max(opening - 1, 0) : opening].isidentifier()
                splices += [Splice(opening + 1, bracket.start(), blank.replace(" " * 9, "*__table_", 1))] * is_display
                break
    return spliced(text, splices) if splices else text


def spliced(text: str, splices: Sequence[Splice]) -> str:
    parts, position = [], 0
    for start, end, content in splices:
        parts += [text[position:start], content]
        position = end
    return "".join(parts) + text[position:]
