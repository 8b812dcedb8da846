"""What a layer requires of its input's rank and sizes, and what is learned when it accepts the input."""

from __future__ import annotations

from msfix.shapes.dims import Dim, Shape, Unknown, same
from msfix.shapes.faults import Undecided, WrongRank
from msfix.shapes.tensor import Tensor


def accept(x: Tensor, ranks: tuple[int, ...]) -> Tensor:
    """`x` as a layer that takes only these ranks (ascending) sees it, so with at least `ranks[0]` known axes."""
    if x.shape is not None:
        if len(x.shape) not in ranks:
            expected = " or ".join(map(str, ranks))
            message = f"the input must have {expected} axes, but {x} has {len(x.shape)}"
            raise WrongRank(message, Tensor(), arrived=len(x.shape), expected=ranks)
        return x
    possible = [rank for rank in ranks if rank >= len(x.tail)]
    if not possible:
        raise Undecided
    if len(possible) == 1:
        return Tensor(x.ranked(possible[0]))
    return x if len(x.tail) == possible[0] else Tensor(tail=trailing(x, possible[0]))


def trailing(x: Tensor, count: int) -> Shape:
    """The last `count` sizes."""
    return tuple(x.axis(index) for index in range(-count, 0))


def with_trailing(x: Tensor, sizes: Shape, replaced: int | None = None) -> Tensor:
    """A new tensor with `sizes` in place of as many last axes, or of the last `replaced` axes."""
    kept = max(len(x.tail) - (len(sizes) if replaced is None else replaced), 0)
    dims = x.tail[:kept] + sizes
    return Tensor(tail=dims) if x.shape is None else Tensor(dims)


def best_known(arrived: Dim, declared: Dim) -> Dim:
    """The more telling of two sizes that must be equal."""
    if isinstance(arrived, int):
        return arrived
    return declared if isinstance(declared, int) or declared.name or declared.factors else arrived


def either(a: Dim, b: Dim) -> Dim:
    """A size that is one of these two."""
    return a if same(a, b) else Unknown()
