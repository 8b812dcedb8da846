"""Operators that join several tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from msfix.library.registry import function, layer
from msfix.shapes.axes import array, blurred, element_count, inserted, position, trailing, unknowns
from msfix.shapes.dims import Dim, Shape, Unknown, Value, add, differ, is_int
from msfix.shapes.faults import ConcatShape, Fault, Undecided
from msfix.shapes.tensor import Tensor, tensor


def _operands(tensors: Value) -> list[Tensor] | None:
    if not isinstance(tensors, tuple):
        return None
    if not tensors:
        raise Undecided
    return [array(item) for item in tensors]


def _dtype(parts: Sequence[Tensor]) -> str | None:
    return parts[0].dtype if all(part.dtype == parts[0].dtype for part in parts) else None


def _listed(parts: Sequence[Tensor]) -> str:
    shapes = list(dict.fromkeys(map(repr, parts))) if len(parts) > 4 else list(map(repr, parts))
    return f"{', '.join(shapes[:-1])} and {shapes[-1]}" if len(shapes) > 1 else shapes[0]


def _aligned(parts: Sequence[Tensor], verb: str, least: int = 0) -> tuple[list[Shape], bool]:
    """As many trailing axes of each part as are known of any, and whether those are all the axes."""
    rank = max(len(part.tail) for part in parts)
    ranks = {len(part.shape) for part in parts if part.shape is not None}
    if not ranks:
        return [trailing(part, max(rank, least)) for part in parts], False
    if ranks != {rank}:
        raise ConcatShape(f"cannot {verb} {_listed(parts)}: their ranks differ", Tensor())
    return [part.ranked(rank) for part in parts], True


def _shared(sizes: Shape) -> Dim | None:
    """The one size that these must all be, or None if two provably differ."""
    best = next((size for size in sizes if isinstance(size, int)), sizes[0])
    return None if any(differ(best, size) for size in sizes) else best


def _joined_alike(parts: Sequence[Tensor], axis: int) -> Tensor | None:
    """The commonest case: known ranks, and the very same sizes on the other axes."""
    first = parts[0].shape
    if first is None or not -len(first) <= axis < len(first):
        return None
    at = axis % len(first)
    before, after, sizes = first[:at], first[at + 1 :], []
    for part in parts:
        shape = part.shape
        if shape is None or len(shape) != len(first) or shape[:at] != before or shape[at + 1 :] != after:
            return None
        sizes.append(shape[at])
    return Tensor((*before, reduce(add, sizes), *after), _dtype(parts))


def _joined(parts: Sequence[Tensor], axis: int) -> Tensor:
    if (plain := _joined_alike(parts, axis)) is not None:
        return plain
    shapes, ranked = _aligned(parts, "concatenate", -axis)
    columns = list(zip(*shapes, strict=True))
    # Counted from the front of an unknown rank, the axis may be any of the first known ones.
    joined = position(axis, len(columns)) if ranked or axis < 0 else None
    if joined is None:
        columns = columns[axis + 1 :]
    sizes = [reduce(add, column) if at == joined else _shared(column) for at, column in enumerate(columns)]
    return _checked(parts, sizes, ranked, lambda: f"cannot concatenate {_listed(parts)} along axis {axis}")


def _checked(parts: Sequence[Tensor], sizes: list[Dim | None], ranked: bool, message: Callable[[], str]) -> Tensor:
    dims = tuple(Unknown() if size is None else size for size in sizes)
    result = Tensor(dims if ranked else None, _dtype(parts), dims)
    if None in sizes:
        # The axis may be what is wrong, and then so is the sum along it.
        raise ConcatShape(message(), blurred(result))
    return result


@function("ops.concat ops.cat mint.cat mint.concat", role="concat")
def concat(tensors: Value, axis: Value = 0) -> Tensor:
    parts = _operands(tensors)
    if parts is None:
        return Tensor()
    if not is_int(axis):
        return blurred(next((part for part in parts if part.shape not in (None, (0,))), Tensor())).like(_dtype(parts))
    if any(part.shape == (0,) for part in parts) and any(part.shape is None or len(part.tail) > 1 for part in parts):
        return Tensor()  # kernels that follow PyTorch skip an empty vector
    return _joined(parts, axis)


@layer("ops.Concat", role="concat")
def concat_primitive(axis: Value = 0) -> Callable[..., Value]:
    return lambda tensors: concat(tensors, axis)


@function("np.concatenate mnp.concatenate", role="concat")
def concatenate(arrays: Value, axis: Value = 0) -> Tensor:
    parts = _operands(arrays)
    if axis is None:
        return Tensor(unknowns(1)) if parts is None else _joined([_flat(part) for part in parts], 0)
    return concat(arrays, axis) if is_int(axis) else Tensor()  # an unknown axis may be None


def _flat(x: Tensor) -> Tensor:
    return Tensor((element_count(x),), x.dtype)


@function("np.append mnp.append", role="concat")
def append(arr: Value, values: Value, axis: Value = None) -> Tensor:
    return concatenate((arr, values), axis)


@function("ops.stack mint.stack mnp.stack np.stack", role="concat")
def stack(tensors: Value, axis: Value = 0) -> Tensor:
    parts = _operands(tensors)
    if parts is None or any(0 in part.tail for part in parts):
        return Tensor()  # mindspore.numpy does not compare the shapes when one is empty
    shapes, ranked = _aligned(parts, "stack")
    sizes = [_shared(column) for column in zip(*shapes, strict=True)]
    try:
        each = _checked(parts, sizes, ranked, lambda: f"cannot stack {_listed(parts)}: their shapes differ")
    except Fault as fault:
        fault.result = blurred(tensor(fault.result), 1)
        raise
    return inserted(each, axis, len(parts))


@layer("ops.Stack", role="concat")
def stack_primitive(axis: Value = 0) -> Callable[..., Value]:
    return lambda tensors: stack(tensors, axis)


def _promoted(tensors: Value, promote: Callable[[Shape], Shape], axis: int) -> Tensor:
    """Concatenation after each operand of a low rank is given more axes."""
    parts = _operands(tensors)
    if parts is None:
        return Tensor()
    return concat(
        tuple(Tensor() if part.shape is None else Tensor(promote(part.shape), part.dtype) for part in parts), axis
    )


@function("ops.vstack mnp.vstack np.vstack", role="concat")
def vstack(tensors: Value) -> Tensor:
    return _promoted(tensors, lambda shape: (1, 1, *shape)[-max(len(shape), 2) :], 0)


@function("ops.hstack mint.hstack mnp.hstack np.hstack", role="concat")
def hstack(tensors: Value) -> Tensor:
    ranks = [len(part.shape) for part in _operands(tensors) or () if part.shape is not None]
    return _promoted(tensors, lambda shape: shape or (1,), 1 if ranks and ranks[0] > 1 else 0)


@function("ops.column_stack mnp.column_stack np.column_stack", role="concat")
def column_stack(tensors: Value) -> Tensor:
    return _promoted(tensors, lambda shape: (*shape, 1, 1)[: max(len(shape), 2)], 1)


@function("ops.dstack mint.dstack mnp.dstack np.dstack", role="concat")
def dstack(tensors: Value) -> Tensor:
    return _promoted(tensors, _with_depth, 2)


def _with_depth(shape: Shape) -> Shape:
    return (1, *shape, 1) if len(shape) == 1 else (*shape, 1, 1, 1)[: max(len(shape), 3)]
