"""Names, literals, attributes and subscripts."""

from __future__ import annotations

import ast
from typing import Any

from msfix.interpreter import containers
from msfix.interpreter.attributes import load_attribute
from msfix.interpreter.joins import join, may_be_missing, present
from msfix.interpreter.machine import EXPRESSIONS, Frame, evaluate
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


@EXPRESSIONS.on(ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if frame.machine.detailed and type(value) is int:
        return traced(value, "literal", node)
    return value if type(value) in CONSTANTS else Unknown()


@EXPRESSIONS.on(ast.Name)
def _name(frame: Frame, node: ast.Name) -> Value:
    name = node.id
    scope: Frame | None = frame
    while scope is not None:
        if name in scope.vars:
            return scope.vars[name]
        scope = scope.parent
    return frame.machine.library.builtin(name)


@EXPRESSIONS.on(ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    inner: Any = node.value
    kind = type(inner)
    owner = frame.vars[inner.id] if kind is ast.Name and inner.id in frame.vars else EXPRESSIONS[kind](frame, inner)
    kind = type(owner)
    if kind is Instance:
        found = owner.attrs.get(node.attr, MISSING)
        if found is not MISSING and type(found) is not Choice:
            return found
    elif kind is External or kind is Tensor:
        return frame.machine.library.member(frame, node, owner, node.attr)
    return load_attribute(frame, node, owner, node.attr)


@EXPRESSIONS.on(ast.Subscript)
def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    return containers.load_item(frame, node, evaluate(frame, node.value), evaluate(frame, node.slice))


@EXPRESSIONS.on(ast.Slice)
def _slice(frame: Frame, node: ast.Slice) -> Value:
    return slice(*[part and evaluate(frame, part) for part in (node.lower, node.upper, node.step)])


@EXPRESSIONS.on(ast.List, ast.Set)
def _list(frame: Frame, node: Any) -> ListValue:
    result = frame.machine.new_list([])
    if any(type(item) is ast.Starred for item in node.elts):
        for item in node.elts:
            if type(item) is ast.Starred:
                containers.extend(frame, result, evaluate(frame, item.value))
            else:
                containers.append(frame, result, evaluate(frame, item))
    else:
        result.items = [EXPRESSIONS[type(item)](frame, item) for item in node.elts]
    if type(node) is ast.Set:
        result.kind = "set"
        result.items = list(dict.fromkeys(result.items)) if result.items and is_constant(tuple(result.items)) else None
    return result


@EXPRESSIONS.on(ast.Tuple)
def _tuple(frame: Frame, node: ast.Tuple) -> Value:
    for item in node.elts:
        if type(item) is ast.Starred:
            spread = _list(frame, node)
            return containers.part_of(spread) if spread.items is None else containers.tuple_of(frame, spread.items)
    return containers.tuple_of(frame, [EXPRESSIONS[type(item)](frame, item) for item in node.elts])


@EXPRESSIONS.on(ast.Dict)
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


@EXPRESSIONS.on(ast.JoinedStr)
def _f_string(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = tuple([evaluate(frame, part) for part in node.values])
    if all(type(part) is str for part in parts) and sum(map(len, parts)) <= MAX_ITEMS:
        return "".join(parts)
    return Unknown()


@EXPRESSIONS.on(ast.FormattedValue)
def _formatted(frame: Frame, node: ast.FormattedValue) -> Value:
    value = evaluate(frame, node.value)
    spec = evaluate(frame, node.format_spec) if node.format_spec else ""
    if not is_constant(value) or type(spec) is not str or node.conversion != -1 or has_huge_width(spec):
        return Unknown()
    try:
        return format(value, spec)
    except (TypeError, ValueError, OverflowError):
        return Unknown()


@EXPRESSIONS.on(ast.Yield, ast.YieldFrom)
def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(frame, node.value) if node.value else None
    if frame.yields is not None:
        (containers.append if type(node) is ast.Yield else containers.extend)(frame, frame.yields, value)
        frame.machine.written = frame.machine.written or []
    return Unknown()


@EXPRESSIONS.on(ast.Await, ast.Starred)
def _opaque(frame: Frame, node: ast.Await | ast.Starred) -> Value:
    return containers.part_of(evaluate(frame, node.value))
