"""Operators that cut a tensor into pieces. Each is undecided unless the number of pieces is known."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

from msfix.library.registry import function, layer
from msfix.shapes.axes import array, replaced, size_along
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, exact_div, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.indexing import slice_length
from msfix.shapes.tensor import Tensor, tensor

Pieces = tuple[Tensor, ...]

_MOST_PIECES = 512


def _count(value: Value) -> int:
    if not is_int(value) or not 0 < value <= _MOST_PIECES:
        raise Undecided
    return value


def _pieces(x: Tensor, axis: Value, sizes: Sequence[Dim]) -> Pieces:
    return tuple(replaced(x, axis, (size,)) for size in sizes)


def _equal_pieces(x: Tensor, axis: Value, count: Value) -> Pieces:
    total, count = size_along(x, axis), _count(count)
    size = total if count == 1 else exact_div(total, count)
    if size is None and is_int(total):
        raise Undecided
    return _pieces(x, axis, [Unknown() if size is None else size] * count)


@layer("ops.Split")
def split_primitive(axis: Value = 0, output_num: Value = 1) -> Callable[..., Value]:
    return lambda x: _equal_pieces(tensor(x), axis, output_num)


@function("ops.split mint.split Tensor.split")
def split(x: Value, split_size_or_sections: Value = None, axis: Value = 0, *, split_size: Value = None) -> Pieces:
    source = tensor(x)
    sections = split_size if split_size_or_sections is None else split_size_or_sections
    if isinstance(sections, tuple):
        return _pieces(source, axis, [Unknown() if size == -1 else as_dim(size) for size in sections])
    total, size = size_along(source, axis), as_dim(sections)
    if is_int(total) and is_int(size) and size > 0 and total % size:
        whole = _count(total // size + 1) - 1
        return _pieces(source, axis, [size] * whole + [total % size])
    return _pieces(source, axis, [size] * _count(exact_div(total, size)))


@function("ops.chunk mint.chunk Tensor.chunk")
def chunk(x: Value, chunks: Value, axis: Value = 0) -> Pieces:
    source = tensor(x)
    total = size_along(source, axis)
    if total == 0:
        raise Undecided  # spellings differ on how many empty pieces they give
    chunks = _count(chunks)
    if exact_div(total, chunks) is not None:
        return _equal_pieces(source, axis, chunks)
    if not is_int(total):
        raise Undecided  # an uneven size can give fewer pieces than were asked for
    return split(source, total // chunks + 1, axis)


def _cut_at(x: Tensor, axis: Value, indices: tuple[Value, ...]) -> Pieces:
    total = size_along(x, axis)
    return _pieces(x, axis, [slice_length(total, slice(*bounds)) for bounds in pairwise((None, *indices, None))])


@function("np.split mnp.split")
def split_numpy(x: Value, indices_or_sections: Value, axis: Value = 0) -> Pieces:
    if isinstance(indices_or_sections, tuple):
        return _cut_at(array(x), axis, indices_or_sections)
    return _equal_pieces(array(x), axis, indices_or_sections)


@function("ops.tensor_split Tensor.tensor_split np.array_split mnp.array_split")
def tensor_split(x: Value, indices_or_sections: Value, axis: Value = 0) -> Pieces:
    source = array(x)
    total = size_along(source, axis)
    if isinstance(indices_or_sections, tuple) or exact_div(total, _count(indices_or_sections)) is not None:
        return split_numpy(source, indices_or_sections, axis)
    count = _count(indices_or_sections)
    if not is_int(total) or total < count:
        raise Undecided  # versions differ on how many empty pieces they add
    size, longer = divmod(total, count)
    return _pieces(source, axis, [size + 1] * longer + [size] * (count - longer))


@function("ops.unstack ops.unbind mint.unbind Tensor.unbind")
def unstack(x: Value, axis: Value = 0) -> Pieces:
    source = tensor(x)
    return tuple(replaced(source, axis, ()) for _ in range(_count(size_along(source, axis))))


@layer("ops.Unstack")
def unstack_primitive(axis: Value = 0, num: Value = None) -> Callable[..., Value]:
    return lambda x: unstack(x, axis)
