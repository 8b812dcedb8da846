"""Operators that keep every element in place: activations, dropout and unary mathematics."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.conversion import operand
from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import element_count, replaced, size_along
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Value, floor_div, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor


@function(
    within(
        "ops",
        "relu relu6 leaky_relu rrelu prelu elu selu celu gelu fast_gelu silu mish sigmoid logsigmoid hardsigmoid",
        "hardswish hardtanh hardshrink softshrink soft_shrink tanhshrink softplus softsign threshold tanh softmax",
        "softmin log_softmax gumbel_softmax dropout dropout1d dropout2d dropout3d",
    ),
    within(
        "mint.nn.functional",
        "relu relu6 relu_ leaky_relu prelu elu elu_ selu gelu silu mish sigmoid logsigmoid",
        "hardtanh softplus threshold threshold_ tanh softmax log_softmax dropout dropout2d normalize",
    ),
    within("Tensor", "sigmoid hardshrink soft_shrink tanh softmax"),
    "mint.sigmoid mint.softmax mint.tanh mint.special.log_softmax",
    role="pointwise",
)
@stateless(
    within(
        "nn",
        "ReLU ReLU6 LeakyReLU RReLU PReLU ELU SeLU CELU GELU FastGelu SiLU Mish Sigmoid LogSigmoid HSigmoid HSwish",
        "Hardtanh HShrink SoftShrink Tanhshrink Softsign Threshold Tanh Softmax Softmax2d Softmin LogSoftmax",
        "Dropout Dropout1d Dropout2d Dropout3d DropoutExt Dropout2dExt PReLUExt LogSoftmaxExt",
    ),
    within(
        "mint.nn",
        "ReLU ReLU6 PReLU ELU SELU GELU SiLU Mish Sigmoid LogSigmoid Hardsigmoid Hardswish Hardtanh Hardshrink",
        "Softshrink Threshold Tanh Softmax LogSoftmax Dropout Dropout2d",
    ),
    within(
        "ops",
        "ReLU ReLU6 PReLU Elu SeLU CeLU GeLU Gelu FastGeLU FastGelu Mish Sigmoid HSigmoid HSwish HShrink SoftShrink",
        "Softplus Softsign Tanh Softmax LogSoftmax L2Normalize",
    ),
    role="pointwise",
)
def activation(x: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like()


@stateless("ops.Dropout ops.Dropout2D ops.Dropout3D", role="pointwise")
def dropout_with_mask(x: Value) -> tuple[Tensor, Tensor]:
    return tensor(x).like(), Tensor()  # some backends pack the mask into bits


@function(
    within(
        "ops",
        "abs absolute neg negative positive sign square sqrt rsqrt reciprocal inv exp exp2 expm1 log log2 log10",
        "log1p logit sin cos tan asin acos atan arcsin arccos arctan sinh cosh asinh acosh atanh sinc erf erfc",
        "erfinv floor ceil round trunc frac nan_to_num deg2rad rad2deg arccosh arcsinh arctanh sgn conj real",
        "lgamma digamma mvlgamma i0 bessel_i0 bessel_i0e bessel_i1 bessel_i1e bessel_j0 bessel_j1 bessel_k0",
        "bessel_k0e bessel_k1 bessel_k1e bessel_y0 bessel_y1",
    ),
    within(
        "mint",
        "abs neg negative sign square sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan asin",
        "acos atan arcsin arccos arctan sinh cosh asinh acosh atanh sinc erf erfc erfinv floor ceil round",
        "frac nan_to_num arccosh arcsinh arctanh fix",
    ),
    within("mint.special", "erfc exp2 expm1 log1p round sinc"),
    within(
        "Tensor",
        "abs absolute neg negative positive sign square sqrt rsqrt reciprocal inv exp expm1 log log2 log10 log1p",
        "logit sin cos tan asin acos atan arcsin arccos arctan sinh cosh asinh acosh atanh sinc erf erfc erfinv",
        "floor ceil round trunc frac nan_to_num deg2rad rad2deg arccosh arcsinh arctanh conj real",
        "digamma mvlgamma i0",
    ),
    within(
        "mnp",
        "abs absolute negative positive sign square sqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan",
        "arcsin arccos arctan sinh cosh floor ceil round trunc deg2rad rad2deg",
    ),
    within("mnp", "tanh around rint"),
    within(
        "Tensor",
        "zero_ fill_ fill fill_diagonal_ normal_ uniform_ copy_ add_ sub_ mul_ div_ clamp_ masked_fill_ exp_ log_",
        "floor_ tanh_ sigmoid_ erfinv_ floor_divide_ remainder_ bernoulli_ exponential_ fill_diagonal",
    ),
    "Tensor.__neg__ Tensor.__pos__ Tensor.__abs__ ndarray.__neg__ ndarray.__pos__ ndarray.__abs__ ndarray.round",
    role="pointwise",
)
@stateless(
    within(
        "ops",
        "Abs Neg Sign Square Sqrt Rsqrt Reciprocal Inv Exp Expm1 Log Log1p Sin Cos Tan Asin ACos Atan Sinh Cosh",
        "Asinh Acosh Atanh Erf Erfc Erfinv Floor Ceil Round Rint Trunc Sinc Logit NanToNum Conj Real Eps",
        "Lgamma Digamma Mvlgamma BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e",
        "BesselK1 BesselK1e BesselY0 BesselY1 CheckNumerics",
    ),
    "nn.LGamma nn.DiGamma",
    role="pointwise",
)
def unary(x: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like()


@function(
    within("ops", "logical_not isnan isinf isfinite isneginf isposinf isreal signbit"),
    within("mint", "logical_not isnan isinf isfinite isneginf"),
    within("Tensor", "logical_not isnan isinf isfinite isneginf isposinf isreal signbit"),
    within("mnp", "logical_not isnan isinf isfinite isneginf isposinf"),
    within("np", "logical_not isnan isinf isfinite isneginf isposinf"),
    "Tensor.__invert__",
    role="pointwise",
)
@stateless("ops.LogicalNot ops.IsNan ops.IsInf ops.IsFinite", role="pointwise")
def predicate(x: Value) -> Tensor:
    return operand(x).like("bool")


@function("ndarray.__invert__ ops.invert Tensor.invert mint.bitwise_not Tensor.bitwise_not", role="pointwise")
@stateless("ops.Invert", role="pointwise")
def invert(x: Value) -> Tensor:
    bits = tensor(x)
    return bits.like(bits.dtype)


@function("ops.population_count", role="pointwise")
@stateless("ops.PopulationCount", role="pointwise")
def count_bits(x: Value) -> Tensor:
    return tensor(x).like("int")


@function("ops.angle ops.imag mint.imag mint.real Tensor.angle Tensor.imag", role="pointwise")
@stateless("ops.Angle ops.Imag ops.ComplexAbs", role="pointwise")
def part_of_complex(x: Value) -> Tensor:
    return tensor(x).like()


@function("ops.polygamma")
@stateless("ops.Polygamma")
def polygamma(n: Value, x: Value) -> Tensor:
    return tensor(x).like()


@function(
    within("ops", "clamp clip clip_by_value"),
    within("mint", "clamp clip"),
    within("Tensor", "clamp clip"),
    within("mnp", "clip"),
    within("np", "clip"),
    within("ndarray", "clip"),
    role="pointwise",
)
def clamp(
    x: Value,
    min: Value = None,
    max: Value = None,
    *,
    clip_value_min: Value = None,
    clip_value_max: Value = None,
    a_min: Value = None,
    a_max: Value = None,
    xmin: Value = None,
    xmax: Value = None,
) -> Tensor:
    if type(x) is not Tensor:
        raise Undecided  # several spellings take a list of tensors, or a number, and return the same
    result = x.like()
    for bound in (min, max, clip_value_min, clip_value_max, a_min, a_max, xmin, xmax):
        if bound is not None:
            result = broadcast(result, operand(bound))
    return result


@function("ops.masked_fill Tensor.masked_fill", role="pointwise")
@stateless("ops.MaskedFill", role="pointwise")
def masked_fill(x: Value, mask: Value, value: Value) -> Tensor:
    data = tensor(x)
    return broadcast(data, tensor(mask)).like(data.dtype)


@function(within("ops", "triu tril"), within("mint", "triu tril"), within("Tensor", "triu tril"), role="pointwise")
@stateless(within("ops", "Triu Tril"), within("nn", "Triu Tril"), role="pointwise")
def triangle(x: Value, diagonal: Value = 0, *, k: Value = 0) -> Tensor:
    matrix = tensor(x)
    return matrix.like(matrix.dtype)


@function(within("mnp", "triu tril"), within("np", "triu tril"), role="pointwise")
def array_triangle(m: Value, k: Value = 0) -> Tensor:
    matrix = operand(m)
    if len(matrix.tail) >= 2:
        return matrix.like(matrix.dtype)
    return Tensor(None, matrix.dtype, matrix.tail)  # a vector is repeated into a square


@function(
    within("ops", "cumsum cumprod"),
    within("mint", "cumsum cumprod"),
    within("Tensor", "cumsum cumprod"),
    within("mnp", "cumsum cumprod"),
    within("np", "cumsum cumprod"),
    within("ndarray", "cumsum cumprod"),
    role="pointwise",
)
@stateless("ops.CumSum ops.CumProd", role="pointwise")
def cumulative(x: Value, axis: Value = None, dtype: Value = None) -> Tensor:
    data = operand(x)
    if axis is None:
        return Tensor((element_count(data),))
    return data.like() if is_int(axis) and data.shape != () else Tensor()


@function("ops.glu ops.swiglu mint.nn.functional.glu")
def glu(x: Value, axis: Value = -1) -> Tensor:
    data = tensor(x)
    return replaced(data, axis, (floor_div(size_along(data, axis), 2),))


@layer("nn.GLU mint.nn.GLU ops.GLU")
def glu_layer(axis: Value = -1) -> Callable[..., Value]:
    return lambda x: glu(x, axis)
