"""Binding targets to values."""

from __future__ import annotations

import ast
from typing import Any

from msfix.domain.scopes import Scope
from msfix.domain.values import INERT, MISSING, Choice, DictValue, Instance, ListValue, objects_in, part_of, user_method
from msfix.interpreter import attributes, containers, operators
from msfix.interpreter.dispatch import Code, compiled, compiles, evaluate, runs
from msfix.interpreter.heap import watch
from msfix.interpreter.joins import join_all
from msfix.interpreter.machine import Frame, invoke
from msfix.interpreter.private_names import attribute_name
from msfix.interpreter.stores import note_written, store_outer
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor


def bind(frame: Frame, name: str, value: Value, expression: Any = None) -> None:
    if frame.outer is not None and name in frame.outer:
        store_outer(frame, frame.outer[name], name, value)
        return
    machine = frame.machine
    if frame.watched:
        if name in frame.vars:
            machine.heap.drop_summaries(frame.watched)
        if type(value) not in INERT:
            watch(value, machine.heap.clock)
    frame.vars[name] = value
    if machine.detailed:
        machine.heap.remember(frame, name, value, frame, expression)


def assign(frame: Frame, target: Any, value: Value, expression: Any = None) -> None:
    kind = type(target)
    if kind is ast.Name:
        bind(frame, target.id, value, expression)
    elif kind is ast.Attribute:
        attributes.store_attribute(frame, evaluate(frame, target.value), attribute_name(target), value, expression)
    elif kind is ast.Subscript:
        containers.store_item(frame, evaluate(frame, target.value), evaluate(frame, target.slice), value)
    elif kind is ast.Starred:
        assign(frame, target.value, value)
    else:
        parts = target.elts
        items = value if type(value) is tuple and len(value) == len(parts) and _is_flat(parts) else None
        if items is None and type(value) is tuple and _is_flat(parts):
            frame.machine.library.miscounted(frame, target, value, expression)
        is_spelled = type(expression) is ast.Tuple and len(expression.elts) == len(parts)
        spelled = (
            expression.elts if is_spelled and _is_flat(parts) and _is_flat(expression.elts) else [None] * len(parts)
        )
        for part, item, written in zip(parts, items or _unpack(frame, parts, value), spelled, strict=True):
            assign(frame, part, item, written)


def _is_flat(nodes: list[ast.expr]) -> bool:
    return ast.Starred not in map(type, nodes)


def _unpack(frame: Frame, targets: list[ast.expr], value: Value) -> list[Value]:
    count = len(targets)
    kinds = list(map(type, targets))
    star = kinds.index(ast.Starred) if ast.Starred in kinds else None
    if type(value) is Choice:
        rows = [_unpack(frame, targets, option) for option in value.options if option is not None]
        return [join_all(frame, column) for column in zip(*rows, strict=True)]
    items = containers.items_of(frame, value)
    if items is None and star is None:
        items = frame.machine.library.unpack(frame, value, count)
    if items is None:
        element = containers.any_element(frame, value)
        return [part_of(element) if index == star else containers.fresh(element) for index in range(count)]
    if star is None or len(items) < count - 1:
        return list(items) if len(items) == count else [Unknown() for _ in targets]
    end = len(items) - (count - star - 1)
    return [*items[:star], frame.machine.heap.new_list(list(items[star:end])), *items[end:]]


@compiles(ast.Assign)
class _Assignment(Code):
    """`name` is set for `name = ...`, and `owner` too for `owner.name = ...`."""

    __slots__ = ("expression", "name", "node", "owner", "source")

    def __init__(self, node: ast.Assign) -> None:
        self.node = node
        self.expression = node.value
        self.source = compiled(self.expression)
        target, *others = node.targets
        self.name: str | None = None
        self.owner: Code | None = None
        if type(target) is ast.Name and not others:
            self.name = target.id
        elif type(target) is ast.Attribute and not others:
            self.name, self.owner = attribute_name(target), compiled(target.value)

    def run(self, frame: Frame) -> None:
        value = self.source.run(frame)
        if type(value) is ListValue and value.names and _is_stored_for_later(frame, self.node, value):
            value.consumed = True  # by the time that it runs, its variables may hold something else
        if self.name is None:
            targets = self.node.targets
            for target in targets:
                assign(frame, target, value, self.expression if len(targets) == 1 else None)
        elif self.owner is not None:
            attributes.store_attribute(frame, self.owner.run(frame), self.name, value, self.expression)
        elif frame.outer or frame.watched or frame.machine.detailed:
            bind(frame, self.name, value, self.expression)
        else:
            frame.vars[self.name] = value


def _is_stored_for_later(frame: Frame, node: ast.Assign, iterator: ListValue) -> bool:
    """Whether an iterator is put in a variable, and a name that it reads is assigned further on."""
    if type(node.targets[0]) in (ast.Tuple, ast.List):
        return False
    scope = frame.function.node if frame.function else frame.source.tree
    names = (part for part in ast.walk(scope) if type(part) is ast.Name and type(part.ctx) is ast.Store)
    return any(part.id in iterator.names and part.lineno > (node.end_lineno or 0) for part in names)


@runs(ast.AnnAssign)
def _annotated(frame: Frame, node: ast.AnnAssign) -> None:
    if node.value is not None:
        assign(frame, node.target, evaluate(frame, node.value), node.value)


@runs(ast.AugAssign)
def _augmented(frame: Frame, node: ast.AugAssign) -> None:
    target = node.target
    owner = index = None
    if isinstance(target, ast.Name):
        old = evaluate(frame, target)
    elif isinstance(target, ast.Attribute):
        owner = evaluate(frame, target.value)
        old = attributes.load_attribute(frame, None, owner, attribute_name(target))
    else:
        owner, index = evaluate(frame, target.value), evaluate(frame, target.slice)
        old = containers.load_item(frame, target, owner, index)
    operand = evaluate(frame, node.value)
    extended = containers.unwrapped(old, "__iadd__")
    if type(extended) is ListValue and type(node.op) is ast.Add:
        containers.extend(frame, extended, operand)
        return
    in_place = user_method(old, f"__i{operators.BINARY[type(node.op)][1]}__") if type(old) is Instance else None
    if in_place is not None:
        new = invoke(frame, node, in_place, old, operand)
    else:
        if type(old) is Tensor or type(old) is Unknown:
            note_written(frame, old)
        for obj in objects_in(extended):
            if type(obj) is ListValue or (type(obj) is DictValue and type(node.op) is ast.BitOr):
                frame.machine.forget([obj])
        new = operators.binary(frame, node, type(node.op), old, operand)
    if isinstance(target, ast.Name):
        bind(frame, target.id, new)
    elif isinstance(target, ast.Attribute):
        attributes.store_attribute(frame, owner, attribute_name(target), new)
    else:
        containers.store_item(frame, owner, index, new)


@runs(ast.NamedExpr)
def _walrus(frame: Frame, node: ast.NamedExpr) -> Value:
    value = evaluate(frame, node.value)
    scope: Scope = frame
    while scope.is_comprehension and scope.parent is not None:
        scope = scope.parent
    if scope is frame:
        bind(frame, node.target.id, value, node.value)
    else:
        store_outer(frame, scope, node.target.id, value)
    return value


@runs(ast.Delete)
def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            bind(frame, target.id, Unknown())
        elif isinstance(target, ast.Attribute | ast.Subscript):
            assign(frame, target, MISSING)


@runs(ast.Global, ast.Nonlocal)
def _declare(frame: Frame, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        owner = frame.parent
        while owner is not None and owner.parent is not None and (type(node) is ast.Global or name not in owner.vars):
            owner = owner.parent
        if owner is not None:
            frame.outer = {**(frame.outer or {}), name: owner}
