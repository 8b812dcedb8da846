"""Products with vectors, and the rarer contractions. None reports a fault, as their checks differ by version."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import integers, position
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Shape, Value, as_dim, mul
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor, tensor


def _shape(x: Value) -> Shape:
    shape = tensor(x).shape
    if shape is None:
        raise Undecided
    return shape


def _plus(term: Value, product: Shape) -> Tensor:
    try:
        return broadcast(tensor(term), Tensor(product))
    except Fault:
        raise Undecided from None


@function("ops.mv mint.mv")
def matrix_times_vector(x: Value, vec: Value) -> Tensor:
    return Tensor(tensor(x).ranked(2)[:1])


@function("ops.addmv Tensor.addmv")
def addmv(x: Value, mat: Value, vec: Value, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return _plus(x, tensor(mat).ranked(2)[:1])


@function("ops.addr Tensor.addr")
def add_outer(x: Value, vec1: Value, vec2: Value, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return _plus(x, tensor(vec1).ranked(1) + tensor(vec2).ranked(1))


@function("ops.addbmm Tensor.addbmm")
def addbmm(x: Value, batch1: Value, batch2: Value, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return _plus(x, (tensor(batch1).ranked(3)[1], tensor(batch2).ranked(3)[2]))


@function("mint.addmv")
def addmv_mint(x: Value, mat: Value, vec: Value, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    """In mint, a vector that is added never changes the shape of the product."""
    if tensor(x).shape is None or len(tensor(x).tail) > 1:
        raise Undecided
    return addmv(0, mat, vec)


@function("mint.addbmm")
def addbmm_mint(x: Value, batch1: Value, batch2: Value, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return addbmm(0, batch1, batch2)


@function("ops.inner Tensor.inner")
def inner(x: Value, y: Value) -> Tensor:
    left, right = _shape(x), _shape(y)
    return Tensor(left[:-1] + right[:-1] if left and right else left + right)


@function("ops.kron")
def kronecker(x: Value, y: Value) -> Tensor:
    left, right = _shape(x), _shape(y)
    rank = max(len(left), len(right))
    return Tensor(tuple(map(mul, *((1,) * (rank - len(side)) + side for side in (left, right)))))


@function("ops.cross mint.cross Tensor.cross")
@stateless("ops.Cross")
def cross(x: Value, y: Value, axis: Value = None) -> Tensor:
    return _plus(x, _shape(y))


@function("ops.batch_dot")
def batch_dot(x1: Value, x2: Value, axes: Value = None) -> Tensor:
    left, right = _shape(x1), _shape(x2)
    default = (-1, -1 if len(right) == 2 else -2)
    summed = default if axes is None else integers(axes)
    if not summed or len(summed) > 2 or (len(summed) == 1 and summed[0] < 0):
        raise Undecided
    first, second = position(summed[0], len(left)), position(summed[-1], len(right))
    if 0 in (first, second):
        raise Undecided
    kept = left[:first] + left[first + 1 :] + right[1:second] + right[second + 1 :]
    if len(kept) == 1:
        raise Undecided  # two stacks of vectors keep an axis
    return Tensor(kept)


@function("ops.bidense")
def bilinear(input1: Value, input2: Value, weight: Value, bias: Value = None) -> Tensor:
    return tensor(input1).with_last(tensor(weight).ranked(3)[0])


@layer("nn.BiDense")
def bilinear_cell(
    in1_channels: Value, in2_channels: Value, out_channels: Value, *_: Value, **__: Value
) -> Callable[..., Value]:
    return lambda input1, input2: tensor(input1).with_last(as_dim(out_channels))
