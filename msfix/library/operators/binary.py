"""Elementwise operators on several tensors: arithmetic, comparisons and selection."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.conversion import kind_of, operand, promoted
from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Unknown, Value, differ
from msfix.shapes.faults import NoBroadcast, Undecided
from msfix.shapes.tensor import Tensor, tensor


def _operators(names: str) -> str:
    return " ".join(f"Tensor.__{name}__ ndarray.__{name}__" for name in names.split())


@function(
    within("ops", "add sub subtract mul multiply maximum minimum bitwise_and bitwise_or bitwise_xor"),
    within("mint", "add sub mul maximum minimum bitwise_and bitwise_or bitwise_xor"),
    within("Tensor", "add sub subtract mul multiply maximum minimum bitwise_and bitwise_or bitwise_xor"),
    within("mnp", "add subtract multiply maximum minimum bitwise_and bitwise_or bitwise_xor"),
    within("np", "add subtract multiply maximum minimum bitwise_and bitwise_or bitwise_xor"),
    within("ops", "tensor_add tensor_sub tensor_mul"),
    _operators("add sub and or xor"),
    role="broadcast",
)
@stateless(within("ops", "Add TensorAdd Sub Mul Maximum Minimum BitwiseAnd BitwiseOr BitwiseXor"), role="broadcast")
def arithmetic(x: Value, y: Value, *, alpha: Value = 1, dtype: Value = None) -> Tensor:
    left, right = x if type(x) is Tensor else operand(x), y if type(y) is Tensor else operand(y)
    result = broadcast(left, right)
    kind = left.dtype if left.dtype == right.dtype else promoted(left.dtype, right.dtype)
    result.dtype = kind if dtype is None else kind_of(dtype)
    return result


@function(_operators("mul"), role="broadcast")
def times(x: Value, y: Value) -> Tensor:
    for sequence, count in ((x, y), (y, x)):
        if isinstance(sequence, tuple) and type(count) is Tensor and count.numpy and not count.tail:
            raise Undecided  # a NumPy integer repeats a list
    return arithmetic(x, y)


@function(
    within(
        "ops",
        "div divide true_divide floor_div floor_divide floordiv floor_mod floormod fmod remainder pow pows",
        "float_power atan2 arctan2 hypot logaddexp xlogy logaddexp2 xdivy truncate_div truncate_mod fmax fmin",
        "heaviside ldexp copysign igamma igammac nextafter zeta",
    ),
    within("mint", "div divide floor_divide fmod remainder pow float_power atan2 arctan2 logaddexp logaddexp2 xlogy"),
    within(
        "Tensor",
        "div divide true_divide floor_divide fmod remainder pow float_power atan2 arctan2 hypot logaddexp xlogy",
        "logaddexp2 xdivy fmax fmin heaviside ldexp copysign igamma igammac nextafter",
    ),
    within("mnp", "divide true_divide floor_divide mod fmod remainder power float_power arctan2 hypot logaddexp"),
    within("np", "divide true_divide floor_divide mod fmod remainder power float_power arctan2 hypot logaddexp"),
    within("ops", "tensor_div tensor_floordiv tensor_mod tensor_pow"),
    _operators("truediv floordiv mod pow"),
    role="broadcast",
)
@stateless(
    within(
        "ops", "Div RealDiv DivNoNan FloorDiv TruncateDiv Mod FloorMod Pow Atan2 SquaredDifference Xlogy Xdivy MulNoNan"
    ),
    within("ops", "TruncateMod Fmax Fmin Heaviside Hypot Igamma Igammac NextAfter Zeta"),
    role="broadcast",
)
def quotient_or_power(x: Value, y: Value = None, *, exponent: Value = None, rounding_mode: Value = None) -> Tensor:
    """The kind of these results differs between versions, so it is left unknown."""
    return broadcast(operand(x), operand(exponent if y is None else y))


@function(
    within("ops", "gcd lcm bitwise_left_shift bitwise_right_shift"),
    within("Tensor", "gcd lcm bitwise_left_shift bitwise_right_shift"),
    role="broadcast",
)
@stateless("ops.Gcd ops.Lcm ops.LeftShift ops.RightShift", role="broadcast")
def of_integers(x: Value, y: Value) -> Tensor:
    return broadcast(tensor(x), tensor(y))


@function("ops.polar mint.polar", role="broadcast")
@stateless("ops.Polar ops.Complex", role="broadcast")
def complex_from_parts(abs: Value, angle: Value) -> Tensor:
    return broadcast(tensor(abs), tensor(angle))


@function(
    within(
        "ops", "eq ne not_equal lt le gt ge less less_equal greater greater_equal logical_and logical_or logical_xor"
    ),
    within(
        "mint", "eq ne not_equal lt le gt ge less less_equal greater greater_equal logical_and logical_or logical_xor"
    ),
    within(
        "Tensor", "eq ne not_equal lt le gt ge less less_equal greater greater_equal logical_and logical_or logical_xor"
    ),
    within("mnp", "not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"),
    within("np", "not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"),
    "ops.equal mnp.equal np.equal",
    _operators("lt le gt ge"),
    role="broadcast",
)
@stateless(
    within("ops", "Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalXor"),
    role="broadcast",
)
def comparison(x: Value, y: Value) -> Tensor:
    result = broadcast(operand(x), operand(y))
    result.dtype = "bool"
    return result


@function(
    within("ops", "isclose"),
    within("mint", "isclose"),
    within("Tensor", "isclose"),
    within("mnp", "isclose"),
    within("np", "isclose"),
    "ops.approximate_equal Tensor.approximate_equal",
    role="broadcast",
)
@stateless("ops.IsClose ops.ApproximateEqual", role="broadcast")
def isclose(x: Value, y: Value, *_: Value, **__: Value) -> Tensor:
    return comparison(x, y)


@function(_operators("eq ne"), role="broadcast")
def equality(x: Value, y: Value) -> Tensor:
    """Against anything but a number or its own sort of array, `==` may give a plain bool."""
    sorts = {side.numpy if type(side) is Tensor else None for side in (x, y) if not isinstance(side, int | float)}
    if None in sorts or len(sorts) > 1:
        raise Undecided
    return comparison(x, y)


@function("ops.where ops.select mint.where mnp.where np.where", role="broadcast")
@stateless("ops.Select", role="broadcast")
def where(condition: Value, x: Value, y: Value) -> Tensor:
    left, right = operand(x), operand(y)
    result = broadcast(operand(condition), broadcast(left, right))
    result.dtype = left.dtype if left.dtype == right.dtype else None
    return result


@function("Tensor.where", role="broadcast")
def where_method(x: Value, condition: Value, y: Value) -> Tensor:
    return where(condition, x, y)


@function("ops.lerp mint.lerp Tensor.lerp", role="broadcast")
@stateless("ops.Lerp", role="broadcast")
def lerp(x: Value, end: Value, weight: Value) -> Tensor:
    return broadcast(broadcast(tensor(x), tensor(end)), tensor(weight))


@function("ops.addcmul ops.addcdiv mint.addcmul mint.addcdiv Tensor.addcmul Tensor.addcdiv", role="broadcast")
@stateless("ops.Addcmul ops.Addcdiv", role="broadcast")
def add_scaled(x: Value, tensor1: Value, tensor2: Value, value: Value = 1) -> Tensor:
    return broadcast(lerp(x, tensor1, tensor2), tensor(value))


@function("ops.addn ops.accumulate_n", role="broadcast")
@stateless("ops.AddN ops.AccumulateNV2", role="broadcast")
def add_all(x: Value) -> Tensor:
    if not isinstance(x, tuple) or not x:
        return Tensor()
    terms = [tensor(term) for term in x]
    total = terms[0]
    for term in terms:
        total = broadcast(total, term)
    # The terms must have one shape, except that () passes for (1,).
    known = next((term for term in terms if term.shape and any(differ(size, 1) for size in term.shape)), None)
    return known.like() if known else terms[0].like()


@function("ops.bias_add", role="broadcast")
def bias_add(x: Value, bias: Value) -> Tensor:
    return _add_bias(tensor(x), tensor(bias), 1)


@layer("ops.BiasAdd", role="broadcast")
def bias_add_primitive(data_format: Value = "NCHW") -> Callable[..., Value]:
    if isinstance(data_format, Unknown):
        return lambda x, bias: tensor(x).like()
    return lambda x, bias: _add_bias(tensor(x), tensor(bias), -1 if data_format == "NHWC" else 1)


def _add_bias(x: Tensor, bias: Tensor, axis: int) -> Tensor:
    if x.shape is not None and len(x.shape) >= 2 and len(bias.tail) == 1 and differ(x.shape[axis], bias.tail[0]):
        raise NoBroadcast(f"cannot add a bias of {bias} to axis {axis} of {x}", x.like())
    return x.like()


@function("ops.assign ops.assign_add ops.assign_sub", role="broadcast")
@stateless("ops.Assign ops.AssignAdd ops.AssignSub", role="broadcast")
def assign(variable: Value, value: Value) -> Tensor:
    return tensor(variable).like()
