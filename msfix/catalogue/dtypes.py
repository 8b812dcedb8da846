"""The dtypes that each operator takes and returns, as measured on one release, on CPU, in PyNative mode.

A row has a field for each form of call: `operands;other arguments;cells`. An argument is `position:name`, with `^`
in front if it goes to the layer's constructor. An operand that ends in `*` is a sequence, listed once for its first
tensor and once for the rest, and one that ends in `@` is a dtype. Another argument that ends in `=a|b` must be one of
those words, where `-` means left out. There is a cell for each combination of the operands over `ALPHABET`:

    f  (fi)   the dtype of the result, or of each result
    !         refused by MindSpore's own type check
    ?         passes that check, but has no CPU kernel
    .  12     not known; twelve such cells
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from msfix.catalogue import release
from msfix.catalogue.versions import Version

ALPHABET = "bBUilhfdIF"
"""The dtypes of `NAMES`, and then Python's int and float."""
NAMES = dict(
    zip(ALPHABET, ("bool", "uint8", "uint32", "int32", "int64", "float16", "float32", "float64"), strict=False)
)
REFUSED, NO_KERNEL, NOT_KNOWN = "!", "?", "."


class Slot(NamedTuple):
    of_maker: bool
    position: int | None
    name: str
    mark: str
    words: tuple[str, ...]


def _slot(text: str) -> Slot:
    place, _, words = text.partition("=")
    position, _, name = place.lstrip("^").partition(":")
    bare = name.rstrip("*@")
    allowed = tuple(words.split("|")) if words else ()
    return Slot(place[0] == "^", int(position) if position else None, bare, name[len(bare) :], allowed)


class Form:
    def __init__(self, text: str) -> None:
        operands, others, cells = text.split(";")
        self.operands = list(map(_slot, operands.split()))
        self.others = list(map(_slot, others.split()))
        self._text = cells
        self._cells: list[str] = []

    def cell(self, letters: tuple[str, ...]) -> str:
        if not self._cells:
            spelled = re.sub(r"\d+", lambda run: NOT_KNOWN * int(run[0]), self._text)
            self._cells = [cell.strip("()") for cell in re.findall(r"\(.*?\)|.", spelled)]
        at = 0
        for letter in letters:
            at = at * len(ALPHABET) + ALPHABET.index(letter)
        return self._cells[at]


@cache
def forms(version: Version, api: str) -> list[Form]:
    return list(map(Form, release.measured(version, "dtypes", api) or ()))
