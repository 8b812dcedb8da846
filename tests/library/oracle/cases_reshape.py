"""Reshape, flatten, squeeze and their inverses."""

import math

from tests.library.oracle.axes import call, cases_into, operand

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)


def target_for(dice, shape):
    cut = dice.number(0, len(shape))
    target = [math.prod(shape[:cut]), *shape[cut:][::-1]]
    if dice.rarely():
        target[-1] += 1
    if dice.pick(False, True):
        target[dice.axis(len(target))] = -1
    return tuple(target)


@cases("ops.reshape mint.reshape ops.Reshape np.reshape mnp.reshape Tensor.view Tensor.reshape ndarray.reshape")
def reshape(dice, name):
    shape = dice.shape()
    target = target_for(dice, shape)
    if name.startswith(("Tensor", "ndarray")) and dice.pick(True, False):
        return call(name, shape, *target)
    return call(name, shape, dice.pick(target, list(target)))


@cases("Tensor.view_as Tensor.reshape_as")
def reshape_as(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, map(abs, target_for(dice, shape))))


@cases("ops.ravel mint.ravel mnp.ravel np.ravel Tensor.ravel ndarray.ravel ndarray.flatten ops.Flatten")
def ravel(dice, name):
    return call(name, dice.shape())


@cases("ops.flatten mint.flatten Tensor.flatten nn.Flatten mint.nn.Flatten")
def flatten(dice, name):
    shape = dice.pick((2, 3, 4), dice.shape(0))
    start, end = dice.number(-2, 2), dice.pick(-1, -2, 1, 2)
    options = dice.pick((), (f"start_dim={start}",), (f"start_dim={start}", f"end_dim={end}"), (start, end), ("'F'",))
    return call(name, shape, init=options) if name.endswith("Flatten") else call(name, shape, *options)


@cases("nn.Unflatten")
def unflatten(dice, name):
    shape = dice.shape()
    axis = dice.axis(len(shape))
    return call(name, shape, init=(axis, dice.pick((1, shape[axis]), (-1, 2), (3, 2))))


@cases("Tensor.squeeze mnp.squeeze ops.squeeze mint.squeeze np.squeeze ndarray.squeeze ops.Squeeze")
def squeeze(dice, name):
    shape = (1, *dice.shape(1, 2), 1)
    axis = dice.pick((0,), (), (dice.axis(len(shape)),), ((0, -1),), ((0, 1),), ((),))
    return call(name, shape, init=axis) if name == "ops.Squeeze" else call(name, shape, *axis)


@cases("ops.expand_dims ops.unsqueeze mint.unsqueeze Tensor.expand_dims Tensor.unsqueeze ops.ExpandDims")
def unsqueeze(dice, name):
    shape = dice.shape(0)
    return call(name, shape, dice.axis(len(shape) + 1))


@cases("np.expand_dims mnp.expand_dims")
def expand_dims(dice, name):
    shape = dice.shape()
    return call(name, shape, dice.pick(dice.axis(len(shape) + 1), (0, -1), (2, 0), (-1, -3)))
