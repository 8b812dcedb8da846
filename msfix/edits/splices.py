"""An edit is a byte-exact splice of one file. Everything else in this package makes these."""

from __future__ import annotations

import ast
import re
import tokenize
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

from msfix.edits.alignment import differences
from msfix.index.syntax import nodes_around
from msfix.source.file import SourceFile
from msfix.source.site import Site

_ECHO = re.compile(r"(?<![=!<>])=\s*[!:}]")


class Edit(NamedTuple):
    """Replace `source.text[start:end]`."""

    source: SourceFile
    start: int
    end: int
    content: str


class CannotEdit(Exception):
    """The code has a form in which this edit cannot be made. The finding stands without that fix."""


def replace(site: Site, text: str) -> list[Edit]:
    """Put `text` in the node's place. Only the part that differs is touched, in whole words."""
    start, _ = site.source.span(site.node)
    return _trimmed(site.source, start, site.text, text)


def _trimmed(source: SourceFile, start: int, old: str, new: str) -> list[Edit]:
    if old == new:
        return []
    before, after = (re.findall(r"\w+|\r\n|.", text, re.DOTALL) for text in (old, new))
    most = min(len(before), len(after))
    head = next((at for at in range(most) if before[at] != after[at]), most)
    tail = next((at for at in range(most - head) if before[-1 - at] != after[-1 - at]), most - head)
    left, right = len("".join(before[:head])), len("".join(before[len(before) - tail :]))
    return [Edit(source, start + left, start + len(old) - right, new[left : len(new) - right])]


def surround(site: Site, before: str, after: str) -> list[Edit]:
    start, end = site.source.span(site.node)
    return [Edit(site.source, at, at, text) for at, text in ((start, before), (end, after)) if text]


def edits_between(source: SourceFile, text: str) -> list[Edit]:
    """The edits that turn the file into `text`."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (source.text, text))
    starts = [0, *accumulate(map(len, old))]
    edits = []
    for first, last, new_first, new_last in differences(old, new):
        edits += _trimmed(source, starts[first], "".join(old[first:last]), "".join(new[new_first:new_last]))
    return edits


@lru_cache(maxsize=1)
def comments_in(text: str) -> list[tuple[int, str]]:
    """With their offsets. In broken code, those before the place where Python gives up."""
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text) if "#" in text else []
    starts, found = [0, *accumulate(map(len, lines))], []
    # Indents are blanked, so that a wrong one does not end the search.
    plain = (line.encode(errors="replace").decode().strip(" \t\f\r\n") + "\n" for line in lines)
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(partial(next, plain, "")):
            if token.type == tokenize.COMMENT:
                line = lines[token.start[0] - 1]
                column = len(line) - len(line.lstrip(" \t\f")) + token.start[1]
                found.append((starts[token.start[0] - 1] + column, line[column:].rstrip("\r\n")))
    return found


def is_echoed(edit: Edit) -> bool:
    """Whether it is inside `f"{x=}"`, which prints its own source."""
    source, start, end, _ = edit
    strings = (node for node in nodes_around(source, start, end) if type(node) is ast.JoinedStr)
    spans = (source.span(node) for node in strings)
    return any(first < start and _ECHO.search(source.text, end, last) for first, last in spans)


def loses_comment(edits: Iterable[Edit]) -> bool:
    removed: Counter[str] = Counter()
    added = ""
    for source, start, end, content in edits:
        added += content
        if "#" in source.text[start:end]:
            removed.update(comment for offset, comment in comments_in(source.text) if start <= offset < end)
    return any(added.count(comment.rstrip()) < count for comment, count in removed.items())
