"""Resizing and interpolation of the spatial axes."""

from __future__ import annotations

from collections.abc import Callable

from msfix.catalogue.versions import behaves_as_newest
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Dim, Shape, Unknown, Value, is_int, mul
from msfix.shapes.faults import Undecided
from msfix.shapes.ranks import accept
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import per_axis

_RANK_OF_MODE = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}
_LARGEST_SCALED = 1 << 24  # single precision is exact below this


def scaled(size: Dim, factor: Value) -> Dim:
    if isinstance(factor, float) and factor.is_integer():
        factor = int(factor)
    if is_int(factor) and factor > 0:
        return size if factor == 1 else mul(size, factor)
    if isinstance(size, int) and isinstance(factor, float) and 0 < size < _LARGEST_SCALED:
        exact = size * factor
        # Close to a whole number, the result depends on the precision in which the backend multiplies.
        if 1 <= exact < _LARGEST_SCALED and ((factor * 1024).is_integer() or abs(exact - round(exact)) > 1e-3):
            return int(exact)
    return Unknown()


def _resized(sizes: Shape, size: Value, scale_factor: Value) -> Shape:
    """Exactly one of `size` and `scale_factor` is None, so an unknown beside a known one must be that."""
    if scale_factor is None or size is not None and not isinstance(size, Unknown):
        return per_axis(size, len(sizes))
    if not isinstance(scale_factor, tuple):
        scale_factor = (scale_factor,) * len(sizes)
    if len(scale_factor) != len(sizes):
        raise Undecided
    return tuple(map(scaled, sizes, scale_factor))


@function("ops.interpolate ops.upsample mint.nn.functional.interpolate mint.nn.functional.upsample")
def interpolate(
    x: Value,
    size: Value = None,
    scale_factor: Value = None,
    mode: Value = "nearest",
    align_corners: Value = None,
    recompute_scale_factor: Value = None,
) -> Tensor:
    x = tensor(x)
    if size is None and scale_factor is None:
        raise Undecided
    if isinstance(mode, str) and mode in _RANK_OF_MODE:
        x = accept(x, (_RANK_OF_MODE[mode],))
    listed = next((given for given in (size, scale_factor) if isinstance(given, tuple)), None)
    shape = x.shape if listed is None else x.ranked(len(listed) + 2)
    if shape is None:
        return Tensor()
    if len(shape) < 3:
        raise Undecided
    return Tensor(shape[:2] + _resized(shape[2:], size, scale_factor))


@layer("nn.Upsample mint.nn.Upsample")
def upsample_cell(
    size: Value = None,
    scale_factor: Value = None,
    mode: Value = "nearest",
    align_corners: Value = None,
    recompute_scale_factor: Value = None,
) -> Callable[..., Tensor]:
    return lambda x: interpolate(x, size, scale_factor, mode)


@stateless("nn.ResizeBilinear")
def resize_image(x: Value, size: Value = None, scale_factor: Value = None, align_corners: Value = False) -> Tensor:
    shape = accept(tensor(x), (4,)).tail
    return Tensor(shape[:2] + _resized(shape[2:], size, scale_factor))


@layer("mint.nn.UpsamplingBilinear2d mint.nn.UpsamplingNearest2d")
def upsampling_cell(size: Value = None, scale_factor: Value = None) -> Callable[..., Tensor]:
    return lambda x: interpolate(x, size, scale_factor)


@layer("ops.ResizeBilinear ops.ResizeNearestNeighbor")
def resize_primitive(size: Value, *_: Value, **__: Value) -> Callable[..., Tensor]:
    return lambda x: resize_image(x, size)


@stateless("ops.ResizeBilinearV2")
def resize_to(x: Value, size: Value) -> Tensor:
    return resize_image(x, size)


@stateless("ops.ResizeNearestNeighborV2 ops.ResizeBicubic")
def resize_in_version_layout(x: Value, size: Value) -> Tensor:
    """Older versions put the channels last, or take the layout as an option."""
    if behaves_as_newest():
        return resize_image(x, size)
    return Tensor(accept(tensor(x), (4,)).tail[:1] + unknowns(3))


@stateless("ops.ResizeLinear1D ops.UpsampleNearest3D ops.UpsampleTrilinear3D")
def resize_by_input(x: Value, size: Value, scales: Value = None) -> Tensor:
    return interpolate(x, size, scales)


@function("ops.affine_grid")
@stateless("ops.AffineGrid")
def affine_grid(theta: Value, size: Value, align_corners: Value = False) -> Tensor:
    if not isinstance(size, tuple) or len(size) not in (4, 5):
        raise Undecided
    count = len(size) - 2
    return Tensor((tensor(theta).ranked(3)[0], *per_axis(size[2:], count), count))


@function("ops.grid_sample mint.nn.functional.grid_sample")
@stateless("ops.GridSampler2D ops.GridSampler3D")
def grid_sample(x: Value, grid: Value, *_: Value, **__: Value) -> Tensor:
    x, grid = tensor(x), tensor(grid)
    known = x.shape or grid.shape
    if known is None:
        return Tensor()
    if len(known) not in (4, 5):
        raise Undecided
    return Tensor(x.ranked(len(known))[:2] + grid.ranked(len(known))[1:-1])
