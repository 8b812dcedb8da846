"""Power-average and fractional pooling, pooling that also gives positions, and unpooling."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.pool import with_indices
from msfix.library.operators.resample import scaled
from msfix.library.registry import function, layer
from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Shape, Unknown, Value
from msfix.shapes.faults import Undecided
from msfix.shapes.ranks import trailing, with_trailing
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import Window, per_axis

Forward = Callable[..., Value]


def _slid(x: Value, window: Window) -> Tensor:
    """Reports no fault, since these operators differ in what they do with a window that does not fit."""
    count = len(window.kernel)
    return with_trailing(tensor(x), window.slide(trailing(tensor(x), count)) or unknowns(count))


def _floor_only(ceil_mode: Value) -> Value:
    """These operators do not all round up by one rule."""
    return False if ceil_mode is False else Unknown()


def _register_power_average(count: int) -> None:
    @function(f"ops.lp_pool{count}d", role="pool")
    def lp_pool(
        x: Value, norm_type: Value, kernel_size: Value, stride: Value = None, ceil_mode: Value = False
    ) -> Value:
        stride = kernel_size if stride is None else stride
        return _slid(x, Window(count, kernel_size, stride, "pad", ceil=_floor_only(ceil_mode)))

    @layer(f"nn.LPPool{count}d", role="pool")
    def lp_pool_cell(norm_type: Value, kernel_size: Value, stride: Value = None, ceil_mode: Value = False) -> Forward:
        return lambda x: lp_pool(x, norm_type, kernel_size, stride, ceil_mode)


def _fraction(sizes: Shape, output_size: Value, output_ratio: Value) -> Shape:
    if output_ratio is None:
        return per_axis(output_size, len(sizes))
    ratios = output_ratio if isinstance(output_ratio, tuple) else (output_ratio,) * len(sizes)
    if output_size is not None or len(ratios) != len(sizes):
        raise Undecided
    return tuple(map(scaled, sizes, ratios))


def _register_fractional(count: int, primitive: str, layout: str) -> None:
    @function(f"ops.fractional_max_pool{count}d", role="pool")
    def fractional_pool(
        x: Value,
        kernel_size: Value,
        output_size: Value = None,
        output_ratio: Value = None,
        return_indices: Value = False,
        _random_samples: Value = None,
    ) -> Value:
        source = tensor(x)
        sizes = _fraction(trailing(source, count), output_size, output_ratio)
        is_batched = len(source.tail) == count + 2  # without a batch axis, some versions add one
        return with_indices(with_trailing(source, sizes) if is_batched else Tensor(tail=sizes), return_indices)

    @layer(f"nn.FractionalMaxPool{count}d", role="pool")
    def fractional_cell(
        kernel_size: Value,
        output_size: Value = None,
        output_ratio: Value = None,
        return_indices: Value = False,
        _random_samples: Value = None,
    ) -> Forward:
        return lambda x: fractional_pool(x, kernel_size, output_size, output_ratio, return_indices)

    @layer(primitive, role="pool")
    def fractional_primitive(ksize: Value, output_shape: Value, data_format: Value = layout) -> Forward:
        if data_format != layout:
            raise Undecided
        return lambda x, random_samples: fractional_pool(x, ksize, output_shape, None, True)


def _register_unpool(count: int) -> None:
    @function(f"ops.max_unpool{count}d")
    def unpool(
        x: Value,
        indices: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        output_size: Value = None,
    ) -> Tensor:
        window = Window(count, kernel_size, kernel_size if stride is None else stride, "pad", padding)
        sizes = window.spread(trailing(tensor(x), count), (0,) * count)
        return with_trailing(tensor(x), sizes if output_size is None else unknowns(count))

    @layer(f"nn.MaxUnpool{count}d")
    def unpool_cell(kernel_size: Value, stride: Value = None, padding: Value = 0) -> Forward:
        return lambda x, indices, output_size=None: unpool(x, indices, kernel_size, stride, padding, output_size)


_register_power_average(1)
_register_power_average(2)
_register_fractional(2, "ops.FractionalMaxPoolWithFixedKsize", "NCHW")
_register_fractional(3, "ops.FractionalMaxPool3DWithFixedKsize", "NCDHW")
for _count in (1, 2, 3):
    _register_unpool(_count)


@layer("ops.MaxPoolWithArgmaxV2", role="pool")
def max_pool_with_positions(
    kernel_size: Value,
    strides: Value = None,
    pads: Value = 0,
    dilation: Value = 1,
    ceil_mode: Value = False,
    argmax_type: Value = None,
) -> Forward:
    window = Window(2, kernel_size, kernel_size if strides is None else strides, "pad", pads, dilation, ceil_mode)
    return lambda x: with_indices(_slid(x, window), True)


@layer("ops.MaxPool3DWithArgmax", role="pool")
def max_pool3d_with_positions(
    ksize: Value,
    strides: Value,
    pads: Value,
    dilation: Value = 1,
    ceil_mode: Value = False,
    data_format: Value = "NCDHW",
    argmax_type: Value = None,
) -> Forward:
    window = Window(3, ksize, strides, "pad", pads, dilation, ceil_mode)
    return lambda x: with_indices(_slid(x, window), True)
