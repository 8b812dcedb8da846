"""The versions that files go through, and positions in terms of the first."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping

from msfix.edits.splices import Edit
from msfix.results import Change, Location, TextEdit
from msfix.source.file import SourceFile, Splice
from msfix.source.site import Site

Place = tuple[str, int, int]
"""A path, and the start and end of a range in that file as it first was. Chained calls share their start."""


class Version:
    """One file after one batch of splices."""

    def __init__(self, previous: Version | None, before: SourceFile, splices: list[Splice]) -> None:
        self.previous = previous
        self.original: SourceFile = previous.original if previous else before
        self.source = before.edited(splices)
        self.source.tree  # noqa: B018 - raises if the result does not parse
        self.splices = splices
        self.starts, shift = [], 0
        for start, end, content in splices:
            self.starts.append(start + shift)
            shift += len(content) - (end - start)

    def moved(self, offset: int, *, to_end: bool = False) -> int:
        """Where an offset is after the splices. One that a splice touches goes to the start or end of its text."""
        index = (bisect_right if to_end else bisect_left)(self.splices, offset, key=lambda splice: splice.start) - 1
        if index < 0:
            return offset
        _, end, content = self.splices[index]
        return self.starts[index] + len(content) + max(offset - end, 0)

    def widened(self, offset: int, *, to_end: bool) -> tuple[int, int]:
        """The offset before the splices, and how far it must move to get out of new text."""
        index = bisect_right(self.starts, offset - to_end) - 1
        if index < 0:
            return offset, 0
        start, end, content = self.splices[index]
        beyond = offset - self.starts[index] - len(content)
        if beyond >= 0:
            return end + beyond, 0
        return (end, -beyond) if to_end else (start, offset - self.starts[index])


class History:
    """Immutable."""

    def __init__(self, versions: Mapping[str, Version] | None = None) -> None:
        self.versions = dict(versions or {})

    def edited(self, edits: Iterable[Edit]) -> History:
        """Raises `InvalidFile` if a result cannot be written or parsed."""
        by_file: dict[SourceFile, set[Splice]] = {}
        for source, start, end, content in edits:
            by_file.setdefault(source, set()).add(Splice(start, end, content))
        versions = {
            str(source.path): Version(self.versions.get(str(source.path)), source, sorted(splices))
            for source, splices in by_file.items()
        }
        return History({**self.versions, **versions})

    @property
    def sources(self) -> dict[str, SourceFile]:
        return {path: version.source for path, version in self.versions.items()}

    def changes(self) -> list[Change]:
        found = (Change(v.original.path, v.original.raw, v.source.raw) for _, v in sorted(self.versions.items()))
        return [change for change in found if change.before != change.after]

    def original(self, source: SourceFile) -> SourceFile:
        version = self.versions.get(str(source.path))
        return version.original if version else source

    def _first_offset(self, path: str, offset: int, *, to_end: bool = False) -> int:
        version = self.versions.get(path)
        while version is not None:
            offset, version = version.widened(offset, to_end=to_end)[0], version.previous
        return offset

    def current_offset(self, path: str, offset: int) -> int:
        """Where an offset of the original file is now."""
        versions, version = [], self.versions.get(path)
        while version is not None:
            versions.append(version)
            version = version.previous
        for version in reversed(versions):
            offset = version.moved(offset, to_end=True)
        return offset

    def offsets(self, edit: Edit) -> list[int]:
        """One in each line that the edit changes."""
        source = edit.source
        later = source.line_starts[source.line_number(edit.start) : source.line_number(max(edit.end - 1, edit.start))]
        return [self._first_offset(str(source.path), offset) for offset in (edit.start, *later)]

    def place(self, site: Site) -> Place:
        path, (start, end) = str(site.source.path), site.source.span(site.node)
        first = self._first_offset(path, start)
        return path, first, max(first, self._first_offset(path, end, to_end=True))

    def location(self, site: Site) -> Location:
        return self.original(site.source).location(*self.place(site)[1:])

    def text_edit(self, edit: Edit) -> TextEdit:
        """The edit on the original file. Where it touches an earlier fix, it includes that fix's text."""
        source, start, end, content = edit
        version = self.versions.get(str(source.path))
        while version is not None:
            (first, left), (last, right) = version.widened(start, to_end=False), version.widened(end, to_end=True)
            text = version.source.text
            content = text[start - left : start] + content + text[end : end + right]
            start, end, version = first, max(first, last), version.previous
        return TextEdit(self.original(source).location(start, end), content)
