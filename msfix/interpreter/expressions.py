"""Names, literals, attributes and subscripts."""

from __future__ import annotations

import ast
from functools import lru_cache
from typing import Any

from msfix.interpreter import containers
from msfix.interpreter.attributes import load_attribute
from msfix.interpreter.dispatch import Code, compiled, compiles, evaluate, runs
from msfix.interpreter.joins import join, may_be_missing, present
from msfix.interpreter.machine import Frame
from msfix.interpreter.operators import has_huge_width
from msfix.interpreter.values import (
    CONSTANTS,
    MAX_ITEMS,
    MISSING,
    Choice,
    DictValue,
    External,
    Instance,
    ListValue,
    is_constant,
)
from msfix.shapes.dims import Unknown, Value, traced
from msfix.shapes.tensor import Tensor


@compiles(ast.Constant)
def _constant(node: ast.Constant) -> Code:
    value = node.value
    if type(value) is int:
        return lambda frame: traced(value, "literal", node) if frame.machine.detailed else value
    return (lambda _frame: value) if type(value) in CONSTANTS else lambda _frame: Unknown()


@compiles(ast.Name)
def _name(node: ast.Name) -> Code:
    return variable(node.id)


@lru_cache(maxsize=1 << 14)
def variable(name: str) -> Code:
    def run(frame: Frame) -> Value:
        scope = frame
        while name not in scope.vars:
            if scope.parent is None:
                return frame.machine.library.builtin(name)
            scope = scope.parent
        return scope.vars[name]

    return run


@compiles(ast.Attribute)
def _attribute(node: ast.Attribute) -> Code:
    inner, name = compiled(node.value), node.attr

    def run(frame: Frame) -> Value:
        owner = inner(frame)
        kind = type(owner)
        if kind is Instance:
            found = owner.attrs.get(name, MISSING)
            if found is not MISSING and type(found) is not Choice:
                return found
        elif kind is External or kind is Tensor or kind is Unknown:
            return frame.machine.library.member(frame, node, owner, name)
        return load_attribute(frame, node, owner, name)

    return run


@compiles(ast.Subscript)
def _subscript(node: ast.Subscript) -> Code:
    owner, index = compiled(node.value), compiled(node.slice)
    return lambda frame: containers.load_item(frame, node, owner(frame), index(frame))


@compiles(ast.Slice)
def _slice(node: ast.Slice) -> Code:
    start, stop, step = (part and compiled(part) for part in (node.lower, node.upper, node.step))
    return lambda frame: slice(start and start(frame), stop and stop(frame), step and step(frame))


@runs(ast.List, ast.Set)
def _list(frame: Frame, node: Any) -> ListValue:
    result = frame.machine.new_list([])
    if ast.Starred in map(type, node.elts):
        for item in node.elts:
            if type(item) is ast.Starred:
                containers.extend(frame, result, evaluate(frame, item.value))
            else:
                containers.append(frame, result, evaluate(frame, item))
    else:
        result.items = [evaluate(frame, item) for item in node.elts]
    if type(node) is ast.Set:
        result.kind = "set"
        result.items = list(dict.fromkeys(result.items)) if result.items and is_constant(tuple(result.items)) else None
    return result


@compiles(ast.Tuple)
def _tuple(node: ast.Tuple) -> Code:
    if ast.Starred in map(type, node.elts):
        return lambda frame: _spread_tuple(frame, node)
    parts = list(map(compiled, node.elts))

    def run(frame: Frame) -> Value:
        items = []
        for part in parts:
            items.append(part(frame))
        return containers.tuple_of(frame, items)

    return run


def _spread_tuple(frame: Frame, node: ast.Tuple) -> Value:
    spread = _list(frame, node)
    return containers.part_of(spread) if spread.items is None else containers.tuple_of(frame, spread.items)


@runs(ast.Dict)
def _dict(frame: Frame, node: ast.Dict) -> Value:
    result = frame.machine.new_dict({})
    for key, item in zip(node.keys, node.values, strict=True):
        if type(key) is ast.Constant:
            result.items[key.value] = evaluate(frame, item)
        elif key is not None:
            containers.store_key(frame, result, evaluate(frame, key), evaluate(frame, item))
        else:
            update_dict(frame, result, evaluate(frame, item))
    return result


def update_dict(frame: Frame, target: DictValue, other: Value) -> None:
    """`target.update(other)`, for a mapping or for pairs."""
    other = containers.unwrapped(other, "keys")
    if type(other) is DictValue:
        if other.open:
            containers.store_key(frame, target, Unknown(), containers.part_of(other))
        for key, value in list(other.items.items()):
            if may_be_missing(value) and key in target.items:
                value = join(frame, target.items[key], present(frame, value))
            containers.store_key(frame, target, key, value)
        return
    pairs = containers.items_of(frame, other)
    for pair in [Unknown()] if pairs is None else pairs:
        parts = containers.items_of(frame, pair)
        key, value = parts if parts is not None and len(parts) == 2 else (Unknown(), containers.part_of(other))
        containers.store_key(frame, target, key, value)


@runs(ast.JoinedStr)
def _f_string(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = tuple([evaluate(frame, part) for part in node.values])
    if all(type(part) is str for part in parts) and sum(map(len, parts)) <= MAX_ITEMS:
        return "".join(parts)
    return Unknown()


@runs(ast.FormattedValue)
def _formatted(frame: Frame, node: ast.FormattedValue) -> Value:
    value = evaluate(frame, node.value)
    spec = evaluate(frame, node.format_spec) if node.format_spec else ""
    if not is_constant(value) or type(spec) is not str or node.conversion != -1 or has_huge_width(spec):
        return Unknown()
    try:
        return format(value, spec)
    except (TypeError, ValueError, OverflowError):
        return Unknown()


@runs(ast.Yield, ast.YieldFrom)
def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(frame, node.value) if node.value else None
    if frame.yields is not None:
        (containers.append if type(node) is ast.Yield else containers.extend)(frame, frame.yields, value)
        frame.machine.written = frame.machine.written or []
    return Unknown()


@runs(ast.Await, ast.Starred)
def _opaque(frame: Frame, node: ast.Await | ast.Starred) -> Value:
    return containers.part_of(evaluate(frame, node.value))
