"""Padding, in MindSpore's two orders: a pair for each axis from the first, or a flat list from the last."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.stored import Stored
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Dim, Unknown, Value, add, as_dim, is_int
from msfix.shapes.faults import BadPaddings, Undecided
from msfix.shapes.ranks import accept, trailing, with_trailing
from msfix.shapes.tensor import Tensor, tensor


def _grown(size: Dim, sides: Value) -> Dim:
    if not isinstance(sides, tuple) or len(sides) != 2:
        return Unknown()
    growth = add(as_dim(sides[0]), as_dim(sides[1]))
    grown = size if growth == 0 else add(size, growth)
    if isinstance(grown, int) and grown < 0:
        raise Undecided
    return grown


def _of_same_rank(x: Tensor) -> Tensor:
    return Tensor() if x.shape is None else Tensor(unknowns(len(x.shape)))


@stateless("ops.MirrorPad")
def pad_each_axis(x: Value, paddings: Value) -> Tensor:
    x = tensor(x)
    if not isinstance(paddings, tuple):
        return _of_same_rank(x)
    if x.shape is not None and len(x.shape) != len(paddings):
        raise BadPaddings(
            f"the paddings need a pair for each of the {len(x.shape)} axes of {x}, but have {len(paddings)}"
        )
    return Tensor(tuple(map(_grown, accept(x, (len(paddings),)).tail, paddings)))


@layer("nn.Pad ops.Pad")
class Pad(Stored):
    def __init__(self, paddings: Value, mode: Value = "CONSTANT") -> None:
        self.paddings = paddings

    def __call__(self, x: Value) -> Tensor:
        return pad_each_axis(x, self.paddings)


@function("ops.pad mint.nn.functional.pad")
def pad_last_axes(
    x: Value, padding: Value = None, mode: Value = "constant", value: Value = None, *, pad: Value = None
) -> Tensor:
    x, sides = tensor(x), pad if padding is None else padding
    if not isinstance(sides, tuple):
        return _of_same_rank(x)
    if len(sides) % 2 or (x.shape and len(sides) > 2 * len(x.shape)):
        raise BadPaddings(f"the padding needs two numbers for each of the last axes of {x}, but has {len(sides)}")
    pairs = list(zip(sides[::2], sides[1::2], strict=True))
    return with_trailing(x, tuple(map(_grown, trailing(x, len(pairs)), reversed(pairs))))


@stateless("ops.PadV3")
def pad_v3(x: Value, paddings: Value, constant_value: Value = None) -> Tensor:
    """The order of its paddings is an option, and they are usually a tensor, so only the rank is kept."""
    return _of_same_rank(tensor(x))


def _register_cells(count: int) -> None:
    names = [
        f"{space}.{kind}Pad{count}d"
        for space in ("nn", "mint.nn")
        for kind in ("Constant", "Reflection", "Replication")
    ]
    names += [f"mint.nn.ZeroPad{count}d", *(["nn.ZeroPad2d"] if count == 2 else [])]

    @layer(*names)
    def pad_cell(padding: Value, value: Value = 0) -> Callable[..., Tensor]:
        sides = (padding,) * (2 * count) if is_int(padding) else padding
        return lambda x: pad_last_axes(x, sides)


for _count in (1, 2, 3):
    _register_cells(_count)
