"""Iterators, views and generators. They are computed at once, which holds only while what they read stays unchanged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from msfix.domain.scopes import Class, Function, Obj, Scope
from msfix.domain.values import Bound, Instance, ListValue, objects_in, reachable
from msfix.index.syntax import names_in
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
    names = names_in(node)
    values = list(given)
    while True:
        values += [scope.vars[name] for name in sorted(names & scope.vars.keys())]
        if scope.parent is None:
            break
        scope = scope.parent
    if type(result) is ListValue:
        lazy(frame, result, [*reachable(values), *_classes_of(values), scope])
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
    if type(again) is not ListValue or again.items is None:
        return True
    value.items, value.computed_at = again.items, again.born
    return False


def live(frame: Frame, compute: Callable[[], Value], sources: Iterable[Value], *, reusable: bool = False) -> Value:
    """A `lazy` value that follows changes to its sources."""
    result = lazy(frame, compute(), sources, reusable=reusable)
    if type(result) is ListValue:
        result.refresh = compute
    return result


class Reading(NamedTuple):
    """What some code would read if it ran again."""

    time: int
    objects: list[Obj]
    variables: list[tuple[Scope, str, Value]]

    def is_outdated(self) -> bool:
        is_rebound = any(scope.vars.get(name, value) is not value for scope, name, value in self.variables)
        return is_rebound or any(obj.touched > self.time for obj in self.objects)


def reading_of(frame: Frame, values: list[Value]) -> Reading:
    """Of the project's functions and objects among the values, or in lists among them."""
    objects = reachable(values)
    held = [*objects_in(tuple(values)), *(each for obj in objects for each in objects_in(tuple(obj.children())))]
    classes = _classes_of(objects)
    members = [value for cls in classes for value in cls.attrs.values()]
    functions = {each: None for each in (*held, *members) if type(each) is Function and each.name != "__init__"}
    variables = [variable for function in functions for variable in free_variables(function)]
    frame.machine.heap.tick()
    outer = [each[2] for each in variables]
    read = [*objects, *classes, *reachable([*members, *outer]), *_classes_of(outer)]
    return Reading(frame.machine.heap.tick(), read, variables)


def _classes_of(values: Iterable[Value]) -> list[Class]:
    """Whose attributes an instance, or a class, may read as its own."""
    families = (value.mro for value in values if type(value) is Instance or type(value) is Class)
    return list({base: None for family in families for base in family if type(base) is Class})


def free_variables(function: Function) -> Iterator[tuple[Scope, str, Value]]:
    """What the names in its code may be, in the scopes around it."""
    scope: Scope | None = function.frame
    while scope is not None:
        names = sorted(names_in(function.node) & scope.vars.keys())  # a set's order differs between runs
        yield from ((scope, name, scope.vars[name]) for name in names)
        scope = scope.parent
