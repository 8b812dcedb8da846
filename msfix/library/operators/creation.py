"""Tensors of a given shape, filled with constants or ranges."""

from __future__ import annotations

import math
from collections.abc import Callable

from msfix.library.operators.conversion import kind_of, of_shape, operand
from msfix.library.operators.spellings import within
from msfix.library.registry import DType, function, layer, stateless
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, exact_div, is_int, sub
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor


@function(
    "ops.zeros ops.ones mint.zeros mint.ones",
    within("mnp", "zeros ones empty"),
    within("np", "zeros ones empty"),
    role="placeholder",
)
@stateless("ops.Zeros ops.Ones", role="placeholder")
def zeros(shape: Value, dtype: Value = None, order: Value = None, *, type: Value = None) -> Tensor:
    return of_shape(shape, kind_of(dtype, kind_of(type, "float")))


@function("ops.full mint.full mnp.full np.full", role="placeholder")
@stateless("ops.FillV2", role="placeholder")
def full(shape: Value, fill_value: Value, dtype: Value = None, order: Value = None) -> Tensor:
    return of_shape(shape, kind_of(dtype))


@function("ops.fill", role="placeholder")
@stateless("ops.Fill", role="placeholder")
def fill(type: Value, shape: Value, value: Value) -> Tensor:
    return of_shape(shape, kind_of(type))


@function(within("ops", "zeros_like ones_like"), within("mint", "zeros_like ones_like empty_like"), role="placeholder")
@stateless("ops.ZerosLike ops.OnesLike", role="placeholder")
def zeros_like(x: Value, *, dtype: Value = None, device: Value = None) -> Tensor:
    return array_like(x, dtype)


@function(
    within("mnp", "zeros_like ones_like empty_like"),
    within("np", "zeros_like ones_like empty_like"),
    role="placeholder",
)
def array_like(x: Value, dtype: Value = None, *, shape: Value = None) -> Tensor:
    if shape == ():
        raise Undecided  # NumPy makes a scalar, and MindSpore takes it for no shape at all
    model = operand(x)
    kind = kind_of(dtype, model.dtype)
    return model.like(kind) if shape is None else of_shape(shape, kind)


@function("ops.full_like mint.full_like mnp.full_like np.full_like", role="placeholder")
def full_like(x: Value, fill_value: Value, dtype: Value = None, *, shape: Value = None) -> Tensor:
    return array_like(x, dtype, shape=shape)


@function(within("Tensor", "new_zeros new_ones new_empty"), role="placeholder")
def new_zeros(x: Value, shape: Value, *rest: Value, dtype: Value = None, device: Value = None) -> Tensor:
    if len(rest) == 1 and (isinstance(shape, tuple) or rest[0] is None or isinstance(rest[0], DType)):
        dtype = rest[0]
    elif rest:
        if not is_int(rest[-1]):
            return Tensor()  # the last argument may be a size or the type
        shape = (shape, *rest)
    return of_shape(shape, kind_of(dtype, operand(x).dtype))


@function("Tensor.new_full", role="placeholder")
def new_full(x: Value, shape: Value, fill_value: Value, *, dtype: Value = None) -> Tensor:
    return new_zeros(x, shape, dtype=dtype)


@function("ops.fills Tensor.fills", role="placeholder")
@stateless("ops.Fills", role="placeholder")
def refilled(x: Value, value: Value) -> Tensor:
    return array_like(x)


@function("ops.dyn_shape")
@stateless("ops.TensorShape")
def shape_as_tensor(x: Value) -> Tensor:
    shape = operand(x).shape
    return Tensor((len(shape) if shape else Unknown(),), "int")


@function("ops.eye mint.eye", role="placeholder")
@stateless("ops.Eye", role="placeholder")
def eye(n: Value, m: Value = None, dtype: Value = None) -> Tensor:
    # An unknown `m` may be None, so it does not name the second size.
    columns = n if m is None else m.derive() if isinstance(m, Unknown) else m
    return of_shape((n, columns), kind_of(dtype, "float"))


@function("mnp.eye np.eye", role="placeholder")
def shifted_eye(N: Value, M: Value = None, k: Value = 0, dtype: Value = None) -> Tensor:
    return eye(N, M, dtype)


@function("mnp.identity np.identity", role="placeholder")
def identity_matrix(n: Value, dtype: Value = None) -> Tensor:
    return eye(n, None, dtype)


@function("ops.arange mint.arange mnp.arange np.arange", role="placeholder")
def arange(
    start: Value = 0, end: Value = None, step: Value = None, dtype: Value = None, *, stop: Value = None
) -> Tensor:
    end = stop if end is None else end
    if end is None:
        start, end = 0, start
    step = 1 if step is None else step
    whole = is_int(start) and is_int(end) and is_int(step)
    return Tensor((_range_length(start, end, step),), kind_of(dtype, "int" if whole else None))


@function("ops.range", role="placeholder")
@stateless("ops.Range", role="placeholder")
def bounded_range(start: Value, end: Value, step: Value, maxlen: Value = None) -> Tensor:
    return arange(start, end, step)


@layer("nn.Range", role="placeholder")
def range_cell(start: Value, limit: Value = None, delta: Value = 1) -> Callable[..., Value]:
    return lambda: arange(start, limit, delta)


def _range_length(start: Value, end: Value, step: Value) -> Dim:
    if all(is_int(bound) or isinstance(bound, Unknown) for bound in (start, end)) and is_int(step) and step:
        span = sub(as_dim(end), as_dim(start))
        if isinstance(span, Unknown):
            return (exact_div(span, step) if step > 0 else None) or span.derive()
        return span if step == 1 and span >= 0 else max(0, -(-span // step))
    if not (isinstance(start, int | float) and isinstance(end, int | float) and isinstance(step, int | float)):
        return Unknown()
    try:
        steps = (end - start) / step
        # Close to a whole number of steps, the length depends on the precision that the kernel rounds in.
        exact = all(float(number * 1024).is_integer() for number in (start, end, step))
        return max(0, math.ceil(steps)) if exact or abs(steps - round(steps)) > 1e-3 else Unknown()
    except (ArithmeticError, ValueError):
        raise Undecided from None


@function("ops.linspace mint.linspace", role="placeholder")
@stateless("ops.LinSpace", role="placeholder")
def linspace(start: Value, end: Value, steps: Value, *, dtype: Value = None) -> Tensor:
    if type(start) is Tensor and start.tail:
        return Tensor()
    return Tensor((as_dim(steps),), kind_of(dtype))


@function("ops.logspace", role="placeholder")
def logspace(start: Value, end: Value, steps: Value, base: Value = 10, *, dtype: Value = None) -> Tensor:
    return linspace(start, end, steps, dtype=dtype)


@layer("ops.LogSpace", role="placeholder")
def logspace_primitive(steps: Value = 10, base: Value = 10, dtype: Value = None) -> Callable[..., Value]:
    return lambda start, end: linspace(start, end, steps, dtype=dtype)


@function("mnp.linspace np.linspace", role="placeholder")
def array_linspace(
    start: Value, stop: Value, num: Value = 50, endpoint: Value = True, retstep: Value = False, dtype: Value = None
) -> Tensor:
    if retstep is not False:
        raise Undecided
    if operand(start).shape != () or operand(stop).shape != ():
        return Tensor()  # bounds that are arrays add their axes
    return Tensor((as_dim(num),), kind_of(dtype, "float"))
