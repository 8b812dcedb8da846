"""Reuse of calls that were already analysed with the same abstract arguments.

A library builds hundreds of networks from the same blocks. A call is summarised if it changed nothing older than
itself and met no fault. A summary stays valid until something *watched* changes: whatever modules or the keys of
summaries can reach. A summarised constructor hands out one *shared* instance; if that is ever changed, the root is
run again without summaries. So summaries change the time taken, and never a finding.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msfix.interpreter.events import producer
from msfix.interpreter.machine import watch
from msfix.interpreter.values import CONSTANTS, Bound, Class, External, Function, Instance, Obj, reachable
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor

if TYPE_CHECKING:
    from msfix.interpreter.calls import Call


class _NoKey(Exception):
    pass


def _key(value: Value, held: list[Value]) -> Any:
    kind = type(value)
    if kind is int or kind is str or value is None or kind is External:
        return value
    if kind in CONSTANTS:
        return kind, value
    if kind is Tensor:
        if value.shape is None or value.foreign:
            return value  # more may yet be learned of this one
        shaper = producer(value)
        # Rules look at what shaped an input, so calls that differ in that are not the same.
        return Tensor, value.shape, value.dtype, value.numpy, shaper and shaper.node
    if kind is tuple:
        return tuple([_key(item, held) for item in value])
    if kind is Unknown and not value.reach:
        return value
    if kind is Class or kind is Function or kind is Bound or (isinstance(value, Obj) and value.watched):
        held.append(value)
        return value
    if isinstance(value, Obj | Unknown):
        raise _NoKey
    return value


def _is_reusable(result: Value) -> bool:
    """Whether a result holds nothing that a caller could change."""
    kind = type(result)
    if kind is tuple:
        return all(map(_is_reusable, result))
    return kind in CONSTANTS or kind is Tensor


def summarised(callee: Class | Instance, call: Call, run: Callable[[Any, Call], Value]) -> Value:
    """`run(callee, call)`, or its earlier result."""
    machine = call.frame.machine
    if not machine.summarise or machine.shallow:
        return run(callee, call)
    held: list[Value] = [callee]
    try:
        arguments = _key(tuple(call.args), held), tuple(call.kwargs), _key(tuple(call.kwargs.values()), held)
        key = callee, arguments, machine.conditional, machine.shielded, machine.root.kind, machine.mode
        known = machine.summaries.get(key)
    except (_NoKey, TypeError):
        return run(callee, call)
    if known is not None:
        known, entered = known
        machine.entered |= entered
        if type(known) is Instance and not known.shared:
            for obj in reachable([known]):
                obj.shared = obj.born >= known.born or obj.shared
        machine.layers_made += 1
        return known
    start, oldest, faults = machine.clock, machine.oldest_write, machine.faults
    machine.oldest_write = start + 1
    outer, machine.entered = machine.entered, set()
    try:
        result = run(callee, call)
    finally:
        entered, machine.entered = machine.entered, outer
        outer |= entered
        pure = machine.oldest_write > start
        machine.oldest_write = min(oldest, machine.oldest_write)
    if pure and faults == machine.faults and not machine.root.spent:
        builds = type(callee) is Class
        if (type(result) is Instance and machine.library.is_layer(result)) if builds else _is_reusable(result):
            watch((*held, result))
            machine.summaries[key] = result, entered
    return result
