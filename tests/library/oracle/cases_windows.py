"""Convolution and pooling."""

import re

from tests.library.oracle.axes import call, cases_into, operand

CASES = {}
cases = cases_into(CASES)


def spelled(templates):
    return " ".join(templates.replace("#", count) for count in "123")


WITHOUT_CPU_KERNEL = spelled(
    """mint.nn.Conv#d mint.nn.functional.conv#d mint.nn.AvgPool#d mint.nn.functional.avg_pool#d
    mint.nn.AdaptiveAvgPool#d mint.nn.functional.adaptive_avg_pool#d mint.nn.ConvTranspose2d ops.conv_transpose2d
    mint.nn.functional.conv_transpose2d mint.nn.MaxPool2d mint.nn.functional.max_pool2d mint.nn.AdaptiveMaxPool1d
    mint.nn.functional.adaptive_max_pool1d"""
)
NOT_COMPARED = dict.fromkeys(WITHOUT_CPU_KERNEL.split(), "no CPU kernel")


def axes_of(name):
    found = re.search(r"(\d)[dD]", name)
    return int(found[1]) if found else 2


def each(dice, count, *options):
    """One number for every axis, or one for each."""
    return tuple(dice.pick(*options) for _ in range(count)) if dice.pick(False, False, True) else dice.pick(*options)


def expanded(sizes, count):
    return sizes if isinstance(sizes, tuple) else (sizes,) * count


def feature_map(dice, count):
    shape = (2, 4, *(dice.pick(7, 8, 5, 6, 3, 2, 1) for _ in range(count)))
    return dice.pick(shape[1:], shape[1:], shape[2:], (1, *shape)) if dice.rarely() else shape


def padding(dice, count, keyword, modes=("same", "valid", "pad", "pad"), sides=2):
    mode = dice.pick(*modes)
    if mode != "pad" and not dice.rarely():
        return (f"pad_mode={mode!r}",)
    return f"pad_mode={mode!r}", f"{keyword}={each(dice, count * sides, 1, 0, 2)}"


def steps(dice, count, stride="stride"):
    dilation = dice.pick((), (), (f"dilation={each(dice, count, 2, 1)}",))
    return f"{stride}={each(dice, count, 1, 2, 3)}", *dilation


def kernel(dice, count):
    return each(dice, count, 3, 2, 1, 4, 5)


def channels(dice):
    return dice.pick(2, 8) if dice.rarely() else 4


@cases(spelled("nn.Conv#d nn.Conv#dTranspose"), "nn.Conv2dBnAct")
def conv_cell(dice, name):
    count = axes_of(name)
    options = [(), (), ("group=2",), ("has_bias=True",)]
    if name in ("nn.Conv2dTranspose", "nn.Conv3dTranspose"):
        options.append((f"output_padding={each(dice, count, 1, 0)}",))
    init = (channels(dice), 6, kernel(dice, count), *steps(dice, count), *padding(dice, count, "padding"))
    return call(name, feature_map(dice, count), init=(*init, *dice.pick(*options)))


@cases("ops.Conv2D ops.Conv3D ops.Conv3DTranspose")
def conv_primitive(dice, name):
    count, group = axes_of(name), dice.pick(1, 1, 2)
    size, declared, transposed = kernel(dice, count), channels(dice), name.endswith("Transpose")
    weight = (declared, 6 // group) if transposed else (6, declared // group)
    init = (*(declared,) * transposed, 6, size, *steps(dice, count), *padding(dice, count, "pad"), f"group={group}")
    return call(name, feature_map(dice, count), operand(name, weight + expanded(size, count)), init=init)


@cases(spelled("ops.conv#d"))
def conv_function(dice, name):
    count, group = axes_of(name), dice.pick(1, 1, 2)
    weight = (6, channels(dice) // group)
    options = padding(dice, count, "padding", sides=1)
    weight = operand(name, weight + expanded(kernel(dice, count), count))
    return call(name, feature_map(dice, count), weight, *steps(dice, count), *options, f"groups={group}")


@cases("ops.Conv2DTranspose ops.Conv2DBackpropInput")
def conv_to_stated_size(dice, name):
    size = dice.number(3, 6)
    return call(name, (2, 4, size, 5), "f(4, 6, 3, 3)", (2, 6, size + 2, 7), init=(4, 3))


def ceiling(dice):
    return dice.pick((), ("ceil_mode=True",))


@cases(spelled("nn.MaxPool#d nn.AvgPool#d"))
def pool_cell(dice, name):
    count = axes_of(name)
    options = padding(dice, count, "padding", ("valid", "same", "pad", "pad"), 1)
    if "'pad'" in options[0] or dice.rarely():
        options += ceiling(dice)
        if "Max" in name:
            options += dice.pick((), ("dilation=2",), ("return_indices=True",))
    return call(name, feature_map(dice, count), init=(kernel(dice, count), each(dice, count, 1, 2, 3), *options))


@cases(spelled("ops.avg_pool#d"), "ops.max_pool2d ops.max_pool3d")
def pool_function(dice, name):
    count = axes_of(name)
    sides = count * (dice.pick(1, 2) if name.startswith("ops.avg") else 1)
    options = (kernel(dice, count), *dice.pick((), (each(dice, count, 2, 1, 3),), (2,)))
    options += (f"padding={each(dice, sides, 0, 1, 2)}", *ceiling(dice))
    if "max" in name.lower():
        options += dice.pick((), ("dilation=2",), ("return_indices=True",))
    return call(name, feature_map(dice, count), *options)


@cases("ops.MaxPool ops.AvgPool ops.MaxPoolWithArgmax")
def pool_primitive(dice, name):
    init = (kernel(dice, 2), each(dice, 2, 1, 2, 3), dice.pick("'valid'", "'same'", "'SAME'", "'VALID'"))
    return call(name, feature_map(dice, 2), init=init) + ("[0]" if "Argmax" in name else "")


@cases("ops.MaxPool3D ops.AvgPool3D")
def pool_3d_primitive(dice, name):
    options = padding(dice, 3, "pad_list" if "Max" in name else "pad")
    return call(name, feature_map(dice, 3), init=(kernel(dice, 3), each(dice, 3, 1, 2, 3), *options, *ceiling(dice)))


@cases(spelled("nn.AdaptiveAvgPool#d nn.AdaptiveMaxPool#d ops.adaptive_avg_pool#d ops.adaptive_max_pool#d"))
@cases("mint.nn.AdaptiveMaxPool2d mint.nn.functional.adaptive_max_pool2d")
@cases("ops.AdaptiveAvgPool2D ops.AdaptiveAvgPool3D ops.AdaptiveMaxPool2D")
def adaptive_pool(dice, name):
    count = axes_of(name)
    size = dice.pick((2,) * count, (3, 1, 2)[:count], 1, 4, tuple(dice.pick(1, 3, None) for _ in range(count)))
    indexed = "max" in name.lower() and count > 1 and not name.endswith("D")
    options = (size, *dice.pick((), (True,) * indexed))
    shape = feature_map(dice, count)
    return call(name, shape, init=options) if "Pool" in name else call(name, shape, *options)
