"""Operators that give a changed copy of their input, and the rarer elementwise ones."""

from tests.library.oracle.calls import reasons
from tests.library.oracle.cases_linalg import templates_into

ADD_MISTAKES = True

CASES = {}
cases = templates_into(CASES)

NOT_COMPARED = reasons(
    "no CPU kernel, and the graph compiler keeps a call that works in place",
    "Tensor.index_add_ Tensor.index_put_ Tensor.scatter_add_",
)

X, ROWS = "f(*{s})", "f(2, *{s})"
VARIABLE = "ms.Parameter(f(3, *{s}), name='p')"
STATE = VARIABLE.replace("'p'", "'q'")
PICKED = "Tensor([0, 2], ms.int32)"

cases("ops.index_add", f"{VARIABLE}; {PICKED}; {ROWS}; 0")
cases("ops.IndexAdd ops.InplaceIndexAdd", f"0 | {VARIABLE}; {PICKED}; {ROWS}")
cases("ops.inplace_index_add", f"{VARIABLE}; {PICKED}; {ROWS}; 0")
cases("mint.index_add Tensor.index_add", f"{VARIABLE}; 0; {PICKED}; {ROWS}")
cases("ops.index_fill Tensor.index_fill Tensor.index_fill_ ops.IndexFill", X + "; {axis}; i(1); f()")
cases("Tensor.index_put", "f({m}, {n}); [i(2), i(2)]; f(1)")
cases("ops.IndexPut", "f({m}, {n}); f(1); [i(2), i(2)]")
cases("ops.inplace_add ops.inplace_sub ops.inplace_update", f"{VARIABLE}; {ROWS}; (0, 1)")
cases("ops.InplaceAdd ops.InplaceSub", f"(0, 1) | {VARIABLE}; {ROWS}")
cases("ops.InplaceUpdateV2", f"{VARIABLE}; (0, 1); {ROWS}")
cases("ops.FillDiagonal", "1.0, {flag} | f({m}, {n})")
cases("ops.diagonal_scatter Tensor.diagonal_scatter", "f({n}, {n}, *{stack}); f(*{stack}, {n})")
cases("ops.select_scatter Tensor.select_scatter", "f({n}, *{s}); f(*{s}); 0; 0")
cases("ops.slice_scatter Tensor.slice_scatter", "f(4, *{s}); f(2, *{s}); 0; 0; 4; 2")
cases("ops.fills Tensor.fills ops.Fills", X + "; 1.0")

GRADIENT = "f(3, *{s})"
cases("ops.ApplyMomentum", f"{VARIABLE}; {STATE}; f(); {GRADIENT}; f()")
cases("ops.ApplyGradientDescent", f"{VARIABLE}; f(); {GRADIENT}")
cases("ops.ApplyProximalGradientDescent", f"{VARIABLE}; f(); f(); f(); {GRADIENT}")
cases("ops.ApplyFtrl", f"{VARIABLE}; {STATE}; {STATE}; {GRADIENT}; f(); f(); f(); -f()")
cases("ops.LARSUpdate", f"{X}; {X}; f(); f(); f(); f()")
cases("ops.SGD", f"{VARIABLE}; {GRADIENT}; f(); {STATE}; f(); {STATE}")
cases("ops.clip_by_norm", X + "; 1.0", X + "; max_norm=1")
cases("nn.ClipByNorm", X + "; f(1)", "{axis} | f(*{s}); f()")

cases(
    """ops.gcd ops.lcm ops.bitwise_left_shift ops.bitwise_right_shift Tensor.gcd Tensor.lcm Tensor.bitwise_left_shift
    Tensor.bitwise_right_shift ops.Gcd ops.Lcm ops.LeftShift ops.RightShift""",
    "i(*{s}); i(*{s})",
    "i(*{s}); i({n}, 1)",
    "i({m}); i({n})",
)
cases("ops.polar mint.polar ops.Polar ops.Complex", "f(*{s}); f(*{s})", "f(*{s}); f({n}, 1)", "f({m}); f({n})")
cases(
    "ops.addcmul ops.addcdiv mint.addcmul mint.addcdiv Tensor.addcmul Tensor.addcdiv ops.Addcmul ops.Addcdiv",
    "f(*{s}); f({m}, 1); f(1); f()",
    "f(*{s}); f(*{s}); f(*{s})",
    "f({n}); f({m}, 1); f({k}); f(1)",
    "f({n}); f({n}); f({n}); f({m}, 1)",
    "f({n}); f({m}, 1); f({n}); value=2.0",
)
cases("ops.population_count ops.PopulationCount", "i(*{s}).astype(ms.int16)")
cases(
    "ops.angle ops.imag mint.imag mint.real Tensor.angle Tensor.imag ops.Angle ops.Imag ops.ComplexAbs",
    X + ".astype(ms.complex64)",
)
cases("ops.view_as_real", X + ".astype(ms.complex64)")
cases("ops.polygamma ops.Polygamma", "i() + 1;" + X)
cases("ops.rot90 Tensor.rot90", ROWS + "; {offset}; (0, -1)", ROWS + "; {n}; (1, 0)")
cases("ops.dyn_shape ops.TensorShape", X)
cases("ops.view_as", "f({m}, {n}); f({n}, 1, {m})")
cases("ops.expand_as", "f(1, {n}); f(*{s}, {n})")
cases("Tensor.diag", "f({n})", X)
cases("ops.diag_embed ops.diagflat Tensor.diagflat", X, X + "; {offset}")
cases(
    "Tensor.select", X + "; {axis}; 0", "f(*{s}); b(*{s}); f(*{s})", "f(*{s}); b(*{s}); 1.0", "f({m}); b({n}, 1); f(1)"
)
cases("ops.mse_loss_ext", "f(*{s}); f({n}, 1)", "f(*{s}); f({n}, 1); 'none'")
cases("nn.LayerNormExt", "{n} | f(*{s}, {n})")
cases("nn.EmbeddingExt", "5, {n} | i(*{s})")
cases("ops.rms_norm ops.RmsNorm", "f(*{stack}, *{s}); f(*{s})")
