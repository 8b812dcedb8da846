"""A Jupyter notebook as one Python module: its code cells in order, with a blank line between them."""

from __future__ import annotations

import codecs
import json
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from msfix.results import Location
from msfix.source.file import MAX_FILE_BYTES, InvalidFile, SourceFile, Splice, spliced
from msfix.source.magics import MaskedCell, mask_cell, split_lines
from msfix.source.notebook_json import SourceLiteral, Span, escapes_non_ascii, source_spans


class _Cell(NamedTuple):
    number: int
    """From 1, counting cells of every kind."""
    source: str
    code: MaskedCell
    heading: str
    """The line that goes before the cell in the module."""
    first_line: int

    @property
    def source_lines(self) -> list[str]:
        return split_lines(_terminated(self.source))


class Notebook(SourceFile):
    @cached_property
    def encoding(self) -> str:
        return "utf-8-sig" if self.raw.startswith(codecs.BOM_UTF8) else "utf-8"

    @cached_property
    def text(self) -> str:
        return "".join(cell.heading + "".join(cell.code.lines) for cell in self._cells)

    @property
    def cell_errors(self) -> list[InvalidFile]:
        """One for each cell that does not parse, for `invalid_at`. Such a cell is left out of the analysis."""
        return [
            InvalidFile(error.message, cell.first_line + min(error.line, len(cell.code.lines)) - 1, error.column)
            for cell in self._cells
            if (error := cell.code.error)
        ]

    @property
    def cell_sources(self) -> dict[int, str]:
        """The text of each Python cell as its author sees it, by the cell's number."""
        return {cell.number: _terminated(cell.source) for cell in self._cells}

    def location(self, start: int, end: int) -> Location:
        return self._in_cell(super().location(start, end))

    def invalid_at(self, error: InvalidFile) -> Location:
        """A cell and a line in it; or, if the notebook itself cannot be read, a line of the JSON."""
        location = super().invalid_at(error)
        try:
            return self._in_cell(location)
        except InvalidFile:
            return location

    def raw_line(self, location: Location) -> int:
        """The line of the JSON file on which `location` starts."""
        if location.cell is None:
            return location.line
        cell = next(cell for cell in self._cells if cell.number == location.cell)
        start, end = self._span(cell)
        index = sum(map(len, cell.source_lines[: location.line - 1]))
        return self._document.count("\n", 0, start + SourceLiteral(self._document[start:end]).offset(index)) + 1

    def edited(self, splices: Sequence[Splice]) -> Notebook:
        if splices and not self._cells:
            raise InvalidFile("the notebook has no Python cell to edit")
        ensure_ascii = escapes_non_ascii(self._document)
        in_document = []
        for cell, group in groupby(splices, lambda splice: self._cell_at(self.line_number(splice.start))):
            start, end = self._span(cell)
            in_source = [self._in_source(cell, splice) for splice in group]
            literal = _edited_literal(self._document[start:end], cell.source, in_source, ensure_ascii)
            in_document.append(Splice(start, end, literal))
        try:
            result = Notebook(self.path, spliced(self._document, in_document).encode(self.encoding))
        except UnicodeEncodeError:
            raise InvalidFile("the fix cannot be written in UTF-8") from None
        if result.text != spliced(self.text, splices):
            raise InvalidFile("the fix would change how a cell of the notebook is read")
        return result

    @cached_property
    def _document(self) -> str:
        try:
            return self.raw.decode(self.encoding)
        except UnicodeDecodeError as error:
            raise InvalidFile(
                f"not valid UTF-8 (byte 0x{error.object[error.start]:02x}); Jupyter needs a notebook saved as UTF-8",
                error.object.count(b"\n", 0, error.start) + 1,
            ) from None

    @cached_property
    def _cells(self) -> list[_Cell]:
        cells: list[_Cell] = []
        line, size = 1, 0
        for number, source in _python_sources(_load(self._document)):
            size += len(source)
            if size > MAX_FILE_BYTES:
                raise InvalidFile(f"its code is larger than {MAX_FILE_BYTES >> 20} MiB; move its data to another file")
            code = mask_cell(_terminated(source), self.parse)
            heading = "if True:\n" if code.indented else "\n" if cells else ""
            line += bool(heading)
            cells.append(_Cell(number, source, code, heading, line))
            line += len(code.lines)
        return cells

    @cached_property
    def _spans(self) -> list[Span | None]:
        return source_spans(self._document)

    def _span(self, cell: _Cell) -> Span:
        span = self._spans[cell.number - 1]
        assert span, "a Python cell has a source"
        return span

    def _cell_at(self, line: int) -> _Cell:
        """The line between two cells counts as the end of the first, so that code can be added there."""
        return self._cells[max(bisect_right(self._cells, line, key=lambda cell: cell.first_line) - 1, 0)]

    def _in_cell(self, location: Location) -> Location:
        if not self._cells:
            return location
        cell = self._cell_at(location.line)

        def moved(line: int, column: int) -> tuple[int, int]:
            return max((1, 1), min((line - cell.first_line + 1, column), (len(cell.code.lines) + 1, 1)))

        start, end = moved(location.line, location.column), moved(location.end_line, location.end_column)
        return Location(self.path, *start, *end, cell.number)

    def _in_source(self, cell: _Cell, splice: Splice) -> Splice:
        """The splice in terms of the cell's source, with a line end after its last line."""
        where = super().location(splice.start, splice.end)
        first, last = where.line - cell.first_line, where.end_line - cell.first_line
        if first < 0 or (last, where.end_column) > (len(cell.code.lines), 1):
            raise InvalidFile("the fix would reach across cells of the notebook", where.line, where.column)
        if not cell.code.masked.isdisjoint(range(first, last + (where.end_column > 1))):
            raise InvalidFile("the fix would change a line that is not plain Python", where.line, where.column)
        lines = cell.source_lines
        shift = sum(len(lines[at]) - len(cell.code.lines[at]) for at in cell.code.masked if at < first)
        shift -= self.line_starts[cell.first_line - 1]
        return Splice(splice.start + shift, splice.end + shift, splice.content)


def _load(document: str) -> dict[str, Any]:
    try:
        notebook = json.loads(document)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at") if document.strip() else "the file is empty"
        raise InvalidFile(f"not a notebook: invalid JSON: {cause}", error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        raise InvalidFile("not a notebook: its JSON is nested too deeply, or holds too long a number") from None
    version = _field(notebook, "nbformat")
    if isinstance(version, int) and version != 4:
        raise InvalidFile(
            f"nbformat {version} is not supported; convert it to 4 with `jupyter nbconvert --to notebook --inplace`"
        )
    cells = _field(notebook, "cells")
    if not (isinstance(cells, list) and all(isinstance(cell, dict) for cell in cells)):
        raise InvalidFile("not a notebook: it has no list of cells")
    return dict(notebook)


def _python_sources(notebook: dict[str, Any]) -> list[tuple[int, str]]:
    metadata = notebook.get("metadata")
    if not _is_python(_field(metadata, "kernelspec", "language") or _field(metadata, "language_info", "name")):
        return []
    sources = []
    for number, cell in enumerate(notebook["cells"], 1):
        if cell.get("cell_type") == "code" and _is_python(_field(cell, "metadata", "vscode", "languageId")):
            parts = cell["source"] if isinstance(cell.get("source"), list) else [cell.get("source")]
            if not all(isinstance(part, str) for part in parts):
                raise InvalidFile(f"not a notebook: the source of cell {number} is not text")
            sources.append((number, "".join(parts)))
    return sources


def _field(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_python(language: object) -> bool:
    return not language or "python" in str(language).lower()


def _terminated(source: str) -> str:
    if not source or source.endswith("\n"):
        return source
    return source + ("\r\n" if "\r\n" in source and not source.endswith("\r") else "\n")


def _edited_literal(literal: str, source: str, splices: list[Splice], ensure_ascii: bool) -> str:
    """`splices` are of `_terminated(source)`. A cell saved with no final line end, as Jupyter does, gains none."""
    terminated = _terminated(source)
    wanted = spliced(terminated, splices)
    opened = wanted.removesuffix("\n").removesuffix("\r")
    steps = [[Splice(len(source), len(source), terminated[len(source) :])], splices]
    if terminated != source and _terminated(opened) == wanted:
        steps.append([Splice(len(opened), len(wanted), "")])
    for step in steps:
        literal = SourceLiteral(literal).edited(step, ensure_ascii=ensure_ascii)
    return literal
