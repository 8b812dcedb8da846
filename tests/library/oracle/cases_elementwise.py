"""Activations, unary mathematics and broadcasting operators."""

from hypothesis import strategies as st

from msfix.library.operators import binary, pointwise
from msfix.library.registry import APIS
from tests.library.oracle.calls import (
    SIZES,
    axes,
    call,
    calls,
    data,
    each,
    one_of,
    partner,
    reasons,
    shapes,
    short,
    without,
)

ADD_MISTAKES = True

RANKS = {"dropout1d": 3, "dropout2d": 4, "dropout3d": 5, "softmax2d": 4, "fill_diagonal_": 2, "fill_diagonal": 2}
REQUIRED = {
    "prelu": "f(1)", "threshold": "0.5, 1.0", "softmax": "-1", "log_softmax": "-1", "fill": "1.0", "fill_": "1.0",
    "fill_diagonal_": "1.0", "copy_": "f(1)", "add_": "f(1)", "sub_": "f(1)", "mul_": "f(1)", "div_": "f(1)",
    "clamp_": "0, 1", "masked_fill_": "b(1), 0.0", "normalize": "dim=-1", "threshold_": "0.5, 1.0",
    "mvlgamma": "1", "floor_divide_": "f(1)", "remainder_": "f(1)", "fill_diagonal": "1.0",
}  # fmt: skip


def unary(name):
    member = short(name)
    rank = RANKS.get(member.lower())
    extra = "f(1)" if name == "ops.PReLU" else REQUIRED.get(member, "")
    kind = "b" if member in ("logical_not", "LogicalNot", "__invert__") else "f"
    kind = "i" if member in ("invert", "Invert", "bitwise_not") else kind
    made_with = {"Threshold": "0.5, 1.0", "Mvlgamma": "1"}.get(member, "")
    return shapes(rank or 2, rank or 4).map(
        lambda shape: call(name, data(name, shape, kind), extra, made_with=made_with)
    )


@st.composite
def two_operands(draw, name):
    member = short(name).lower().strip("_")
    kind = (
        "b"
        if member.startswith("logical")
        else "i"
        if member.startswith("bitwise") or member in ("and", "or", "xor")
        else "f"
    )
    shape = draw(shapes())
    other = data(name, draw(partner(shape)), kind)
    operands = [data(name, shape, kind), draw(st.sampled_from([other, other, other, "2", str((1,) * shape[-1])]))]
    # A method needs its tensor first.
    is_method = name.startswith("Tensor.") and "__" not in name
    return call(
        name, *(operands[::-1] if draw(st.booleans()) and (operands[1] == other or not is_method) else operands)
    )


@st.composite
def broadcasting(draw, name, *kinds, extra=""):
    shape = draw(shapes())
    operands = [shape, *(draw(partner(shape)) for _ in kinds[1:])]
    return call(
        name,
        *(data(name, operand, kind) for operand, kind in zip(draw(st.permutations(operands)), kinds, strict=True)),
        extra,
    )


@st.composite
def clamps(draw, name):
    shape = draw(shapes())
    bounds = ["0.0, 1.0", "None, 1.0", f"{data(name, draw(partner(shape)))}, {data(name, (1, *shape))}"]
    return call(name, data(name, shape), draw(st.sampled_from(bounds)))


@st.composite
def along_an_axis(draw, name, optional=False):
    shape = tuple(2 * size for size in draw(shapes()))
    axis = draw(axes(len(shape)) | st.just("") if optional else axes(len(shape)))
    if APIS[name].form == "layer":
        return call(name, data(name, shape), made_with=axis)
    return call(name, data(name, shape), axis)


BIASES = {"n": SIZES, "c": SIZES, "s": shapes(0, 2)}

CASES = {
    **each(
        unary, pointwise.activation, pointwise.unary, pointwise.predicate, pointwise.invert, pointwise.dropout_with_mask
    ),
    **each(clamps, pointwise.clamp),
    **each(lambda name: broadcasting(name, "f", "b", extra="Tensor(0.0, ms.float32)"), pointwise.masked_fill),
    **each(lambda name: shapes(2).map(lambda shape: call(name, data(name, shape))), pointwise.triangle),
    **each(
        lambda name: st.builds(
            lambda shape, k: call(name, data(name, shape), k), shapes(2) | shapes(1, 1), st.integers(-1, 1)
        ),
        pointwise.array_triangle,
    ),
    **each(lambda name: along_an_axis(name, optional=True), pointwise.cumulative, pointwise.glu, pointwise.glu_layer),
    **each(
        two_operands,
        binary.arithmetic,
        binary.times,
        binary.quotient_or_power,
        binary.comparison,
        binary.isclose,
        binary.equality,
    ),
    **each(lambda name: broadcasting(name, "b", "f", "f"), binary.where),
    **each(lambda name: broadcasting(name, "f", "b", "f"), binary.where_method),
    **each(lambda name: broadcasting(name, "f", "f", "f"), binary.lerp),
    **each(
        lambda name: calls(name, "[f(*{s}), f(*{s})]", "(f(*{s}), f(*{t}), f(*{s}))", s=shapes(0), t=shapes(0)),
        binary.add_all,
    ),
    "ops.bias_add": calls("ops.bias_add", "f({n}, {c}, *{s}), f({c})", "f({n}, {c}, *{s}), f({n})", **BIASES),
    "ops.BiasAdd": one_of(
        "ops.BiasAdd()(f({n}, {c}, *{s}), f({c}))",
        "ops.BiasAdd()(f({n}, {c}, *{s}), f({n}))",
        "ops.BiasAdd('NHWC')(f({n}, 2, 3, {c}), f({c}))",
        **BIASES,
    ),
    **each(lambda name: calls(name, "ms.Parameter(f(*{s})), f(*{s})", s=shapes()), binary.assign),
}

NOT_COMPARED = {
    **reasons(
        "no CPU kernel, and the graph compiler keeps a call that works in place",
        "mint.nn.functional.relu_ mint.nn.functional.elu_ Tensor.normal_ Tensor.uniform_ Tensor.floor_ "
        "mint.nn.functional.threshold_ Tensor.tanh_ Tensor.erfinv_ Tensor.bernoulli_",
    ),
    **reasons(
        "it raises on the CPU as not implemented",
        "mint.nn.functional.dropout2d Tensor.fill_diagonal_ Tensor.exponential_",
    ),
}
CASES = without(CASES, NOT_COMPARED)
