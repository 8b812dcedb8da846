"""Subscripts, slices and diagonals."""

from tests.library.oracle.axes import call, cases_into, listed, operand

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)


def index_item(dice, name, size):
    plain = ("0", ":", ":", "-1", "None", "...", "1:", ":2", "::2", "::-1", "-2:9")
    arrays = ("[0, 0, 0]", operand(name, (3,), "i"), operand(name, (2, 1), "i"), operand(name, (size,), "b"))
    return dice.pick(*plain, *arrays)


@cases("Tensor.__getitem__ ndarray.__getitem__")
def getitem(dice, name):
    shape = dice.shape()
    items = [index_item(dice, name, size) for size in shape[: dice.number(1, len(shape))]]
    if dice.rarely():
        items = [str(dice.pick([0, -1], [0], [0] * len(shape), [True] * shape[0], [[0, 0], [0, 0]]))]
    return f"{operand(name, shape)}[{listed(items)}]"


@cases("ops.slice ops.Slice")
def slice_by_size(dice, name):
    shape = dice.shape()
    begin = tuple(dice.number(0, size - 1) for size in shape)
    return call(name, shape, begin, tuple(dice.pick(1, -1) for _ in shape))


@cases("ops.strided_slice ops.StridedSlice")
def strided_slice(dice, name):
    shape = dice.shape()
    axes = [dice.pick((0, 9, 1), (0, 1, 1), (0, 5, 2), (-1, -9, -1), (-1, 9, 1)) for _ in shape]
    bounds = zip(*axes[: dice.number(1, len(shape))], strict=True)
    masks = dice.pick((), (dice.number(0, 3), dice.number(0, 3)), (0, 0, 0, 0, dice.number(1, 3)), (0, 0, 0, 1))
    return call(name, shape, *bounds, *(masks if name == "ops.strided_slice" else ()), init=masks)


@cases("ops.narrow mint.narrow Tensor.narrow")
def narrow(dice, name):
    shape = dice.shape()
    return call(name, shape, dice.axis(len(shape)), 0, dice.number(1, 2))


@cases("mint.select")
def select(dice, name):
    shape = dice.shape()
    return call(name, shape, dice.axis(len(shape)), 0)


@cases("Tensor.diagonal np.diagonal mnp.diagonal ndarray.diagonal ops.diagonal")
def diagonal(dice, name):
    shape = dice.shape(2)
    return call(name, shape, *dice.pick((), (dice.number(-1, 1), *dice.order(len(shape))[:2])))


@cases("np.diag mnp.diag mint.diag")
def diag_numpy(dice, name):
    return call(name, dice.shape(1, 2), dice.number(-1, 1))


@cases("ops.diag ops.Diag")
def diag(dice, name):
    return call(name, dice.shape(1, 2))
