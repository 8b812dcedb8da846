"""Operators that cut a tensor into pieces."""

from tests.library.oracle.axes import call, cases_into

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)


def shape_and_axis(dice):
    shape = list(dice.shape(1, 3))
    axis = dice.axis(len(shape))
    shape[axis] = dice.pick(6, 7, 5, 4, 1)
    return tuple(shape), axis


@cases("ops.Split")
def split_primitive(dice, name):
    shape, axis = shape_and_axis(dice)
    return call(name, shape, init=(axis, dice.number(1, 3)))


@cases("ops.split mint.split Tensor.split")
def split(dice, name):
    shape, axis = shape_and_axis(dice)
    return call(name, shape, dice.pick(dice.number(1, 8), [1, shape[axis] - 1], (2, 2)), axis)


@cases("ops.chunk mint.chunk Tensor.chunk")
def chunk(dice, name):
    shape, axis = shape_and_axis(dice)
    return call(name, shape, dice.number(1, 6), axis)


@cases("np.split mnp.split ops.tensor_split Tensor.tensor_split np.array_split mnp.array_split")
def split_numpy(dice, name):
    shape, axis = shape_and_axis(dice)
    return call(name, shape, dice.pick(dice.number(1, 4), (1, 3), [2], (-2,), (3, 1)), axis)


@cases("ops.unstack ops.unbind mint.unbind Tensor.unbind ops.Unstack")
def unstack(dice, name):
    shape, axis = shape_and_axis(dice)
    return call(name, shape, init=(axis,)) if name == "ops.Unstack" else call(name, shape, axis)
