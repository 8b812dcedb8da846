"""The arithmetic of a window that slides over spatial axes, as in convolution and pooling."""

from __future__ import annotations

from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Dim, Shape, Unknown, Value, add, as_dim, exact_div, is_int, mul, show
from msfix.shapes.faults import Fault, KernelTooLarge, Undecided
from msfix.shapes.ranks import either
from msfix.shapes.tensor import Tensor

Margins = tuple[tuple[Dim, Dim], ...]
"""The padding before and after each axis."""


def per_axis(value: Value, count: int) -> Shape:
    """One size for each axis, from an argument that is either one integer for them all or a tuple."""
    if is_int(value):
        return (value,) * count
    if isinstance(value, tuple):
        if len(value) == count:
            return tuple(map(as_dim, value))
        if len(value) == 1:
            return (as_dim(value[0]),) * count
        if len(value) == count + 2 and value[:2] == (1, 1):  # primitives also take the batch and channel axes
            return tuple(map(as_dim, value[2:]))
    return tuple(_blur(value) for _ in range(count))


def margins(padding: Value, count: int) -> Margins:
    """The padding of each axis, from one integer, one for each axis, or one for each side, first axis first."""
    if is_int(padding):
        return ((padding, padding),) * count
    if isinstance(padding, tuple) and len(padding) == 2 * count:
        sides = tuple(map(as_dim, padding))
        return tuple(zip(sides[::2], sides[1::2], strict=True))
    return tuple((size, size) for size in per_axis(padding, count))


def is_padded(padding: Value) -> bool:
    """Whether some side is provably padded."""
    if isinstance(padding, tuple):
        return any(is_int(side) and side > 0 for side in padding)
    return is_int(padding) and padding > 0


def _blur(*dims: Value) -> Unknown:
    """An unknown that keeps the reason of the first unknown operand."""
    return next((dim.derive() for dim in dims if isinstance(dim, Unknown)), Unknown())


def _span(kernel: Dim, dilation: Dim) -> Dim:
    if kernel == 1 or dilation == 1:
        return kernel
    return (kernel - 1) * dilation + 1 if isinstance(kernel, int) and isinstance(dilation, int) else Unknown()


def _same_length(size: Dim, stride: Dim) -> Dim:
    if stride == 1:
        return size
    quotient = exact_div(size, stride)
    if quotient is not None:
        return quotient
    return -(-size // stride) if isinstance(size, int) and isinstance(stride, int) else _blur(size, stride)


def _padded_length(size: Dim, span: Dim, stride: Dim, before: Dim, after: Dim, ceil: bool) -> Dim:
    """How many windows fit. Zero or less if none does."""
    if not (isinstance(span, int) and isinstance(stride, int) and isinstance(before, int) and isinstance(after, int)):
        return _blur(size, span, stride, before, after)
    slack = before + after - span
    if not ceil or stride == 1:
        # The usual paddings keep or divide the size, which holds for a symbolic size too.
        quotient = (size if stride == 1 else exact_div(size, stride)) if -stride <= slack < 0 else None
        if quotient is not None:
            return quotient
    if not isinstance(size, int):
        return size.derive()
    if not ceil:
        return (size + slack) // stride + 1
    length = -(-(size + slack) // stride) + 1
    return length - 1 if (length - 1) * stride >= size + before else length  # no window starts in the padding


class Window:
    """A window over `count` axes, built from a layer's arguments.

    `mode` is "same", "valid" or "pad" in any letter case, and `ceil` is a bool; anything else is not known.
    """

    __slots__ = ("ceil", "dilation", "kernel", "margins", "mode", "stride")

    def __init__(
        self,
        count: int,
        kernel: Value,
        stride: Value,
        mode: Value,
        padding: Value = 0,
        dilation: Value = 1,
        ceil: Value = False,
    ) -> None:
        if isinstance(kernel, tuple) and len(kernel) not in (1, count, count + 2):
            raise Undecided
        self.kernel = per_axis(kernel, count)
        self.stride = per_axis(stride, count)
        self.dilation = per_axis(dilation, count)
        self.margins = margins(padding, count)
        self.ceil = ceil if isinstance(ceil, bool) else None
        # Every layer rejects padding in any other mode.
        self.mode = mode.lower() if isinstance(mode, str) else "pad" if is_padded(padding) else None
        if self.mode not in ("same", "valid", "pad", None):
            raise Undecided
        for size in self.kernel + self.stride + self.dilation:
            if isinstance(size, int) and size < 1:
                raise Undecided

    def slide(self, sizes: Shape) -> Shape | None:
        """The output sizes, or None if the window is provably larger than the padded input."""
        if self.mode == "same":
            return tuple(map(_same_length, sizes, self.stride))
        lengths = self._lengths(sizes, self.ceil is True)
        if any(isinstance(length, int) and length < 1 for length in lengths):
            return None if self.mode is not None and self.ceil is False else unknowns(len(sizes))
        if self.ceil is None:
            lengths = tuple(map(either, lengths, self._lengths(sizes, True)))
        if self.mode is None:
            lengths = tuple(map(either, lengths, map(_same_length, sizes, self.stride)))
        return lengths

    def spread(self, sizes: Shape, extra: Shape) -> Shape:
        """The output sizes of a transposed convolution whose output padding is `extra`."""
        return tuple(self._spread_length(axis, size, extra[axis]) for axis, size in enumerate(sizes))

    def barely_overhangs(self, sizes: Shape, least: int = 1) -> bool:
        """Whether no axis is too short by less than `least`, or by more than one stride.

        Some operators round such a length up to one, or give an empty result, and so do not raise.
        """
        for axis, (size, stride) in enumerate(zip(sizes, self.stride, strict=True)):
            span, padded = _span(self.kernel[axis], self.dilation[axis]), add(size, add(*self._sides(axis)))
            excess = span - padded if isinstance(span, int) and isinstance(padded, int) else 0
            if excess > 0 and isinstance(stride, int) and not least <= excess <= stride:
                return False
        return True

    def too_large(self, sizes: Shape, result: Tensor) -> Fault:
        window = "x".join(map(show, map(_span, self.kernel, self.dilation)))
        padded = [add(size, add(*sides)) for size, sides in zip(sizes, self.margins, strict=True)]
        message = f"a window of {window} does not fit an input of {'x'.join(map(show, sizes))}"
        if any(map(is_padded, self.margins)):
            message += f" padded to {'x'.join(map(show, padded))}"
        return KernelTooLarge(message, result)

    def _sides(self, axis: int) -> tuple[Dim, Dim]:
        return (0, 0) if self.mode == "valid" else self.margins[axis]

    def _lengths(self, sizes: Shape, ceil: bool) -> Shape:
        return tuple(
            _padded_length(size, _span(self.kernel[i], self.dilation[i]), self.stride[i], *self._sides(i), ceil)
            for i, size in enumerate(sizes)
        )

    def _spread_length(self, axis: int, size: Dim, extra: Dim) -> Dim:
        stride, span = self.stride[axis], _span(self.kernel[axis], self.dilation[axis])
        stretched = size if stride == 1 else mul(size, stride)
        if self.mode == "same" and extra == 0:
            return stretched
        trimmed = add(*self._sides(axis))
        if isinstance(span, int) and isinstance(stride, int) and isinstance(trimmed, int) and isinstance(extra, int):
            if self.mode == "valid" and extra == 0:
                return add(stretched, span - stride) if span > stride else stretched
            if self.mode == "pad" and 0 <= extra < max(stride, span):
                growth = span - stride - trimmed + extra
                length = add(stretched, growth) if growth else stretched
                return Unknown() if isinstance(length, int) and length < 1 else length
        return _blur(size)
