"""Running syntax. A node is run about ten times, so the common kinds are first turned into closures."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from msfix.interpreter.machine import BudgetSpent, Frame
from msfix.shapes.dims import Value

Code = Callable[[Frame], Any]
"""An expression's code gives its value. A statement's gives what `execute` does."""
Handler = TypeVar("Handler", bound=Callable[..., Any])

COMPILERS: dict[type, Callable[[Any], Code]] = {}


def compiles(*kinds: type) -> Callable[[Handler], Handler]:
    """Register a function from a node to its code."""

    def register(compiler: Handler) -> Handler:
        COMPILERS.update(dict.fromkeys(kinds, compiler))
        return compiler

    return register


def runs(*kinds: type) -> Callable[[Handler], Handler]:
    """Register a function of a frame and a node, for the kinds that are not worth compiling."""

    def register(handler: Handler) -> Handler:
        compiles(*kinds)(lambda node: lambda frame: handler(frame, node))
        return handler

    return register


def compiled(node: Any) -> Code:
    return COMPILERS[type(node)](node)


def evaluate(frame: Frame, node: Any) -> Value:
    program = frame.machine.program
    code = program.get(node)
    if code is None:
        code = program[node] = COMPILERS[type(node)](node)
    return code(frame)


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
        if code(frame):
            return True
    return False
