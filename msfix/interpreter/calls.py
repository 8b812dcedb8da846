"""Calls: of functions, classes, instances, and things unknown."""

from __future__ import annotations

import ast
from typing import Any

from msfix.domain.scopes import Binding, Class, External, Function
from msfix.domain.values import (
    ANY_KEYWORD,
    MISSING,
    SPREAD,
    Bound,
    Choice,
    DictValue,
    Instance,
    ListValue,
    is_constant,
    is_exact,
    may_be_missing,
    part_of,
    user_method,
)
from msfix.interpreter import containers, generators, summaries
from msfix.interpreter.branches import alternatives
from msfix.interpreter.dispatch import Code, compiled, compiles, evaluate, execute
from msfix.interpreter.escape import not_entered, opaque, run_escaped
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.joins import join_all
from msfix.interpreter.machine import CALLERS, MAX_DEPTH, NO_KEYWORDS, Call, Frame, Machine, call_value
from msfix.interpreter.recording import fail, note_caveat
from msfix.interpreter.signatures import bind_arguments
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.faults import Fault
from msfix.shapes.tensor import Tensor

MAX_RECURSION = 24
MAX_RECURSIONS = 10_000
"""Calls of a function that is already running, in one root."""
MAX_GUESSES = 2
"""Calls of one of several callees, inside one another. Each multiplies the work."""


@compiles(ast.Call)
class _CallCode(Code):
    __slots__ = ("function", "keywords", "node", "parts")

    def __init__(self, node: ast.Call) -> None:
        self.node = node
        self.function = compiled(node.func)
        keywords = node.keywords
        self.parts: list[Code] | None = []
        for item in node.args:
            if type(item) is ast.Starred:
                self.parts = None
                break
            self.parts.append(compiled(item))
        self.keywords = list(map(_keyword, keywords)) if keywords else None

    def run(self, frame: Frame) -> Value:
        callee = self.function.run(frame)
        if self.parts is None:
            args = _spread_arguments(frame, self.node.args)
        else:
            args = []
            for part in self.parts:
                args.append(part.run(frame))
        kwargs = NO_KEYWORDS if self.keywords is None else _keywords(frame, self.keywords)
        if type(callee) is Bound and callee.kwargs is None:
            given = callee.args
            return call_value(callee.callee, Call(frame, self.node, (*given, *args), kwargs, True, len(given)))
        call = Call(frame, self.node, args, kwargs, True)
        if type(callee) is Instance and type(callee.cls) is External:
            return frame.machine.library.call_instance(callee, call)
        if type(callee) is not External:
            return call_value(callee, call)
        if call.loose and type(spread := kwargs.get(ANY_KEYWORD)) is Choice:
            return _call_with_either(callee, call, spread)
        return callee.run(call)


def _keyword(node: ast.keyword) -> tuple[str | None, Code]:
    return node.arg, compiled(node.value)


def _call_with_either(callee: External, call: Call, spread: Choice) -> Value:
    """`f(**options)`, where a version check picked the options. The ones that MindSpore refuses were not picked."""
    machine = call.machine
    given = {name: value for name, value in call.kwargs.items() if name != ANY_KEYWORD}
    outside, results = machine.branch(), []
    machine.restore((machine.heap.tick(), True, True))
    for option in spread.options:
        entries: Any = option.items if type(option) is DictValue else {ANY_KEYWORD: part_of(option)}  # keyed by names
        faults, kwargs = machine.stack.faults, {**given, **entries}
        result = call_value(callee, Call(call.frame, call.node, call.args, kwargs, True))
        if machine.stack.faults == faults:
            results.append(result)
    machine.restore(outside)
    return join_all(call.frame, results)


def _spread_arguments(frame: Frame, nodes: list[ast.expr]) -> list[Value]:
    args: list[Value] = []
    known = None
    lost: list[Value] = []
    for item in nodes:
        value = evaluate(frame, item.value if isinstance(item, ast.Starred) else item)
        items = containers.items_of(frame, value) if isinstance(item, ast.Starred) else (value,)
        if items is None:
            known = len(args) if known is None else known
            lost += value.children() if type(value) is ListValue else [value]
        args += items or ()
    if known is None:
        return args
    frame.machine.forget(lost + args[known:])  # the callee gets them as unknowns that lead nowhere
    return [*args[:known], SPREAD]


def _keywords(frame: Frame, keywords: list[tuple[str | None, Code]]) -> dict[str, Value]:
    kwargs = {}
    for name, code in keywords:
        value = code.run(frame)
        if name is not None:
            kwargs[name] = value
            continue
        mapping = containers.unwrapped(value, "keys")
        if type(value) is Choice and ANY_KEYWORD not in kwargs and all(map(_is_keywords, value.options)):
            kwargs[ANY_KEYWORD] = value
        elif not _is_keywords(mapping):
            kwargs[ANY_KEYWORD] = part_of(value)
        if type(mapping) is DictValue:
            kwargs.update({k: v for k, v in mapping.items.items() if type(k) is str and not may_be_missing(v)})
    return kwargs


def _is_keywords(value: Value) -> bool:
    return type(value) is DictValue and is_exact(value) and all(type(key) is str for key in value.items)


def _call_choice(callee: Choice, call: Call) -> Value:
    machine = call.machine
    options = [option for option in callee.options if option is not None and option is not MISSING]
    if machine.conditions.guesses >= MAX_GUESSES:
        return not_entered(callee, call) if any(type(option) is not Instance for option in options) else opaque(call)
    machine.coverage.guessed.update(option.node for option in options if type(option) is Function)
    # Whatever picked the callee may have picked the arguments to suit it, so no fault here is a proof.
    machine.conditions.guesses += 1
    try:
        arms = [lambda option=option: call_value(option, call) for option in options]
        return alternatives(call.frame, callee, arms) if arms else Unknown()
    finally:
        machine.conditions.guesses -= 1


def call_function(function: Function, call: Call) -> Value:
    machine = call.frame.machine
    node = function.node
    try:
        names = bind_arguments(machine, function, call.args, call.kwargs, call.offset)
    except Fault as fault:
        fail(call, function.name, fault, function)
        return not_entered(None, call)
    if function.name == "size":
        machine.record(call.event(function.name))  # so that this call is not rewritten for a tensor's sake
    active = machine.stack.active.get(node, 0)
    if (active or machine.shallow or machine.stack.depth >= MAX_DEPTH) and not _may_enter(machine, call, active):
        return not_entered(None, call)
    frame = Frame(machine, function.frame.source, function.frame, names)
    frame.function, frame.call = function, call
    if function.owner is not None and function.binding != "static" and call.args:
        frame.receiver = call.args[0]
    if machine.detailed:
        frame.history = {name: [Binding(frame.born, value, frame, None, True)] for name, value in names.items()}
    outside = machine.heap.branch_start, machine.conditions.conditional, machine.conditions.tolerated
    machine.stack.depth += 1
    machine.stack.entered.add(node)
    machine.stack.entered.add(call.node)
    machine.stack.active[node] = active + 1
    try:
        if machine.process.compiles:
            machine.library.entered(frame)
        if isinstance(node, ast.Lambda):
            machine.spend(1)
            return evaluate(frame, node.body)
        if generators.is_generator(function):
            return generators.run_generator(frame, node, (*call.args, *call.kwargs.values()))
        if type(node) is ast.AsyncFunctionDef:
            machine.heap.branch_start = machine.heap.tick()  # it runs later, or never
        if not execute(frame, node.body):
            frame.returns.append(None)
        machine.coverage.finished.add(node)
        return frame.returns[0] if len(frame.returns) == 1 else join_all(frame, frame.returns)
    finally:
        machine.stack.depth -= 1
        machine.stack.active[node] = active
        machine.heap.branch_start, machine.conditions.conditional, machine.conditions.tolerated = outside


def _may_enter(machine: Machine, call: Call, active: int) -> bool:
    """`active` counts the calls of the same function that are under way."""
    root = machine.root
    root.recursions += bool(active)
    if machine.stack.depth >= MAX_DEPTH or active >= MAX_RECURSION or (active and root.recursions > MAX_RECURSIONS):
        root.spent = True
        return False
    if machine.conditions.conditional and active >= 2:
        return False
    # The shallow pass enters only what may be a version check, having no data to work on, or what one guards.
    is_plain = is_constant((*call.args, *call.kwargs.values())) or any(
        getattr(x, "by_install", False) for x in call.args
    )
    is_opaque = not (is_plain or machine.conditions.tolerated) or machine.stack.depth > 2
    return not (machine.shallow and machine.stack.depth and is_opaque)


def instantiate(cls: Class, call: Call) -> Value:
    machine = call.frame.machine
    for base in cls.mro:
        if type(base) is Class and (base.has_metaclass or "__new__" in base.attrs):
            hooks = [
                each.attrs.get(name) for each in cls.mro if type(each) is Class for name in ("__new__", "__init__")
            ]
            note_caveat(call.frame, call.node)
            run_escaped(call, [cls, *hooks, *call.args, *call.kwargs.values()])
            return not_entered(cls, call)
    instance = machine.heap.new_instance(cls)
    instance.creator = call
    if cls.is_unusual:
        note_caveat(call.frame, call.node)
    if cls.intercepts:
        machine.heap.abandon(instance)
    initialiser = special_method(call.frame, instance, "__init__")
    if initialiser is not MISSING:
        faults = machine.stack.faults
        call_value(initialiser, call)
        if not instance.is_initialised and faults == machine.stack.faults:
            machine.library.initialised(instance, initialiser, call)
    if "__del__" in machine.coverage.methods and (finaliser := user_method(instance, "__del__")) is not None:
        run_escaped(call, [finaliser, instance])  # it may run at any time
    if instance.made is not None and machine.library.is_run_unseen(instance):
        run_escaped(call, [instance])
    return instance


def _call_instance(callee: Instance, call: Call) -> Value:
    if type(callee.cls) is Class and user_method(callee, "__call__") is not None:
        return call_value(special_method(call.frame, callee, "__call__"), call)
    return call.frame.machine.library.call_instance(callee, call)


def _call_bound(callee: Bound, call: Call) -> Value:
    kwargs = call.kwargs if callee.kwargs is None else {**callee.kwargs, **call.kwargs}
    if callee.kwargs and ANY_KEYWORD in call.kwargs:  # which may override any that is stored
        kwargs = {**{name: part_of(value) for name, value in callee.kwargs.items()}, **call.kwargs}
    args = (*callee.args, *call.args)
    return call_value(
        callee.callee, Call(call.frame, call.node, args, kwargs, call.direct, call.offset + len(callee.args))
    )


def _call_plain_function(callee: Function, call: Call) -> Value:
    is_helper = callee.owner is None and callee.frame.parent is None and call.frame.function is not None
    if is_helper and Tensor not in map(type, call.args):
        return summaries.summarised(callee, call, call_function)
    return call_function(callee, call)


CALLERS.update(
    {
        External: lambda callee, call: callee.run(call),
        Instance: _call_instance,
        Bound: _call_bound,
        Function: _call_plain_function,
        Class: lambda callee, call: summaries.summarised(callee, call, instantiate),
        Choice: _call_choice,
    }
)
