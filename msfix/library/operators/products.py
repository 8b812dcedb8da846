"""Matrix products and contractions."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.conversion import operand
from msfix.library.registry import function, layer, stateless
from msfix.shapes import matmul as shapes
from msfix.shapes.axes import element_count
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Shape, Unknown, Value, is_int
from msfix.shapes.faults import Undecided, WrongRank
from msfix.shapes.tensor import Tensor, tensor


@function(
    "ops.matmul mint.matmul Tensor.matmul mnp.matmul np.matmul Tensor.__matmul__ ndarray.__matmul__", role="matmul"
)
def matmul(x: Value, y: Value, *, dtype: Value = None) -> Tensor:
    return shapes.matmul(operand(x), operand(y))


def _transposed_product(x: Tensor, y: Tensor, transpose_a: Value, transpose_b: Value) -> Tensor:
    """An operand that may or may not be transposed has two unknown sizes."""
    if not isinstance(transpose_a, bool):
        x = _with_unknown_matrix(x)
    if not isinstance(transpose_b, bool):
        y = _with_unknown_matrix(y)
    return shapes.stacked_matmul(x, y, transpose_a is True, transpose_b is True)


def _with_unknown_matrix(x: Tensor) -> Tensor:
    dims = (*x.tail[:-2], Unknown(), Unknown())
    return Tensor(tail=dims) if x.shape is None else Tensor(dims)


def _matrix(value: Value) -> Tensor:
    x = tensor(value)
    if x.shape is not None and len(x.shape) != 2:
        message = f"a matrix product takes rank 2, but {x} has rank {len(x.shape)}"
        raise WrongRank(message, Tensor(), arrived=len(x.shape), expected=(2,))
    return Tensor(x.ranked(2))


@function("ops.mm mint.mm Tensor.mm", role="matmul")
def mm(x: Value, y: Value) -> Tensor:
    return shapes.stacked_matmul(_matrix(x), _matrix(y))


@layer("ops.MatMul", role="matmul")
def matmul_primitive(transpose_a: Value = False, transpose_b: Value = False) -> Callable[..., Value]:
    return lambda x, y: _transposed_product(_matrix(x), _matrix(y), transpose_a, transpose_b)


@function("ops.bmm Tensor.bmm", role="matmul")
def bmm(x: Value, y: Value) -> Tensor:
    return shapes.stacked_matmul(tensor(x), tensor(y))


@function("mint.bmm", role="matmul")
def bmm_of_rank_3(x: Value, y: Value) -> Tensor:
    left, right = (Tensor(side.ranked(3)) if side.shape is None else side for side in (tensor(x), tensor(y)))
    return shapes.stacked_matmul(left, right)


@layer("ops.BatchMatMul", role="matmul")
def batch_matmul_primitive(transpose_a: Value = False, transpose_b: Value = False) -> Callable[..., Value]:
    return lambda x, y: _transposed_product(tensor(x), tensor(y), transpose_a, transpose_b)


@layer("nn.MatMul", role="matmul")
def matmul_cell(transpose_x1: Value = False, transpose_x2: Value = False) -> Callable[..., Value]:
    def forward(x: Value, y: Value) -> Tensor:
        left, right = tensor(x), tensor(y)
        if transpose_x1 is False and transpose_x2 is False:
            return shapes.matmul(left, right)
        if min(len(left.tail), len(right.tail)) < 2:
            return Tensor()
        return _transposed_product(left, right, transpose_x1, transpose_x2)

    return forward


@function("ops.baddbmm Tensor.baddbmm", role="matmul")
def baddbmm(x: Value, batch1: Value, batch2: Value, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return _added(tensor(x), bmm(batch1, batch2))


@function("mint.baddbmm", role="matmul")
def baddbmm_mint(x: Value, batch1: Value, batch2: Value, beta: Value = 1, alpha: Value = 1) -> Tensor:
    """In mint, the term that is added never changes the shape of the product."""
    return bmm(batch1, batch2)


@function("ops.addmm Tensor.addmm", role="matmul")
def addmm(x: Value, mat1: Value, mat2: Value, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return _added(tensor(x), matmul(mat1, mat2))


@function("mint.addmm", role="matmul")
def addmm_mint(x: Value, mat1: Value, mat2: Value, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    return matmul(mat1, mat2)


def _added(term: Tensor, product: Tensor) -> Tensor:
    if 0 in term.tail:
        raise Undecided  # some spellings ignore an empty term
    return broadcast(term, product)


@function("Tensor.dot mnp.dot np.dot ndarray.dot", role="matmul")
def dot(x: Value, y: Value) -> Tensor:
    return shapes.dot(operand(x), operand(y))


@function("ops.dot", role="matmul")
def dot_of_matrices(x: Value, y: Value) -> Tensor:
    """`Tensor.dot` is this on CPU, but takes vectors on Ascend."""
    for each in (tensor(x), tensor(y)):
        if each.shape is not None and len(each.shape) < 2:
            message = f"both operands need at least 2 axes, but {each} has {len(each.shape)}; matmul takes vectors"
            raise WrongRank(message, Tensor(), arrived=len(each.shape), expected=(2,))
    return dot(x, y)


@function("mint.dot", role="matmul")
def dot_of_vectors(x: Value, y: Value) -> Tensor:
    return shapes.matmul(Tensor(tensor(x).ranked(1)), Tensor(tensor(y).ranked(1)))


@function("ops.outer mint.outer Tensor.outer mnp.outer np.outer ops.ger Tensor.ger", role="matmul")
@stateless("ops.Ger", role="matmul")
def outer(x: Value, y: Value = None, *, vec2: Value = None) -> Tensor:
    return Tensor((element_count(operand(x)), element_count(operand(vec2 if y is None else y))))


@function("ops.tensor_dot mnp.tensordot np.tensordot", role="matmul")
def tensor_dot(x: Value, y: Value, axes: Value = 2) -> Tensor:
    left, right = operand(x).shape, operand(y).shape
    if left is None or right is None:
        return Tensor()
    if is_int(axes) and 0 <= axes <= min(len(left), len(right)):
        return Tensor(left[: len(left) - axes] + right[axes:])
    if isinstance(axes, tuple) and len(axes) == 2:
        return Tensor(_without(left, axes[0]) + _without(right, axes[1]))
    return Tensor()


def _without(shape: Shape, axes: Value) -> Shape:
    axes = axes if isinstance(axes, tuple) else (axes,)
    if not all(is_int(axis) and -len(shape) <= axis < len(shape) for axis in axes):
        raise Undecided
    return tuple(dim for i, dim in enumerate(shape) if i not in axes and i - len(shape) not in axes)


@function("mint.einsum ops.einsum_ext np.einsum", role="matmul")
def einsum(equation: Value, *operands: Value, optimize: Value = False) -> Tensor:
    if not isinstance(equation, str):
        return Tensor()
    if len(operands) == 1 and isinstance(operands[0], tuple):
        operands = operands[0]
    return shapes.einsum(equation, [tensor(item) for item in operands])


@function("ops.einsum", role="matmul")
def einsum_of_kernel(equation: Value, *operands: Value) -> Tensor:
    """The Einsum kernel gives a single number as a vector."""
    result = einsum(equation, *operands)
    return Tensor((1,)) if result.shape == () else result


@layer("ops.Einsum", role="matmul")
def einsum_primitive(equation: Value) -> Callable[..., Value]:
    return lambda operands: einsum_of_kernel(equation, operands) if isinstance(operands, tuple) else Tensor()
