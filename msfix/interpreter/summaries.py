"""Reuse of calls that were already analysed with the same abstract arguments.

A library builds hundreds of networks from the same blocks. A call is summarised if it changed nothing older than
itself and met no fault. A summary stays valid until something *watched* changes: whatever modules or the keys of
summaries can reach. A summarised constructor hands out one *shared* instance; if that is ever changed, the root is
run again without summaries. Findings are confirmed by a run without summaries, too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msfix.domain.scopes import MUTABLE, External, Obj
from msfix.domain.values import CONSTANTS, Instance, ListValue
from msfix.interpreter.heap import watch
from msfix.interpreter.machine import Call, Machine
from msfix.interpreter.summary_keys import BY_CONTENT, Key, NoKey
from msfix.shapes.dims import Unknown, Value, mul, product
from msfix.shapes.tensor import Tensor

_CONTAINERS = frozenset({"nn.CellList", "nn.SequentialCell", "nn.CellDict"})
"""An empty one is about to be filled, which would end every summary made since."""


def _is_empty(given: Value) -> bool:
    return given is None or (type(given) is ListValue and given.items == [])


class Summary:
    __slots__ = ("entered", "result", "time", "twins", "unknowns")

    def __init__(self, time: int, result: Value, unknowns: Iterable[Unknown], entered: Iterable[Any]) -> None:
        self.time = time
        self.result = result
        self.unknowns = unknowns  # those of the arguments, in the order that the key numbers them
        self.entered = entered
        self.twins: Sequence[Obj] = ()  # the arguments that count by their content and that the result holds


def _is_reusable(result: Value) -> bool:
    """Whether a result holds nothing that another call would make anew, and that a caller could change."""
    if type(result) is tuple:
        return all(map(_is_reusable, result))
    return (
        type(result) in CONSTANTS
        or (type(result) is Tensor and not result.foreign)
        or (type(result) is Unknown and all(obj.watched for obj in result.reach))
    )


def _renamed(value: Value, names: dict[Unknown, Unknown]) -> Value:
    """A summary's result in terms of this call's unknowns. Those that the call itself made are new ones."""
    if type(value) is Unknown:
        if value.factors:
            factors: Any = _renamed(value.factors, names)  # sizes stay sizes
            return mul(value.coefficient, product(factors))
        if value not in names:
            names[value] = value if value.name else value.derive()
        return names[value]
    if type(value) is tuple:
        return tuple([item if type(item) is int else _renamed(item, names) for item in value])
    if type(value) is not Tensor:
        return value
    dims: Any = _renamed(value.tail, names)
    result = Tensor(None if value.shape is None else dims, value.dtype, dims, value.numpy)
    result.source, result.dtype_name = value.source, value.dtype_name
    return result


def summarised_layer(cls: External, call: Call, construct: Callable[[External, Call], Instance]) -> Value:
    """`summarised` for a class of MindSpore's. Nearly all are given constants, which need no `Key` and do nothing."""
    machine = call.frame.machine
    args, kwargs = call.args, call.kwargs
    if not machine.summarise or machine.shallow or (cls.name in _CONTAINERS and _is_empty(call.get(0))):
        return construct(cls, call)
    values = (*args, *kwargs.values())
    kinds = tuple(map(type, values))
    if not CONSTANTS.issuperset(kinds):
        return summarised(cls, call, construct)
    key = cls, call.node, machine.conditions.conditional, machine.conditions.tolerated, values, kinds, *kwargs
    known = machine.heap.summaries.get(key)
    if known is not None:
        machine.layers.made += 1
        layer: Instance = known.result
        if not layer.shared:
            _share(layer)
        return layer
    faults = machine.stack.faults
    layer = construct(cls, call)
    if faults == machine.stack.faults and not machine.root.spent:
        watch(layer, machine.heap.tick())
        machine.heap.summaries[key] = Summary(machine.heap.clock, layer, (), ())
    return layer


def summarised(callee: Value, call: Call, run: Callable[[Any, Call], Value]) -> Value:
    """`run(callee, call)`, or its earlier result. The callee is a class, a Cell or a function."""
    machine = call.frame.machine
    if not machine.summarise or machine.shallow:
        return run(callee, call)
    maker = Key(callee)
    key: object
    try:
        key = maker.of_call(call)
        known = machine.heap.summaries.get(key)
    except (NoKey, TypeError, RecursionError):
        key = known = None
    if key is None:  # outside the handler, or each fault would keep this whole stack as its context
        return run(callee, call)
    if known is not None:
        if known.entered:
            machine.stack.entered.add(call.node)
        return _reused(machine, known, maker)
    start, oldest, faults = machine.heap.clock, machine.heap.oldest_write, machine.stack.faults
    machine.heap.oldest_write = start + 1
    outer, machine.stack.entered = machine.stack.entered, set()
    try:
        result = run(callee, call)
    finally:
        entered, machine.stack.entered = machine.stack.entered, outer
        outer |= entered
        is_pure = machine.heap.oldest_write > start
        machine.heap.oldest_write = min(oldest, machine.heap.oldest_write)
    if is_pure and faults == machine.stack.faults and not machine.root.spent:
        is_layer = type(result) is Instance and result.born > start and machine.library.is_layer(result)
        if is_layer and maker.builds or _is_reusable(result) and (not maker.builds or type(result) in CONSTANTS):
            summary = Summary(machine.heap.tick(), result, maker.unknowns or (), entered or ())
            _keep(machine, key, summary, maker.held)
    return result


def _by_content(held: list[Value]) -> list[Obj]:
    return [value for value in held if isinstance(value, BY_CONTENT) and not value.watched]


def _keep(machine: Machine, key: Any, summary: Summary, held: list[Value]) -> None:
    machine.heap.summaries[key] = summary
    by_content = _by_content(held[1:])
    for value in held:
        if value not in by_content:
            watch(value, summary.time)
    if type(summary.result) is Instance:
        watch(summary.result, summary.time)
        summary.twins = [value for value in by_content if value.watched] or ()


def _reused(machine: Machine, known: Summary, maker: Key) -> Value:
    machine.stack.entered.update(known.entered)
    result = known.result
    if type(result) is not Instance:
        return _renamed(result, dict(zip(known.unknowns, maker.unknowns, strict=True)))
    machine.layers.made += 1
    _share(result)
    if known.twins:  # the layer holds them in place of this call's
        for given in (*known.twins, *_by_content(maker.held)):
            given.shared = True
    return result


def _share(layer: Obj) -> None:
    """Mark the layer, and the parts that were made with it, as standing for several."""
    since = layer.born
    pending: list[Any] = [layer]  # told apart by a set of types
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending += item
        elif type(item) in MUTABLE and not item.shared and item.born >= since:
            item.shared = True
            pending += item.children()
