"""Running syntax. A node is run about ten times, so what can be worked out from it alone is worked out once."""

from __future__ import annotations

from ast import Name
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from msfix.interpreter.machine import Frame
from msfix.interpreter.signals import BudgetSpent
from msfix.shapes.dims import Value

Registered = TypeVar("Registered", bound=Callable[..., Any])


class Code:
    """A node, ready to run. Objects with slots, since closures would give the collector five times as many."""

    __slots__ = ()

    def run(self, frame: Frame) -> Any:
        """An expression gives its value, and a statement what `execute` does."""
        return None


class Known(Code):
    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    def run(self, frame: Frame) -> Value:
        return self.value


@lru_cache(maxsize=1 << 14)
class Variable(Code):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def run(self, frame: Frame) -> Value:
        name = self.name
        if name in frame.vars:
            return frame.vars[name]
        scope = frame.parent
        while scope is not None:
            if name in scope.vars:
                return scope.vars[name]
            scope = scope.parent
        return frame.machine.library.builtin(name)


class _Handled(Code):
    __slots__ = ("handler", "node")

    def __init__(self, handler: Callable[[Frame, Any], Any], node: Any) -> None:
        self.handler = handler
        self.node = node

    def run(self, frame: Frame) -> Any:
        return self.handler(frame, self.node)


NOTHING = Code()
COMPILERS: dict[type, Callable[[Any], Code]] = {Name: lambda node: Variable(node.id), type(None): lambda _: NOTHING}


def compiles(*kinds: type) -> Callable[[Registered], Registered]:
    """Register a `Code` class, or a function from a node to its code."""

    def register(compiler: Registered) -> Registered:
        COMPILERS.update(dict.fromkeys(kinds, compiler))
        return compiler

    return register


def runs(*kinds: type) -> Callable[[Registered], Registered]:
    """Register a function of a frame and a node, for the kinds that are not worth a class."""

    def register(handler: Registered) -> Registered:
        compiles(*kinds)(lambda node: _Handled(handler, node))
        return handler

    return register


def compiled(node: Any) -> Code:
    kind = type(node)
    return Variable(node.id) if kind is Name else COMPILERS[kind](node)


def evaluate(frame: Frame, node: Any) -> Value:
    program = frame.machine.program
    code = program.get(node)
    if code is None:
        code = program[node] = COMPILERS[type(node)](node)
    value: Value = code.run(frame)
    return value


def execute(frame: Frame, block: list[Any]) -> bool:
    """Run statements. Returns True if no path reaches their end, because each returned, broke or continued."""
    machine = frame.machine
    machine.steps -= len(block)
    if machine.steps < 0:
        raise BudgetSpent
    program = machine.program
    for statement in block:
        code = program.get(statement)
        if code is None:
            code = program[statement] = COMPILERS[type(statement)](statement)
        if code.run(frame):
            return True
    return False
