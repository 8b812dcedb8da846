"""An edit is a byte-exact splice of one file. Everything else in this package makes these."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msfix.source.file import SourceFile
from msfix.source.site import Site

_STRING_OR_COMMENT = re.compile(
    r"""#[^\r\n]*|'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\"|'(?:[^\\'\n]|\\.)*'|"(?:[^\\"\n]|\\.)*\"""",
    re.DOTALL,
)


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
    from difflib import SequenceMatcher

    old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (source.text, text))
    edits, offset = [], 0
    for _, first, last, new_first, new_last in (
        SequenceMatcher(None, old, new).get_opcodes() if text != source.text else ()
    ):
        replaced = "".join(old[first:last])
        edits += _trimmed(source, offset, replaced, "".join(new[new_first:new_last]))
        offset += len(replaced)
    return edits


def comments_in(text: str) -> Iterator[tuple[int, str]]:
    if "#" in text:
        yield from ((match.start(), match[0]) for match in _STRING_OR_COMMENT.finditer(text) if match[0][0] == "#")


def loses_comment(edits: Iterable[Edit]) -> bool:
    removed: Counter[str] = Counter()
    added = ""
    for source, start, end, content in edits:
        added += content
        if "#" in source.text[start:end]:
            removed.update(comment for offset, comment in comments_in(source.text) if start <= offset < end)
    return any(added.count(comment.rstrip()) < count for comment, count in removed.items())
