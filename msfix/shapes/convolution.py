"""The shape of a convolution, whichever way it is spelled."""

from __future__ import annotations

from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Dim, Shape, Value, differ, show
from msfix.shapes.faults import ConvChannels, ConvPadding
from msfix.shapes.ranks import accept, with_trailing
from msfix.shapes.tensor import Tensor
from msfix.shapes.windows import Window, is_padded


def check_padding(pad_mode: Value, padding: Value) -> None:
    if pad_mode in ("same", "valid") and is_padded(padding):
        raise ConvPadding(f'padding={padding!s} needs pad_mode="pad", but pad_mode is "{pad_mode}"')


def convolve(
    x: Tensor,
    declared: Dim,
    produced: Dim,
    window: Window,
    output_padding: Shape | None = None,
    data_format: Value = "NCHW",
    mint: bool = False,
) -> Tensor:
    """Convolve `declared` channels into `produced`. It is transposed if there is an `output_padding`."""
    count = len(window.kernel)
    x = accept(x, (count + 1, count + 2) if mint else (count + 2,))
    if not isinstance(data_format, str):
        return with_trailing(x, unknowns(count + 1))
    channels_last = data_format == "NHWC"
    if channels_last:
        arrived, sizes = x.tail[-1], x.tail[-count - 1 : -1]
    else:
        arrived, sizes = x.tail[-count - 1], x.tail[-count:]

    def output(lengths: Shape) -> Tensor:
        return with_trailing(x, (*lengths, produced) if channels_last else (produced, *lengths))

    if differ(arrived, declared):
        # The input may have its channels on another axis, which makes the other sizes doubtful too.
        message = f"the convolution takes {show(declared)} channels, but {show(arrived)} arrive in {x}"
        raise ConvChannels(message, output(unknowns(count)), arrived=arrived, declared=declared)
    lengths = window.slide(sizes) if output_padding is None else window.spread(sizes, output_padding)
    if lengths is not None:
        return output(lengths)
    result = output(unknowns(count))
    if count == 3 and window.mode == "pad":
        return result  # Conv3D does not check its window in this mode
    if (count == 3 or any(step != 1 for step in window.dilation)) and window.barely_overhangs(sizes):
        return result
    raise window.too_large(sizes, result)
