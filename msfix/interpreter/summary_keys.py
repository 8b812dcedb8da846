"""When two calls count as the same."""

from __future__ import annotations

from typing import Any

from msfix.domain.events import producer
from msfix.domain.scopes import Class, External, Function, Module, Obj
from msfix.domain.values import CONSTANTS, Bound, Choice, Instance, ListValue, Super
from msfix.interpreter.machine import Call
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor

_PLAIN = frozenset({int, str, type(None), External})
BY_CONTENT = (ListValue, Instance)


class NoKey(Exception):
    pass


class Key:
    """Calls that differ only in which unknown sizes they are given have one key."""

    __slots__ = ("builds", "held", "unknowns")

    def __init__(self, callee: Value) -> None:
        self.builds = type(callee) is not Instance
        self.held: list[Value] = [callee]  # what the key depends on
        self.unknowns: dict[Unknown, int] = {}

    def of_call(self, call: Call) -> tuple[Any, ...]:
        """Raises `NoKey` if the call is like no other."""
        callee, machine = self.held[0], call.frame.machine
        args, kwargs = call.args, call.kwargs
        keywords = (tuple(kwargs), self.of_all(kwargs.values())) if kwargs else None
        context: Any = machine.layers.mode
        if type(callee) is External:
            context = call.node  # a layer of MindSpore's own is known by the call that made it
        elif not self.builds and len(machine.layers.modes) > 1:
            context = machine.layers.mode, machine.layers.last_mode_time  # a child may have a mode of its own
        return (
            callee,
            self.of_all(args),
            keywords,
            machine.conditions.conditional,
            machine.conditions.tolerated,
            bool(machine.conditions.escaped),
            context,
            None if self.builds else machine.layers.precision,
        )

    def of_all(self, values: Any) -> tuple[Any, ...]:
        parts = []
        for value in values:
            parts.append(value if type(value) in _PLAIN else self.of(value))
        return tuple(parts)

    def of(self, value: Value) -> Any:
        if type(value) in CONSTANTS:
            return type(value), value
        if type(value) is tuple:
            return self.of_all(value)
        if self.builds and (type(value) is Unknown or type(value) is Choice):
            return self._itself(value)
        if type(value) is Unknown:
            if value.by_install:
                raise NoKey
            if value.reach:
                if not all(obj.watched for obj in value.reach):
                    raise NoKey
                self.held.append(value)
                return Unknown, value.reach, self.unknowns.setdefault(value, len(self.unknowns))
            if value.factors:
                return Unknown, value.coefficient, self.of_all(value.factors)
            return Unknown, self.unknowns.setdefault(value, len(self.unknowns))
        if type(value) is Tensor:
            if value.foreign or self.builds:
                raise NoKey
            # Rules look at what shaped an input, so calls that differ in that are not the same.
            shaper = producer(value)
            origin = shaper and (shaper.node if shaper.role == "reshape" else shaper.role in ("conv", "pool"))
            dtype = value.dtype_name or value.dtype
            return Tensor, value.shape is None, self.of_all(value.tail), dtype, value.numpy, origin
        if type(value) is Class or type(value) is Function or (isinstance(value, Obj) and value.watched):
            self.held.append(value)
            return value
        if type(value) is ListValue and value.items is not None and (self.builds or len(value.items) < 8):
            self.held.append(value)
            return ListValue, self.of_all(value.items)
        if (
            type(value) is Instance
            and self.builds
            and value.made is None
            and value.model is None
            and not value.open
            and len(value.attrs) < 16
        ):
            self.held += (value, value.cls)  # a block's settings
            return value.cls, self.of_all(value.attrs.items())
        if type(value) is Bound:
            self.held.append(value)
            return Bound, self.of_all((value.callee, *value.args, *(value.kwargs or {}).items()))
        if type(value) is Module:
            self.held.append(value.frame)
        elif isinstance(value, Obj | Unknown | Super):
            raise NoKey
        return value

    def _itself(self, value: Unknown) -> Any:
        """A layer keeps what it is built from, so only the very same unknown makes the same layer."""
        if value.reach:
            self.held.append(value)
        return (Unknown, value.coefficient, value.factors) if value.factors and not value.by_install else value
