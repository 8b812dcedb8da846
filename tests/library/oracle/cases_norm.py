"""Normalisation."""

from tests.library.oracle.axes import call, cases_into, operand
from tests.library.oracle.cases_dense import near
from tests.library.oracle.cases_windows import axes_of, spelled

CASES = {}
cases = cases_into(CASES)

WITHOUT_CPU_KERNEL = """mint.nn.BatchNorm1d mint.nn.BatchNorm2d mint.nn.BatchNorm3d nn.InstanceNorm1d
    nn.InstanceNorm2d nn.InstanceNorm3d mint.nn.functional.batch_norm mint.nn.LayerNorm
    ops.layer_norm mint.nn.functional.layer_norm"""
NOT_COMPARED = dict.fromkeys(WITHOUT_CPU_KERNEL.split(), "no CPU kernel")


@cases(spelled("nn.BatchNorm#d"), "nn.SyncBatchNorm mint.nn.SyncBatchNorm")
def batch_norm_cell(dice, name):
    rank = axes_of(name) + 2 + dice.pick(0, 0, 0, -1, 1, -2)
    shape = (2, dice.pick(4, 4, 1), 3, 5, 2, 2)[:rank]
    made = f"{name}({near(dice, 4)}, affine={dice.pick(True, False)}){dice.pick('', '.set_train()')}"
    return f"{made}({operand(name, shape)})"


@cases("nn.GroupNorm mint.nn.GroupNorm")
def group_norm_cell(dice, name):
    shape = (2, 4, 3, 5, 2)[: dice.pick(4, 3, 2, 5, 1)]
    return call(name, shape, init=(dice.pick(1, 2), dice.pick(4, 4, 2, 8, 1), f"affine={dice.pick(True, False)}"))


def normalized_sizes(dice, shape, count):
    return tuple(near(dice, size) for size in shape[-count:])


@cases("nn.LayerNorm")
def layer_norm_cell(dice, name):
    shape = dice.pick((2, 3), dice.shape())
    sizes = normalized_sizes(dice, shape, dice.pick(1, 2, 3))
    axis = dice.pick(-len(sizes), len(shape) - len(sizes), dice.axis(len(shape)))
    return call(name, shape, init=(dice.pick(sizes, list(sizes)), *dice.pick((), (axis, axis), (-1, axis), (axis,))))


@cases("ops.group_norm mint.nn.functional.group_norm")
def group_norm(dice, name):
    return call(name, (2, 4, *dice.shape(0, 2)), dice.pick(2, 1, 3))


@cases("ops.batch_norm ops.BatchNorm")
def batch_norm(dice, name):
    return call(name, (2, 4, *dice.pick((3, 5), (), (3,))), *[operand(name, (near(dice, 4),))] * 4)


@cases("ops.LayerNorm")
def layer_norm_primitive(dice, name):
    shape = dice.shape(2)
    first, second = dice.axis(len(shape)), dice.axis(len(shape))
    return call(name, shape, *[operand(name, shape[second:])] * 2, init=(first, second))
