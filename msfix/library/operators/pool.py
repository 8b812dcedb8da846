"""Max and average pooling with a fixed window."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.stored import Stored
from msfix.library.registry import function, layer
from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Unknown, Value, is_int
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.ranks import accept, with_trailing
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import Window

_MAX_POOL_OVERHANG = 2


def with_indices(values: Tensor, return_indices: Value) -> Value:
    if not isinstance(return_indices, bool):
        raise Undecided
    return (values, values.like("int")) if return_indices else values


def _pool(
    x: Value,
    window: Window,
    needs_batch: bool = False,
    data_format: Value = "NCHW",
    return_indices: Value = False,
    overhang: int | None = None,
) -> Value:
    """`overhang` is the least by which a "valid" window can be too large and still run, if the operator allows that."""
    count = len(window.kernel)
    try:
        x = accept(tensor(x), (count + 2,) if needs_batch else (count + 1, count + 2))
        if not isinstance(data_format, str):
            return with_indices(with_trailing(x, unknowns(count + 1)), return_indices)
        channels = x.tail[-1:] if data_format == "NHWC" else ()
        sizes = x.tail[-count - 1 : -1] if channels else x.tail[-count:]
        lengths = window.slide(sizes)
        if lengths is None:
            lengths = unknowns(count)
            if not (overhang and window.mode == "valid" and window.barely_overhangs(sizes, overhang)):
                raise window.too_large(sizes, with_trailing(x, lengths + channels))
    except Fault as fault:
        fault.result = with_indices(tensor(fault.result), return_indices)
        raise
    return with_indices(with_trailing(x, lengths + channels), return_indices)


def _or_kernel(stride: Value, kernel_size: Value) -> Value:
    return kernel_size if stride is None else stride


class Pool(Stored):
    """A pooling Cell. `count` is the number of spatial axes."""

    count = 2
    window: Window
    kernel_size: Value
    stride: Value
    data_format: Value = "NCHW"
    return_indices: Value = False
    overhang: int | None = None

    def __call__(self, x: Value) -> Value:
        return _pool(x, self.window, False, self.data_format, self.return_indices, self.overhang)

    def attributes(self) -> dict[str, Value]:
        sizes = {"kernel_size": self.kernel_size, "stride": self.stride}
        return {**{name: self._as_stored(size) for name, size in sizes.items()}, "return_indices": self.return_indices}

    def _as_stored(self, size: Value) -> Value:
        if self.count == 1:
            return Unknown()  # the form depends on the other arguments
        return size[0] if isinstance(size, tuple) and len(size) == 1 else size


@layer("nn.MaxPool2d", role="pool")
class MaxPool2d(Pool):
    overhang = _MAX_POOL_OVERHANG

    def __init__(
        self,
        kernel_size: Value = 1,
        stride: Value = 1,
        pad_mode: Value = "valid",
        padding: Value = 0,
        dilation: Value = 1,
        return_indices: Value = False,
        ceil_mode: Value = False,
        data_format: Value = "NCHW",
    ) -> None:
        self.window = Window(self.count, kernel_size, stride, pad_mode, padding, dilation, ceil_mode)
        self.kernel_size, self.stride = kernel_size, stride
        self.return_indices, self.data_format = return_indices, data_format


@layer("nn.MaxPool1d", role="pool")
class MaxPool1d(MaxPool2d):
    count = 1


@layer("nn.MaxPool3d", role="pool")
class MaxPool3d(MaxPool2d):
    count = 3


@layer("nn.AvgPool2d", role="pool")
class AvgPool2d(Pool):
    def __init__(
        self,
        kernel_size: Value = 1,
        stride: Value = 1,
        pad_mode: Value = "valid",
        padding: Value = 0,
        ceil_mode: Value = False,
        count_include_pad: Value = True,
        divisor_override: Value = None,
        data_format: Value = "NCHW",
    ) -> None:
        self.window = Window(self.count, kernel_size, stride, pad_mode, padding, 1, ceil_mode)
        self.kernel_size, self.stride, self.data_format = kernel_size, stride, data_format


@layer("nn.AvgPool1d", role="pool")
class AvgPool1d(AvgPool2d):
    count = 1

    def __call__(self, x: Value) -> Value:
        """With room for one unpadded window only, it may give that window's mean, even in "same" mode."""
        result = super().__call__(x)
        if self.window.mode in ("valid", "pad"):
            return result
        unpadded = Window(1, self.kernel_size, self.stride, "valid").slide((tensor(x).axis(-1),))
        if unpadded is not None and is_int(unpadded[0]) and unpadded[0] > 1:
            return result
        return tensor(result).with_last(Unknown())


@layer("nn.AvgPool3d", role="pool")
class AvgPool3d(AvgPool2d):
    count = 3


@layer("mint.nn.MaxPool2d", role="pool")
class MintMaxPool2d(MaxPool2d):
    def __init__(
        self,
        kernel_size: Value = 1,
        stride: Value = None,
        padding: Value = 0,
        dilation: Value = 1,
        return_indices: Value = False,
        ceil_mode: Value = False,
    ) -> None:
        stride = _or_kernel(stride, kernel_size)
        super().__init__(kernel_size, stride, "pad", padding, dilation, return_indices, ceil_mode)


def _register_average(count: int) -> None:
    @function(f"ops.avg_pool{count}d", role="pool")
    def avg_pool(
        x: Value,
        kernel_size: Value = 1,
        stride: Value = 1,
        padding: Value = 0,
        ceil_mode: Value = False,
        count_include_pad: Value = True,
        divisor_override: Value = 0,
    ) -> Value:
        return _pool(x, Window(count, kernel_size, stride, "pad", padding, 1, ceil_mode), needs_batch=True)

    @layer(f"mint.nn.AvgPool{count}d nn.AvgPool{count}dExt", role="pool")
    def mint_cell(
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        ceil_mode: Value = False,
        count_include_pad: Value = True,
        divisor_override: Value = None,
    ) -> Callable[..., Value]:
        return lambda x: mint_avg_pool(x, kernel_size, stride, padding, ceil_mode)

    @function(f"mint.nn.functional.avg_pool{count}d", role="pool")
    def mint_avg_pool(
        x: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        ceil_mode: Value = False,
        count_include_pad: Value = True,
        divisor_override: Value = None,
    ) -> Value:
        window = Window(count, kernel_size, _or_kernel(stride, kernel_size), "pad", padding, 1, ceil_mode)
        try:
            return _pool(x, window)
        except Fault:
            raise Undecided from None  # the graph compiler accepts some, and no CPU kernel can confirm them


for _count in (1, 2, 3):
    _register_average(_count)


@function("ops.max_pool2d", role="pool")
def max_pool2d(
    x: Value,
    kernel_size: Value,
    stride: Value = None,
    padding: Value = 0,
    dilation: Value = 1,
    return_indices: Value = False,
    ceil_mode: Value = False,
) -> Value:
    window = Window(2, kernel_size, _or_kernel(stride, kernel_size), "pad", padding, dilation, ceil_mode)
    return _pool(x, window, needs_batch=True, return_indices=return_indices)


@function("ops.max_pool3d", role="pool")
def max_pool3d(
    x: Value,
    kernel_size: Value,
    stride: Value = None,
    padding: Value = 0,
    dilation: Value = 1,
    ceil_mode: Value = False,
    return_indices: Value = False,
) -> Value:
    window = Window(3, kernel_size, _or_kernel(stride, kernel_size), "pad", padding, dilation, ceil_mode)
    return _pool(x, window, needs_batch=True, return_indices=return_indices)


@function("mint.nn.functional.max_pool2d", role="pool")
def mint_max_pool2d(
    x: Value,
    kernel_size: Value,
    stride: Value = None,
    padding: Value = 0,
    dilation: Value = 1,
    ceil_mode: Value = False,
    return_indices: Value = False,
) -> Value:
    return MintMaxPool2d(kernel_size, stride, padding, dilation, return_indices, ceil_mode)(x)


@layer("ops.MaxPool", role="pool")
def max_pool_primitive(
    kernel_size: Value = 1, stride: Value = 1, pad_mode: Value = "valid", data_format: Value = "NCHW"
) -> Callable[..., Value]:
    window = Window(2, kernel_size, stride, pad_mode)
    return lambda x: _pool(x, window, True, data_format, overhang=_MAX_POOL_OVERHANG)


@layer("ops.AvgPool", role="pool")
def avg_pool_primitive(
    kernel_size: Value = 1, stride: Value = 1, pad_mode: Value = "valid", data_format: Value = "NCHW"
) -> Callable[..., Value]:
    window = Window(2, kernel_size, stride, pad_mode)
    return lambda x: _pool(x, window, True, data_format)


@layer("ops.MaxPoolWithArgmax", role="pool")
def max_pool_with_argmax(
    kernel_size: Value = 1, stride: Value = 1, pad_mode: Value = "valid", data_format: Value = "NCHW"
) -> Callable[..., Value]:
    window = Window(2, kernel_size, stride, pad_mode)

    def forward(x: Value) -> Value:
        pair = _pool(x, window, True, data_format, return_indices=True, overhang=1)
        return (pair[0], Tensor()) if type(pair) is tuple else Unknown()  # Ascend gives a mask in a layout of its own

    return forward


@layer("ops.MaxPool3D", role="pool")
def max_pool3d_primitive(
    kernel_size: Value = 1,
    stride: Value = 1,
    pad_mode: Value = "valid",
    pad_list: Value = 0,
    ceil_mode: Value = None,
    data_format: Value = "NCDHW",
) -> Callable[..., Value]:
    window = Window(3, kernel_size, stride, pad_mode, pad_list, 1, False if ceil_mode is None else ceil_mode)
    return lambda x: _pool(x, window, needs_batch=True, overhang=_MAX_POOL_OVERHANG)


@layer("ops.AvgPool3D", role="pool")
def avg_pool3d_primitive(
    kernel_size: Value = 1,
    stride: Value = 1,
    pad_mode: Value = "valid",
    pad: Value = 0,
    ceil_mode: Value = False,
    count_include_pad: Value = True,
    divisor_override: Value = 0,
    data_format: Value = "NCDHW",
) -> Callable[..., Value]:
    window = Window(3, kernel_size, stride, pad_mode, pad, 1, ceil_mode)
    return lambda x: _pool(x, window, needs_batch=True)
