"""Reductions, extrema, sorting, and NumPy's arithmetic on sizes."""

from hypothesis import strategies as st

from msfix.library.operators import numpy_math, reduce
from tests.library.oracle.calls import axes, call, data, each, one_of, shapes

ADD_MISTAKES = True


def reducing(*argument_lists, made_with=("",), kind="f"):
    """In the templates, `a` is an axis, `t` a tuple of axes and `k` a flag."""

    @st.composite
    def strategy(draw, name):
        shape = draw(shapes())
        rank = len(shape)
        several = st.lists(axes(rank), min_size=1, max_size=2, unique_by=lambda axis: axis % rank).map(tuple)
        fields = {"a": draw(axes(rank)), "t": draw(several), "k": draw(st.booleans())}
        arguments, options = (
            draw(st.sampled_from(texts)).format(**fields) for texts in (argument_lists or [""], made_with)
        )
        return call(name, data(name, shape, kind), arguments, made_with=options)

    return strategy


USUAL = ("{a}", "", "{t}", "{a}, {k}", "{t}, {k}", "None, {k}", "()")
ONE_AXIS = ("{a}", "", "{a}, {k}", "None, {k}")
NUMPY = ("{a}", "", "{t}", "axis={a}, keepdims={k}", "keepdims={k}", "()")
NUMBERS = st.sampled_from([2.5, 7, 16, 3.5, 0.2, 9.0])


def numpy_unary(name):
    return one_of(f"{name}(np.ones({{s}}))", f"float({name}({{x}}))", f"{name}({{s}})", s=shapes(), x=NUMBERS)


def numpy_fold(name):
    return reducing(*NUMPY)(name) | one_of(
        f"int({name}({{s}}))", f"float({name}([{{x}}, 2]))", f"{name}([{{s}}, {{s}}])", s=shapes(), x=NUMBERS
    )


CASES = {
    **each(reducing(*USUAL), reduce.reduce, reduce.logsumexp),
    **each(reducing(*USUAL, kind="b"), reduce.reduce_truth),
    **each(
        reducing(*USUAL, "{a}, ms.float32", "{a}, None, {k}", "axis={t}, keepdims={k}", "dim={a}, keepdim={k}"),
        reduce.sum_method,
    ),
    **each(
        reducing("{a}", "", "{t}", "{a}, 0, {k}", "{a}, keepdims={k}", "{a}, keepdim={k}", "{a}, True"),
        reduce.spread,
        reduce.spread_and_mean,
    ),
    **each(reducing(made_with=("{a}", "", "{t}, {k}", "keep_dims={k}")), reduce.moments, reduce.norm_cell),
    **each(reducing("{a}", "", "{t}", "()", made_with=("", "{k}", "keep_dims=True")), reduce.reduce_primitive),
    **each(reducing("{a}", "", "{t}", made_with=("", "{k}"), kind="b"), reduce.reduce_truth_primitive),
    **each(reducing("{a}", "", "{t}", "()", made_with=("", "{k}", "{k}, True")), reduce.reduce_sum_primitive),
    **each(
        reducing("", "2", "2, {a}", "None, {t}, {k}", "keepdim={k}", "1, {a}, {k}"), reduce.norm, reduce.vector_norm
    ),
    **each(reducing(made_with=("{a}", "list({t}), 2, {k}")), reduce.lp_norm),
    "ops.cosine_similarity": one_of(
        "ops.cosine_similarity(f(2, *{s}), f(2, *{s}))",
        "ops.cosine_similarity(f(1, *{s}), f(3, *{s}), -1)",
        s=shapes(1, 3),
    ),
    **each(reducing(*ONE_AXIS), reduce.argmax, reduce.values_and_indices, reduce.median),
    **each(reducing(made_with=("", "{a}")), reduce.argmax_primitive),
    **each(reducing(made_with=("", "{a}", "{a}, {k}")), reduce.argmax_with_value_primitive),
    **each(reducing("", "{a}", "{a}, {k}", "dim={a}, keepdim={k}", "f(2, 1)"), reduce.mint_max),
    **each(
        reducing(
            *USUAL,
            "axis={a}",
            "dim={a}",
            "{a}, keepdims={k}",
            "{a}, keepdim={k}",
            "axis={a}, return_indices={k}",
            "keepdims={k}",
            "axis={t}, keepdims={k}",
        ),
        reduce.max_method,
    ),
    **each(reducing("1", "1, {a}", "2, dim={a}", "2"), reduce.topk),
    **each(reducing("1", "2"), reduce.topk_of_last_axis),
    **each(reducing(), reduce.sort, reduce.argsort),
    **each(numpy_unary, numpy_math.elementwise, numpy_math.rounded),
    **{
        f"np.{name}": numpy_unary(f"np.{name}") for name in ("ceil", "floor", "rint", "sqrt", "log2", "abs", "absolute")
    },
    **{f"np.{name}": numpy_fold(f"np.{name}") for name in ("prod", "sum", "max", "amax", "min", "amin")},
    **each(reducing(*NUMPY), numpy_math.reduce, numpy_math.reduce_truth, numpy_math.argmax),
    **each(reducing("", "2, {a}", "axis={t}, keepdims={k}", "keepdims={k}"), numpy_math.norm),
    **each(reducing("", "{a}", "None"), numpy_math.sort, numpy_math.argsort),
}
