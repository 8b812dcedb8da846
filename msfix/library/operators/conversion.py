"""Tensors made from existing data, casts and copies."""

from __future__ import annotations

from msfix.library.operators.spellings import within
from msfix.library.registry import DType, function, is_compound_dtype, stateless
from msfix.shapes.axes import MAX_RANK, unknowns
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, differ, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor

_KINDS = ("bool", "int", "float")


def kind_of(dtype: Value, default: str | None = None) -> str | None:
    """The kind that a `dtype` argument asks for, or `default` if it asks for none."""
    if dtype is None:
        return default
    if is_compound_dtype(dtype):
        raise Undecided
    if isinstance(dtype, str):
        return next((kind for kind in _KINDS if dtype.removeprefix("u").startswith(kind)), None)
    return dtype.kind if isinstance(dtype, DType) else None


def promoted(a: str | None, b: str | None) -> str | None:
    """The kind in which values of two kinds are combined."""
    if a is None or b is None:
        return None
    return a if a == b else max(a, b, key=_KINDS.index)


def operand(value: Value) -> Tensor:
    """A tensor, number or nested sequence as a tensor. A tensor is returned as it is."""
    if type(value) is Tensor:
        return value
    if isinstance(value, (int, float)):
        return Tensor((), "bool" if type(value) is bool else "int" if isinstance(value, int) else "float")
    if isinstance(value, range):
        return Tensor((max(0, -((value.start - value.stop) // value.step)),), "int")
    return _nested(value) if isinstance(value, tuple) else tensor(value)


def _nested(items: tuple[Value, ...]) -> Tensor:
    if not items:
        return Tensor((0,), "float")
    rows = [operand(item) for item in items]
    kind = rows[0].dtype
    for row in rows:
        kind = promoted(kind, row.dtype)
    # All rows have one shape, so the best known of them speaks for the rest.
    shapes = [row.shape for row in rows if row.shape is not None]
    if not shapes:
        return Tensor(None, kind, max((row.tail for row in rows), key=len))
    if any(len(shape) != len(shapes[0]) for shape in shapes):
        raise Undecided
    return Tensor((len(items), *map(_agreed, zip(*shapes, strict=True))), kind)


def _agreed(sizes: tuple[Dim, ...]) -> Dim:
    best = next(filter(is_int, sizes), sizes[0])
    if any(differ(best, size) for size in sizes):
        raise Undecided
    return best


def of_shape(shape: Value, kind: str | None) -> Tensor:
    """A tensor whose shape is given by an argument: a size, a sequence of sizes, or a tensor of sizes."""
    if is_int(shape):
        shape = (shape,)
    if isinstance(shape, tuple):
        return Tensor(tuple(Unknown() if is_int(size) and size < 0 else as_dim(size) for size in shape), kind)
    if type(shape) is Tensor and shape.shape is not None and len(shape.shape) == 1:
        rank = shape.shape[0]
        if is_int(rank) and rank <= MAX_RANK:
            return Tensor(unknowns(rank), kind)
    return Tensor(None, kind)


@function("ms.Tensor ms.tensor", role="convert")
def new_tensor(
    input_data: Value = None, dtype: Value = None, shape: Value = None, init: Value = None, *_: Value, **__: Value
) -> Tensor:
    return of_shape(shape, kind_of(dtype)) if input_data is None else array(input_data, dtype)


@function("ms.Parameter", role="convert")
def parameter(default_input: Value, name: Value = None, *_: Value, **__: Value) -> Tensor:
    return array(default_input)


@function("common.initializer.initializer", role="placeholder")
def initializer(init: Value, shape: Value = None, dtype: Value = None) -> Tensor:
    return (
        array(init)
        if type(init) is Tensor
        else of_shape(shape, None if isinstance(init, Unknown) else kind_of(dtype, "float"))
    )


@function(
    "Tensor.from_numpy ms.from_numpy mnp.asarray np.asarray np.asanyarray",
    role="convert",
)
def array(x: Value, dtype: Value = None, order: Value = None) -> Tensor:
    data = operand(x)
    return data.like(kind_of(dtype, data.dtype))


@function("ops.tuple_to_array", role="convert")
@stateless("ops.TupleToArray", role="convert")
def tuple_to_array(x: Value) -> Tensor:
    return operand(x).like()


@function("np.array mnp.array", role="convert")
def padded_array(x: Value, dtype: Value = None, copy: Value = True, *, ndmin: Value = 0, order: Value = None) -> Tensor:
    data = array(x, dtype)
    if is_int(ndmin) and ndmin <= len(data.tail):
        return data
    if is_int(ndmin) and ndmin <= MAX_RANK and data.shape is not None:
        return Tensor((1,) * (ndmin - len(data.shape)) + data.shape, data.dtype)
    return Tensor(None, data.dtype, data.tail)


@function("np.ascontiguousarray", role="convert")
def contiguous_array(x: Value, dtype: Value = None) -> Tensor:
    return padded_array(x, dtype, ndmin=1)


@function("ops.scalar_to_tensor ops.scalar_to_array", role="convert")
@stateless("ops.ScalarToTensor ops.ScalarToArray", role="convert")
def scalar_to_tensor(x: Value, dtype: Value = None) -> Tensor:
    return Tensor((), kind_of(dtype))


@function("Tensor.astype ndarray.astype ops.cast", role="convert")
@stateless("ops.Cast", role="convert")
def cast(x: Value, dtype: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like(kind_of(dtype))


@function("Tensor.to Tensor.type_as", role="convert")
def cast_to(x: Value, dtype: Value = None, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like(dtype.dtype if type(dtype) is Tensor else kind_of(dtype))


@function("Tensor.type", role="convert")
def cast_or_name_type(x: Value, dtype: Value = None) -> Tensor:
    if dtype is None:
        raise Undecided
    return cast(x, dtype)


@function(within("Tensor", "float half double bfloat16"), role="convert")
def to_float(x: Value) -> Tensor:
    return tensor(x).like("float")


@function(within("Tensor", "int long short byte"), role="convert")
def to_int(x: Value) -> Tensor:
    return tensor(x).like("int")


@function("Tensor.bool", role="convert")
def to_bool(x: Value) -> Tensor:
    return tensor(x).like("bool")


@function(
    within("Tensor", "copy clone contiguous value init_data"),
    "ops.deepcopy mint.clone mnp.copy ndarray.copy",
    role="convert",
)
def copy(x: Value, *_: Value, **__: Value) -> Tensor:
    data = tensor(x)
    return data.like(data.dtype)


@function("np.copy", role="convert")
def copy_as_array(x: Value, order: Value = None) -> Tensor:
    return array(x)


@function("Tensor.asnumpy Tensor.numpy", role="convert")
def to_numpy(x: Value) -> Tensor:
    result = copy(x)
    result.numpy = True
    return result


@function("ops.stop_gradient ops.depend", role="convert")
@stateless("ops.Depend ops.StopGradient", role="convert")
def pass_through(value: Value, expr: Value = None) -> Value:
    if type(value) is Tensor:
        result = value.like(value.dtype)
        result.numpy = value.numpy
        return result
    return tuple(map(pass_through, value)) if isinstance(value, tuple) else value


@function("ops.identity", role="convert")
@stateless("nn.Identity mint.nn.Identity ops.Identity", role="convert")
def identity(x: Value) -> Value:
    if isinstance(x, tuple):
        raise Undecided  # it may be a list, which must stay the same list
    return pass_through(x)
