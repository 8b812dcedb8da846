"""`def`, `lambda` and `class`."""

from __future__ import annotations

import ast
import copy

from msfix.domain.scopes import Class, External, Function
from msfix.domain.values import ANY_KEYWORD, Instance, part_of, user_method
from msfix.index.syntax import names_written_to
from msfix.interpreter.assignment import bind
from msfix.interpreter.dispatch import evaluate, execute, runs
from msfix.interpreter.escape import run_escaped
from msfix.interpreter.machine import Call, Frame, invoke
from msfix.interpreter.private_names import mangle, mangled
from msfix.interpreter.signatures import signature
from msfix.shapes.dims import Unknown, Value

_NEUTRAL_BASES = frozenset({"builtins.object", "abc.ABC", "typing.Generic"})
_QUERIES = frozenset({"__bool__", "__contains__", "__eq__", "__hash__", "__len__", "__lt__", "__repr__", "__str__"})
"""Python calls these in places that are not followed, so they must change nothing."""
_INTERCEPTORS = frozenset({"__getattribute__", "__delattr__", "__missing__", "__del__"})


@runs(ast.Lambda)
def _function(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    function = Function(frame.machine.heap.tick(), node, frame.as_seen_from_within)
    for name, expression in signature(node).defaults.items():
        function.defaults[name] = evaluate(frame, expression)
    return function


def _decorated(frame: Frame, node: ast.FunctionDef | ast.ClassDef, value: Value) -> Value:
    for expression in reversed(node.decorator_list):
        if isinstance(expression, ast.Attribute) and expression.attr in ("setter", "deleter"):
            getter = evaluate(frame, expression.value)
            if type(getter) is Function and getter.binding == "property":
                getter = copy.copy(getter)  # a base class keeps its own
                setattr(getter, expression.attr, value)
                return getter
        decorator = evaluate(frame, expression)
        if isinstance(decorator, Unknown) and (frame.is_class_body or type(value) is Class):
            value = part_of(decorator, value)  # a method escapes when it is called
        else:
            value = invoke(frame, expression, decorator, value)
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
    keywords = {keyword.arg or ANY_KEYWORD: evaluate(frame, keyword.value) for keyword in node.keywords}
    body = Frame(machine, frame.source, frame, {})
    body.is_class_body = True
    has_private_names = mangle(frame.source, node)
    execute(body, node.body)
    attrs = {mangled(node, name): value for name, value in body.vars.items()} if has_private_names else body.vars
    cls = Class(machine.heap.tick(), node, frame, attrs)
    cls.history = body.history
    cls.mro = (cls, *_linearise(bases))
    cls.bases = () if ast.Starred in map(type, node.bases) else tuple(bases)
    for statement in node.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef) and statement in machine.process.defined:
            machine.process.defined[statement].owner = cls
    for value in attrs.values():
        if type(value) is Function and value.owner is None and value.node in node.body:
            value.owner = cls
    if any(type(base) is External and base.name.startswith("enum.") for base in cls.mro):
        cls.attrs = {
            name: value if type(value) is Function else part_of(cls, value) for name, value in cls.attrs.items()
        }
    machine.coverage.methods.update(attrs)
    members = {name: value for base in cls.mro[::-1] if type(base) is Class for name, value in base.attrs.items()}
    methods = {name: value for name, value in members.items() if type(value) is Function}
    cls.properties = frozenset(name for name, method in methods.items() if method.binding == "property")
    has_effects = any(names_written_to(methods[name].node) for name in _QUERIES & methods.keys())
    cls.is_unusual = has_effects or not machine.library.is_ordinary(cls)
    machine.process.defined[node] = cls
    _run_hooks(Call(frame, None, (), keywords, False), cls)
    bind(frame, node.name, _decorated(frame, node, cls))


def _run_hooks(call: Call, cls: Class) -> None:
    """Python calls these as it makes a class. They are not followed exactly: they escape."""
    frame, parents = call.frame, [base for base in cls.mro[1:] if type(base) is Class]
    descriptors = [value for value in cls.attrs.values() if type(value) is Instance and user_method(value, "__get__")]
    cls.intercepts = (
        bool(descriptors) or not _INTERCEPTORS.isdisjoint(cls.attrs) or any(base.intercepts for base in parents)
    )
    for value in cls.attrs.values():
        if type(value) is Instance and (hook := user_method(value, "__set_name__")):
            run_escaped(call, [hook, value, cls])
        cls.intercepts = cls.intercepts or (type(value) is Instance and bool(user_method(value, "__set__")))
    hooks = [base.attrs["__init_subclass__"] for base in parents if "__init_subclass__" in base.attrs]
    run_escaped(call, [*hooks, cls] if hooks else [])
    metaclass = call.kwargs.get("metaclass")
    is_plain = metaclass is None or (type(metaclass) is External and metaclass.name == "abc.ABCMeta")
    cls.has_metaclass = not is_plain or any(base.has_metaclass for base in parents)
    if cls.has_metaclass:
        run_escaped(call, [*getattr(metaclass, "attrs", {}).values(), cls])
        frame.machine.heap.forget(cls)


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
