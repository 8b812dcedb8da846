"""Patterns in .gitignore syntax, matched one folder at a time as a walk goes down.

pathspec 1.1 is not used: it misreads `[[:digit:]]`, so files that git ignores would be fixed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from typing import NamedTuple

_ESCAPE_OR_SET = re.compile(r"\\(.)|\[[!^]?\]?[^]]*\]")
_CLASSES = {
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": " \t", "digit": "0-9", "lower": "a-z", "space": " \t\n\r",
    "upper": "A-Z", "xdigit": "0-9a-fA-F",
}  # fmt: skip
_TRAILING_SPACES = re.compile(r"(?<![\\ ]) +$|(?<=\\ ) +$")


class Pattern(NamedTuple):
    parts: tuple[str, ...]
    """A glob for each level that is still to be matched. `**` stands for any number of levels."""
    negated: bool
    folders_only: bool


class Ignores:
    """The patterns in force in one folder. The last one that matches decides."""

    def __init__(self, patterns: Iterable[Pattern] = ()) -> None:
        expanded = []
        for pattern in patterns:
            expanded.append(pattern)
            while pattern.parts[0] == "**":
                pattern = pattern._replace(parts=pattern.parts[1:])
                expanded.append(pattern)
        self._patterns = tuple(dict.fromkeys(reversed(expanded)))[::-1]
        self._deciding = [pattern for pattern in reversed(self._patterns) if len(pattern.parts) == 1]
        self._any = re.compile("|".join(translate(pattern.parts[0]) for pattern in self._deciding))

    def extended(self, lines: Iterable[str]) -> Ignores:
        """With more patterns, which are relative to this folder."""
        return Ignores([*self._patterns, *filter(None, map(_parse, lines))])

    def inside(self, name: str) -> Ignores:
        """The patterns in force in a subfolder."""
        remaining = []
        for pattern in self._patterns:
            if pattern.parts[0] == "**":
                remaining.append(pattern)
            elif len(pattern.parts) > 1 and fnmatchcase(name, pattern.parts[0]):
                remaining.append(pattern._replace(parts=pattern.parts[1:]))
        return _shared(tuple(remaining))

    def matches(self, name: str, *, is_folder: bool) -> bool:
        if self._any.match(name):
            for pattern in self._deciding:
                if (is_folder or not pattern.folders_only) and fnmatchcase(name, pattern.parts[0]):
                    return not pattern.negated
        return False


# Most folders of a tree have the same patterns in force.
_shared = lru_cache(maxsize=256)(Ignores)


def _parse(line: str) -> Pattern | None:
    line = _TRAILING_SPACES.sub("", line.removesuffix("\r"))
    if line.startswith("#"):
        return None
    body = re.sub(r"(?<=.)\[:(\w+):\](?=.*\])", lambda match: _CLASSES.get(match[1], match[0]), line.removeprefix("!"))
    parts = [_ESCAPE_OR_SET.sub(_as_fnmatch, part) for part in body.split("/") if part]
    if not parts:
        return None
    if parts[-1] == "**":
        parts.append("*")
    if "/" not in body.rstrip("/"):
        parts.insert(0, "**")
    return Pattern(tuple(parts), negated=line.startswith("!"), folders_only=body.endswith("/"))


def _as_fnmatch(match: re.Match[str]) -> str:
    if escaped := match[1]:
        return f"[{escaped}]" if escaped in "*?[" else escaped
    return "[!" + match[0][2:] if match[0].startswith("[^") else match[0]
