"""Constructors, casts and copies."""

from hypothesis import strategies as st

from msfix.library.operators import conversion, creation, sampling
from tests.library.oracle.calls import SIZES, call, calls, data, each, is_numpy, one_of, reasons, shapes, short, without

ADD_MISTAKES = True

NESTED = st.recursive(
    st.sampled_from([1.5, 1]),
    lambda rows: st.tuples(rows, SIZES).map(lambda drawn: [drawn[0]] * drawn[1]),
    max_leaves=3,
)
SOURCES = one_of(
    "{rows}", "np.ones({s})", "[np.ones({s}), np.ones({s})]", "f(*{s})", "[[1], [2, 3]]", "[]", rows=NESTED, s=shapes(0)
)


def on_data(*extras, lowest=0):
    def strategy(name):
        dtype = "np.int32" if is_numpy(name) else "ms.int32"
        return st.builds(
            lambda shape, extra: call(name, data(name, shape), extra.format(dtype=dtype, s=shape[::-1])),
            shapes(lowest),
            st.sampled_from(extras or [""]),
        )

    return strategy


def sized(*argument_lists):
    return lambda name: calls(
        name, *argument_lists, s=shapes(), n=SIZES, m=SIZES, dtype=st.just("np.int32" if is_numpy(name) else "ms.int32")
    )


def ranges(name):
    return calls(
        name, "{n}", "{a}, {b}", "{a}, {b}, {n}", "{b}, {a}, -{n}", "{a}, {b}, {step}", "{b}.0",
        n=SIZES, a=st.integers(-3, 2), b=st.integers(3, 9), step=st.sampled_from([0.5, 0.3, 0.1, 0.7, 1.25]),
    )  # fmt: skip


def parameter_method(name):
    return one_of(f"ms.Parameter(f(*{{s}})).{short(name)}()", s=shapes())


CASES = {
    **each(
        lambda name: calls(
            name,
            "{x}",
            "{x}, ms.float32",
            "dtype=ms.float32, shape={s}, init=ms.common.initializer.One()",
            x=SOURCES,
            s=shapes(),
        ),
        conversion.new_tensor,
    ),
    **each(
        lambda name: calls(name, "{x}", x=SOURCES),
        conversion.array,
        conversion.contiguous_array,
        conversion.copy_as_array,
    ),
    **each(lambda name: calls(name, "{x}", "{x}, ndmin={n}", x=SOURCES, n=SIZES), conversion.padded_array),
    **each(sized("1.5", "{n}, ms.int32"), conversion.scalar_to_tensor),
    **each(on_data("{dtype}"), conversion.cast, conversion.cast_to, conversion.cast_or_name_type),
    **each(
        on_data(),
        conversion.to_float,
        conversion.to_int,
        conversion.to_bool,
        conversion.copy,
        conversion.to_numpy,
        conversion.identity,
    ),
    "ms.Parameter": calls("ms.Parameter", "f(*{s})", "f(*{s}), name='w'", "[1.0] * {n}", "1.0", s=shapes(), n=SIZES),
    "common.initializer.initializer": one_of(
        "ms.common.initializer.initializer({init}, {s})",
        "ms.common.initializer.initializer({init}, {n}, ms.float32)",
        "ms.common.initializer.initializer(f(*{s}), list({s}))",
        init=st.sampled_from(["'ones'", "0.5", "ms.common.initializer.Normal()"]),
        s=shapes(),
        n=SIZES,
    ),
    **{name: sized("np.ones({s})")(name) for name in ("ms.from_numpy", "Tensor.from_numpy")},
    **{name: sized("{s}", "({s}, {s})")(name) for name in ("ops.tuple_to_array", "ops.TupleToArray")},
    **{name: parameter_method(name) for name in ("Tensor.value", "Tensor.init_data")},
    **{name: sized("f(*{s})", "(f(*{s}), f({n}))")(name) for name in ("ops.stop_gradient", "ops.StopGradient")},
    **{
        name: sized("f(*{s}), f({n})", "(f(*{s}), f({n})), f(1)", "{n}, f(1)")(name)
        for name in ("ops.depend", "ops.Depend")
    },
    "Tensor.type_as": on_data("i(5)")("Tensor.type_as"),
    "Tensor.bfloat16": one_of("f(*{s}).bfloat16().float()", s=shapes()),
    **each(sized("{s}", "{n}", "list({s})", "{s}, dtype={dtype}", "()", "Tensor({s})"), creation.zeros),
    **{name: sized("{s}, ms.float32", "{n}, ms.int32")(name) for name in ("ops.Zeros", "ops.Ones")},
    **each(sized("{s}, 1.5", "{s}, 2, dtype={dtype}"), creation.full),
    "ops.FillV2": sized("{s}, Tensor(1.5)")("ops.FillV2"),
    **each(sized("ms.float32, {s}, 1.5"), creation.fill),
    **each(on_data(), creation.zeros_like),
    **each(on_data("", "{dtype}", "shape={s}"), creation.array_like),
    **each(on_data("2", "2, dtype={dtype}"), creation.full_like),
    **each(on_data("{s}", "{s}, dtype={dtype}", "{s}, {dtype}", "3", "2, 3", lowest=1), creation.new_zeros),
    **each(on_data("{s}, 1.5", lowest=1), creation.new_full),
    **each(sized("{n}, {m}, ms.float32", "{n}", "{n}, {m}"), creation.eye),
    **each(sized("{n}", "{n}, {m}", "{n}, {m}, 1", "{n}, M={m}"), creation.shifted_eye),
    **each(sized("{n}"), creation.identity_matrix),
    **each(ranges, creation.arange),
    **each(sized("0, 7, {n}", "9, {m}, -{n}", "Tensor(0), Tensor({m}), Tensor(1)"), creation.bounded_range),
    "nn.Range": one_of("nn.Range({n})()", "nn.Range({n}, 9)()", "nn.Range(0, 9, {n})()", n=SIZES),
    **each(sized("Tensor(0.0), Tensor(1.0), {n}", "0, 1, {n}"), creation.linspace),
    "mint.linspace": sized("0, 1, {n}", "0.5, 2.5, steps={n}")("mint.linspace"),
    **each(sized("0, 1, {n}", "0, 1", "0, 1, num={n}, endpoint=False", "(0, 1), (2, 3), {n}"), creation.array_linspace),
    **each(sized("*{s}", "{s}", "{n}", "list({s})"), sampling.rand),
    **each(on_data(lowest=1), sampling.rand_like),
    "ops.Bernoulli": one_of("ops.Bernoulli()(f(*{s}), f(1))", "ops.Bernoulli()(f(1), f(*{s}))", s=shapes()),
    **{name: on_data("0, 5, dtype={dtype}", lowest=1)(name) for name in ("ops.randint_like", "mint.randint_like")},
    **each(sized("{s}"), sampling.standard_normal),
    "ops.TruncatedNormal": one_of("ops.TruncatedNormal()(Tensor((2, *{s})))", s=shapes()),
    **each(sized("{s}, Tensor(0, ms.int32), Tensor(5, ms.int32)"), sampling.uniform_int),
    **each(sized("{s}, Tensor(0.0), Tensor(1.0)", "{s}, f({n}, 1) * 0, f(1)"), sampling.normal, sampling.uniform),
    **each(sized("0.0, 1.0, {s}", "f(*{s}), 1.0", "f(*{s}), f(*{s})", "size={s}"), sampling.mint_normal),
    **each(sized("0, 5, {s}", "0, 5, size={s}"), sampling.randint),
    **each(sized("0, 5, {s}", "5, {s}", "5, size={s}"), sampling.mint_randint),
    **each(sized("0, 5, {s}", "5", "0, 5, {n}"), sampling.mnp_randint),
    **each(sized("{n}"), sampling.randperm),
    **each(
        lambda name: st.builds(lambda s, n: call(name, data(name, (*s, 5)), n), shapes(0, 1), SIZES),
        sampling.multinomial,
    ),
    **each(sized("*{s}", ""), sampling.numpy_rand),
    **each(sized("{s}", "size={n}", ""), sampling.numpy_random),
    **each(sized("1.0, {s}", "size={s}", "1.0"), sampling.numpy_one_parameter),
    **each(sized("1, 1, {s}", "1, 1, size={n}", "1, 1"), sampling.numpy_two_parameters),
    **each(sized("0, 5, {s}", "5, size={s}", "0, 5", "0, 5, {n}, np.int32"), sampling.numpy_randint),
    **each(
        sized("5, {s}", "[1, 2], size={n}", "5", "np.ones((2, 3)), {n}"),
        sampling.numpy_choice,
        sampling.generator_choice,
    ),
    **each(sized("{n}", "np.ones({s})"), sampling.numpy_permutation),
}

NOT_COMPARED = {
    **reasons("2.10 keeps the name, but any call raises", "ops.scalar_to_array ops.ScalarToArray"),
    **reasons("it raises NotImplementedError on anything but Ascend", "Tensor.new_full"),
}
CASES = without(CASES, NOT_COMPARED)
