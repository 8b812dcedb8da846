"""Truth, comparison and arithmetic."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any

from msfix.domain.scopes import External
from msfix.domain.values import (
    CONSTANTS,
    MAX_ITEMS,
    MISSING,
    Bound,
    Choice,
    DictValue,
    Instance,
    ListValue,
    NothingReturned,
    is_constant,
    is_exact,
    is_key,
    is_stand_in,
    may_be_missing,
    part_of,
    user_method,
)
from msfix.interpreter import containers
from msfix.interpreter.dispatch import Code, Known, compiled, compiles
from msfix.interpreter.escape import call_unknown, note_shown
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.joins import join_all
from msfix.interpreter.machine import Call, Frame, invoke
from msfix.shapes import dims
from msfix.shapes.dims import Traced, Unknown, Value, is_int
from msfix.shapes.tensor import Tensor

MAX_BITS = 256
_SIZES = frozenset({int, Traced, Unknown})
_NUMBERS = frozenset({int, Traced, float, bool})

BINARY: dict[type, tuple[str, str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", "add", operator.add),
    ast.Sub: ("-", "sub", operator.sub),
    ast.Mult: ("*", "mul", operator.mul),
    ast.Div: ("/", "truediv", operator.truediv),
    ast.FloorDiv: ("//", "floordiv", operator.floordiv),
    ast.Mod: ("%", "mod", operator.mod),
    ast.Pow: ("**", "pow", operator.pow),
    ast.LShift: ("<<", "lshift", operator.lshift),
    ast.RShift: (">>", "rshift", operator.rshift),
    ast.BitOr: ("|", "or", operator.or_),
    ast.BitXor: ("^", "xor", operator.xor),
    ast.BitAnd: ("&", "and", operator.and_),
    ast.MatMult: ("@", "matmul", operator.matmul),
}
_SIGNS: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_SYMBOLIC: dict[str, Callable[[Any, Any], Value]] = {"+": dims.add, "-": dims.sub, "*": dims.mul, "//": dims.floor_div}
_COMPARISONS: dict[type, str] = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}


def _agreed(outcomes: list[bool | None]) -> bool | None:
    return outcomes[0] if len(set(outcomes)) == 1 else None


def truth(frame: Frame, value: Value) -> bool | None:
    if type(value) in CONSTANTS or type(value) is tuple:
        return bool(value)
    if type(value) is Choice:
        return _agreed([truth(frame, option) for option in value.options])
    if isinstance(value, Unknown) or type(value) is Tensor:
        return None
    if type(value) is ListValue:
        return True if value.once else None if value.items is None else bool(value.items)
    if type(value) is DictValue:
        return bool(value.items) if is_exact(value) else None
    if type(value) is Instance:
        if type(value.model) in (ListValue, DictValue) and not (
            user_method(value, "__bool__") or user_method(value, "__len__")
        ):
            return truth(frame, value.model)
        sized = any(special_method(frame, value, name) is not MISSING for name in ("__bool__", "__len__"))
        return None if sized else True
    return (frame.machine.library.is_class(value) or None) if type(value) is External else True


def _compared_items(value: Value) -> Sequence[Value] | None:
    if type(value) is ListValue:
        return None if is_stand_in(value) or value.kind == "set" else value.items
    return value if type(value) is tuple else None


def equal(a: Value, b: Value) -> bool | None:
    ka, kb = type(a), type(b)
    if ka in CONSTANTS and kb in CONSTANTS:
        return bool(a == b)
    if a is b and ka is not Tensor and not isinstance(a, Unknown):  # which may be NaN
        return True
    if ka is kb and ka in (tuple, ListValue):
        left, right = _compared_items(a), _compared_items(b)
        if left is None or right is None:
            return None
        outcomes = [equal(x, y) for x, y in zip(left, right, strict=False)]
        return False if len(left) != len(right) or False in outcomes else None if None in outcomes else True
    if any(type(x) is Instance and user_method(x, "__eq__") for x in (a, b)):
        return None
    if a is None or b is None:
        return identical(a, b)
    plain = (*CONSTANTS, tuple, ListValue)
    return False if ka in plain and kb in plain else None


def identical(a: Value, b: Value) -> bool | None:
    if a is b:
        return True
    if type(b) is Choice:
        a, b = b, a
    if type(a) is Choice:
        return _agreed([identical(option, b) for option in a.options])
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return None
    if any(value is None or type(value) is bool for value in (a, b)):
        return False
    if type(a) in CONSTANTS and type(b) in CONSTANTS:
        return None if a == b else False
    return None if type(a) is type(b) or External in (type(a), type(b)) else False


def contains(frame: Frame, owner: Value, item: Value) -> bool | None:
    owner = containers.unwrapped(owner, "__contains__")
    if type(owner) is Instance and (method := user_method(owner, "__contains__")) is not None:
        return truth(frame, invoke(frame, None, method, owner, item))
    if type(owner) is DictValue:
        if not is_key(item):
            return None
        if item in owner.items:
            return None if may_be_missing(owner.items[item]) else True
        return None if owner.open else False
    if type(owner) is str:
        return item in owner if type(item) is str else None
    if type(owner) is range:
        return int(item) in owner if is_int(item) else None
    items = containers.items_of(frame, owner, any_order=True) if type(owner) in (tuple, ListValue, Instance) else None
    if items is None:
        return None
    outcomes = [equal(item, other) for other in items]
    return True if True in outcomes else None if None in outcomes else False


def _blurred(*operands: Value) -> Unknown:
    """The unknown outcome of an operation, which depends on what is installed if an operand does."""
    result = part_of(*operands)
    result.reach = ()
    return result


def compare(frame: Frame, node: Any, kind: type, a: Value, b: Value) -> Value:
    name = _COMPARISONS.get(kind)
    if kind is ast.Is or kind is ast.IsNot:
        outcome = identical(a, b)
    elif name is None:
        outcome = contains(frame, b, a)
    elif (type(a) is Tensor and b is not None) or (type(b) is Tensor and a is not None):
        return frame.machine.library.operate(frame, node, f"__{name}__", (a, b))
    elif name in ("eq", "ne"):
        outcome = a == b if type(a) in CONSTANTS and type(b) in CONSTANTS else equal(a, b)
    else:
        comparable = (type(a) in _NUMBERS and type(b) in _NUMBERS) or (type(a) is str and type(b) is str)
        outcome = getattr(operator, name)(a, b) if comparable else None
    if outcome is None:
        return _blurred(a, b)
    return not outcome if kind in (ast.IsNot, ast.NotIn, ast.NotEq) else outcome


@compiles(ast.Compare)
class _Comparison(Code):
    __slots__ = ("first", "node", "steps")

    def __init__(self, node: ast.Compare) -> None:
        self.node = node
        self.first = compiled(node.left)
        self.steps = list(zip(map(type, node.ops), map(compiled, node.comparators), strict=True))

    def run(self, frame: Frame) -> Value:
        left = self.first.run(frame)
        result: Value = True
        for kind, operand in self.steps:
            right = operand.run(frame)
            outcome = compare(frame, self.node, kind, left, right)
            if outcome is False:
                return False
            result = outcome if result is True else _blurred(result, outcome)
            left = right
        return result


def _arithmetic(symbol: str, apply: Callable[[Any, Any], Any], a: Any, b: Any) -> Value:
    if symbol in ("**", "<<") and isinstance(b, int) and abs(b) > MAX_BITS:
        return Unknown()
    try:
        result = apply(a, b)
    except (ArithmeticError, TypeError, ValueError):
        return Unknown()
    if type(result) is int:
        if result.bit_length() > MAX_BITS:
            return Unknown()
        return dims.traced(result, symbol, a, b) if type(a) is Traced or type(b) is Traced else result
    return result if type(result) in _NUMBERS else Unknown()


def _sequence_arithmetic(frame: Frame, symbol: str, a: Value, b: Value) -> Value:
    machine = frame.machine
    if symbol == "%":
        note_shown(machine, b if type(b) is tuple else [b])
    if symbol == "*" and isinstance(a, int | Unknown):
        a, b = b, a
    if symbol == "%" and type(a) is str and is_constant(b) and "*" not in a and not has_huge_width(a):
        try:
            return a % b
        except (TypeError, ValueError, OverflowError):
            return Unknown()
    kind = type(a)
    left: Any = a.items if type(a) is ListValue and a.kind == "list" else a if kind in (tuple, str) else None
    right: Any = b.items if type(b) is ListValue else b
    result: Any = None  # a list, tuple or string, as `left` is
    if left is not None and symbol == "+" and type(b) is kind and right is not None:
        result = left + right if len(left) + len(right) <= MAX_ITEMS else None
    elif left is not None and symbol == "*" and isinstance(b, int):
        result = left * max(b, 0) if max(len(left), 1) * b <= MAX_ITEMS else None
    if result is not None:
        machine.spend(len(result) // 64)
        return (
            machine.heap.new_list(result)
            if kind is ListValue
            else containers.tuple_of(frame, result)
            if kind is tuple
            else result
        )
    if kind is ListValue and (type(b) is ListValue or symbol == "*"):
        lists = [item for item in (a, b) if type(item) is ListValue and item.items != []]
        return containers.list_of(frame, join_all(frame, [containers.any_element(frame, item) for item in lists]))
    return part_of(a, b)


def has_huge_width(template: str) -> bool:
    digits = 0
    for character in template:
        digits = digits + 1 if character.isdigit() else 0
        if digits > 4:
            return True
    return False


def binary(frame: Frame, node: Any, kind: type, a: Value, b: Value) -> Value:
    symbol, name, apply = BINARY[kind]
    ka, kb = type(a), type(b)
    if ka in _NUMBERS and kb in _NUMBERS:
        return _arithmetic(symbol, apply, a, b)
    if ka is Tensor or kb is Tensor:
        return frame.machine.library.operate(frame, node, f"__{name}__", (a, b))
    if type(a) is Instance and (method := special_method(frame, a, f"__{name}__")) is not MISSING:
        return invoke(frame, node, method, b)
    if type(b) is Instance and (method := user_method(b, f"__r{name}__")) is not None:
        return call_unknown(Bound(method, (b,)), Call(frame, None, (a,), {}, False))
    if (ka is NothingReturned and kb in _NUMBERS) or (kb is NothingReturned and ka in _NUMBERS):
        return frame.machine.library.operate(frame, node, f"__{name}__", (a, b))
    if (ka in _SIZES or isinstance(a, Unknown)) and (kb in _SIZES or isinstance(b, Unknown)):
        # `unknown * 0` may be a tensor or a list, so it is not the number 0.
        result = _SYMBOLIC[symbol](a, b) if symbol in _SYMBOLIC else None
        if isinstance(result, Unknown) and not (getattr(a, "by_install", False) or getattr(b, "by_install", False)):
            return result
        return part_of(a, b)
    return _sequence_arithmetic(frame, symbol, a, b)


@compiles(ast.BinOp)
class _Binary(Code):
    __slots__ = ("kind", "left", "node", "right")

    def __init__(self, node: ast.BinOp) -> None:
        self.node = node
        self.kind, self.left, self.right = type(node.op), compiled(node.left), compiled(node.right)

    def run(self, frame: Frame) -> Value:
        return binary(frame, self.node, self.kind, self.left.run(frame), self.right.run(frame))


class _Unary(Code):
    __slots__ = ("name", "node", "operand")

    def __init__(self, node: ast.UnaryOp) -> None:
        self.node = node
        self.name, self.operand = _SIGNS.get(type(node.op)), compiled(node.operand)

    def run(self, frame: Frame) -> Value:
        value = self.operand.run(frame)
        return _negated(frame, value) if self.name is None else _signed(frame, self.node, self.name, value)


@compiles(ast.UnaryOp)
def _unary(node: ast.UnaryOp) -> Code:
    inner = node.operand
    if type(node.op) is ast.USub and type(inner) is ast.Constant and type(inner.value) is int:
        return Known(-inner.value)
    return _Unary(node)


def _negated(frame: Frame, value: Value) -> Value:
    holds = truth(frame, value)
    if holds is not None:
        return not holds
    result = _blurred(value)
    result.is_file_check = isinstance(value, Unknown) and value.is_file_check
    return result


def _signed(frame: Frame, node: ast.UnaryOp, name: str, value: Value) -> Value:
    if type(value) is Tensor:
        return frame.machine.library.operate(frame, node, f"__{name}__", (value,))
    if isinstance(value, int) or (type(value) is float and name != "invert"):
        result: int | float = getattr(operator, name)(value + 0)
        return result
    return _blurred(value)
