"""Operators that regroup axes and keep the elements in order."""

from __future__ import annotations

from collections.abc import Callable

from msfix.catalogue.versions import behaves_as_newest
from msfix.library.registry import function, layer, stateless
from msfix.shapes import reshape as regroup
from msfix.shapes.axes import array, blurred, element_count, inserted, integers, replaced, size_along, spread, unknowns
from msfix.shapes.dims import Unknown, Value, as_dim, is_int, same
from msfix.shapes.faults import Fault, Undecided, WrongRank
from msfix.shapes.tensor import Tensor, tensor

_HIGHEST_RANK = 8


@function("ops.reshape mint.reshape", role="reshape")
@stateless("ops.Reshape", role="reshape")
def reshape(x: Value, shape: Value) -> Tensor:
    source = array(x)
    if isinstance(shape, tuple):
        return regroup.reshape(source, tuple(map(as_dim, shape)))
    return Tensor(None, source.dtype)


@function("Tensor.view Tensor.reshape", role="reshape")
def reshape_method(x: Value, *shape: Value) -> Tensor:
    target = spread(shape)
    if isinstance(target, tuple):
        return reshape(x, target)
    if isinstance(target, Unknown) and same(target, element_count(tensor(x))):
        return reshape(x, shape)
    return Tensor()  # a whole shape, one size, or a dtype to view the bytes as


@function("ndarray.reshape", role="reshape")
def reshape_array(x: Value, *shape: Value, order: Value = "C") -> Tensor:
    return reshape_method(x, *shape)


@function("np.reshape mnp.reshape", role="reshape")
def reshape_numpy(
    x: Value, shape: Value = None, order: Value = "C", *, newshape: Value = None, new_shape: Value = None
) -> Tensor:
    target = next((given for given in (shape, newshape, new_shape) if given is not None), None)
    return reshape(x, (target,) if is_int(target) else target)


@function("Tensor.view_as Tensor.reshape_as")
def reshape_as(x: Value, y: Value) -> Tensor:
    source, model = tensor(x), tensor(y)
    return model.like(source.dtype) if model.shape is None else regroup.reshape(source, model.shape)


@function("ops.ravel mint.ravel mnp.ravel np.ravel Tensor.ravel ndarray.ravel ndarray.flatten", role="flatten")
def ravel(x: Value, order: Value = "C") -> Tensor:
    source = array(x)
    return Tensor((element_count(source),), source.dtype)


@function("mint.flatten", role="flatten")
def flatten_axes(x: Value, start_dim: Value = 0, end_dim: Value = -1) -> Tensor:
    source = tensor(x)
    if not is_int(start_dim) or not is_int(end_dim):
        return Tensor(None, source.dtype)
    return ravel(source) if source.shape == () else regroup.flatten(source, start_dim, end_dim)


@function("ops.flatten", role="flatten")
def flatten(x: Value, order: Value = "C", *, start_dim: Value = 1, end_dim: Value = -1) -> Tensor:
    source = tensor(x)
    if order != "C" and (start_dim, end_dim) != (0, -1):
        return Tensor(None, source.dtype)  # column-major order also moves the axes that stay
    if start_dim == 1 and len(source.tail) < 2:
        # Unlike the Cell, this lets a vector through, so an unknown rank stays unknown.
        return Tensor(None, source.dtype, unknowns(1)) if source.shape is None else ravel(source)
    return flatten_axes(source, start_dim, end_dim)


@function("Tensor.flatten", role="flatten")
def flatten_method(x: Value, start_dim: Value = 0, end_dim: Value = -1, *, order: Value = "C") -> Tensor:
    if isinstance(start_dim, str):
        order, start_dim = start_dim, 0
    return flatten(x, order, start_dim=start_dim, end_dim=end_dim)


@layer("nn.Flatten mint.nn.Flatten", role="flatten")
def flatten_cell(start_dim: Value = 1, end_dim: Value = -1) -> Callable[..., Value]:
    def forward(x: Value) -> Tensor:
        source = tensor(x)
        if source.shape is not None and is_int(start_dim) and 0 < len(source.shape) <= start_dim:
            message = f"Flatten needs at least {start_dim + 1} axes, but the input is {source}"
            ranks = tuple(range(start_dim + 1, _HIGHEST_RANK + 1))
            raise WrongRank(message, Tensor(), arrived=len(source.shape), expected=ranks)
        return flatten_axes(source, start_dim, end_dim)

    return forward


@stateless("ops.Flatten", role="flatten")
def flatten_primitive(x: Value) -> Tensor:
    source = tensor(x)
    if source.shape is not None and len(source.shape) == 1:
        return Tensor((*source.shape, 1), source.dtype)
    return regroup.flatten(source, 1, -1)


@layer("nn.Unflatten")
def unflatten_cell(axis: Value, unflattened_size: Value) -> Callable[..., Value]:
    def forward(x: Value) -> Tensor:
        source = tensor(x)
        if not isinstance(unflattened_size, tuple):
            return Tensor(None, source.dtype)
        try:
            parts = reshape(Tensor((size_along(source, axis),)), unflattened_size)
        except Fault as fault:
            fault.result = replaced(source, axis, unknowns(len(unflattened_size)))
            raise
        return replaced(source, axis, parts.tail)

    return forward


def _squeeze(x: Value, axis: Value, strict: bool) -> Tensor:
    source = array(x)
    axes = integers(axis)
    if axis is not None and not axes:
        return Tensor(None, source.dtype)
    return regroup.squeeze(source, axes, strict)


@function("Tensor.squeeze mnp.squeeze")
def squeeze_method(x: Value, axis: Value = None) -> Tensor:
    # The oldest version rejects an axis whose size is not 1; the newest leaves it in place.
    return _squeeze(x, axis, strict=behaves_as_newest() is False)


@function("ops.squeeze mint.squeeze")
def squeeze(x: Value, axis: Value = None) -> Tensor:
    return squeeze_method(x, None if axis == () else axis)


@function("np.squeeze ndarray.squeeze")
def squeeze_numpy(x: Value, axis: Value = None) -> Tensor:
    return _squeeze(x, axis, strict=True)


@layer("ops.Squeeze")
def squeeze_primitive(axis: Value = ()) -> Callable[..., Value]:
    return lambda x: squeeze(x, axis)


@function("ops.expand_dims ops.unsqueeze mint.unsqueeze Tensor.expand_dims Tensor.unsqueeze")
@stateless("ops.ExpandDims")
def unsqueeze(x: Value, axis: Value) -> Tensor:
    if isinstance(axis, tuple):
        raise Undecided
    return inserted(tensor(x), axis, 1)


@function("np.expand_dims mnp.expand_dims")
def expand_dims(x: Value, axis: Value) -> Tensor:
    result = array(x)
    axes = integers(axis)
    if not axes:
        return blurred(result, len(axis)) if isinstance(axis, tuple) else Tensor(None, result.dtype)
    if result.shape is not None:
        rank = len(result.shape) + len(axes)
        axes = tuple(at + rank if -rank <= at < 0 else at for at in axes)
    elif min(axes) < 0 <= max(axes):
        return Tensor(None, result.dtype)
    # Working away from the end that the axes count from keeps the earlier ones in place.
    for at in sorted(axes, key=abs):
        result = inserted(result, at, 1)
    return result


@function("ops.view_as")
def view_as_function(x: Value, y: Value) -> Tensor:
    return tensor(y).like(tensor(x).dtype)


@function("ops.view_as_real")
def view_as_real(x: Value) -> Tensor:
    return inserted(tensor(x).like("float"), -1, 2)
