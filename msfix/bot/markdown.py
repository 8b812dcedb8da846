"""Puts text from the repository into Markdown so that it stays text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_LONGEST_LINE = 500
# Some forges look for mentions and "closes #1" even inside code, and a squash merge copies the body into a commit.
_TRIGGER = re.compile(r"@(?=\S)|<(?=[A-Za-z/!?])|[#!](?=\d)|/(?=issues/\d)|\bGH(?=-\d)")
_ZERO_WIDTH_SPACE = "\u200b"


def code(text: str) -> str:
    text = _inert(text)
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"{fence}{text}{fence}"


def code_block(lines: Iterable[str]) -> str:
    # Indented, since a marker or a GitLab quick action counts only at the start of a line.
    text = "\n".join(f" {_inert(line)}".rstrip() for line in lines)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall(r"`+", text))])


def _inert(text: str) -> str:
    """One line of bounded length, with no control character and nothing that a forge acts on."""
    if len(text) > _LONGEST_LINE:
        text = text[:_LONGEST_LINE] + "…"
    visible = "".join(
        char if char.isprintable() or unicodedata.category(char) == "Zs" else ascii(char)[1:-1]
        for char in text.expandtabs(4)
    )
    return _TRIGGER.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", visible)
