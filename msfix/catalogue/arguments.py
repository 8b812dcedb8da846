"""The kinds of value that each parameter refuses, as measured on one release.

A row's key is the API, with `()` for the inputs of an instance, and `/N` where the meaning of a position depends on
there being N of them. A method's tensor is position 0. Each field is `position:name` and then words:

    zero     this kind is refused; `~zero` only once the layer is called
    +int     this kind is accepted
    'same    this string works; `?same` may work with other arguments

A kind that is in neither list was not tried, or fails only beside certain other arguments.
"""

from __future__ import annotations

from functools import cache

from msfix.catalogue import release
from msfix.catalogue.versions import Version

Key = int | str
"""An argument as a call passes it: its position, or its keyword."""


class Accepts:
    __slots__ = ("accepted", "choices", "late", "name", "refused", "tolerated")

    def __init__(self, name: str, words: list[str]) -> None:
        self.name = name
        self.refused = frozenset(word.lstrip("~") for word in words if word[0] not in "+'?")
        self.late, self.accepted, self.choices, self.tolerated = (
            frozenset(word[1:] for word in words if word[0] == mark) for mark in "~+'?"
        )

    def refusal(self, kind: str, text: object = None) -> str | None:
        """The kind for which a value is refused. A string that is not a choice is "other-word" or "other-case"."""
        if kind == "str" and isinstance(text, str) and kind not in self.refused:
            words = self.choices | self.tolerated
            if text in words:
                return None
            kind = "other-case" if text.lower() in map(str.lower, words) else "other-word"
        if kind == "minus-one" and "negative" not in self.refused | self.accepted:
            return None  # it may only have cropped the sample to nothing
        if kind == "int" and "int" not in self.accepted and self.refused >= {"one-float", "large-float"}:
            return kind if kind in self.refused or "fraction" in self.accepted else None  # it must be below 1
        return kind if kind in self.refused else None


@cache
def parameters(version: Version, api: str, count: int) -> dict[Key, Accepts]:
    """For a call with that many positional arguments."""
    found: dict[Key, Accepts] = {}
    for field in (
        release.measured(version, "arguments", f"{api}/{count}") or release.measured(version, "arguments", api) or ()
    ):
        slot, *words = field.split()
        position, _, name = slot.partition(":")
        found[name] = found[int(position) if position else name] = Accepts(name, words)
    return found
