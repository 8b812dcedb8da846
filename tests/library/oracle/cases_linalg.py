"""Linear algebra, and the rarer products."""

from hypothesis import strategies as st

from tests.library.oracle.calls import SIZES, call, one_of, shapes

ADD_MISTAKES = True

FIELDS = {
    "m": SIZES, "n": SIZES, "k": SIZES, "stack": shapes(0, 2), "s": shapes(1, 3), "flag": st.booleans(),
    "other_flag": st.booleans(), "axis": st.sampled_from([0, -1]), "offset": st.sampled_from([0, 1, -1, 2, -3]),
}  # fmt: skip


def templates_into(table):
    """Files calls under each of some names. A template is `arguments` or `options | arguments`, split by `;`."""

    def written(name, text):
        made_with, _, arguments = text.rpartition("|")
        return call(name, *map(str.strip, arguments.split(";")), made_with=made_with.strip())

    def cases(names, *templates):
        for name in names.split():
            table[name] = one_of(*templates, **FIELDS).map(lambda text, name=name: written(name, text))

    return cases


CASES = {}
cases = templates_into(CASES)

SQUARE, MATRIX = "(f(*{stack}, {n}, {n}) + ops.eye({n}, {n}, ms.float32))", "f(*{stack}, {m}, {n})"
ONE_SQUARE = SQUARE.replace("*{stack}, ", "")
PIVOTS = "i(*{stack}, {n}) + 1"

cases(
    """ops.cholesky ops.cholesky_inverse ops.inverse ops.matrix_exp Tensor.cholesky Tensor.cholesky_inverse
    Tensor.inverse mint.inverse mint.linalg.inv ops.Cholesky ops.CholeskyInverse ops.MatrixInverse ops.MatrixExp
    ops.det ops.logdet Tensor.det Tensor.logdet ops.MatrixDeterminant nn.MatDet ops.slogdet
    Tensor.slogdet ops.LogMatrixDeterminant ops.eig ops.eigvals""",
    ONE_SQUARE,
    SQUARE,
)
cases("ops.MatrixLogarithm", SQUARE + ".astype(ms.complex64)")
cases("ops.Eig", "{flag} |" + SQUARE)
cases("ops.matrix_power Tensor.matrix_power", SQUARE + "; 2", "f(2, {n}, {n}); 2")
cases("ops.MatrixPower", "2 | f({m}, {n}, {n})", "2 |" + SQUARE)
cases("ops.matrix_set_diag nn.MatrixSetDiag", SQUARE + "; f(*{stack}, {n})", SQUARE + "; f(*{stack}, {n}); i()")
cases("ops.MatrixSetDiagV3", SQUARE + "; f(*{stack}, {n}); i()")
cases("ops.orgqr Tensor.orgqr ops.Orgqr", "f(*{stack}, 4, {n}); f(*{stack}, {n})")
cases("ops.ormqr ops.Ormqr", "f(*{stack}, 4, {n}); f(*{stack}, {n}); f(*{stack}, 4, {k})")
cases("ops.matrix_band_part ops.MatrixBandPart", MATRIX + "; 1; -1", MATRIX + "; i(); i()")
cases("ops.pinv ops.geqrf Tensor.geqrf ops.Geqrf", "f({m}, {n})", MATRIX)
cases("ops.qr mint.linalg.qr", MATRIX, MATRIX + "; 'complete'")
cases("ops.Qr", "{flag} |" + MATRIX)
cases("ops.svd Tensor.svd", MATRIX, MATRIX + "; {flag}; {other_flag}")
cases("ops.Svd", MATRIX, "{flag}, {other_flag} |" + MATRIX)
cases("ops.lu_unpack", MATRIX + "; i(*{stack}, min({m}, {n})) + 1")
cases(
    "ops.matrix_solve ops.MatrixSolve ops.MatrixTriangularSolve",
    SQUARE + "; f(*{stack}, {n}, {k})",
    SQUARE + "; f({n}, {k})",
    ONE_SQUARE + "; f(*{stack}, {n}, {k})",
)
cases("ops.lstsq Tensor.lstsq ops.Lstsq", "f({m}, {n}); f({m}, {k})", "f({m}, {n}); f({m})")
cases("ops.MatrixSolveLs", MATRIX + "; f(*{stack}, {m}, {k}); f().astype(ms.float64)")
cases(
    "ops.cholesky_solve Tensor.cholesky_solve ops.CholeskySolve",
    "f(*{stack}, {n}, {k});" + SQUARE,
    "f({n}, {k});" + SQUARE,
)
cases(
    "ops.lu_solve Tensor.lu_solve ops.LuSolve",
    f"f(*{{stack}}, {{n}}, {{k}}); {SQUARE}; {PIVOTS}",
    f"f({{n}}, {{k}}); {SQUARE}; {PIVOTS}",
)
cases("ops.TridiagonalMatMul", "f(*{stack}, 1, {m});" * 3 + MATRIX)
cases("ops.DiagPart", "f(*{s}, *{s})")
cases("ops.vander", "f({n})", "f({n}); {k}")
cases("ops.tril_indices ops.triu_indices", "{m}; {n}; {offset}")
cases("ops.TrilIndices ops.TriuIndices", "{m}, {n}, {offset} |")

cases("ops.mv mint.mv", "f({m}, {n}); f({n})")
cases(
    "ops.addmv mint.addmv Tensor.addmv",
    "f({m}); f({m}, {n}); f({n})",
    "f(1); f({m}, {n}); f({n})",
    "f({k}, 1); f({m}, {n}); f({n})",
)
cases("ops.addr Tensor.addr", "f({m}, {n}); f({m}); f({n})", "f(*{stack}, 1); f({m}); f({n})")
cases(
    "ops.addbmm mint.addbmm Tensor.addbmm",
    "f({m}, {n}); f(2, {m}, {k}); f(2, {k}, {n})",
    "f(*{stack}, 1); f(2, {m}, {k}); f(2, {k}, {n})",
)
cases("ops.inner Tensor.inner", "f(*{stack}, {n}); f(*{s}, {n})", "f(*{s}); f()", "f({n}); f({n})")
cases("ops.kron", "f(*{s}); f(*{stack})", "f(*{stack}); f(*{s})")
cases("ops.cross mint.cross Tensor.cross ops.Cross", "f(*{stack}, 3); f(*{stack}, 3)", "f(1, 3); f({n}, 3)")
cases(
    "ops.batch_dot",
    "f(2, *{stack}, {n}); f(2, {m}, {n}, {k})",
    "f(2, *{stack}, {n}); f(2, {n})",
    "f(2, {n}, *{stack}); f(2, {n}, {k}); 1",
    "f(2, {n}, *{stack}); f(2, {k}, {n}); (1, -1)",
)
cases("ops.bidense", "f(*{stack}, {m}); f(*{stack}, {n}); f({k}, {m}, {n})")
cases("nn.BiDense", "{m}, {n}, {k} | f(*{stack}, {m}); f(*{stack}, {n})")
