"""Reuse of calls that were already analysed with the same abstract arguments.

A library builds hundreds of networks from the same blocks. A call is summarised if it changed nothing older than
itself and met no fault. A summary stays valid until something *watched* changes: whatever modules or the keys of
summaries can reach. A summarised constructor hands out one *shared* instance; if that is ever changed, the root is
run again without summaries. Findings are confirmed by a run without summaries, too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from msfix.interpreter.events import producer
from msfix.interpreter.machine import Machine, watch
from msfix.interpreter.pool import may_use, objects_below
from msfix.interpreter.signatures import signature
from msfix.interpreter.values import (
    CONSTANTS,
    MUTABLE,
    Bound,
    Choice,
    Class,
    External,
    Function,
    Instance,
    ListValue,
    Obj,
    objects_in,
)
from msfix.shapes.dims import Unknown, Value, mul, product
from msfix.shapes.tensor import Tensor

if TYPE_CHECKING:
    from msfix.interpreter.calls import Call

_PLAIN = frozenset({int, str, type(None), External})
_BY_CONTENT = (ListValue, Instance)
_RATES = frozenset({float, Unknown, Tensor})


class _NoKey(Exception):
    pass


class Summary:
    __slots__ = ("asks", "entered", "result", "time", "unknowns")

    def __init__(self, time: int, result: Value, unknowns: Iterable[Unknown], entered: Iterable[Any]) -> None:
        self.time = time
        self.result = result
        self.unknowns = unknowns  # those of the arguments, in the order that the key numbers them
        self.entered = entered
        self.asks = False  # the call read something that differs between worlds


class _Key:
    """Calls that differ only in which unknown sizes they are given have one key."""

    __slots__ = ("builds", "held", "unknowns")

    def __init__(self, callee: Value, builds: bool) -> None:
        self.builds = builds
        self.held = [callee]
        self.unknowns: dict[Unknown, int] = {}

    def of_all(self, values: Any) -> tuple[Any, ...]:
        parts = []
        for value in values:
            parts.append(value if type(value) in _PLAIN else self.of(value))
        return tuple(parts)

    def of(self, value: Value) -> Any:
        kind = type(value)
        if kind in CONSTANTS:
            return kind, value
        if kind is tuple:
            return self.of_all(value)
        if self.builds and (kind is Unknown or kind is Choice):
            return self._itself(value)
        if kind is Unknown:
            if value.reach or value.probe:
                raise _NoKey
            if value.factors:
                return Unknown, value.coefficient, self.of_all(value.factors)
            return Unknown, self.unknowns.setdefault(value, len(self.unknowns))
        if kind is Tensor:
            if value.foreign or self.builds:
                raise _NoKey
            # Rules look at what shaped an input, so calls that differ in that are not the same.
            shaper = producer(value)
            origin = shaper and (shaper.node if shaper.role == "reshape" else shaper.role in ("conv", "pool"))
            return Tensor, value.shape is None, self.of_all(value.tail), value.dtype, value.numpy, origin
        if kind is Class or kind is Function or (isinstance(value, Obj) and value.watched):
            self.held.append(value)
            return value
        if kind is ListValue and value.items is not None and (self.builds or len(value.items) < 8):
            self.held.append(value)
            return ListValue, self.of_all(value.items)
        if (
            kind is Instance
            and self.builds
            and value.made is None
            and value.model is None
            and not value.open
            and len(value.attrs) < 16
        ):
            self.held.append(value)  # a block's settings
            return value.cls, self.of_all(value.attrs.items())
        if kind is Bound:
            self.held.append(value)
            return Bound, self.of_all((value.callee, *value.args, *(value.kwargs or {}).items()))
        if isinstance(value, Obj | Unknown):
            raise _NoKey
        return value

    def _itself(self, value: Unknown) -> Any:
        """A layer keeps what it is built from, so only the very same unknown makes the same layer."""
        if value.reach:
            self.held.append(value)
        return (Unknown, value.coefficient, value.factors) if value.factors and not value.probe else value


def _without_rates(callee: Value, call: Call) -> tuple[Sequence[Value], dict[str, Value]]:
    """Deep networks give each block its own dropout rate, which shapes nothing. All such rates count as one."""
    args, kwargs = call.args, call.kwargs
    if kwargs and not _RATES.isdisjoint(map(type, kwargs.values())):
        kwargs = {name: _rate(name, value) for name, value in kwargs.items()}
    if type(callee) is Class and not _RATES.isdisjoint(map(type, args)):
        initialiser = callee.attrs.get("__init__")
        names = signature(initialiser.node).positional[1:] if type(initialiser) is Function else []
        args = [*map(_rate, names, args), *args[len(names) :]]
    return args, kwargs


def _rate(name: str, value: Value) -> Value:
    kind = type(value)
    if kind not in _RATES or not ("drop" in name or "prob" in name or name == "p"):
        return value
    if kind is float:
        return 0.5 if 0 < value < 1 else value
    return ... if (value.shape == () if kind is Tensor else not value.reach and not value.probe) else value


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


def _share(value: Value, since: int) -> None:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, Obj) and not item.shared and item.born >= since:
            item.shared = True
            pending += item.children()
        elif type(item) is tuple:
            pending += item


def summarised_layer(cls: External, call: Call, construct: Callable[[External, Call], Instance]) -> Value:
    """`summarised` for a class of MindSpore's. Nearly all are given constants, which need no `_Key` and do nothing."""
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
            _share(known.result, known.result.born)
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
    maker = _Key(callee, type(callee) is not Instance)
    try:
        args, kwargs = _without_rates(callee, call) if maker.builds else (call.args, call.kwargs)
        keywords = (tuple(kwargs), maker.of_all(kwargs.values())) if kwargs else None
        # A layer of MindSpore's own is known by the call that made it.
        context = call.node if type(callee) is External else machine.mode
        key = callee, maker.of_all(args), keywords, machine.conditional, machine.shielded, context
        known = machine.summaries.get(key)
    except (_NoKey, TypeError, RecursionError):
        return run(callee, call)
    level = 0 if known is not None or type(callee) is External or not callee.pooled else _level(machine, maker.held)
    if level:
        known = machine.pool.summaries.get(key)
    if known is not None:
        return _reused(machine, known, maker, is_pooled=bool(level))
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
        elif obj.watched or type(obj) not in _BY_CONTENT:
            return 0
    return level if may_use(machine, level) else 0


def _keep(machine: Machine, key: Any, summary: Summary, held: list[Value], level: int) -> None:
    machine.summaries[key] = summary
    # A variant's events are never reported, so no script may rely on them.
    is_pooled = level and not summary.asks and machine.root.kind != "variant" and may_use(machine, level)
    if is_pooled:
        machine.pool.summaries[key] = summary
    if type(summary.result) is Instance:
        watch(summary.result, summary.time)
        for obj in objects_below((summary.result,), "pooled") if is_pooled else ():
            obj.pooled, obj.watched = level, obj.watched or summary.time
    for value in held:
        if type(value) not in _BY_CONTENT or value is held[0]:
            watch(value, summary.time)


def _reused(machine: Machine, known: Summary, maker: _Key, *, is_pooled: bool) -> Value:
    machine.entered.update(known.entered)
    if known.asks:
        machine.keep_private()
    result = known.result
    if type(result) is not Instance:
        return _renamed(result, dict(zip(known.unknowns, maker.unknowns, strict=True)))
    machine.layers_made += 1
    if is_pooled:
        _borrow(machine, result)
    elif not result.shared:
        _share(result, result.born)
    callee, *arguments = maker.held
    for given in arguments:
        if type(given) in _BY_CONTENT and not given.watched and type(callee) is not External:
            given.shared = True  # the instance may hold its twin
    return result


def _borrow(machine: Machine, layer: Instance) -> None:
    """Hand out a pooled layer. Only the parts that this world already has then stand for several."""
    parts, pending = set(), list[Value]((layer,))
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending += item
        elif type(item) in MUTABLE and not item.shared and item.born >= layer.born and item not in parts:
            if item in machine.borrowed or item.born > machine.started:
                _share(item, layer.born)
            else:
                parts.add(item)
                pending += item.children()
    machine.borrowed |= parts
