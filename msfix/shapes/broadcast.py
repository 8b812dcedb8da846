"""NumPy-style broadcasting over shapes that may be partly unknown."""

from __future__ import annotations

from msfix.shapes.dims import Dim, Shape, Unknown, differ, same
from msfix.shapes.faults import NoBroadcast
from msfix.shapes.tensor import Tensor


def broadcast(a: Tensor, b: Tensor) -> Tensor:
    """The result of an elementwise operator on `a` and `b`. Its dtype is left unknown."""
    if b.shape == () or (_has_same_axes(a, b) if a.shape is None else a.shape == b.shape):
        return a.like()
    if a.shape == ():
        return b.like()
    if not a.tail and not b.tail:
        return Tensor()
    rank = max(len(a.tail), len(b.tail))
    dims = list(map(_stretch, _padded(a, rank), _padded(b, rank)))
    clashed = None in dims
    shape: Shape = tuple([Unknown() if size is None else size for size in dims] if clashed else dims)  # type: ignore[arg-type]
    result = Tensor(tail=shape) if a.shape is None or b.shape is None else Tensor(shape)
    if clashed:
        raise NoBroadcast(f"cannot broadcast {a} with {b}", result)
    for kept, other in ((a, b), (b, a)):
        # `like` also keeps the leading sizes that were read from a tensor of unknown rank.
        if kept.shape is None and other.shape is not None and shape == kept.tail:
            return kept.like()
    return result


def _has_same_axes(a: Tensor, b: Tensor) -> bool:
    return a is b or (a._axes is not None and a._axes is b._axes)


def _padded(x: Tensor, rank: int) -> Shape:
    missing = rank - len(x.tail)
    if x.shape is None and missing:
        return (*[Unknown() for _ in range(missing)], *x.tail)
    return (1,) * missing + x.tail


def _may_be_one(dim: Dim) -> bool:
    return dim == 1 if isinstance(dim, int) else dim.coefficient == 1


def _stretch(left: Dim, right: Dim) -> Dim | None:
    """The size of one axis of the result, or None if the two sizes provably clash."""
    if left is right or right == 1 or same(left, right):
        return left
    if left == 1:
        return right
    if isinstance(left, Unknown) and _may_be_one(left):
        return left.derive() if _may_be_one(right) else right
    if _may_be_one(right):
        return left
    if differ(left, right):
        return None
    return right if isinstance(right, int) else left
