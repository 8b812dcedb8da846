"""`def`, `lambda` and `class`."""

from __future__ import annotations

import ast

from msfix.domain.scopes import Class, Function, Scope
from msfix.domain.values import External
from msfix.interpreter.assignment import bind
from msfix.interpreter.dispatch import evaluate, execute, runs
from msfix.interpreter.machine import Frame, invoke
from msfix.interpreter.signatures import signature
from msfix.shapes.dims import Unknown, Value

_NEUTRAL_BASES = frozenset({"builtins.object", "abc.ABC", "typing.Generic"})


def _scope(scope: Scope) -> Scope:
    """Functions do not see the variables of a class body."""
    while scope.is_class_body and scope.parent is not None:
        scope = scope.parent
    return scope


@runs(ast.Lambda)
def _function(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    function = Function(frame.machine.heap.tick(), node, _scope(frame))
    for name, expression in signature(node).defaults.items():
        function.defaults[name] = evaluate(frame, expression)
    return function


def _decorated(frame: Frame, node: ast.FunctionDef | ast.ClassDef, value: Value) -> Value:
    for expression in reversed(node.decorator_list):
        if isinstance(expression, ast.Attribute) and expression.attr in ("setter", "deleter"):
            getter = evaluate(frame, expression.value)
            if type(getter) is Function and getter.binding == "property":
                getter.setter = value if expression.attr == "setter" else getter.setter
                return getter
        value = invoke(frame, expression, evaluate(frame, expression), value)
    return value


@runs(ast.FunctionDef, ast.AsyncFunctionDef)
def _def(frame: Frame, node: ast.FunctionDef) -> None:
    function = _function(frame, node)
    frame.machine.process.defined[node] = function
    bind(frame, node.name, _decorated(frame, node, function) if node.decorator_list else function)


@runs(ast.ClassDef)
def _class(frame: Frame, node: ast.ClassDef) -> None:
    machine = frame.machine
    bases = [evaluate(frame, base) for base in node.bases]
    body = Frame(machine, frame.source, frame, {})
    body.is_class_body, body.annotated = True, []
    execute(body, node.body)
    cls = Class(machine.heap.tick(), node, frame, body.vars)
    cls.annotated, cls.history = body.annotated, body.history
    cls.mro = (cls, *_linearise(bases))
    cls.has_metaclass = any(base.has_metaclass for base in bases if type(base) is Class) or any(
        getattr(evaluate(frame, keyword.value), "name", None) != "abc.ABCMeta" for keyword in node.keywords
    )
    for statement in node.body:
        if isinstance(statement, ast.FunctionDef) and statement in machine.process.defined:
            machine.process.defined[statement].owner = cls
    if any(type(base) is External and base.name.startswith("enum.") for base in cls.mro):
        cls.attrs = {name: value if type(value) is Function else Unknown() for name, value in cls.attrs.items()}
    machine.process.defined[node] = cls
    bind(frame, node.name, _decorated(frame, node, cls))


def _linearise(bases: list[Value]) -> list[Value]:
    """The bases' own orders, each class at its last place, which is Python's order for all but odd hierarchies."""
    chain: list[Value] = []
    for base in bases:
        if type(base) is Class:
            chain += base.mro
        elif type(base) is not External:
            chain.append(base.derive() if isinstance(base, Unknown) else Unknown())
        elif base.name not in _NEUTRAL_BASES:
            chain.append(base)
    return list(reversed(dict.fromkeys(reversed(chain))))
