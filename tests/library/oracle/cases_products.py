"""Matrix products and contractions."""

from hypothesis import strategies as st

from msfix.library.operators import products
from tests.library.oracle.calls import SIZES, call, data, each, one_of, partner, reasons, shapes, without

ADD_MISTAKES = True


@st.composite
def factors(draw, batch=(0, 2), vectors=False, transposed=(False, False)):
    """The shapes of two operands that mostly fit."""
    rows, inner, columns = draw(SIZES), draw(SIZES), draw(SIZES)
    stack = draw(shapes(*batch))
    other = draw(st.sampled_from([inner, inner, inner, 5, 1]))
    left = (*stack, *(rows, inner)[:: -1 if transposed[0] else 1])
    right = (*draw(st.just(stack) | partner(stack)), *(other, columns)[:: -1 if transposed[1] else 1])
    options = [(left, right), (left, right), ((inner,), right), (left, (other,)), ((inner,), (other,))]
    return draw(st.sampled_from(options if vectors else options[:1]))


def product(*leading, **options):
    return lambda name: factors(**options).map(
        lambda pair: call(name, *leading, *(data(name, shape) for shape in pair))
    )


@st.composite
def transposing(draw, name, **options):
    flags = draw(st.booleans()), draw(st.booleans())
    left, right = draw(factors(transposed=flags, **options))
    return call(name, data(name, left), data(name, right), made_with=f"{flags[0]}, {flags[1]}")


@st.composite
def contraction(draw, name):
    left, shared, right = draw(shapes(1, 2)), draw(shapes(1, 2)), draw(shapes(1, 2))
    pairs = (tuple(range(len(left), len(left) + len(shared))), tuple(range(len(shared))))
    axes = draw(st.sampled_from([len(shared), pairs, 0, (-len(shared), 0)]))
    return call(name, data(name, left + shared), data(name, shared + right), axes)


EQUATIONS = [
    "ij,jk->ik",
    "bij,bjk->bik",
    "...ij,...jk->...ik",
    "ij,kj",
    "i,j->ij",
    "ii->i",
    "b...d,d->b...",
    "...ji",
    "ij->",
]


@st.composite
def einsum(draw, name):
    equation = draw(st.sampled_from(EQUATIONS))
    sizes = {letter: (draw(SIZES),) for letter in "bdijk"} | {"*": draw(shapes(0, 2))}
    terms = equation.replace("...", "*").partition("->")[0].split(",")
    operands = [data(name, sum((sizes[label] for label in term), ())) for term in terms]
    if name == "ops.Einsum":
        return call(name, f"({', '.join(operands)},)", made_with=repr(equation))
    return call(name, repr(equation), *operands)


CASES = {
    **each(product(vectors=True), products.matmul, products.dot, products.dot_of_matrices),
    "mint.dot": one_of("mint.dot(f({n}), f({n}))", "mint.dot(f({n}), f({m}))", n=SIZES, m=SIZES),
    **each(product(batch=(0, 1)), products.mm),
    **each(product(batch=(1, 1)), products.bmm, products.bmm_of_rank_3),
    **each(product("f(1)", batch=(1, 1)), products.baddbmm, products.baddbmm_mint),
    **each(product("f(1)", batch=(0, 0)), products.addmm, products.addmm_mint),
    **each(lambda name: transposing(name, batch=(0, 1)), products.matmul_primitive),
    **each(lambda name: transposing(name, batch=(1, 2)), products.batch_matmul_primitive),
    **each(lambda name: transposing(name, vectors=True), products.matmul_cell),
    **each(
        lambda name: st.builds(
            lambda a, b: call(name, data(name, a), data(name, b)), shapes(1, 1) | shapes(1, 2), shapes(1, 1)
        ),
        products.outer,
    ),
    **each(contraction, products.tensor_dot),
    **each(einsum, products.einsum, products.einsum_of_kernel, products.einsum_primitive),
}

NOT_COMPARED = reasons("it raises NotImplementedError on anything but Ascend", "mint.einsum ops.einsum_ext")
CASES = without(CASES, NOT_COMPARED)
