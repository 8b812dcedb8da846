"""Looking a call up in the table of dtypes."""

from __future__ import annotations

import itertools
from functools import lru_cache
from typing import NamedTuple

from msfix.catalogue import lookup
from msfix.catalogue.arguments import Key
from msfix.catalogue.dtypes import NAMES, NO_KERNEL, NOT_KNOWN, REFUSED, Form, Slot, forms
from msfix.catalogue.versions import Version
from msfix.library.checks.tokens import FLOATS, INTS, Token

Given = tuple[tuple[Token, ...], tuple[str, ...]]
"""A call's tokens, and the keywords of the last of them."""
Place = tuple[bool, Key]
"""Whether an argument goes to the constructor, and how it is passed."""
_LETTERS: dict[str | None, str] = {name: letter for letter, name in NAMES.items()}
_LETTERS.update({"int": "BUil", "float": "hfd", None: "".join(NAMES)})
_CARRY_DTYPES = ("tensor", "unranked", "dtype", "tensor-list", "tensor-tuple", "array")
_REPAIRS = {"d": "fh", "l": "if", "h": "f", "B": "fi", "U": "if", "i": "fl", "b": "fi", "f": "ihdb"}
"""What a tensor of each dtype is most likely meant to be, best first."""
_MOST_CELLS = 100
_DEPEND_ON_VALUES = ("ops.tuple_to_array", "ops.TupleToArray", "ops.prod", "ops.norm", "Tensor.norm", "ops.pad")
"""Unless these are given floats, their dtypes depend on argument values that the table leaves out."""


class Outcome(NamedTuple):
    results: tuple[str | None, ...] = ()
    """One name for all the results, or one for each."""
    is_refused: bool = False
    lacks_kernel: bool = False
    """It is known to fail only on CPU. If it is also refused, a cast is the remedy rather than another device."""
    is_about_precision: bool = False
    """It would work if all of its floats had one size."""
    repair: tuple[Key, str, str] | None = None
    """An input, the dtype that it has, and one that would work."""


NO_OUTCOME = Outcome()


@lru_cache(maxsize=1 << 14)
def outcome(api: str, given: Given, made_with: Given | None, target: Version | None) -> Outcome:
    places = {**_places(made_with, True), **_places(given, False)}
    if api in _DEPEND_ON_VALUES and "float" not in str(given[0][:1] and given[0][0][1]):
        return NO_OUTCOME
    matches: list[tuple[Form, list[str]]] = []
    for version in lookup.releases_with(api, target):
        found = [(form, letters) for form in forms(version, api) if (letters := _operands(form, places)) is not None]
        if not found:
            return NO_OUTCOME
        matches += found
    cells = {cell for form, letters in matches for cell in _cells(form, letters)}
    if not cells or NOT_KNOWN in cells or _may_give_way(places):
        return NO_OUTCOME
    may_be_index = cells <= {REFUSED, NO_KERNEL} and "loss" not in api.lower()  # which may take probabilities
    if cells == {REFUSED} or (may_be_index and all(_is_float_index(*match) for match in matches)):
        if any(len(x) > 4 for _, letters in matches for x in letters):
            return NO_OUTCOME
        return _refused(matches, places)._replace(lacks_kernel=NO_KERNEL in cells)
    cells.discard(REFUSED)  # for only some of what the call may be, and the program is taken to work
    if cells == {NO_KERNEL}:
        return Outcome(lacks_kernel=True)
    return Outcome(tuple(map(NAMES.get, cells.pop()))) if len(cells) == 1 else NO_OUTCOME


def _places(given: Given | None, of_maker: bool) -> dict[Place, Token]:
    tokens, keywords = given or ((), ())
    keys: list[Key] = [*range(len(tokens) - len(keywords)), *keywords]
    return {(of_maker, key): each for key, each in zip(keys, tokens, strict=True)}


def _place(slot: Slot, places: dict[Place, Token]) -> Place | None:
    keys = (key for key in (slot.position, slot.name) if key is not None)
    return next(((slot.of_maker, key) for key in keys if (slot.of_maker, key) in places), None)


def _operands(form: Form, places: dict[Place, Token]) -> list[str] | None:
    """The letters that each operand may be, or None if the call has another form."""
    covered = set()
    for slot in form.others:
        covered.add(place := _place(slot, places))
        kind, detail = places[place] if place else ("-", None)
        if kind in _CARRY_DTYPES or (
            kind in ("unknown", "object") and slot.name.endswith(("_init", "_table", "dtype"))
        ):
            return None
        word = str(detail) if kind in ("bool", "str", "none") else "float" if kind in FLOATS else kind
        if (
            slot.words
            and ("other" if kind in INTS or "-" in word[1:] or kind == "sequence" else word) not in slot.words
        ):
            return None
    letters = []
    for slot in form.operands:
        place = _place(slot, places)
        letters.append(_letters(slot, places[place], place in covered) if place else "")
        covered.add(place)
    return letters if all(letters) and covered >= places.keys() else None


def _letters(slot: Slot, given: Token, is_rest: bool) -> str:
    kind, detail = given
    if slot.mark == "*":
        return _LETTERS.get(detail[is_rest], "") if kind in ("tensor-list", "tensor-tuple") else ""
    if slot.mark == "@":
        return _LETTERS.get(detail, "") if kind == "dtype" else ""
    if kind in ("tensor", "unranked", "unknown"):
        return _LETTERS.get(detail, "")
    return "I" if kind in INTS else "F" if kind in FLOATS else ""


def _cells(form: Form, letters: list[str]) -> set[str]:
    combinations = list(itertools.islice(itertools.product(*letters), _MOST_CELLS + 1))
    return set(map(form.cell, combinations)) if len(combinations) <= _MOST_CELLS else {NOT_KNOWN}


def _is_float_index(form: Form, letters: list[str]) -> bool:
    """Newer releases leave it to the kernels to refuse floats where only integers make sense."""
    failing = {REFUSED, NO_KERNEL, NOT_KNOWN}

    def cells(at: int, own: str) -> set[str]:
        return set(map(form.cell, itertools.product(*(own if i == at else NAMES for i in range(len(letters))))))

    floats = (at for at, old in enumerate(letters) if not old.strip("hfd") and form.operands[at].mark != "@")
    return any(cells(at, "hfd") <= failing and not cells(at, "il") <= failing for at in floats)


def _may_give_way(places: dict[Place, Token]) -> bool:
    """A tensor with no axes may take the dtype of another of its kind, which the table does not show."""
    tensors = [each for each in places.values() if each[0] in ("tensor", "unranked")]
    names = {name for _, name in tensors if name is not None}
    has_twins = any(sum(kind in name for name in names) > 1 for kind in ("float", "int"))
    return has_twins and any(kind == "unranked" for kind, _ in tensors)


def _refused(matches: list[tuple[Form, list[str]]], places: dict[Place, Token]) -> Outcome:
    def works(change: dict[Place | None, str], is_rest: bool | None = None) -> bool:
        for form, letters in matches:
            where = [_place(slot, places) for slot in form.operands]
            rests = [place in where[:at] for at, place in enumerate(where)]
            changed = [
                change.get(place, old) if is_rest in (None, rest) else old
                for place, rest, old in zip(where, rests, letters, strict=True)
            ]
            if _cells(form, changed) & {REFUSED, NOT_KNOWN} or _is_float_index(form, changed):
                return False
        return True

    form, letters = matches[0]
    operands = [(_place(slot, places), slot, old) for slot, old in zip(form.operands, letters, strict=True)]
    floats = {place for place, _, old in operands if not old.strip("hfd")}
    is_about_precision = bool(floats) and any(
        REFUSED not in _cells(each, [size if not x.strip("hfd") else x for x in given])
        for size in "hf"
        for each, given in matches
        if not _is_float_index(each, given)
    )
    repairs = []
    for at, (place, slot, old) in enumerate(operands):
        is_rest = at > 0 and operands[at - 1][0] == place
        for rank, new in enumerate(_REPAIRS.get(old, "") if place and not place[0] and slot.mark != "@" else ""):
            if place and works({place: new}, is_rest):
                repairs.append(((rank, list(_REPAIRS).index(old)), (place[1], NAMES[old], NAMES[new])))
    best = min(repairs, key=lambda pair: pair[0])[1] if repairs else None
    return Outcome(is_refused=True, is_about_precision=is_about_precision, repair=best)
