"""Shapes of matrix products and contractions."""

from __future__ import annotations

from collections import Counter

from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Dim, Shape, differ, show
from msfix.shapes.faults import Fault, MatmulInner, NoBroadcast, Undecided
from msfix.shapes.tensor import Tensor, tensor


def matmul(x: Tensor, y: Tensor) -> Tensor:
    """The product as NumPy defines it: leading axes broadcast, and a vector loses its axis."""
    if x.shape == () or y.shape == ():
        raise Undecided
    if y.shape is not None and len(y.shape) == 1:
        return _checked(x, y, x.axis(-1), y.shape[0], _leading(x, 1))
    if len(y.tail) < 2:
        return Tensor()  # it may be a vector
    if len(x.tail) >= 2:
        return stacked_matmul(x, y)
    result = Tensor(tail=y.tail[-1:]) if x.shape is None else _extended(_leading(y, 2), y.tail[-1:])
    return _checked(x, y, x.axis(-1), y.tail[-2], result)


def stacked_matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    """The product of matrices, or of stacks of them."""
    rows, left = (x.axis(-1), x.axis(-2)) if transpose_x else (x.axis(-2), x.axis(-1))
    right, columns = (y.axis(-1), y.axis(-2)) if transpose_y else (y.axis(-2), y.axis(-1))
    try:
        batch = broadcast(_leading(x, 2), _leading(y, 2))
    except Fault as fault:
        result = _checked(x, y, left, right, _extended(tensor(fault.result), (rows, columns)))
        raise NoBroadcast(f"cannot broadcast the batch axes of {x} and {y}", result) from None
    return _checked(x, y, left, right, _extended(batch, (rows, columns)))


def dot(x: Tensor, y: Tensor) -> Tensor:
    """NumPy's `dot`: the last axis of `x` meets the last but one of `y`, and nothing broadcasts."""
    if x.shape == () or y.shape == ():
        return broadcast(x, y)
    if y.shape is None or (x.shape is None and not x.tail):
        return Tensor(tail=y.tail[-1:]) if len(y.tail) >= 2 else Tensor()
    if len(y.shape) == 1:
        return matmul(x, y)
    return _checked(x, y, x.axis(-1), y.shape[-2], _extended(_leading(x, 1), (*y.shape[:-2], y.shape[-1])))


def einsum(equation: str, operands: list[Tensor]) -> Tensor:
    inputs, arrow, output = equation.replace(" ", "").replace("...", "*").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(operands):
        raise Undecided
    if not arrow:
        once = sorted(label for label, count in Counter(inputs).items() if count == 1 and label.isalpha())
        output = "*" * ("*" in inputs) + "".join(once)
    spans: dict[str, Tensor] = {}
    for term, operand in zip(terms, operands, strict=True):
        for label, span in _labelled(term, operand):
            try:
                spans[label] = broadcast(spans[label], span) if label in spans else span
            except Fault:
                raise Undecided from None
    result = Tensor(())
    for label in output:
        if label not in spans:
            raise Undecided
        span = spans[label]
        result = Tensor(tail=span.tail) if span.shape is None else _extended(result, span.shape)
    return result


def _labelled(term: str, x: Tensor) -> list[tuple[str, Tensor]]:
    """The axes that each label of an einsum term covers: one for a letter, any number for "*"."""
    before, star, after = term.partition("*")
    if not star:
        return [(label, Tensor((dim,))) for label, dim in zip(term, x.ranked(len(term)), strict=True)]
    if "*" in after or (x.shape is not None and len(x.shape) < len(before) + len(after)):
        raise Undecided
    places = [*enumerate(before), *enumerate(after, -len(after))]
    rest = _leading(x, len(after))
    if before:
        rest = Tensor() if rest.shape is None else Tensor(rest.shape[len(before) :])
    return [*((label, Tensor((x.axis(place),))) for place, label in places), (star, rest)]


def _leading(x: Tensor, dropped: int) -> Tensor:
    dims = x.tail[: max(0, len(x.tail) - dropped)]
    return Tensor(tail=dims) if x.shape is None else Tensor(dims)


def _extended(x: Tensor, dims: Shape) -> Tensor:
    return Tensor(tail=x.tail + dims) if x.shape is None else Tensor(x.shape + dims)


def _checked(x: Tensor, y: Tensor, left: Dim, right: Dim, result: Tensor) -> Tensor:
    if differ(left, right):
        message = f"cannot multiply {x} by {y}: the inner sizes are {show(left)} and {show(right)}"
        raise MatmulInner(message, result, left=left, right=right)
    return result
