"""Gathers, scatters, selections by value and one-hot encoding."""

from tests.library.oracle.axes import call, cases_into, operand

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)

NOT_COMPARED = {"mint.unique": "no CPU kernel, and its shape depends on the values"}


@cases("ops.gather ops.Gather Tensor.gather")
def gather(dice, name):
    shape = dice.shape(2, 3)
    form = dice.pick("plain", "plain", "batched", "elements")
    if form == "elements" and name == "Tensor.gather":
        return gather_elements(dice, name)
    if form == "batched":
        indices = operand(name, (shape[0], 5), "i")
        return call(name, shape, indices, 1, *(() if name == "ops.Gather" else (1,)), init=(1,))
    return call(name, shape, operand(name, dice.shape(0, 2), "i"), dice.axis(len(shape)))


@cases("ops.gather_d ops.gather_elements mint.gather Tensor.gather_elements ops.GatherD")
def gather_elements(dice, name):
    shape = dice.shape()
    return call(name, shape, -1, operand(name, (*shape[:-1], dice.number(1, 5)), "i"))


@cases("ops.gather_nd Tensor.gather_nd ops.GatherNd")
def gather_nd(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, (*dice.shape(1, 2), dice.number(1, len(shape))), "i"))


@cases("ops.index_select mint.index_select Tensor.index_select")
def index_select(dice, name):
    shape = dice.shape()
    return call(name, shape, dice.axis(len(shape)), operand(name, dice.shape(1, 1), "i"))


@cases("Tensor.take ndarray.take np.take mnp.take")
def take(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, dice.shape(1, 2), "i"), *dice.pick((), (dice.axis(len(shape)),)))


@cases("ops.take mint.take")
def take_flat(dice, name):
    return call(name, dice.shape(), operand(name, dice.shape(1, 2), "i"))


@cases("mint.nn.functional.one_hot")
def one_hot_last(dice, name):
    return call(name, f"{operand(name, dice.shape(1, 3), 'i')}.astype(ms.int64)", dice.number(5, 7))


@cases("ops.scatter mint.scatter mint.scatter_add Tensor.scatter Tensor.scatter_")
def scatter(dice, name):
    shape = dice.shape()
    return call(name, shape, 0, operand(name, shape, "i"), operand(name, shape))


@cases("ops.tensor_scatter_elements ops.TensorScatterElements ops.ScatterAddWithAxis")
def scatter_elements(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, shape, "i"), operand(name, shape))


@cases("Tensor.masked_scatter Tensor.masked_scatter_")
def masked_scatter(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, shape, "b"), operand(name, shape))


@cases(
    "Tensor.scatter_add ops.tensor_scatter_add ops.tensor_scatter_sub ops.tensor_scatter_mul ops.tensor_scatter_max",
    "ops.tensor_scatter_min ops.TensorScatterUpdate ops.TensorScatterAdd ops.TensorScatterSub ops.TensorScatterMax",
    "ops.TensorScatterMin ops.scatter_nd_add ops.ScatterNdUpdate ops.ScatterNdAdd",
    "ops.scatter_update ops.scatter_add ops.ScatterUpdate ops.ScatterAdd ops.ScatterSub",
    "ops.scatter_mul ops.scatter_div ops.scatter_max ops.scatter_min ops.ScatterMul ops.ScatterDiv ops.ScatterMax",
    "ops.ScatterMin ops.tensor_scatter_div ops.tensor_scatter_update ops.TensorScatterMul ops.TensorScatterDiv",
    "ops.scatter_nd_sub ops.scatter_nd_mul ops.scatter_nd_div ops.scatter_nd_max ops.scatter_nd_min",
    "ops.scatter_nd_update ops.ScatterNdSub ops.ScatterNdMul ops.ScatterNdDiv ops.ScatterNdMax ops.ScatterNdMin",
    "Tensor.scatter_sub Tensor.scatter_mul Tensor.scatter_div Tensor.scatter_max Tensor.scatter_min",
)
def scatter_rows(dice, name):
    shape = dice.shape(2)
    by_tuples = "tensor" in name.lower() or "nd" in name.lower()
    target = f"ms.Parameter({operand(name, shape)}, name='p')"
    return call(name, target, "i(5, 1)" if by_tuples else "i(5)", operand(name, (5, *shape[1:])))


@cases("ops.scatter_nd ops.ScatterNd")
def scatter_nd(dice, name):
    shape = dice.shape(2)
    return call(name, "i(5, 1)", operand(name, (5, *shape[1:])), shape)


@cases("ops.masked_select mint.masked_select Tensor.masked_select ops.MaskedSelect")
def masked_select(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, shape, "b"))


@cases(
    "ops.nonzero mint.nonzero Tensor.nonzero ops.NonZero np.nonzero ndarray.nonzero",
    "ops.argwhere Tensor.argwhere ops.unique ops.Unique np.unique mnp.unique",
)
def by_value(dice, name):
    return call(name, dice.shape(1, 3))


@cases("ops.one_hot ops.OneHot nn.OneHot")
def one_hot(dice, name):
    shape = dice.shape(1, 3)
    indices, depth, axis = operand(name, shape, "i"), dice.number(5, 7), dice.number(-1, len(shape))
    if name == "nn.OneHot":
        return call(name, indices, init=(axis, depth))
    return call(name, indices, depth, "f()", "f()", *((axis,) if name == "ops.one_hot" else ()), init=(axis,))
