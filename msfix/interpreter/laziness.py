"""Iterators, views and generators. They are computed at once, which holds only while what they read stays unchanged."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from msfix.domain.scopes import Function, Obj, Scope
from msfix.domain.values import Bound, ListValue, reachable
from msfix.interpreter.machine import Frame
from msfix.shapes.dims import Value


def lazy(frame: Frame, result: Value, sources: Iterable[Value], *, reusable: bool = False) -> Value:
    """Mark a list as standing for an iterator over the sources, or for a `reusable` view of them."""
    if type(result) is ListValue:
        result.once = not reusable
        frame.machine.heap.tick()
        result.computed_at = frame.machine.heap.tick()
        result.reads = []
        for source in sources:
            if type(source) is ListValue and source.reads is not None:
                result.reads += source.reads
                result.names |= source.names
            elif isinstance(source, Obj):
                result.reads.append(source)
    return result


def reading_code(frame: Frame, scope: Scope, result: Value, node: Any, given: Iterable[Value] = ()) -> Value:
    """The same, for an iterator whose code at `node` runs later, with the variables around `scope` as they are then."""
    names = frozenset(re.findall(r"\w+", scope.source.segment(node)))
    values = list(given)
    while True:
        values += [scope.vars[name] for name in names if name in scope.vars]
        if scope.parent is None:
            break
        scope = scope.parent
    if type(result) is ListValue:
        lazy(frame, result, [*reachable(values), scope])
        result.names |= names
    return result


def mapped(frame: Frame, result: Value, function: Value, sources: Iterable[Value]) -> Value:
    callee = function.callee if type(function) is Bound else function
    if type(callee) is Function:
        return reading_code(frame, callee.frame, result, callee.node, (function, *sources))
    return lazy(frame, result, sources)


def is_stale(value: ListValue) -> bool:
    """Whether what it reads has changed, in a way that computing it again cannot follow."""
    if not any(source.touched > value.computed_at for source in value.reads or ()):
        return False
    again = value.refresh() if value.refresh is not None and not value.touched else None
    if again is None or again.items is None:
        return True
    value.items, value.computed_at = again.items, again.born
    return False


def live(frame: Frame, compute: Callable[[], Value], sources: Iterable[Value], *, reusable: bool = False) -> Value:
    """A `lazy` value that follows changes to its sources."""
    result = lazy(frame, compute(), sources, reusable=reusable)
    if type(result) is ListValue:
        result.refresh = compute
    return result
