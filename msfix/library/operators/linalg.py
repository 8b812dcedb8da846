"""Decompositions, inverses and solutions of linear systems, on matrices or stacks of them."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import rebuilt
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Dim, Unknown, Value, is_int
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.ranks import either, trailing, with_trailing
from msfix.shapes.tensor import Tensor, tensor

Forward = Callable[..., Value]


def _sides(x: Value) -> tuple[Dim, Dim, Dim]:
    """The rows, the columns, and the fewer of the two."""
    rows, columns = trailing(tensor(x), 2)
    return rows, columns, min(rows, columns) if is_int(rows) and is_int(columns) else either(rows, columns)


def _each(x: Value, *sizes: Dim) -> Tensor:
    """A result of these sizes for each matrix of the stack."""
    trailing(tensor(x), 2)
    return with_trailing(tensor(x), sizes, replaced=2)


def _chosen(flag: Value, if_true: Dim, if_false: Dim) -> Dim:
    return (if_true if flag else if_false) if isinstance(flag, bool) else either(if_true, if_false)


@function(
    within("ops", "cholesky cholesky_inverse inverse matrix_exp matrix_power matrix_set_diag orgqr"),
    within("Tensor", "cholesky cholesky_inverse inverse matrix_power orgqr"),
    "mint.inverse mint.linalg.inv",
)
@stateless(
    within("ops", "Cholesky CholeskyInverse MatrixInverse MatrixExp MatrixLogarithm MatrixPower MatrixSetDiagV3 Orgqr"),
    "nn.MatrixSetDiag",
)
def matrix_function(x: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like()


@function("ops.matrix_band_part")
@stateless("ops.MatrixBandPart")
def band_part(x: Value, lower: Value, upper: Value) -> Tensor:
    if tensor(lower).shape != () or tensor(upper).shape != ():
        raise Undecided  # bounds for each matrix broadcast with the stack
    return tensor(x).like()


@function("ops.det ops.logdet Tensor.det Tensor.logdet")
@stateless("ops.MatrixDeterminant nn.MatDet")
def determinant(x: Value) -> Tensor:
    return _each(x)


@function("ops.slogdet Tensor.slogdet")
@stateless("ops.LogMatrixDeterminant")
def sign_and_determinant(x: Value) -> tuple[Tensor, Tensor]:
    return _each(x), _each(x)


@function("ops.pinv")
def pseudo_inverse(x: Value, **_: Value) -> Tensor:
    rows, columns, _fewer = _sides(x)
    return _each(x, columns, rows)


@function("ops.eigvals")
def eigenvalues(A: Value) -> Tensor:
    return _each(A, _sides(A)[0])


@function("ops.eig")
def eig(A: Value) -> tuple[Tensor, Tensor]:
    return eigenvalues(A), tensor(A).like()


@layer("ops.Eig")
def eig_primitive(compute_v: Value = False) -> Forward:
    return lambda x: eig(x) if compute_v is True else (eigenvalues(x), Tensor())


def _qr(x: Value, full: Value) -> tuple[Tensor, Tensor]:
    rows, columns, fewer = _sides(x)
    inner = _chosen(full, rows, fewer)
    return _each(x, rows, inner), _each(x, inner, columns)


@function("ops.qr mint.linalg.qr")
def qr(x: Value, mode: Value = "reduced") -> tuple[Tensor, Tensor]:
    if mode not in ("reduced", "complete"):
        raise Undecided  # "r" leaves Q out
    return _qr(x, mode == "complete")


@layer("ops.Qr")
def qr_primitive(full_matrices: Value = False) -> Forward:
    return lambda x: _qr(x, full_matrices)


@function("ops.geqrf Tensor.geqrf")
@stateless("ops.Geqrf")
def reflectors(x: Value) -> tuple[Tensor, Tensor]:
    return tensor(x).like(), _each(x, _sides(x)[2])


@function("ops.ormqr")
@stateless("ops.Ormqr")
def reflect(x: Value, tau: Value, other: Value, left: Value = True, transpose: Value = False) -> Tensor:
    return tensor(other).like()


def _svd(x: Value, full_matrices: Value, compute_uv: Value) -> tuple[Tensor, Tensor, Tensor]:
    rows, columns, fewer = _sides(x)
    if compute_uv is not True:
        return _each(x, fewer), Tensor(), Tensor()
    left, right = (_each(x, side, _chosen(full_matrices, side, fewer)) for side in (rows, columns))
    return _each(x, fewer), left, right


@function("ops.svd Tensor.svd")
def svd(x: Value, full_matrices: Value = False, compute_uv: Value = True) -> Value:
    if not isinstance(compute_uv, bool):
        raise Undecided
    parts = _svd(x, full_matrices, compute_uv)
    return parts if compute_uv else parts[0]


@layer("ops.Svd")
def svd_primitive(full_matrices: Value = False, compute_uv: Value = True) -> Forward:
    return lambda x: _svd(x, full_matrices, compute_uv)


@function("ops.lu_unpack")
def lu_unpack(LU_data: Value, LU_pivots: Value) -> tuple[Tensor, Tensor, Tensor]:
    """Without its options, which turn some of the results into None."""
    rows, columns, fewer = _sides(LU_data)
    return _each(LU_data, rows, rows), _each(LU_data, rows, fewer), _each(LU_data, fewer, columns)


@function("ops.matrix_solve ops.lstsq Tensor.lstsq")
@stateless(within("ops", "MatrixSolve MatrixSolveLs MatrixTriangularSolve Lstsq"))
def solve(matrix: Value, rhs: Value, *_: Value, **__: Value) -> Tensor:
    left, right = tensor(matrix), tensor(rhs)
    if min(len(left.tail), len(right.tail)) < 2:
        raise Undecided  # some spellings take a vector
    try:
        stack = broadcast(_each(left), _each(right))
    except Fault:
        raise Undecided from None
    return with_trailing(stack, (left.tail[-1], right.tail[-1]), replaced=0)


@function("ops.cholesky_solve Tensor.cholesky_solve ops.lu_solve Tensor.lu_solve")
@stateless("ops.CholeskySolve ops.LuSolve")
def solve_factored(rhs: Value, factor: Value, *_: Value, **__: Value) -> Tensor:
    return solve(factor, rhs)


@stateless("ops.TridiagonalMatMul")
def tridiagonal_product(superdiag: Value, maindiag: Value, subdiag: Value, rhs: Value) -> Tensor:
    return tensor(rhs).like()


@stateless("ops.DiagPart")
def diagonal_of_doubled_axes(x: Value) -> Tensor:
    source = tensor(x)
    return rebuilt(source, source.tail[: len(source.tail) // 2] if source.shape else ())


@function("ops.vander")
def vander(x: Value, N: Value = None) -> Tensor:
    (length,) = tensor(x).ranked(1)
    return Tensor((length, length if N is None else N if is_int(N) and N > 0 else Unknown()))


def _register_triangle(side: str, count: Callable[[int, int, int], int]) -> None:
    @function(f"ops.{side.lower()}_indices", role="placeholder")
    def indices(row: Value, col: Value, offset: Value = 0, dtype: Value = None) -> Tensor:
        if is_int(row) and is_int(col) and is_int(offset):
            return Tensor((2, count(row, col, offset)), "int")
        return Tensor((2, Unknown()), "int")

    @layer(f"ops.{side}Indices", role="placeholder")
    def primitive(row: Value, col: Value, offset: Value = 0, dtype: Value = None) -> Forward:
        return lambda: indices(row, col, offset)


def _on_or_below(rows: int, columns: int, offset: int) -> int:
    """How many elements of a matrix are on or below a diagonal: a triangle, less the corners that stick out."""
    corners = (rows + offset, offset, rows + offset - columns, offset - columns)
    whole, top, right, both = (max(side, 0) * (side + 1) // 2 for side in corners)
    return whole - top - right + both


_register_triangle("Tril", _on_or_below)
_register_triangle("Triu", lambda rows, columns, offset: _on_or_below(columns, rows, -offset))
