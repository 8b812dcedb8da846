"""Arithmetic built-ins, `math`, and NumPy's functions of plain numbers."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable
from typing import Any, TypeGuard

from msfix.domain.values import Instance, ListValue, reachable
from msfix.interpreter import containers, operators
from msfix.interpreter.escape import calling_back, opaque
from msfix.interpreter.machine import Call
from msfix.library.registry import special
from msfix.library.shape_calls import plain
from msfix.shapes.dims import Traced, Unknown, Value, as_dim, is_int, is_numpy_integer, product, traced

_MATH = ("ceil", "floor", "sqrt", "log", "log2", "log10", "exp", "pow", "gcd", "fabs", "trunc", "isqrt")
_NUMPY: dict[str, Callable[..., Any]] = {
    "np.ceil": lambda x: float(math.ceil(x)), "np.floor": lambda x: float(math.floor(x)), "np.sqrt": math.sqrt,
    "np.log2": math.log2, "np.log": math.log, "np.round": lambda x: x if is_int(x) else float(round(x)),
    "np.abs": abs, "np.power": lambda x, y: x**y if abs(y) < 64 else math.inf, "np.maximum": max, "np.minimum": min,
}  # fmt: skip


def _is_number(value: Value) -> TypeGuard[int | float]:
    return isinstance(value, int | float)


def vague(call: Call) -> Unknown:
    """A number or string computed from the arguments."""
    result = opaque(call)
    result.reach = ()
    return result


def _on_host(apply: Callable[..., Any], call: Call, accepts: tuple[type, ...] = (int, float)) -> Value:
    if call.kwargs or not all(isinstance(value, accepts) for value in call.args):
        return vague(call)
    try:
        result = apply(*call.args)
    except (ArithmeticError, TypeError, ValueError):
        return Unknown()
    if type(result) is complex or (is_int(result) and abs(result) > 1 << 256):
        return Unknown()
    return traced(result, "computed", call.node) if type(result) is int and call.machine.detailed else result


def _pure(name: str, apply: Callable[..., Any], accepts: tuple[type, ...] = (int, float)) -> None:
    special(name)(lambda call: _on_host(apply, call, accepts))


for _name in _MATH:
    _pure(f"math.{_name}", getattr(math, _name))
_pure("builtins.float", float, (int, float, str))
_pure("builtins.divmod", divmod)
_pure("builtins.round", lambda number, digits=None: round(number, digits and max(min(digits, 99), -99)))


@special("builtins.int")
def _int(call: Call) -> Value:
    number = call.args[0] if len(call.args) == 1 else None
    if type(number) is Traced and number.origin[0] == "numpy":
        number = number.origin[1]
    if is_int(number) and not is_numpy_integer(number):
        return number
    return _on_host(int, call, (int, float, str))


@special("builtins.abs")
def _abs(call: Call) -> Value:
    value = call.get(0)
    return abs(value) if _is_number(value) else call.machine.library.operate(call.frame, None, "__abs__", (value,))


@special("builtins.bool")
def _bool(call: Call) -> Value:
    holds = operators.truth(call.frame, call.get(0, default=False))
    return vague(call) if holds is None else holds


@special("builtins.pow")
def _pow(call: Call) -> Value:
    return (
        operators.binary(call.frame, None, ast.Pow, *call.args) if len(call.args) == 2 and not call.loose else Unknown()
    )


def _extreme(name: str, pick: Callable[..., Value]) -> None:
    @special(name)
    def extreme(call: Call) -> Value:
        values = containers.items_of(call.frame, call.args[0]) if len(call.args) == 1 else call.args
        if values and not call.kwargs and all(map(_is_number, values)):
            return pick(values)
        result = calling_back(call)
        given = call.args[0] if len(call.args) == 1 else tuple(call.args)
        is_of_objects = type(given) in (ListValue, tuple) and any(type(x) is Instance for x in reachable([given]))
        return containers.any_element(call.frame, given) if is_of_objects and "default" not in call.kwargs else result


_extreme("builtins.min", min)
_extreme("builtins.max", max)


@special("builtins.sum")
def _sum(call: Call) -> Value:
    values = containers.items_of(call.frame, call.get(0))
    if values is None:
        return opaque(call)
    total = call.get(1, "start", 0)
    call.machine.spend(len(values) // 4)
    for value in values:
        total = operators.binary(call.frame, None, ast.Add, total, value)
    return total


def _product(value: Value) -> Value:
    sizes = plain(value)
    if type(sizes) is tuple and len(sizes) <= 16 and all(is_int(size) or type(size) is Unknown for size in sizes):
        return product(map(as_dim, sizes))
    return None


@special("math.prod")
def _prod(call: Call) -> Value:
    result = _product(call.get(0)) if not call.kwargs else None
    return Unknown() if result is None else result


def numpy_scalar(name: str, call: Call) -> Value:
    """The value of a NumPy function whose arguments are plain numbers, else None."""
    if name in _NUMPY:
        return _on_host(_NUMPY[name], call) if call.args and all(map(_is_number, call.args)) else None
    if name == "np.prod" and len(call.args) == 1 and not call.kwargs:
        result = _product(call.args[0])
        return result if is_int(result) else None
    return None


def _operator(name: str, kind: type) -> None:
    special(f"operator.{name}")(
        lambda call: operators.binary(
            call.frame, None, kind, call.get(0, default=Unknown()), call.get(1, default=Unknown())
        )
    )


for _kind, (_, _, _apply) in operators.BINARY.items():
    if _apply in (operator.add, operator.sub, operator.mul):
        _operator(_apply.__name__, _kind)
