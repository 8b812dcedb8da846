"""Operators that reorder axes, or elements along an axis."""

from __future__ import annotations

from msfix.library.overloads import by_version
from msfix.library.registry import function, stateless
from msfix.shapes.axes import array, blurred, integers, position, rebuilt, spread, trailing, unknowns
from msfix.shapes.dims import Unknown, Value, is_int
from msfix.shapes.faults import Undecided, WrongRank
from msfix.shapes.tensor import Tensor, tensor


@function("ops.permute mint.permute", role="permute")
def permute(x: Value, axis: Value) -> Tensor:
    source = array(x)
    if not isinstance(axis, tuple) or not axis:
        return blurred(source)
    rank = len(axis)
    if source.shape is not None and len(source.shape) != rank:
        message = f"the permutation has {rank} axes, but the input {source} has {len(source.shape)}"
        result = Tensor(unknowns(rank), source.dtype)
        raise WrongRank(message, result, arrived=len(source.shape), expected=(rank,))
    dims = source.ranked(rank)
    order = [position(at, rank) if is_int(at) else None for at in axis]
    if None not in order and len(set(order)) < rank:
        raise Undecided
    return Tensor(tuple(Unknown() if at is None else dims[at] for at in order), source.dtype)


@function("ops.transpose", role="permute")
@stateless("ops.Transpose", role="permute")
def transpose(x: Value, axis: Value = None, *, input_perm: Value = None) -> Tensor:
    return permute(x, input_perm if axis is None else axis)


@function("Tensor.T ndarray.T", role="permute")
def reverse_axes(x: Value) -> Tensor:
    source = array(x)
    return Tensor(None if source.shape is None else source.shape[::-1], source.dtype)


@function("np.transpose mnp.transpose", role="permute")
def transpose_numpy(x: Value, axis: Value = None) -> Tensor:
    return reverse_axes(x) if axis is None else permute(x, axis)


@function("Tensor.permute ndarray.transpose", role="permute")
def permute_method(x: Value, *order: Value, axis: Value = None) -> Tensor:
    return transpose_numpy(x, spread(order) if order else axis)


@function("Tensor.transpose", role="permute")
def transpose_method(x: Value, *order: Value, dim0: Value = None, dim1: Value = None, axis: Value = None) -> Tensor:
    if dim1 is not None:
        return swapaxes(x, order[0] if order else dim0, dim1)
    if len(order) != 2:
        return permute_method(x, *order, axis=axis)
    source = tensor(x)
    # Two axes were a whole permutation, so (0, 1) changed nothing; now they are swapped.
    return by_version(lambda: permute(Tensor(source.ranked(2), source.dtype), order), lambda: swapaxes(x, *order))


@function("ops.swapaxes mint.swapaxes Tensor.swapaxes", role="permute")
def swapaxes(x: Value, axis0: Value, axis1: Value) -> Tensor:
    source = array(x)
    if not is_int(axis0) or not is_int(axis1):
        return blurred(source)
    low, high = sorted((axis0, axis1))
    if source.shape is None and high >= 0:
        return rebuilt(source, source.tail[high + 1 :] if low >= 0 else ())
    dims = list(trailing(source, -low))
    first, second = position(axis0, len(dims)), position(axis1, len(dims))
    dims[first], dims[second] = dims[second], dims[first]
    return rebuilt(source, tuple(dims))


@function("mint.transpose ops.swapdims Tensor.swapdims", role="permute")
def swapdims(x: Value, dim0: Value, dim1: Value) -> Tensor:
    return swapaxes(x, dim0, dim1)


@function("np.swapaxes mnp.swapaxes ndarray.swapaxes", role="permute")
def swapaxes_numpy(x: Value, axis1: Value, axis2: Value) -> Tensor:
    return swapaxes(x, axis1, axis2)


@function("ops.adjoint Tensor.adjoint", role="permute")
def adjoint(x: Value) -> Tensor:
    return swapaxes(x, -1, -2)


@function("ops.rot90 Tensor.rot90")
def rotate(x: Value, k: Value = 1, axis: Value = (0, 1)) -> Tensor:
    if not is_int(k) or not isinstance(axis, tuple) or len(axis) != 2:
        return blurred(tensor(x))
    return swapaxes(x, *axis) if k % 2 else reorder_elements(x)


@function("ops.t mint.t Tensor.t", role="permute")
def transpose_matrix(x: Value) -> Tensor:
    source = tensor(x)
    return reverse_axes(source) if len(source.tail) <= 2 else blurred(source)


@function("ops.moveaxis ops.movedim Tensor.moveaxis Tensor.movedim np.moveaxis mnp.moveaxis", role="permute")
def moveaxis(x: Value, source: Value, destination: Value) -> Tensor:
    operand = array(x)
    moved, places = integers(source), integers(destination)
    if not moved or not places or (operand.shape is None and max(moved + places) >= 0):
        return blurred(operand)
    dims = trailing(operand, -min(moved + places))
    moved, places = (tuple(position(at, len(dims)) for at in axes) for axes in (moved, places))
    if not len(set(moved)) == len(set(places)) == len(moved) == len(places):
        raise Undecided
    result = [size for at, size in enumerate(dims) if at not in moved]
    for place, at in sorted(zip(places, moved, strict=True)):
        result.insert(place, dims[at])
    return rebuilt(operand, tuple(result))


@function(
    "ops.roll mint.roll mnp.roll np.roll Tensor.roll ops.flip mint.flip mnp.flip np.flip Tensor.flip",
    "ops.fliplr ops.flipud np.fliplr np.flipud ops.reverse Tensor.reverse ops.reverse_sequence",
    "Tensor.fliplr Tensor.flipud ops.shuffle ops.fftshift ops.ifftshift",
)
@stateless("ops.Roll nn.Roll ops.ReverseV2 ops.ReverseSequence ops.RandomShuffle")
def reorder_elements(x: Value, *_: Value, **__: Value) -> Tensor:
    source = array(x)
    return source.like(source.dtype)
