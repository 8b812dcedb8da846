"""Reuse of calls that were already analysed with the same abstract arguments.

A library builds hundreds of networks from the same blocks. A call is summarised if it changed nothing older than
itself and met no fault. A summary stays valid until something *watched* changes: whatever modules or the keys of
summaries can reach. A summarised constructor hands out one *shared* instance; if that is ever changed, the root is
run again without summaries. Findings are confirmed by a run without summaries, too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msfix.interpreter.machine import Machine, watch
from msfix.interpreter.pool import may_use, unpooled_parts
from msfix.interpreter.summary_keys import BY_CONTENT, Key, NoKey
from msfix.interpreter.values import (
    CONSTANTS,
    MUTABLE,
    External,
    Instance,
    Obj,
    objects_in,
)
from msfix.shapes.dims import Unknown, Value, mul, product
from msfix.shapes.tensor import Tensor

if TYPE_CHECKING:
    from msfix.interpreter.calls import Call


class Summary:
    __slots__ = ("asks", "entered", "result", "time", "twins", "unknowns")

    def __init__(self, time: int, result: Value, unknowns: Iterable[Unknown], entered: Iterable[Any]) -> None:
        self.time = time
        self.result = result
        self.unknowns = unknowns  # those of the arguments, in the order that the key numbers them
        self.entered = entered
        self.twins: Sequence[Obj] = ()  # the arguments that count by their content and that the result holds
        self.asks = False  # the call read something that differs between worlds


def _is_reusable(result: Value) -> bool:
    """Whether a result holds nothing that a caller could change."""
    kind = type(result)
    if kind is tuple:
        return all(map(_is_reusable, result))
    return kind in CONSTANTS or (kind is Tensor and not result.foreign) or (kind is Unknown and not result.reach)


def _renamed(value: Value, names: dict[Unknown, Unknown]) -> Value:
    """A summary's result in terms of this call's unknowns. Those that the call itself made are new ones."""
    kind = type(value)
    if kind is Unknown:
        if value.factors:
            return mul(value.coefficient, product(_renamed(factor, names) for factor in value.factors))
        if value not in names:
            names[value] = value if value.name else value.derive()
        return names[value]
    if kind is tuple:
        return tuple([item if type(item) is int else _renamed(item, names) for item in value])
    if kind is not Tensor:
        return value
    dims = _renamed(value.tail, names)
    result = Tensor(None if value.shape is None else dims, value.dtype, dims, value.numpy)
    result.source = value.source
    return result


def summarised_layer(cls: External, call: Call, construct: Callable[[External, Call], Instance]) -> Value:
    """`summarised` for a class of MindSpore's. Nearly all are given constants, which need no `Key` and do nothing."""
    machine = call.frame.machine
    args, kwargs = call.args, call.kwargs
    if not machine.summarise or machine.shallow:
        return construct(cls, call)
    values = (*args, *kwargs.values())
    kinds = tuple(map(type, values))
    if not CONSTANTS.issuperset(kinds) or (float in kinds and "Drop" in cls.name):
        return summarised(cls, call, construct)
    key = cls, call.node, machine.conditional, machine.shielded, values, kinds, *kwargs
    known = machine.summaries.get(key)
    if known is not None:
        machine.layers_made += 1
        if not known.result.shared:
            _share(known.result)
        return known.result
    faults = machine.faults
    layer = construct(cls, call)
    if faults == machine.faults and not machine.root.spent:
        watch(layer, machine.tick())
        machine.summaries[key] = Summary(machine.clock, layer, (), ())
    return layer


def summarised(callee: Value, call: Call, run: Callable[[Any, Call], Value]) -> Value:
    """`run(callee, call)`, or its earlier result. The callee is a class, a Cell or a function."""
    machine = call.frame.machine
    if not machine.summarise or machine.shallow:
        return run(callee, call)
    maker = Key(callee)
    try:
        key = maker.of_call(call)
        known = machine.summaries.get(key)
    except (NoKey, TypeError, RecursionError):
        return run(callee, call)
    level = 0 if known is not None or type(callee) is External or not callee.pooled else _level(machine, maker.held)
    if known is not None:
        return _reused(machine, known, maker, _share)
    # Its own are left to `machine.summaries`, which knows of every change that bears on them.
    if level and (known := machine.pool.summaries.get(key)) is not None and known.time < machine.started:
        return _reused(machine, known, maker, partial(_borrow, machine))
    start, oldest, faults, asked = machine.clock, machine.oldest_write, machine.faults, len(machine.asked)
    machine.oldest_write = start + 1
    outer, machine.entered = machine.entered, set()
    try:
        result = run(callee, call)
    finally:
        entered, machine.entered = machine.entered, outer
        outer |= entered
        is_pure = machine.oldest_write > start
        machine.oldest_write = min(oldest, machine.oldest_write)
    if is_pure and faults == machine.faults and not machine.root.spent:
        is_layer = type(result) is Instance and result.born > start and machine.library.is_layer(result)
        if is_layer and maker.builds or _is_reusable(result) and (not maker.builds or type(result) in CONSTANTS):
            summary = Summary(machine.tick(), result, maker.unknowns or (), entered or ())
            summary.asks = asked != len(machine.asked)
            _keep(machine, key, summary, maker.held, level)
    return result


def _level(machine: Machine, held: list[Value]) -> int:
    """The level at which a call with this callee and these arguments is pooled, or 0."""
    level = 0
    for obj in held if len(held) == 1 else objects_in(tuple(held)):
        if obj.pooled:
            level = max(level, obj.pooled)
        elif obj.watched or type(obj) not in BY_CONTENT:
            return 0
    return level if may_use(machine, level) else 0


def _keep(machine: Machine, key: Any, summary: Summary, held: list[Value], level: int) -> None:
    machine.summaries[key] = summary
    by_content = [value for value in held[1:] if type(value) in BY_CONTENT and not value.watched]
    for value in held:
        if value not in by_content:
            watch(value, summary.time)
    parts: list[Obj] | None = []
    is_pooled = level and not summary.asks and may_use(machine, level)
    if type(summary.result) is Instance:
        watch(summary.result, summary.time)
        summary.twins = [value for value in by_content if value.watched] or ()
        parts = unpooled_parts((summary.result,)) if is_pooled else None
    if is_pooled and parts is not None:
        machine.pool.summaries.pop(key, None)  # they stand in the order of their times
        machine.pool.summaries[key] = summary
        for obj in parts:
            if obj.pooled < level:
                obj.pooled, obj.watched = level, obj.watched or summary.time


def _reused(machine: Machine, known: Summary, maker: Key, hand_out: Callable[[Instance], None]) -> Value:
    machine.entered.update(known.entered)
    if known.asks:
        machine.keep_private()
    result = known.result
    if type(result) is not Instance:
        return _renamed(result, dict(zip(known.unknowns, maker.unknowns, strict=True)))
    machine.layers_made += 1
    hand_out(result)
    if known.twins:  # the layer holds them in place of this call's
        for given in (
            *known.twins,
            *(value for value in maker.held if type(value) in BY_CONTENT and not value.watched),
        ):
            given.shared = True
    return result


def _share(layer: Obj, since: int = 0) -> None:
    """Mark the layer, and the parts that were made with it, as standing for several."""
    since, pending = since or layer.born, list[Value]((layer,))
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending += item
        elif type(item) in MUTABLE and not item.shared and item.born >= since:
            item.shared = True
            pending += item.children()


def _borrow(machine: Machine, layer: Instance) -> None:
    """Hand out a pooled layer. Only the parts that this world may already have then stand for several."""
    parts, pending = set(), list[Value]((layer,))
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending += item
        elif type(item) in MUTABLE and not item.shared and item.born >= layer.born and item not in parts:
            if item.is_global or item in machine.borrowed:
                _share(item, layer.born)
            else:
                parts.add(item)
                pending += item.children()
    machine.borrowed |= parts
