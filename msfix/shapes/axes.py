"""Reading and replacing single axes of a tensor whose rank may be unknown."""

from __future__ import annotations

from collections.abc import Sequence

from msfix.shapes.dims import Dim, Shape, Unknown, Value, are_ints, is_int, product, same
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor

MAX_RANK = 64  # no backend goes higher, so a larger figure is a mistake that must not cost memory


def array(value: Value) -> Tensor:
    """The value as an operand of a function that, like NumPy's, also takes a list."""
    if type(value) is Tensor:
        return value
    if isinstance(value, tuple | list):
        return Tensor((len(value),)) if all(isinstance(item, int | float) for item in value) else Tensor()
    return tensor(value)


def unknowns(count: int) -> Shape:
    return tuple(Unknown() for _ in range(count))


def integers(value: Value) -> tuple[int, ...] | None:
    """One integer or a sequence of them as a tuple, or None if any is not known."""
    if isinstance(value, (tuple, list)):
        return tuple(value) if are_ints(value) else None
    return (value,) if is_int(value) else None


def spread(arguments: tuple[Value, ...]) -> Value:
    """The tuple meant by `f(2, 3)` or `f((2, 3))`. A lone unknown may be either, so it stays as it is."""
    if len(arguments) > 1 and isinstance(arguments[0], tuple):
        raise Undecided  # some methods ignore what follows a whole shape
    return arguments[0] if len(arguments) == 1 and not is_int(arguments[0]) else arguments


def position(axis: int, rank: int) -> int:
    """The axis counted from the front."""
    if not -rank <= axis < rank:
        raise Undecided
    return axis % rank


def trailing(x: Tensor, rank: int) -> Shape:
    """The known trailing axes, given that there are at least `rank`."""
    if len(x.tail) >= rank:
        return x.tail
    if rank > MAX_RANK:
        raise Undecided
    return (*(x.axis(index) for index in range(-rank, -len(x.tail))), *x.tail)


def rebuilt(x: Tensor, dims: Shape) -> Tensor:
    """A new tensor with `dims` in place of the known axes of `x`."""
    return Tensor(None, x.dtype, dims) if x.shape is None else Tensor(dims, x.dtype)


def blurred(x: Tensor, added: int = 0) -> Tensor:
    """A new tensor of which only the rank is known: `added` more than that of `x`."""
    if x.shape is None:
        return Tensor(None, x.dtype)
    if len(x.shape) + added < 0:
        raise Undecided
    return Tensor(unknowns(len(x.shape) + added), x.dtype)


def element_count(x: Tensor) -> Dim:
    return Unknown() if x.shape is None else product(x.shape)


def size_along(x: Tensor, axis: Value) -> Dim:
    return x.axis(axis) if is_int(axis) else Unknown()


def replaced(x: Tensor, axis: Value, sizes: Shape) -> Tensor:
    """A new tensor with any number of axes in place of one."""
    if not is_int(axis):
        return blurred(x, len(sizes) - 1)
    if x.shape is None and axis >= 0:
        # The tail may start at the very front, so only this much of it is surely behind the axis.
        return rebuilt(x, x.tail[axis + 1 :])
    dims = trailing(x, -axis)
    at = position(axis, len(dims))
    return rebuilt(x, (*dims[:at], *sizes, *dims[at + 1 :]))


def inserted(x: Tensor, axis: Value, size: Dim) -> Tensor:
    """A new tensor with one more axis, which is `axis` of the result."""
    if not is_int(axis):
        return blurred(x, 1)
    if x.shape is None and axis >= 0:
        return rebuilt(x, x.tail[axis:])
    dims = trailing(x, -axis - 1)
    at = position(axis, len(dims) + 1)
    return rebuilt(x, (*dims[:at], size, *dims[at:]))


def common(candidates: Sequence[Tensor]) -> Tensor:
    """What holds whichever of the candidates is the result."""
    if not candidates:
        raise Undecided
    first, *others = candidates
    columns = zip(*(reversed(candidate.tail) for candidate in candidates), strict=False)
    dims = tuple(size if all(same(size, other) for other in rest) else Unknown() for size, *rest in columns)[::-1]
    dtype = first.dtype if all(other.dtype == first.dtype for other in others) else None
    if all(candidate.shape is not None and len(candidate.shape) == len(dims) for candidate in candidates):
        return Tensor(dims, dtype)
    return Tensor(None, dtype, dims)
