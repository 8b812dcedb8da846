"""Which dtypes each operator takes, and which it returns. msfix/catalogue/dtypes.py describes the rows."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any

import mindspore
import numpy
from probe_calls import OMITTED, Data, Example, Outcome, Run, Slot, is_sequence

DTYPES = dict(zip("bBUilhfd", "bool uint8 uint32 int32 int64 float16 float32 float64".split()))  # noqa: B905, SIM905
LETTERS = {name: letter for letter, name in DTYPES.items()}
ALPHABET = "".join(DTYPES) + "IF"
MOST_OPERANDS = 5
MOST_FORMS = 6
Table = dict[str, str]


def _is_tensors(value: Any) -> bool:
    return is_sequence(value) and len(value) > 1 and all(type(item) is Data for item in value)


def _cast(value: Any, letter: str) -> Any:
    if letter in "IF":
        number = 1 if type(value) is Data else value
        return float(number) if letter == "F" else max(int(number), 1) if number else 0
    if isinstance(value, mindspore.Type):
        return getattr(mindspore, DTYPES[letter].replace("bool", "bool_"))
    array = value.array
    if array.dtype.kind == "f" and letter not in "hfd":
        array = numpy.ceil(numpy.abs(numpy.nan_to_num(array))).clip(1, 100)  # no division by zero
    return value._replace(array=numpy.asarray(array).astype(DTYPES[letter]))


def _letter(value: Any) -> str:
    if type(value) is Data:
        return LETTERS.get(str(value.array.dtype), "f")
    return LETTERS.get(str(value).lower(), "f") if isinstance(value, mindspore.Type) else "IF"[type(value) is float]


def _cell(outcome: Outcome) -> str:
    if outcome.verdict == "works":
        letters = [LETTERS.get(name, ".") for name in outcome.detail.split()] or ["."]
        return letters[0] if len(set(letters)) == 1 else f"({''.join(letters)})"
    about_type = outcome.verdict == "TypeError" or re.search(r"\b(data ?|d)?type\b", outcome.detail, re.IGNORECASE)
    return "?" if outcome.verdict == "no-kernel" else "!" if outcome.is_refusal and about_type else "."


def _word(value: Any) -> str:
    if value is OMITTED:
        return "-"
    return str(value) if type(value) in (bool, str, type(None)) else "float" if type(value) is float else "other"


class Form:
    """One example, with its operands free to vary."""

    def __init__(self, example: Example, alternatives: dict[Slot, list[Any]], changes: dict[Slot, Any], run: Run):
        self._example, self._alternatives, self._changes, self._run = example, alternatives, changes, run
        self.given = {slot: x for slot, x in {**example.given, **changes}.items() if x is not OMITTED}
        self.operands: list[tuple[Slot, int | None]] = []  # with 0 for the first of a sequence, and 1 for the rest
        for slot, value in self.given.items():
            if _is_tensors(value):
                self.operands += [(slot, 0), (slot, 1)]
            elif type(value) is Data or isinstance(value, mindspore.Type) or self._as_tensor(slot) is not None:
                self.operands.append((slot, None))
        self.base = "".join(_letter(self._value(operand)) for operand in self.operands)

    def _as_tensor(self, slot: Slot) -> Data | None:
        found = (x for x in self._alternatives[slot] if type(x) is Data and type(self.given[slot]) in (int, float))
        return None if slot.of_maker else next(found, None)

    def _value(self, operand: tuple[Slot, int | None]) -> Any:
        slot, index = operand
        return self.given[slot] if index is None else self.given[slot][index]

    def _is_tried(self, letters: str) -> bool:
        for at, (letter, (slot, index)) in enumerate(zip(letters, self.operands)):  # noqa: B905
            is_receiver = not at and self._example.api.startswith("Tensor.") and "__" not in self._example.api
            takes_numbers = index is None and not is_receiver and not isinstance(self.given[slot], mindspore.Type)
            if letter in "IF" and not takes_numbers:
                return False
        if not letters.strip("IF") and self.base.strip("IF"):
            return False
        return len(letters) <= 2 or self._is_near(letters) or (len(letters) == 3 and len(set(letters)) == 2)

    def _is_near(self, letters: str) -> bool:
        return len(set(letters)) == 1 or sum(a != b for a, b in zip(letters, self.base)) <= 1  # noqa: B905

    def _outcome(self, letters: str, changes: dict[Slot, Any]) -> str:
        cast = {}
        for letter, (slot, index) in zip(letters, self.operands):  # noqa: B905
            value = self.given[slot]
            if index is None:
                cast[slot] = _cast(value if letter in "IF" else self._as_tensor(slot) or value, letter)
            elif index == 0:
                cast[slot] = [_cast(value[0], letter)]
            else:
                cast[slot] = type(value)([*cast[slot], *(_cast(item, letter) for item in value[1:])])
        return _cell(self._run(self._example, {**self._changes, **changes, **cast}))

    def measure(self) -> tuple[str, list[dict[Slot, Any]]]:
        """Its text, and the changes of other arguments that give another table."""
        every = ["".join(letters) for letters in itertools.product(ALPHABET, repeat=len(self.operands))]
        table = {letters: self._outcome(letters, {}) for letters in every if self._is_tried(letters)}
        if not set(table.values()) - set("!."):
            return "", []
        few = [x for x in table if self._is_near(x) and not set(x) - set(self.base) - set("ildhF")]
        operands = {slot for slot, _ in self.operands}
        words, others = [], []
        for slot, value in {**self._example.values, **self._changes}.items():
            if slot in operands:
                continue
            options = [x for x in self._alternatives[slot] if type(x) is not Data][:5]
            options += [self._example.values[slot]] * (slot in self._changes) + [OMITTED] * (slot in self.given)
            same, is_free = [value] + [OMITTED] * (slot not in self.given), slot.name != "dtype"
            for option in options if is_free else ():
                if option is OMITTED and not slot.name:
                    continue  # the later positions would move
                found = {letters: self._outcome(letters, {slot: option}) for letters in few}
                if not set(found.values()) - set("!.") and type(option) is not bool:
                    continue
                if _agree(found, table):
                    same.append(option)
                else:
                    is_free = False
                    others += [{**self._changes, slot: option}] * (slot not in self._changes)
            allowed = "" if is_free else "=" + "|".join(sorted(set(map(_word, same))))
            words.append(f"{slot}{allowed}")
        self._forget_scalar_promotion(table)
        names = " ".join(f"{slot}{self._mark(slot)}" for slot, _ in self.operands)
        cells = re.sub(r"\.{3,}(?![^()]*\))", lambda dots: str(len(dots[0])), "".join(table.get(x, ".") for x in every))
        return f"{names};{' '.join(words)};{cells}", others

    def _mark(self, slot: Slot) -> str:
        return "*" if _is_tensors(self.given[slot]) else "@" * isinstance(self.given[slot], mindspore.Type)

    def _forget_scalar_promotion(self, table: Table) -> None:
        """A tensor with no axes may give way to another of its kind, which says nothing of other tensors."""
        values = [self._as_tensor(operand[0]) or self._value(operand) for operand in self.operands]
        if any(type(value) is Data and not value.array.ndim for value in values):
            for letters, cell in table.items():
                if cell not in "!?" and any(len(set(letters) & set(kind)) > 1 for kind in ("BUil", "hfd")):
                    table[letters] = "."


def _agree(found: Table, table: Table) -> bool:
    """The number of results may differ, as with `return_indices`, and then so does the table."""
    works = set(found.values()) - set("!.")
    return bool(works) and all(cell == table[x] or "." in (cell, table[x]) for x, cell in found.items())


def forms(example: Example, alternatives: dict[Slot, list[Any]], run: Run) -> Iterator[str]:
    pending: list[dict[Slot, Any]] = [{}]
    for slot in example.values:
        if slot.name == "dtype":
            is_given = isinstance(example.given.get(slot), mindspore.Type)
            pending.append({slot: OMITTED if is_given else mindspore.float32})
    for changes in itertools.islice(pending, MOST_FORMS):
        form = Form(example, alternatives, changes, run)
        if len(form.operands) <= MOST_OPERANDS:
            text, others = form.measure()
            pending += others
            yield from filter(None, [text])
