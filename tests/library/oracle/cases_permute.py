"""Operators that reorder axes or elements."""

from tests.library.oracle.axes import call, cases_into, operand

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)


@cases("ops.permute mint.permute ops.transpose ops.Transpose np.transpose mnp.transpose")
def permute(dice, name):
    shape = dice.shape(2)
    order = dice.order(len(shape) + (dice.pick(1, -1) if dice.rarely() else 0))
    return call(name, shape, tuple(at - dice.pick(0, len(order)) for at in order))


@cases("Tensor.permute Tensor.transpose ndarray.transpose")
def permute_method(dice, name):
    shape = dice.pick((2, 3, 4), dice.shape(2))
    order = dice.order(len(shape) + (dice.pick(1, -1) if dice.rarely() else 0))
    return call(name, shape, *dice.pick(order, (order,), (), (dice.axis(len(shape)), dice.axis(len(shape)))))


@cases("Tensor.T ndarray.T")
def reverse_axes(dice, name):
    return f"{operand(name, dice.shape(1, 3))}.T"


@cases("ops.t mint.t Tensor.t")
def transpose_matrix(dice, name):
    return call(name, dice.shape(1, 3))


@cases(
    "ops.swapaxes mint.swapaxes Tensor.swapaxes mint.transpose ops.swapdims Tensor.swapdims",
    "np.swapaxes mnp.swapaxes ndarray.swapaxes",
)
def swap(dice, name):
    shape = dice.shape(2)
    return call(name, shape, dice.axis(len(shape)), dice.axis(len(shape)))


@cases("ops.moveaxis ops.movedim Tensor.moveaxis Tensor.movedim np.moveaxis mnp.moveaxis")
def move(dice, name):
    shape = dice.shape(2)
    if dice.pick(False, True):
        return call(name, shape, dice.order(len(shape))[:2], dice.order(len(shape))[:2])
    return call(name, shape, dice.axis(len(shape)), dice.axis(len(shape)))


@cases("mnp.roll np.roll ops.roll mint.roll Tensor.roll ops.Roll nn.Roll")
def roll(dice, name):
    if name.endswith("Roll"):
        return call(name, dice.shape(), init=(1, 0))
    return call(name, dice.shape(), 1, *dice.pick((), (0,)))


@cases("ops.flip mint.flip mnp.flip np.flip Tensor.flip ops.reverse Tensor.reverse ops.ReverseV2")
def flip(dice, name):
    shape = dice.shape()
    axes = (dice.axis(len(shape)),)
    return call(name, shape, init=(axes,)) if name == "ops.ReverseV2" else call(name, shape, axes)


@cases(
    "ops.fliplr ops.flipud np.fliplr np.flipud Tensor.fliplr Tensor.flipud ops.adjoint Tensor.adjoint",
    "ops.shuffle ops.RandomShuffle ops.fftshift ops.ifftshift",
)
def flip_matrix(dice, name):
    return call(name, dice.shape(2))


@cases("ops.reverse_sequence ops.ReverseSequence")
def reverse_sequence(dice, name):
    shape = dice.shape(2)
    return call(name, shape, f"i({shape[0]})", *([1] if name == "ops.reverse_sequence" else []), init=(1,))
