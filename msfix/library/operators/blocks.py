"""Operators that move blocks of pixels between the spatial axes and the channels or the batch."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Dim, Unknown, Value, add, as_dim, exact_div, mul, product, sub
from msfix.shapes.faults import Undecided
from msfix.shapes.ranks import accept, trailing, with_trailing
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import Window, per_axis

Forward = Callable[..., Tensor]


def _divided(size: Dim, parts: Dim) -> Dim:
    """The quotient, for an operator that requires it to be whole."""
    quotient = exact_div(size, parts)
    if quotient is None and isinstance(size, int) and isinstance(parts, int):
        raise Undecided
    return Unknown() if quotient is None else quotient


@function("ops.pixel_shuffle mint.nn.functional.pixel_shuffle")
def pixel_shuffle(x: Value, upscale_factor: Value) -> Tensor:
    x, factor = tensor(x), as_dim(upscale_factor)
    channels, height, width = trailing(x, 3)
    return with_trailing(x, (_divided(channels, mul(factor, factor)), mul(height, factor), mul(width, factor)))


@function("ops.pixel_unshuffle")
def pixel_unshuffle(x: Value, downscale_factor: Value) -> Tensor:
    x, factor = tensor(x), as_dim(downscale_factor)
    channels, height, width = trailing(x, 3)
    return with_trailing(x, (mul(channels, mul(factor, factor)), _divided(height, factor), _divided(width, factor)))


@layer("nn.PixelShuffle mint.nn.PixelShuffle")
def pixel_shuffle_cell(upscale_factor: Value) -> Forward:
    return lambda x: pixel_shuffle(x, upscale_factor)


@layer("nn.PixelUnshuffle")
def pixel_unshuffle_cell(downscale_factor: Value) -> Forward:
    return lambda x: pixel_unshuffle(x, downscale_factor)


@layer("ops.DepthToSpace")
def depth_to_space(block_size: Value) -> Forward:
    return lambda x: pixel_shuffle(accept(tensor(x), (4,)), block_size)


@layer("ops.SpaceToDepth")
def space_to_depth(block_size: Value) -> Forward:
    return lambda x: pixel_unshuffle(accept(tensor(x), (4,)), block_size)


@function("ops.channel_shuffle")
@stateless("nn.ChannelShuffle ops.ChannelShuffle")
def channel_shuffle(x: Value, group: Value = None) -> Tensor:
    return tensor(x).like()


def _blocks_and_borders(block: Value, borders: Value) -> list[tuple[Dim, Dim]]:
    """For each of the last axes, its block size and the sum of its two paddings or crops."""
    if not isinstance(borders, tuple):
        raise Undecided
    pairs = [pair for pair in borders if isinstance(pair, tuple) and len(pair) == 2]
    if len(pairs) != len(borders):
        raise Undecided
    totals = (add(as_dim(before), as_dim(after)) for before, after in pairs)
    return list(zip(per_axis(block, len(borders)), totals, strict=True))


def _rebatched(x: Tensor, batch: Callable[[Dim], Dim], sizes: tuple[Dim, ...]) -> Tensor:
    if x.shape is None:
        return Tensor(tail=sizes)
    if len(x.shape) <= len(sizes):
        raise Undecided
    return Tensor((batch(x.shape[0]), *x.shape[1 : len(x.shape) - len(sizes)], *sizes))


@function("ops.space_to_batch_nd")
def space_to_batch(x: Value, block_size: Value, paddings: Value) -> Tensor:
    x, axes = tensor(x), _blocks_and_borders(block_size, paddings)
    sizes = zip(trailing(x, len(axes)), axes, strict=True)
    blocks = product(block for block, _ in axes)
    shrunk = tuple(_divided(add(size, padding), block) for size, (block, padding) in sizes)
    return _rebatched(x, lambda batch: mul(batch, blocks), shrunk)


@function("ops.batch_to_space_nd")
def batch_to_space(x: Value, block_shape: Value, crops: Value) -> Tensor:
    x, axes = tensor(x), _blocks_and_borders(block_shape, crops)
    sizes = zip(trailing(x, len(axes)), axes, strict=True)
    blocks = product(block for block, _ in axes)
    grown = tuple(sub(mul(size, block), crop) for size, (block, crop) in sizes)
    return _rebatched(x, lambda batch: _divided(batch, blocks), grown)


@layer("ops.SpaceToBatch ops.SpaceToBatchND")
def space_to_batch_primitive(block_size: Value = None, paddings: Value = None, *, block_shape: Value = None) -> Forward:
    return lambda x: space_to_batch(x, block_shape if block_size is None else block_size, paddings)


@layer("ops.BatchToSpace ops.BatchToSpaceND")
def batch_to_space_primitive(block_size: Value = None, crops: Value = None, *, block_shape: Value = None) -> Forward:
    return lambda x: batch_to_space(x, block_shape if block_size is None else block_size, crops)


@layer("nn.Unfold")
def patches_cell(ksizes: Value, strides: Value, rates: Value, padding: Value = "valid") -> Forward:
    """Its sizes are written channels last, though its input is channels first."""
    kernel, stride, rate = (per_axis(given, 4)[1:3] for given in (ksizes, strides, rates))
    window = Window(2, kernel, stride, padding, 0, rate)

    def forward(x: Value) -> Tensor:
        batch, channels, *sizes = accept(tensor(x), (4,)).tail
        lengths = window.slide(tuple(sizes)) or unknowns(2)
        return Tensor((batch, product((channels, *kernel)), *lengths))

    return forward


@function("ops.unfold mint.nn.functional.unfold")
def unfold(x: Value, kernel_size: Value, dilation: Value = 1, padding: Value = 0, stride: Value = 1) -> Tensor:
    x, window = tensor(x), Window(2, kernel_size, stride, "pad", padding, dilation)
    channels, *sizes = trailing(x, 3)
    lengths = window.slide(tuple(sizes)) or unknowns(2)
    return with_trailing(x, (product((channels, *window.kernel)), product(lengths)), replaced=3)


@layer("mint.nn.Unfold")
def unfold_cell(kernel_size: Value, dilation: Value = 1, padding: Value = 0, stride: Value = 1) -> Forward:
    return lambda x: unfold(x, kernel_size, dilation, padding, stride)


@layer("ops.Im2Col")
def unfold_primitive(ksizes: Value, strides: Value = 1, dilations: Value = 1, pads: Value = 0) -> Forward:
    """Unlike `unfold`, it keeps the channels apart from the places in the window."""

    def forward(x: Value) -> Tensor:
        window, shape = Window(2, ksizes, strides, "pad", pads, dilations), tensor(x).ranked(4)
        return Tensor((*shape[:2], product(window.kernel), product(window.slide(shape[2:]) or unknowns(2))))

    return forward


@function("ops.fold mint.nn.functional.fold")
def fold(x: Value, output_size: Value, kernel_size: Value, *_: Value, **__: Value) -> Tensor:
    x = tensor(x)
    if x.shape is None or len(x.shape) != 3:
        return Tensor(tail=per_axis(output_size, 2))
    return Tensor((x.shape[0], _divided(x.shape[1], product(per_axis(kernel_size, 2))), *per_axis(output_size, 2)))


@layer("mint.nn.Fold")
def fold_cell(output_size: Value, kernel_size: Value, *_: Value, **__: Value) -> Forward:
    return lambda x: fold(x, output_size, kernel_size)
