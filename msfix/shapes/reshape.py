"""Regrouping the elements of a tensor: reshape, flatten and squeeze."""

from __future__ import annotations

from math import prod
from typing import Any

from msfix.shapes.axes import MAX_RANK, position, rebuilt, trailing, unknowns
from msfix.shapes.dims import Dim, Shape, Unknown, exact_div, is_int, monomial, mul, product, same, show, show_shape
from msfix.shapes.faults import Fault, ReshapeSize, Undecided
from msfix.shapes.tensor import Tensor

_INT = frozenset({int})


def reshape(x: Tensor, target: Shape) -> Tensor:
    """`x` in the target shape, of which one size may be -1."""
    if x.shape and _INT.issuperset(map(type, x.shape + target)) and (known := _of_integers(x.shape, target)):
        return Tensor(known, x.dtype)
    free = [at for at, size in enumerate(target) if isinstance(size, int) and size < 0]
    if free and (len(free) > 1 or target[free[0]] != -1):
        raise Undecided
    dims = list(target)
    if 0 in target or 0 in x.tail:
        # Nothing cancels against zero, and versions differ on which empty tensors they take.
        return Tensor(tuple(Unknown() if size == -1 else size for size in dims), x.dtype)
    have, want = _uncancelled(x, [size for size in target if size != -1])
    if not _may_equal(have, mul(want, Unknown()) if free else want):
        raise _size_fault(x, target)
    if free:
        quotient = have if want == 1 else exact_div(have, want)
        dims[free[0]] = Unknown() if quotient is None else quotient
    elif is_int(have) and isinstance(want, Unknown):
        _solve(dims, have, want)
    return Tensor(tuple(dims), x.dtype)


def _of_integers(shape: Any, target: Any) -> Shape | None:
    """The commonest case: plain integers that fit. None for any other."""
    have, want = prod(shape), prod(target)
    if have <= 0 or want == 0 or min(target, default=-2) < -1 or target.count(-1) > 1:
        return None
    if want > 0:
        return target if want == have else None
    at = target.index(-1)
    return None if have % want else (*target[:at], have // -want, *target[at + 1 :])


def _uncancelled(x: Tensor, sizes: list[Dim]) -> tuple[Dim, Dim]:
    """Both element counts without the axes that they share, so that what is left keeps its origins."""
    have = [Unknown(), *x.tail] if x.shape is None else list(x.shape)
    want = []
    for size in sizes:
        for at, dim in enumerate(have):
            if same(size, dim):
                del have[at]
                break
        else:
            want.append(size)
    return product(have), product(want)


def _may_equal(a: Dim, b: Dim) -> bool:
    """Whether some positive integers for the unknowns make the two counts equal."""
    (left, left_factors), (right, right_factors) = monomial(a), monomial(b)
    left_grows = any(left_factors.count(factor) > right_factors.count(factor) for factor in left_factors)
    right_grows = any(right_factors.count(factor) > left_factors.count(factor) for factor in right_factors)
    if left_grows:
        return right_grows or right % left == 0
    return left % right == 0 if right_grows else left == right


def _solve(dims: list[Dim], have: int, want: Unknown) -> None:
    """If one unknown size is all that is open, the element count decides it."""
    for at, size in enumerate(dims):
        rest = exact_div(want, size) if isinstance(size, Unknown) else None
        if is_int(rest) and (solved := exact_div(have, rest)) is not None:
            dims[at] = solved
            return


def _size_fault(x: Tensor, target: Shape) -> Fault:
    count = product(x.tail)
    held = f", which has {show(count)} elements," if x.shape is not None and is_int(count) else ""
    dims = [Unknown() if size == -1 else size for size in target]
    if dims and not (x.shape and same(dims[0], x.shape[0])):
        dims[0] = Unknown()  # a hard-coded batch may be the mistake
    message = f"cannot reshape {x}{held} to {show_shape(target)}"
    return ReshapeSize(message, Tensor(tuple(dims), x.dtype), target=target)


def flatten(x: Tensor, start: int, end: int) -> Tensor:
    """`x` with the axes from `start` to `end` merged. Both must exist."""
    if x.shape is None and (start >= 0 or end >= 0):
        if end >= 0:
            return rebuilt(x, x.tail[end + 1 :])
        if max(start, -end) > MAX_RANK:
            raise Undecided
        behind = tuple(x.axis(index) for index in range(end + 1, 0))
        return Tensor((*(x.axis(index) for index in range(start)), *unknowns(1), *behind), x.dtype)
    dims = trailing(x, -start)
    first, last = position(start, len(dims)), position(end, len(dims))
    if first > last:
        raise Undecided
    return rebuilt(x, (*dims[:first], product(dims[first : last + 1]), *dims[last + 1 :]))


def squeeze(x: Tensor, axes: tuple[int, ...] | None, strict: bool) -> Tensor:
    """`x` without those of the axes that have size 1. If `strict`, a named axis of another size raises."""
    if axes is None:
        dims, chosen, strict = x.tail, set(range(len(x.tail))), False
    elif x.shape is None and max(axes) >= 0:
        return rebuilt(x, x.tail[max(axes) + 1 :] if min(axes) >= 0 else ())
    else:
        dims = trailing(x, -min(axes))
        chosen = {position(axis, len(dims)) for axis in axes}
    kept: list[Dim] = []
    ranked = x.shape is not None
    for at, size in enumerate(dims):
        may_be_one = monomial(size)[0] == 1
        if at in chosen and strict and not may_be_one:
            raise Undecided
        if at not in chosen or not may_be_one:
            kept.append(size)
        elif isinstance(size, Unknown) and not strict:
            kept, ranked = [], False  # the axis may stay or go
    return Tensor(tuple(kept), x.dtype) if ranked else Tensor(None, x.dtype, tuple(kept))
