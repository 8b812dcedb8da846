"""Padding, resizing, and moving blocks of pixels."""

from tests.library.oracle.axes import call, cases_into, operand
from tests.library.oracle.cases_windows import axes_of, each, feature_map, kernel, spelled

CASES = {}
cases = cases_into(CASES)

WITHOUT_CPU_KERNEL = spelled(
    """mint.nn.ConstantPad#d mint.nn.ReflectionPad#d mint.nn.ReplicationPad#d mint.nn.ZeroPad#d
    mint.nn.UpsamplingBilinear2d ops.SpaceToBatch ops.BatchToSpace nn.Unfold mint.nn.Unfold mint.nn.functional.unfold
    mint.nn.Fold mint.nn.functional.fold"""
)
NOT_COMPARED = {
    **dict.fromkeys(WITHOUT_CPU_KERNEL.split(), "no CPU kernel"),
    **dict.fromkeys(["nn.ResizeBilinear", "ops.ResizeBilinear"], "not in MindSpore 2.10"),
}


def either_form(name, shape, *arguments):
    """The arguments go to the constructor of a class, and after the input of a function."""
    is_class = name.rpartition(".")[2][0].isupper()
    return call(name, shape, init=arguments) if is_class else call(name, shape, *arguments)


def pairs(dice, count):
    return tuple((dice.pick(1, 0, 2), dice.pick(0, 1)) for _ in range(count))


@cases("nn.Pad ops.Pad ops.MirrorPad")
def pad_each_axis(dice, name):
    shape = (3, 4, 5, 3)[: dice.pick(4, 2, 3, 1)]
    sides = pairs(dice, len(shape) + dice.pick(0, 0, 0, -1, 1))
    if name == "ops.MirrorPad":
        return call(name, shape, f"Tensor({sides})")
    return call(name, shape, init=(sides, *dice.pick((), ("'REFLECT'",) * (name == "nn.Pad"))))


@cases("ops.pad mint.nn.functional.pad")
def pad_last_axes(dice, name):
    sides = tuple(dice.pick(1, 0, 2, -1) for _ in range(dice.pick(2, 4, 6, 3)))
    mode = dice.pick("constant", "constant", "reflect", "replicate", "circular")
    return call(name, (4, 3, 5, 6)[: dice.pick(4, 3, 2)], dice.pick(sides, list(sides)), repr(mode))


@cases("ops.PadV3")
def pad_v3(dice, name):
    return call(name, dice.shape(), "Tensor([1, 2])", "f()")


@cases(spelled("nn.ConstantPad#d nn.ReflectionPad#d nn.ReplicationPad#d"), "nn.ZeroPad2d")
def pad_cell(dice, name):
    count = axes_of(name)
    sides = each(dice, 2 * dice.pick(count, count, 1, 2), 1, 0, 2, -1)
    shape = (2, 3, 4, 5, 6)[: count + dice.pick(2, 1, 0)]
    return call(name, shape, init=(sides, *(0.5,) * ("Constant" in name)))


def target(dice, count):
    if dice.pick(True, False):
        return (f"size={each(dice, count, 4, 9, 1)}",)
    return (f"scale_factor={each(dice, count, 2.0, 0.5, 1.5, 0.7, 2)}",)


@cases("ops.interpolate ops.upsample mint.nn.functional.interpolate mint.nn.functional.upsample")
@cases("nn.Upsample mint.nn.Upsample")
def interpolate(dice, name):
    count, mode = dice.pick(
        (2, "nearest"), (2, "bilinear"), (1, "linear"), (2, "bicubic"), (3, "trilinear"), (1, "nearest"), (2, "area")
    )
    options = (*target(dice, count), f"mode={mode!r}")
    if "scale" in options[0]:
        options += dice.pick(("recompute_scale_factor=True",), ())
    # An empty result can kill the process.
    return either_form(name, tuple(max(size, 2) for size in feature_map(dice, count)), *options)


@cases("mint.nn.UpsamplingNearest2d")
def upsampling(dice, name):
    return call(name, feature_map(dice, 2), init=target(dice, 2))


@cases("ops.ResizeNearestNeighbor")
def resize_primitive(dice, name):
    return call(name, feature_map(dice, 2), init=(dice.pick((4, 9), [1, 3]),))


@cases("ops.ResizeBilinearV2 ops.ResizeNearestNeighborV2 ops.ResizeBicubic")
def resize_to(dice, name):
    return call(name, feature_map(dice, 2), dice.pick((4, 9), "Tensor([3, 5], ms.int32)"))


@cases("ops.grid_sample mint.nn.functional.grid_sample")
def grid_sample(dice, name):
    count = dice.pick(2, 3)
    return call(name, feature_map(dice, count), operand(name, (2, *dice.shape(count, count), count)))


@cases("ops.pixel_shuffle mint.nn.functional.pixel_shuffle nn.PixelShuffle mint.nn.PixelShuffle ops.DepthToSpace")
@cases("ops.pixel_unshuffle nn.PixelUnshuffle ops.SpaceToDepth nn.ChannelShuffle ops.channel_shuffle")
def shuffle(dice, name):
    leading = dice.pick((2,), (1,), (), (3, 2))
    return either_form(name, (*leading, dice.pick(36, 4), 6, dice.pick(12, 4)), dice.pick(2, 3))


@cases("ops.space_to_batch_nd ops.batch_to_space_nd ops.SpaceToBatchND ops.BatchToSpaceND")
def space_and_batch(dice, name):
    block = dice.pick([2, 2], [1, 2], 2)
    borders = dice.pick([[0, 0], [0, 0]], [[1, 1], [0, 2]], [[1, 0], [0, 0]])
    return either_form(name, dice.pick((4, 3, 4, 6), (8, 1, 3, 2), (4, 4, 6), (4, 2, 2, 4, 6)), block, borders)


@cases("ops.unfold")
def unfold(dice, name):
    options = (kernel(dice, 2), each(dice, 2, 1, 2), each(dice, 2, 0, 1), each(dice, 2, 1, 2))
    return either_form(name, feature_map(dice, 2), *options)


@cases("ops.fold")
def fold(dice, name):
    shape = dice.pick((2, 12, 12), (12, 12), (2, 3, 4, 12))
    return either_form(name, shape, dice.pick((4, 5), "Tensor([4, 5], ms.int32)"), dice.pick(2, (2, 2)))
