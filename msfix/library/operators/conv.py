"""Convolution Cells, plain and transposed."""

from __future__ import annotations

from msfix.library.operators.stored import Stored, declared_size, keeps_shape, optional_parameter
from msfix.library.registry import layer
from msfix.shapes.convolution import check_padding, convolve
from msfix.shapes.dims import Dim, Shape, Unknown, Value, floor_div, is_int
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import Window, per_axis


class Conv(Stored):
    """What the convolution Cells share. `count` is the number of spatial axes."""

    count = 2
    output_padding: Shape | None = None  # set when transposed
    data_format: Value = "NCHW"

    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        pad_mode: Value = "same",
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
        has_bias: Value = False,
        weight_init: Value = None,
        bias_init: Value = None,
        dtype: Value = None,
    ) -> None:
        check_padding(pad_mode, padding)
        self.in_channels = declared_size(in_channels)
        self.out_channels = declared_size(out_channels)
        self.group = declared_size(group)
        self.window = Window(self.count, kernel_size, stride, pad_mode, padding, dilation)
        self.pad_mode, self.padding, self.has_bias = pad_mode, padding, has_bias

    def __call__(self, x: Value) -> Tensor:
        return convolve(
            tensor(x), self.in_channels, self.out_channels, self.window, self.output_padding, self.data_format
        )

    def attributes(self) -> dict[str, Value]:
        window = self.window
        height = (1,) if self.count == 1 else ()  # a 1-D convolution is stored as a 2-D one
        return {
            "in_channels": self.in_channels,
            "out_channels": self.out_channels,
            "kernel_size": height + window.kernel,
            "stride": height + window.stride,
            "dilation": height + window.dilation,
            "pad_mode": self.pad_mode,
            "padding": (0, 0, *window.margins[0]) if height else self.padding,
            "group": self.group,
            "has_bias": self.has_bias,
            **self._parameters(height + window.kernel),
        }

    def _parameters(self, kernel: Shape) -> dict[str, Value]:
        whole, split = self.out_channels, self.in_channels
        if self.output_padding is not None:
            whole, split = split, whole
        share: Dim = split if self.group == 1 else floor_div(split, self.group)
        if isinstance(self.data_format, str):
            shape = (whole, *kernel, share) if self.data_format == "NHWC" else (whole, share, *kernel)
        else:
            shape = (whole, *(Unknown() for _ in range(len(kernel) + 1)))
        return {"weight": Tensor(shape, "float"), **optional_parameter("bias", self.has_bias, (self.out_channels,))}


@layer("nn.Conv1d", role="conv")
class Conv1d(Conv):
    count = 1


@layer("nn.Conv2d", role="conv")
class Conv2d(Conv):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        pad_mode: Value = "same",
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
        has_bias: Value = False,
        weight_init: Value = None,
        bias_init: Value = None,
        data_format: Value = "NCHW",
        dtype: Value = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, padding, dilation, group, has_bias)
        if self.count == 2:
            self.data_format = data_format


@layer("nn.Conv3d", role="conv")
class Conv3d(Conv2d):
    count = 3


@layer("nn.Conv2dBnAct", role="conv")
class Conv2dBnAct(Conv):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        pad_mode: Value = "same",
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
        has_bias: Value = False,
        weight_init: Value = None,
        bias_init: Value = None,
        has_bn: Value = False,
        momentum: Value = None,
        eps: Value = None,
        activation: Value = None,
        alpha: Value = None,
        after_fake: Value = True,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, padding, dilation, group, has_bias)
        self.activation = activation

    def __call__(self, x: Value) -> Tensor:
        result = super().__call__(x)
        return result if keeps_shape(self.activation) else Tensor()

    def attributes(self) -> dict[str, Value]:
        return {}


@layer("nn.Conv1dTranspose", role="conv")
class Conv1dTranspose(Conv1d):
    output_padding = (0,)


@layer("nn.Conv2dTranspose", role="conv")
class Conv2dTranspose(Conv):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        pad_mode: Value = "same",
        padding: Value = 0,
        output_padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
        has_bias: Value = False,
        weight_init: Value = None,
        bias_init: Value = None,
        dtype: Value = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, padding, dilation, group, has_bias)
        self.output_padding = per_axis(output_padding, 2)


@layer("nn.Conv3dTranspose", role="conv")
class Conv3dTranspose(Conv):
    count = 3

    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        pad_mode: Value = "same",
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
        output_padding: Value = 0,
        has_bias: Value = False,
        weight_init: Value = None,
        bias_init: Value = None,
        data_format: Value = "NCDHW",
        dtype: Value = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, padding, dilation, group, has_bias)
        self.output_padding = per_axis(output_padding, 3)


@layer("mint.nn.Conv2d", role="conv")
class MintConv2d(Conv):
    """The `mint` Cells follow PyTorch: no padding unless it is asked for, and an optional batch axis."""

    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        group: Value = 1,
        has_bias: Value = True,
        padding_mode: Value = "zeros",
        dtype: Value = None,
    ) -> None:
        pad_mode, sides = (padding, 0) if isinstance(padding, str) else ("pad", padding)
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, sides, dilation, group, has_bias)
        self.padding = per_axis(padding, self.count) if is_int(padding) else padding

    def __call__(self, x: Value) -> Tensor:
        return convolve(tensor(x), self.in_channels, self.out_channels, self.window, self.output_padding, mint=True)

    def attributes(self) -> dict[str, Value]:
        return {
            "in_channels": self.in_channels,
            "out_channels": self.out_channels,
            "kernel_size": self.window.kernel,
            "stride": self.window.stride,
            "dilation": self.window.dilation,
            "padding": self.padding,
            "groups": self.group,
            **self._parameters(self.window.kernel),
        }


@layer("mint.nn.Conv1d", role="conv")
class MintConv1d(MintConv2d):
    count = 1


@layer("mint.nn.Conv3d", role="conv")
class MintConv3d(MintConv2d):
    count = 3


@layer("mint.nn.ConvTranspose2d", role="conv")
class MintConvTranspose2d(MintConv2d):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        output_padding: Value = 0,
        group: Value = 1,
        has_bias: Value = True,
        dilation: Value = 1,
        padding_mode: Value = "zeros",
        dtype: Value = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, dilation, group, has_bias)
        self.output_padding = per_axis(output_padding, 2)
