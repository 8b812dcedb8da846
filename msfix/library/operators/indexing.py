"""Subscripts, and the operators that cut out a regular part of a tensor."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.binary import where
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import array, blurred, element_count, integers, position, replaced, unknowns
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, is_int, sub
from msfix.shapes.faults import BadIndex, Undecided
from msfix.shapes.indexing import subscript
from msfix.shapes.tensor import Tensor, tensor


@function("Tensor.__getitem__")
def getitem(x: Value, index: Value) -> Tensor:
    source, items = tensor(x), index if type(index) is tuple else (index,)
    if source.shape and all(is_int(item) or type(item) is slice for item in items):
        if len(items) > len(source.shape):
            raise BadIndex(f"{len(items)} indices are too many for {source}")
        for item, size in zip(items, source.shape, strict=False):
            if is_int(item) and is_int(size) and not -size <= item < size:
                raise BadIndex(f"index {int(item)} is out of range for an axis of {int(size)} in {source}")
    return subscript(source, index, numpy=False)


@function("ndarray.__getitem__")
def getitem_numpy(x: Value, index: Value) -> Tensor:
    return subscript(tensor(x), index, numpy=True)


@function("ops.slice")
@stateless("ops.Slice")
def slice_by_size(x: Value, begin: Value, size: Value) -> Tensor:
    source = tensor(x)
    if not isinstance(size, tuple):
        return blurred(source)
    starts = begin if isinstance(begin, tuple) and len(begin) == len(size) else unknowns(len(size))
    axes = zip(source.ranked(len(size)), starts, size, strict=True)
    dims = (sub(whole, as_dim(start)) if length == -1 else as_dim(length) for whole, start, length in axes)
    return Tensor(tuple(dims), source.dtype)


@function("ops.strided_slice")
def strided_slice(
    x: Value,
    begin: Value,
    end: Value,
    strides: Value,
    begin_mask: Value = 0,
    end_mask: Value = 0,
    ellipsis_mask: Value = 0,
    new_axis_mask: Value = 0,
    shrink_axis_mask: Value = 0,
) -> Tensor:
    source = tensor(x)
    if (ellipsis_mask, new_axis_mask) != (0, 0) or not is_int(shrink_axis_mask):
        return Tensor(None, source.dtype)
    masks = integers((begin_mask, end_mask))
    if not (isinstance(begin, tuple) and isinstance(end, tuple) and isinstance(strides, tuple) and masks):
        return Tensor(None, source.dtype) if shrink_axis_mask else blurred(source)
    if not len(begin) == len(end) == len(strides):
        raise Undecided
    index: list[Value] = []
    for at, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        part = slice(None if masks[0] >> at & 1 else start, None if masks[1] >> at & 1 else stop, step)
        index.append(0 if shrink_axis_mask >> at & 1 else part)
    return subscript(source, tuple(index))


@layer("ops.StridedSlice")
def strided_slice_primitive(
    begin_mask: Value = 0,
    end_mask: Value = 0,
    ellipsis_mask: Value = 0,
    new_axis_mask: Value = 0,
    shrink_axis_mask: Value = 0,
) -> Callable[..., Value]:
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    return lambda x, begin, end, strides: strided_slice(x, begin, end, strides, *masks)


@function("ops.narrow mint.narrow Tensor.narrow")
def narrow(x: Value, axis: Value, start: Value, length: Value) -> Tensor:
    return replaced(tensor(x), axis, (as_dim(length),))


@function("mint.select")
def select(x: Value, axis: Value, index: Value) -> Tensor:
    return replaced(tensor(x), axis, ())


def _diagonal_length(rows: Dim, columns: Dim, offset: Value) -> Dim:
    if is_int(rows) and is_int(columns) and is_int(offset):
        return max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
    return Unknown()


@function("Tensor.diagonal np.diagonal mnp.diagonal ndarray.diagonal")
def diagonal(x: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Tensor:
    source = array(x)
    if source.shape is None or not is_int(axis1) or not is_int(axis2):
        return blurred(source, -1)
    pair = position(axis1, len(source.shape)), position(axis2, len(source.shape))
    if pair[0] == pair[1]:
        raise Undecided
    length = _diagonal_length(source.shape[pair[0]], source.shape[pair[1]], offset)
    if length == 0:
        return Tensor()  # versions differ on the rank of an empty diagonal
    return Tensor((*(size for at, size in enumerate(source.shape) if at not in pair), length))


@function("ops.diagonal")
def diagonal_function(x: Value, offset: Value = 0, dim1: Value = 0, dim2: Value = 1) -> Tensor:
    return diagonal(x, offset, dim1, dim2)


@function("np.diag mnp.diag")
def diag_numpy(x: Value, k: Value = 0) -> Tensor:
    source = array(x)
    if source.shape is None:
        return Tensor()
    if len(source.shape) != 1:
        return diagonal(Tensor(source.ranked(2)), k)
    length = source.shape[0]
    side = length if k == 0 else length + abs(k) if is_int(length) and is_int(k) else Unknown()
    return Tensor((side, side))


@function("mint.diag")
def diag_mint(x: Value, diagonal: Value = 0) -> Tensor:
    return diag_numpy(x, diagonal)


@function("ops.diag")
@stateless("ops.Diag")
def diag(x: Value) -> Tensor:
    """Unlike NumPy's, it doubles the axes of any input."""
    source = tensor(x)
    return Tensor(None if source.shape is None else source.shape * 2, source.dtype, source.tail)


@function("Tensor.diag")
def diag_method(x: Value) -> Tensor:
    """For a vector only, where MindSpore's meaning and PyTorch's agree."""
    if tensor(x).shape is None or len(tensor(x).tail) != 1:
        raise Undecided
    return diag(x)


@function("ops.diag_embed")
def diag_embed(x: Value, offset: Value = 0) -> Tensor:
    """Without the options that move the two new axes."""
    return replaced(tensor(x), -1, diag_numpy(Tensor((tensor(x).axis(-1),)), offset).tail)


@function("ops.diagflat Tensor.diagflat")
def diagflat(x: Value, offset: Value = 0) -> Tensor:
    return diag_numpy(Tensor((element_count(tensor(x)),)), offset)


@function("Tensor.select")
def select_method(x: Value, first: Value, second: Value) -> Tensor:
    """Takes `(dim, index)` like `mint.select`, or `(condition, y)` like `ops.select`."""
    if is_int(first):
        return replaced(tensor(x), first, ())
    if type(first) is not Tensor:
        raise Undecided
    return where(first, x, second)
