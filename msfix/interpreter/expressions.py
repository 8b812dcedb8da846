"""Names, literals, attributes and subscripts."""

from __future__ import annotations

import ast
from typing import Any

from msfix.domain.scopes import MUTABLE, External
from msfix.domain.values import (
    MAX_ITEMS,
    MISSING,
    Choice,
    DictValue,
    Instance,
    ListValue,
    is_constant,
    may_be_missing,
    part_of,
)
from msfix.interpreter import containers
from msfix.interpreter.attributes import load_attribute
from msfix.interpreter.dispatch import Code, Known, Variable, compiled, compiles, evaluate, runs
from msfix.interpreter.escape import note_shown
from msfix.interpreter.joins import join, present
from msfix.interpreter.machine import Frame
from msfix.interpreter.operators import has_huge_width
from msfix.interpreter.private_names import attribute_name
from msfix.interpreter.stores import store_key
from msfix.shapes.dims import Unknown, Value, traced
from msfix.shapes.tensor import Tensor


class _Integer(Code):
    __slots__ = ("node", "value")

    def __init__(self, node: ast.Constant, value: int) -> None:
        self.node = node
        self.value = value

    def run(self, frame: Frame) -> Value:
        return traced(self.value, "literal", self.node) if frame.machine.detailed else self.value


class _Complex(Code):
    def run(self, frame: Frame) -> Value:
        return Unknown()


_KEYWORDS = {value: Known(value) for value in (None, True, False)}


@compiles(ast.Constant)
def _constant(node: ast.Constant) -> Code:
    value = node.value
    if type(value) is bool or value is None:
        return _KEYWORDS[value]
    return _Integer(node, value) if type(value) is int else _Complex() if isinstance(value, complex) else Known(value)


@compiles(ast.Attribute)
class _Attribute(Code):
    __slots__ = ("member", "module", "name", "node", "owner", "variable")

    def __init__(self, node: ast.Attribute) -> None:
        self.node = node
        self.name = attribute_name(node)
        self.module: External | None = None  # the last owner from outside the project
        self.member: Value = None
        inner = node.value
        if type(inner) is ast.Name:
            self.variable = inner.id
            self.owner: Code = Variable(self.variable)
        else:
            self.variable, self.owner = "", compiled(inner)

    def run(self, frame: Frame) -> Value:
        owner = frame.vars[self.variable] if self.variable in frame.vars else self.owner.run(frame)
        if type(owner) is Instance:
            found = owner.attrs.get(self.name, MISSING)
            if found is not MISSING and type(found) is not Choice:
                return found
        elif type(owner) is External:
            return (
                self.member
                if owner is self.module and not frame.machine.process.patched
                else self._look_up(frame, owner)
            )
        elif type(owner) is Tensor or type(owner) is Unknown:
            return frame.machine.library.member(frame, self.node, owner, self.name)
        return load_attribute(frame, self.node, owner, self.name)

    def _look_up(self, frame: Frame, owner: External) -> Value:
        machine = frame.machine
        faults = machine.stack.faults
        member = machine.library.member(frame, self.node, owner, self.name)
        if faults == machine.stack.faults and type(member) not in MUTABLE and not isinstance(member, Unknown):
            self.module, self.member = owner, member
        return member


@compiles(ast.Subscript)
class _Subscript(Code):
    __slots__ = ("index", "node", "owner")

    def __init__(self, node: ast.Subscript) -> None:
        self.node = node
        self.owner, self.index = compiled(node.value), compiled(node.slice)

    def run(self, frame: Frame) -> Value:
        return containers.load_item(frame, self.node, self.owner.run(frame), self.index.run(frame))


class _Slice(Code):
    __slots__ = ("start", "step", "stop")

    def __init__(self, node: ast.Slice) -> None:
        self.start, self.stop, self.step = compiled(node.lower), compiled(node.upper), compiled(node.step)

    def run(self, frame: Frame) -> Value:
        return slice(self.start.run(frame), self.stop.run(frame), self.step.run(frame))


_WHOLE = Known(slice(None))
compiles(ast.Slice)(lambda node: _Slice(node) if node.lower or node.upper or node.step else _WHOLE)


@runs(ast.List, ast.Set)
def _list(frame: Frame, node: Any) -> ListValue:
    result = frame.machine.heap.new_list([])
    if ast.Starred in map(type, node.elts):
        for item in node.elts:
            if type(item) is ast.Starred:
                containers.extend(frame, result, evaluate(frame, item.value))
            else:
                containers.append(frame, result, evaluate(frame, item))
    else:
        result.items = [evaluate(frame, item) for item in node.elts]
    if type(node) is ast.Set:
        result.kind, result.element = "set", part_of(*result.children())
        result.items = list(dict.fromkeys(result.items)) if result.items and is_constant(tuple(result.items)) else None
    return result


@compiles(ast.Tuple)
class _Tuple(Code):
    __slots__ = ("node", "parts")

    def __init__(self, node: ast.Tuple) -> None:
        self.node = node
        self.parts = None if ast.Starred in map(type, node.elts) else tuple(map(compiled, node.elts))

    def run(self, frame: Frame) -> Value:
        if self.parts is None:
            spread = _list(frame, self.node)
            return part_of(spread) if spread.items is None else containers.tuple_of(frame, spread.items)
        items = []
        for part in self.parts:
            items.append(part.run(frame))
        return containers.tuple_of(frame, items)


@runs(ast.Dict)
def _dict(frame: Frame, node: ast.Dict) -> Value:
    result = frame.machine.heap.new_dict({})
    for key, item in zip(node.keys, node.values, strict=True):
        if type(key) is ast.Constant:
            result.items[key.value] = evaluate(frame, item)  # type: ignore[index]  # it may be a complex number
        elif key is not None:
            store_key(frame, result, evaluate(frame, key), evaluate(frame, item))
        else:
            update_dict(frame, result, evaluate(frame, item))
    return result


def update_dict(frame: Frame, target: DictValue, other: Value) -> None:
    """`target.update(other)`, for a mapping or for pairs."""
    other = containers.unwrapped(other, "keys")
    if type(other) is DictValue:
        if other.open:
            store_key(frame, target, Unknown(), part_of(other))
        for key, value in list(other.items.items()):
            if may_be_missing(value) and key in target.items:
                value = join(frame, target.items[key], present(frame, value))
            store_key(frame, target, key, value)
        return
    pairs = containers.items_of(frame, other)
    for pair in [Unknown()] if pairs is None else pairs:
        parts = containers.items_of(frame, pair)
        key, value = parts if parts is not None and len(parts) == 2 else (Unknown(), part_of(other))
        store_key(frame, target, key, value)


@runs(ast.JoinedStr)
def _f_string(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [evaluate(frame, part) for part in node.values]
    texts = [part for part in parts if type(part) is str]
    if len(texts) == len(parts) and sum(map(len, texts)) <= MAX_ITEMS:
        return "".join(texts)
    return Unknown()


@runs(ast.FormattedValue)
def _formatted(frame: Frame, node: ast.FormattedValue) -> Value:
    value = evaluate(frame, node.value)
    note_shown(frame.machine, [value])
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
        frame.first_yield = frame.first_yield or frame.machine.heap.tick()
    return Unknown()


@runs(ast.Await, ast.Starred)
def _opaque(frame: Frame, node: ast.Await | ast.Starred) -> Value:
    return part_of(evaluate(frame, node.value))
