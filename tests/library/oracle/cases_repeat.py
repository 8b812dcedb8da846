"""Tiling, stretching, grids and NumPy's padding."""

from tests.library.oracle.axes import call, cases_into, listed, operand

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)


@cases("ops.tile mint.tile mnp.tile np.tile ops.Tile Tensor.tile")
def tile(dice, name):
    counts = dice.shape(1, 3)
    return call(name, dice.shape(1, 3), *dice.pick((counts,), counts))


@cases("ops.repeat_interleave mint.repeat_interleave Tensor.repeat_interleave np.repeat mnp.repeat ndarray.repeat")
def repeat_each(dice, name):
    shape = dice.shape(1, 3)
    axis = dice.axis(len(shape))
    return call(name, shape, *dice.pick((2, axis), (3,), ([2], axis), (list(range(1, shape[axis] + 1)), axis)))


@cases("Tensor.repeat")
def repeat_method(dice, name):
    shape = dice.shape(1, 3)
    counts = dice.shape(len(shape), 4)
    return call(name, shape, *dice.pick(counts, (counts,), (2,), (2, dice.axis(len(shape))), (3, "axis=0")))


@cases("ops.repeat_elements")
def repeat_elements(dice, name):
    shape = dice.shape()
    return call(name, shape, dice.number(1, 3), dice.axis(len(shape)))


def stretched(dice, shape):
    target = (*dice.shape(0, 1), *(dice.number(1, 3) if size == 1 else size for size in shape))
    return dice.shape() if dice.rarely() else target


@cases(
    "ops.broadcast_to mint.broadcast_to mnp.broadcast_to np.broadcast_to",
    "Tensor.broadcast_to Tensor.expand ops.BroadcastTo",
)
def broadcast_to(dice, name):
    shape = dice.shape(1, 3)
    target = tuple(-1 if dice.rarely() else size for size in stretched(dice, shape))
    if name == "ops.BroadcastTo":
        return call(name, shape, init=(target,))
    return call(name, shape, *(dice.pick((target,), target) if name.startswith("Tensor") else (target,)))


@cases("Tensor.expand_as")
def expand_as(dice, name):
    shape = dice.shape(1, 3)
    return call(name, shape, operand(name, stretched(dice, shape)))


@cases("ops.meshgrid mint.meshgrid np.meshgrid mnp.meshgrid ops.Meshgrid")
def meshgrid(dice, name):
    vectors = listed(operand(name, (size,)) for size in dice.shape(2, 3))
    indexing = dice.pick((), ("indexing='ij'",), ("indexing='xy'",))
    return call(name, f"({vectors})", init=indexing) if name == "ops.Meshgrid" else call(name, vectors, *indexing)


@cases("np.pad")
def pad(dice, name):
    shape = dice.shape()
    each = tuple((dice.number(0, 2), dice.number(0, 2)) for _ in shape)
    return call(name, shape, dice.pick(1, (1, 2), (2,), ((0, 3),), each), *dice.pick((), ("'edge'",)))
