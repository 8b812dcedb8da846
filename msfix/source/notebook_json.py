"""A cell's source where it stands in the notebook's JSON, so that an edit leaves every other byte alone."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from msfix.source.file import Splice

_SPACE = re.compile(r"[ \t\r\n]*")
_SPACE_OR_MARK = re.compile(r"[ \t\r\n,:]*")
_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.", re.DOTALL)
_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])")

Span = tuple[int, int]


def source_spans(document: str) -> list[Span | None]:
    """Where each cell's `source` value is. `document` is valid JSON, with a list of objects under `cells`."""
    cells, _ = _members(document, document.index("{"))["cells"]
    return [_members(document, start).get("source") for start, _ in _children(document, cells)]


def escapes_non_ascii(document: str) -> bool:
    return document.isascii() and bool(_ESCAPED_NON_ASCII.search(document))


def _children(document: str, opening: int) -> Iterator[Span]:
    """The items of a list; the keys and values of an object, in turn."""
    decoder = json.JSONDecoder()
    end = opening + 1
    while document[start := _skip(_SPACE_OR_MARK, document, end)] not in "]}":
        end = decoder.raw_decode(document, start)[1]
        yield start, end


def _members(document: str, opening: int) -> dict[str, Span]:
    spans = list(_children(document, opening))
    return {json.loads(document[slice(*key)]): value for key, value in zip(spans[::2], spans[1::2], strict=True)}


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


class SourceLiteral:
    """The JSON text of one source: a string, or a list of strings."""

    def __init__(self, literal: str) -> None:
        self._literal = literal
        self._is_list = literal.startswith("[")
        self._strings = list(_children(literal, 0)) if self._is_list else [(0, len(literal))]
        self._characters = [
            match.span() for start, end in self._strings for match in _CHARACTER.finditer(literal, start + 1, end - 1)
        ]

    def offset(self, index: int) -> int:
        """Where a character of the source is written. Past the end, where the last one is."""
        return self._characters[min(index, len(self._characters) - 1)][0] if self._characters else 0

    def edited(self, splices: Sequence[Splice], *, ensure_ascii: bool) -> str:
        """The JSON text after splices of the source. Kept characters keep their escapes, and new ones copy them."""
        literal, spans = self._literal, self._characters
        written = [literal[start:end] for start, end in spans]
        spellings = {json.loads(f'"{each}"'): each for each in dict.fromkeys(written)}
        item_break = self._item_break()
        # Each character, with the JSON between it and the next: nothing, unless a list item ends there.
        gaps = [literal[end:start] for (_, end), (start, _) in zip(spans, spans[1:], strict=False)]
        gaps += [item_break if json.loads(f'"{last}"') == "\n" else "" for last in written[-1:]]
        old = list(zip(written, gaps, strict=True))
        new, position = [], 0
        for start, end, content in splices:
            new += old[position:start]
            for character in content:
                spelling = spellings.get(character) or json.dumps(character, ensure_ascii=ensure_ascii)[1:-1]
                new.append((spelling, item_break if character == "\n" else ""))
            position = end
        new += old[position:]
        empty = '[""]' if self._is_list else '""'
        if not new:
            return "[]" if self._is_list else empty
        middle = len(empty) // 2
        head, tail = (literal[: spans[0][0]], literal[spans[-1][1] :]) if spans else (empty[:middle], empty[middle:])
        return head + "".join(spelling + gap for spelling, gap in new[:-1]) + new[-1][0] + tail

    def _item_break(self) -> str:
        if not self._is_list:
            return ""
        if len(self._strings) > 1:
            return self._literal[self._strings[0][1] - 1 : self._strings[1][0] + 1]
        return f'",{self._literal[1 : _skip(_SPACE, self._literal, 1)]}"'
