"""Arguments that MindSpore refuses for their kind, their range or their spelling."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msfix.catalogue import lookup
from msfix.catalogue.arguments import Accepts, Key, parameters
from msfix.catalogue.versions import Version
from msfix.domain.events import Event
from msfix.domain.faults import BadArgument, NoReturn
from msfix.domain.values import NothingReturned
from msfix.interpreter.machine import Call
from msfix.library.checks.tokens import FLOATS, INTS, Token, token
from msfix.shapes.dims import Value, is_int
from msfix.shapes.faults import Fault
from msfix.shapes.tensor import Tensor

_DESCRIPTIONS = (
    ({"int", "zero", "negative"}, "an int"),
    ({"int", "zero"}, "an int of 0 or more"),
    ({"int"}, "a positive int"),
    ({"fraction", "large-float", "negative-float"}, "a float"),
    ({"fraction", "large-float", "zero-float"}, "a float of 0 or more"),
    ({"fraction", "large-float"}, "a positive float"),
    ({"fraction"}, "a float between 0 and 1"),
    ({"bool"}, "True or False"),
    ({"int-tuple"}, "a tuple of ints"),
    ({"int-list"}, "a list of ints"),
    ({"tensor"}, "a Tensor"),
    ({"tensor-tuple"}, "a tuple of Tensors"),
)
_SHOWN = {
    "array": "a NumPy array",
    "float-list": "a list of floats",
    "float-tuple": "a tuple of floats",
    "tensor": "a Tensor",
    "tensor-tuple": "a tuple of Tensors",
    "tensor-list": "a list of Tensors",
}
_NEGATIVE = {"minus-one", "negative", "negative-float"}
_TAKEN_BESIDE_OTHERS = {
    **dict.fromkeys(("ops.arange", "mint.arange", "ops.range", "ops.Range()"), _NEGATIVE),
    **dict.fromkeys(("Tensor.clamp_", "Tensor.gather"), {*INTS, *FLOATS, "tensor"}),
    **dict.fromkeys(("mint.norm", "mint.linalg.norm", "ops.norm", "Tensor.norm"), {"str"}),
    **dict.fromkeys(("nn.Hardtanh", "nn.RReLU"), {*INTS, *FLOATS}),
    "Tensor.sub": {"int-tuple", "int-list", "float-tuple", "float-list"},
}
"""The table tries one argument at a time. The operator tests found that these work if others change too."""


class Verdict(NamedTuple):
    """What the table says of every call with the same tokens."""

    is_measured: bool = False
    refused: tuple[Key, str, list[Accepts]] | None = None
    axes: tuple[tuple[Key, str, int], ...] = ()
    """Arguments that name an axis, each with 1 if it may also name the place after the last."""
    whole: tuple[tuple[Key, list[Accepts]], ...] = ()
    """Unknown arguments that must not be floats."""


@lru_cache(maxsize=1 << 14)
def verdict(row: str, tokens: tuple[Token, ...], keywords: tuple[str, ...], target: Version | None) -> Verdict:
    count = len(tokens) - len(keywords)
    tables = [parameters(version, row, count) for version in lookup.releases_with(row.removesuffix("()"), target)]
    if not tables or not all(tables):
        return Verdict()
    axes, whole = [], []
    keys: list[Key] = [*range(count), *keywords]
    for key, (kind, detail) in zip(keys, tokens, strict=True):
        each = [table[key] for table in tables if key in table]
        if len(each) < len(tables) or kind in _TAKEN_BESIDE_OTHERS.get(row, ()):
            continue
        if all(reasons := [accepts.refusal(kind, detail) for accepts in each]):
            if _may_pair(row, key, dict(zip(keys, tokens, strict=True)), tables[0]):
                continue
            return Verdict(True, (key, reasons[0] or "", each))
        if (kind in INTS or kind == "int-tuple") and all("far-axis" in accepts.refused for accepts in each):
            axes.append((key, each[0].name, int(any("next-axis" not in accepts.refused for accepts in each))))
        if kind == "unknown" and all(map(_takes_whole_numbers, each)):
            whole.append((key, each))
    return Verdict(True, None, tuple(axes), tuple(whole))


def _takes_whole_numbers(accepts: Accepts) -> bool:
    """Where no number is taken at all, a quotient is likely one of tensors."""
    return accepts.refused >= FLOATS and "tensor" not in accepts.accepted and not accepts.accepted.isdisjoint(INTS)


def _may_pair(row: str, key: Key, given: dict[Key, Token], table: dict[Key, Accepts]) -> bool:
    """Two operands may only have to agree, as `one_hot`'s values do. Changing one at a time cannot show that."""
    kind, own = given[key][0], table[key]
    if ".__" in row:
        return kind.endswith(("list", "tuple"))  # which a compiled graph takes
    twins = [
        given[other][0] for other in given if other != key and other in table and table[other].refused == own.refused
    ]
    is_number = kind in FLOATS or kind in INTS
    return (
        is_number
        and not lookup.is_cell(row)
        and any((each in INTS) == (kind in INTS) for each in twins)
        and (own.refused >= FLOATS if kind in FLOATS else own.refused >= INTS and not own.refused >= FLOATS)
    )


def tokens_of(call: Call) -> tuple[Token, ...]:
    return tuple(map(token, (*call.args, *call.kwargs.values()) if call.kwargs else call.args))


def refusal(event: Event, call: Call, found: Verdict) -> Fault | None:
    """`event` is that of the call."""
    if found.refused is None:
        for key, each in found.whole if event.constructs else ():
            site = event.argument(key).site
            if site is not None and type(site.node) is ast.BinOp and type(site.node.op) is ast.Div:
                return _fault(event, key, "large-float", each, "the result of `/`, which is a float")
        return None
    key, kind, each = found.refused
    value = call.args[key] if isinstance(key, int) else call.kwargs[key]
    if type(value) is NothingReturned:
        return NoReturn(
            f"{value.call.api}.construct returns nothing, but {event.api} needs its result", call=value.call
        )
    if kind == "array" and call.machine.process.compiles:
        return None  # a graph may turn a constant array into a tensor
    shown = _SHOWN.get(kind) or (f"a {kind.rpartition('-')[2]}" if kind.endswith(("list", "tuple")) else repr(value))
    return _fault(event, key, kind, each, shown)


def _fault(event: Event, key: Key, kind: str, each: list[Accepts], shown: str) -> BadArgument:
    accepted = frozenset.intersection(*(accepts.accepted for accepts in each))
    choices = tuple(sorted(frozenset.intersection(*(accepts.choices for accepts in each))))
    wanted = ", ".join(map(repr, choices)) if 0 < len(choices) < 9 else " or ".join(_described(accepted))
    name = each[0].name
    subject = f"`{name}` of {event.api}" if name else f"argument {int(key) + 1 - event.offset} of {event.api}"
    return BadArgument(
        f"{subject} cannot be {shown}" + (f"; it takes {wanted}" if wanted else ""),
        call=event,
        key=key,
        reason=kind,
        accepted=accepted,
        choices=choices,
        is_late=any(kind in accepts.late for accepts in each),
    )


def _described(accepted: frozenset[str]) -> Iterator[str]:
    for kinds, text in _DESCRIPTIONS:
        if kinds <= accepted:
            accepted -= kinds
            yield text


def missing_axis(event: Event, owner: Event, found: Verdict) -> Fault | None:
    """`owner` is the call that names the axes: the event itself, or its layer's constructor."""
    first: Value = event.args[0] if event.args else None
    x = first[0] if type(first) is tuple and first else first
    if type(x) is not Tensor or not x.shape or x.numpy or x.foreign:
        return None
    if event.role == "flatten" and len(x.shape) == 1:
        return None  # a vector is returned before the axes are looked at
    for key, name, extra in found.axes:
        given = owner.args[key] if isinstance(key, int) else owner.kwargs[key]
        limit = len(x.shape) + extra
        for axis in given if type(given) is tuple else (given,):
            if is_int(axis) and not -limit <= axis < limit and not (extra and type(given) is tuple):
                message = f"`{name or 'axis'}` of {event.api} is {int(axis)}, but {x} has no such axis"
                return BadArgument(message, call=owner, key=key, reason="axis")
    return None
