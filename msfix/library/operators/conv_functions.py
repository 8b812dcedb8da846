"""Convolution primitives and functions, which take their weight as an input."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.registry import function, layer
from msfix.shapes.convolution import check_padding, convolve
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, mul
from msfix.shapes.ranks import best_known
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import Window, per_axis


def _in_all_groups(share: Dim, group: Value) -> Dim:
    return share if group == 1 else mul(share, as_dim(group))


def _register_primitive(name: str, count: int, channels_first: str) -> None:
    @layer(name, role="conv")
    def conv_primitive(
        out_channel: Value,
        kernel_size: Value,
        mode: Value = 1,
        pad_mode: Value = "valid",
        pad: Value = 0,
        stride: Value = 1,
        dilation: Value = 1,
        group: Value = 1,
        data_format: Value = channels_first,
    ) -> Callable[..., Tensor]:
        check_padding(pad_mode, pad)
        window = Window(count, kernel_size, stride, pad_mode, pad, dilation)

        def forward(x: Value, weight: Value) -> Tensor:
            shape = tensor(weight).ranked(count + 2)
            declared = _in_all_groups(shape[-1] if data_format == "NHWC" else shape[1], group)
            return convolve(tensor(x), declared, best_known(as_dim(out_channel), shape[0]), window, None, data_format)

        return forward


def _register_functions(count: int) -> None:
    @function(f"ops.conv{count}d", role="conv")
    def conv(
        x: Value,
        weight: Value,
        bias: Value = None,
        stride: Value = 1,
        pad_mode: Value = "valid",
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
    ) -> Tensor:
        check_padding(pad_mode, padding)
        produced, share, *kernel = tensor(weight).ranked(count + 2)
        window = Window(count, tuple(kernel), stride, pad_mode, padding, dilation)
        return convolve(tensor(x), _in_all_groups(share, group), produced, window)

    @function(f"mint.nn.functional.conv{count}d", role="conv")
    def mint_conv(
        x: Value,
        weight: Value,
        bias: Value = None,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
    ) -> Tensor:
        produced, share, *kernel = tensor(weight).ranked(count + 2)
        pad_mode, sides = (padding, 0) if isinstance(padding, str) else ("pad", padding)
        window = Window(count, tuple(kernel), stride, pad_mode, sides, dilation)
        return convolve(tensor(x), _in_all_groups(share, group), produced, window, mint=True)


_register_primitive("ops.Conv2D", 2, "NCHW")
_register_primitive("ops.Conv3D", 3, "NCDHW")
for _count in (1, 2, 3):
    _register_functions(_count)


@function("ops.conv_transpose2d mint.nn.functional.conv_transpose2d", role="conv")
def conv_transpose2d(
    x: Value,
    weight: Value,
    bias: Value = None,
    stride: Value = 1,
    padding: Value = 0,
    output_padding: Value = 0,
    group: Value = 1,
    dilation: Value = 1,
) -> Tensor:
    declared, share, *kernel = tensor(weight).ranked(4)
    window = Window(2, tuple(kernel), stride, "pad", padding, dilation)
    return convolve(tensor(x), declared, _in_all_groups(share, group), window, per_axis(output_padding, 2), mint=True)


@layer("ops.Conv3DTranspose", role="conv")
def conv3d_transpose_primitive(
    in_channel: Value,
    out_channel: Value,
    kernel_size: Value,
    mode: Value = 1,
    pad_mode: Value = "valid",
    pad: Value = 0,
    stride: Value = 1,
    dilation: Value = 1,
    group: Value = 1,
    output_padding: Value = 0,
    data_format: Value = "NCDHW",
) -> Callable[..., Tensor]:
    check_padding(pad_mode, pad)
    window = Window(3, kernel_size, stride, pad_mode, pad, dilation)

    def forward(x: Value, weight: Value) -> Tensor:
        declared, share = tensor(weight).ranked(5)[:2]
        return convolve(tensor(x), declared, _in_all_groups(share, group), window, per_axis(output_padding, 3))

    return forward


@layer("ops.Conv2DTranspose ops.Conv2DBackpropInput", role="conv")
def conv2d_transpose_primitive(*_: Value, **__: Value) -> Callable[..., Tensor]:
    def forward(x: Value, weight: Value, input_size: Value) -> Tensor:
        """The caller states the shape of the result."""
        stated = input_size if isinstance(input_size, tuple) and len(input_size) == 4 else Unknown()
        return Tensor(per_axis(stated, 4))

    return forward
