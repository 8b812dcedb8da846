"""Which kinds of value each parameter refuses. msfix/catalogue/arguments.py describes the rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy
from probe_calls import Data, Example, Outcome, Run, Slot, is_sequence
from probe_examples import AXIS_NAMES, names_at

_NONSENSE = "qqzq"
_RANGES = ("negative", "minus-one", "zero", "negative-float", "zero-float", "fraction", "one-float", "large-float")
_NAMES_A_BOUND = re.compile(
    r"positive|negative|(greater|less|more) than (or equal to )?(-?[01]|zero)\b|>=? ?[01]\b|[\[(]0(\.0)?, ?1"
)
_ABOUT_A_TYPE = re.compile(r"Unable to cast|Failed calling|(must|should) be (an? )?(int|float|bool|tuple|[Tt]ensor)\b")


def _is_flat(value: Any, *kinds: type) -> bool:
    return is_sequence(value) and len(value) > 0 and all(type(item) in kinds for item in value)


def _samples(value: Any, first: Data | None) -> dict[str, list[Any]]:
    """For each kind. A conversion of the working value comes first."""
    whole = [int(value)] if type(value) in (int, float, bool) and value >= 1 and value % 1 == 0 else []
    item = value if type(value) is int else 1
    ints = [list(value)] * _is_flat(value, int) if is_sequence(value) else []
    ints += [[item] * length for length in (1, 2, 3, 4, 6)]
    floats = [[float(x) for x in value]] if _is_flat(value, int, float) else []
    floats += [[0.5] * length for length in (1, 2, 3)] + [[1.0, 2.0]]
    samples = {
        "none": [None],
        "bool": [True, False],
        "negative": [-2, -7],
        "minus-one": [-1],
        "zero": [0],
        "int": [*whole, 1, 2, 3],
        "negative-float": [-0.5, -1.0, -7.5],
        "zero-float": [0.0],
        "fraction": [0.5, 0.001, 0.99],
        "one-float": [1.0],
        "large-float": [*(float(x) for x in whole if x > 1), 1.5, 2.0],
        "int-list": ints,
        "int-tuple": list(map(tuple, ints)),
        "float-list": floats,
        "float-tuple": list(map(tuple, floats)),
    }
    if is_sequence(value) and value and all(map(is_sequence, value)):
        samples["nested-list"] = [list(value), list(map(list, value))]
    if _is_flat(value, Data):
        samples.update({"tensor-list": [list(value)], "tensor-tuple": [tuple(value)], "tensor": [value[0]]})
    elif type(value) is Data:
        samples.update({"tensor-list": [[value] * 2], "tensor-tuple": [(value,) * 2], "array": [value.array]})
    elif type(value) in (int, float) and first is not None:
        samples["float-tensor"] = [Data(numpy.full(shape, value, "float32")) for shape in (first.array.shape, ())]
    return samples


def _keeps_value(kind: str, sample: Any, value: Any) -> bool:
    """If such a sample is refused, it can only be for its type."""
    if is_sequence(value):
        return is_sequence(sample) and list(map(repr, sample)) == list(map(repr, value)) or _is_same(sample, value)
    return kind == "array" or (type(sample) in (int, float) and type(value) in (int, float, bool) and sample == value)


def _is_same(sample: Any, value: Any) -> bool:
    return _is_flat(sample, int, float) and _is_flat(value, int, float) and list(sample) == list(value)


def _is_about_kind(kind: str, outcome: Outcome) -> bool:
    """As opposed to how the sample fits the other arguments."""
    if outcome.verdict in ("TypeError", "AttributeError") or _ABOUT_A_TYPE.search(outcome.detail):
        return True
    if kind in _RANGES:
        return outcome.in_maker or bool(_NAMES_A_BOUND.search(outcome.detail))
    return kind == "none" and ("None" in outcome.detail or outcome.in_maker)


class Parameter:
    """What all the examples show of one slot."""

    def __init__(self) -> None:
        self.refused: dict[str, bool] = {}  # kind -> only once the layer is called
        self.doubted: set[str] = set()
        self.accepted: set[str] = set()
        self.tried: set[Any] = set()  # kinds, each with a change of the other arguments
        self.choices: set[str] = set()
        self.mentioned: set[str] = set()  # words that may work with other arguments

    def words(self) -> list[str]:
        refused = [f"{'~' * late}{kind}" for kind, late in self.refused.items() if kind not in self.doubted]
        has_choices = any(word.lstrip("~") in ("other-word", "other-case") for word in refused)
        taken = [f"+{kind}" for kind in self.accepted]
        if has_choices:
            taken += [f"'{word}" for word in self.choices] + [f"?{word}" for word in self.mentioned - self.choices]
        return sorted(refused) + sorted(taken) if refused else []


class Prober:
    def __init__(self, subject: Any, run: Run) -> None:
        self._subject = subject
        self._run = run
        self.parameters: dict[tuple[str, Slot], Parameter] = defaultdict(Parameter)
        self.alternatives: dict[Example, dict[Slot, list[Any]]] = {}
        """Other values that do not make the example's call fail for their kind."""

    def probe(self, example: Example) -> None:
        values = example.values
        first = next((value for slot, value in values.items() if type(value) is Data and not slot.of_maker), None)
        others = self.alternatives[example] = {slot: [not x] if type(x) is bool else [] for slot, x in values.items()}
        suspects: list[tuple[Slot, str, Any]] = []
        for slot, value in values.items():
            if not (example.api.startswith("Tensor.") and slot.position == 0):
                suspects += self._kinds(example, slot, value, first)
                suspects += self._strings(example, slot, value)
                self._axis(example, slot, first)
        contexts = [{slot: x} for slot, found in others.items() for x in found[:3] if type(x) in (bool, str)]
        if first is not None and first.array.dtype.kind in "fi":
            swapped = "int32" if first.array.dtype.kind == "f" else "float32"
            tensors = {slot: x for slot, x in values.items() if type(x) is Data and x.array.dtype == first.array.dtype}
            contexts.append({slot: x._replace(array=x.array.astype(swapped)) for slot, x in tensors.items()})
        for slot, kind, sample in suspects:
            parameter = self._parameter(example, slot)
            for context in contexts:
                tried = kind, tuple((each, x if type(x) in (bool, str) else None) for each, x in context.items())
                if kind in parameter.doubted or slot in context or tried in parameter.tried:
                    continue
                parameter.tried.add(tried)
                outcome = self._run(example, {**context, slot: sample})
                if outcome.verdict in ("works", "no-kernel"):
                    parameter.doubted.add(kind)
                elif slot.of_maker and not outcome.in_maker:
                    parameter.refused[kind] = True

    def _parameter(self, example: Example, slot: Slot) -> Parameter:
        count = example.counts.get(slot.of_maker)
        key = example.api + "()" * (example.has_maker and not slot.of_maker) + ("" if count is None else f"/{count}")
        return self.parameters[key, slot._replace(of_maker=False)]

    def _note(self, example: Example, slot: Slot, kind: str, outcomes: list[Outcome], is_refused: bool) -> None:
        parameter = self._parameter(example, slot)
        if is_refused:
            late = slot.of_maker and not all(outcome.in_maker for outcome in outcomes)
            parameter.refused[kind] = late or parameter.refused.get(kind, False)
        else:
            parameter.doubted.add(kind)

    def _kinds(self, example: Example, slot: Slot, value: Any, first: Data | None) -> Iterator[tuple[Slot, str, Any]]:
        parameter = self._parameter(example, slot)
        if type(value) is Data:
            parameter.accepted.add("tensor")
            parameter.doubted.add("tensor")
        for kind, samples in _samples(value, first).items():
            outcomes = []
            for sample in samples:
                outcomes.append(self._run(example, {slot: sample}))
                if not outcomes[-1].is_refusal:
                    if outcomes[-1].verdict != "unclear":
                        parameter.accepted.add(kind)
                        if kind in ("none", "int", "fraction", "float-tensor") and type(sample) is not type(value):
                            self.alternatives[example][slot].append(sample)
                    break
            is_refused = outcomes[-1].is_refusal and kind != "float-tensor"
            if is_refused and not _keeps_value(kind, samples[0], value):
                is_refused = all(_is_about_kind(kind, outcome) for outcome in outcomes)
            self._note(example, slot, kind, outcomes, is_refused)
            if is_refused:
                yield slot, kind, samples[0]

    def _strings(self, example: Example, slot: Slot, value: Any) -> Iterator[tuple[Slot, str, Any]]:
        refusal = self._run(example, {slot: _NONSENSE})
        documented = self._documented_words(slot)
        is_choice = type(value) is str or bool(documented)
        others = [] if is_choice else [self._run(example, {slot: text}) for text in ("1", "float32")]
        is_type = refusal.is_refusal and not is_choice and all(outcome.is_refusal for outcome in others)
        is_type = is_type and (type(value) in (bool, int, float) or _is_about_kind("str", refusal))
        self._note(example, slot, "str", [refusal], is_type)
        if is_type:
            yield slot, "str", _NONSENSE
        if not is_choice:
            return
        listed = set(re.findall(r"[A-Za-z][\w-]*", refusal.detail)) - {_NONSENSE, _NONSENSE.upper()}
        words = sorted({*documented, *listed, *[value] * (type(value) is str)})
        outcomes = {word: self._run(example, {slot: word}) for word in words} if refusal.is_refusal else {}
        works = {word for word, outcome in outcomes.items() if not outcome.is_refusal}
        self.alternatives[example][slot] += sorted({word for word in works if word != value} & documented)
        # The list is known to be whole only where MindSpore's own message gives it.
        is_closed = bool(works) and all(word.lower() in refusal.detail.lower() for word in works)
        offered = documented | set(re.findall(r"'([\w-]+)'", "".join(re.findall(r"[\[{].*?[\]}]", refusal.detail))))
        parameter = self._parameter(example, slot)
        parameter.choices |= works
        parameter.mentioned |= offered
        parameter.accepted |= {"str"} if works else set()
        cased = [self._run(example, {slot: x.swapcase()}) for x in sorted(works) if x.swapcase() not in works][:3]
        is_cased = bool(cased) and all(x.is_refusal and x.verdict == refusal.verdict for x in cased)
        self._note(example, slot, "other-word", [refusal], is_closed)
        self._note(example, slot, "other-case", [refusal, *cased], is_cased and len(cased) == min(len(works), 3))
        if is_closed:
            yield slot, "other-word", _NONSENSE

    def _documented_words(self, slot: Slot) -> set[str]:
        pattern = rf"^( +){slot.name} ?\(.*(?:\n(?:\1 +.*)?$)*"
        paragraph = slot.name and re.search(pattern, self._subject.__doc__ or "", re.MULTILINE)
        if not paragraph or "str" not in paragraph[0].partition(":")[0]:
            return set()
        return set(re.findall(r"""["'`]([A-Za-z][\w-]*)["'`]""", paragraph[0])) - {"None", "True", "False"}

    def _axis(self, example: Example, slot: Slot, first: Data | None) -> None:
        """Whether the parameter names an axis of the first tensor, or a place between its axes."""
        at = (slot.position or 0) - example.api.startswith("Tensor.")
        names = {slot.name} if slot.name else names_at(self._subject, example.api.rpartition(".")[2], at)
        if not names or not all(map(AXIS_NAMES.fullmatch, names)):
            return
        inputs = [x for each, x in example.given.items() if not each.of_maker]
        leading = inputs[0][0] if inputs and _is_flat(inputs[0], Data) else inputs[0] if inputs else None
        if type(leading) is not Data or not leading.array.ndim:
            return
        rank = leading.array.ndim
        fails = {axis: self._run(example, {slot: axis}) for axis in (rank, -rank - 1, rank + 1, -rank - 2, rank + 3)}
        refused = [outcome.is_refusal and outcome.verdict != "TypeError" for outcome in fails.values()]
        self._note(example, slot, "far-axis", [], all(refused[2:]))
        self._note(example, slot, "next-axis", [], all(refused))
        if "minus-one" in self._parameter(example, slot).doubted:  # so the others were only too far for this rank
            self._note(example, slot, "negative", [], False)

    def rows(self) -> Iterator[str]:
        fields = defaultdict(list)
        for (key, slot), parameter in self.parameters.items():
            if words := parameter.words():
                fields[key].append(" ".join([str(slot), *words]))
        return ("\t".join([key, *found]) for key, found in fields.items())
