"""NumPy's reductions and unary functions. Layer sizes are computed with these, so plain numbers give real results."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

from msfix.library.operators.conversion import operand
from msfix.library.operators.spellings import within
from msfix.library.registry import function
from msfix.shapes.dims import Dim, Unknown, Value, add, are_ints, as_dim, is_int, product
from msfix.shapes.faults import Undecided
from msfix.shapes.reduction import reduced
from msfix.shapes.tensor import Tensor

_INT64_LIMIT = 1 << 63


@function(
    within(
        "np",
        "exp expm1 log log10 log1p sin cos tan tanh arcsin arccos arctan sinh cosh sign square negative reciprocal",
        "nan_to_num deg2rad rad2deg",
    ),
    role="pointwise",
)
def elementwise(x: Value) -> Tensor:
    if isinstance(x, int | float | Unknown):
        raise Undecided  # the result is, or may be, a number
    return operand(x).like()


def _model_unary(names: str, compute: Callable[[float], float]) -> None:
    @function(within("np", names), role="pointwise")
    def on_number_or_array(x: Value) -> Value:
        if not is_int(x) and type(x) is not float:
            return elementwise(x)
        try:
            return compute(x)
        except (ArithmeticError, ValueError):
            raise Undecided from None


_model_unary("ceil", lambda x: float(math.ceil(x)))
_model_unary("floor", lambda x: float(math.floor(x)))
_model_unary("rint", lambda x: float(round(x)))
_model_unary("sqrt", math.sqrt)
_model_unary("log2", math.log2)
_model_unary("abs absolute", abs)


@function("np.round np.around", role="pointwise")
def rounded(x: Value, decimals: Value = 0) -> Value:
    if decimals == 0 and (is_int(x) or type(x) is float):
        return round(x, 0)
    return elementwise(x)


@function(
    within("np", "mean std var median"),
    within("ndarray", "mean std var"),
    within("ndarray", "sum prod max min"),
    role="reduce",
)
def reduce(x: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False, ddof: Value = 0) -> Tensor:
    return reduced(operand(x), axis, keepdims)


@function(within("np", "all any"), within("ndarray", "all any"), role="reduce")
def reduce_truth(x: Value, axis: Value = None, *, keepdims: Value = False) -> Tensor:
    return reduced(operand(x), axis, keepdims, "bool")


@function(within("np", "argmax argmin"), within("ndarray", "argmax argmin"), role="reduce")
def argmax(x: Value, axis: Value = None, *, keepdims: Value = False) -> Tensor:
    return reduced(operand(x), axis, keepdims, "int")


@function("np.linalg.norm", role="reduce")
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False) -> Tensor:
    return reduced(operand(x), axis, keepdims)


@function("np.sort", role="reduce")
def sort(x: Value, axis: Value = -1, kind: Value = None) -> Tensor:
    return operand(x).like() if is_int(axis) else Tensor()


@function("np.argsort ndarray.argsort", role="reduce")
def argsort(x: Value, axis: Value = -1, kind: Value = None) -> Tensor:
    order = sort(x, axis)
    return Tensor((1,), "int") if order.shape == () else order.like("int")


def _model_fold(names: str, fold: Callable[[tuple[Value, ...]], Value]) -> None:
    @function(within("np", names), role="reduce")
    def on_numbers_or_array(x: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False) -> Value:
        if type(x) is Tensor or axis is not None or keepdims is not False:
            return reduce(x, axis, keepdims=keepdims)
        items = x if isinstance(x, tuple) else (x,)
        if isinstance(x, Unknown) or dtype is not None or not items:
            raise Undecided
        if not all(is_int(item) or type(item) is float or isinstance(item, Unknown) for item in items):
            return reduce(x)
        result = fold(items)
        if is_int(result) and abs(result) >= _INT64_LIMIT:
            raise Undecided
        return result


def _sum(items: tuple[Value, ...]) -> Value:
    if not are_ints(items):
        raise Undecided  # a sum of floats depends on the order of its terms
    terms: Sequence[Dim] = items
    return functools.reduce(add, terms)


def _floats(items: tuple[Value, ...]) -> list[float]:
    floats = [float(item) for item in items if isinstance(item, int | float) and abs(item) < _INT64_LIMIT]
    if len(floats) != len(items):
        raise Undecided
    return floats


def _numbers(items: tuple[Value, ...]) -> Sequence[float]:
    return items if are_ints(items) else _floats(items)


def _product(items: tuple[Value, ...]) -> Value:
    return math.prod(_floats(items)) if any(type(item) is float for item in items) else product(map(as_dim, items))


_model_fold("prod", _product)
_model_fold("sum", _sum)
_model_fold("max amax", lambda items: max(_numbers(items)))
_model_fold("min amin", lambda items: min(_numbers(items)))
