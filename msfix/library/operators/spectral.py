"""Fourier transforms, and the windows and frequencies that go with them."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.conversion import kind_of
from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer
from msfix.shapes.axes import blurred, integers, replaced
from msfix.shapes.dims import Dim, Unknown, Value, add, floor_div, is_int, mul, sub
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor

LastLength = Callable[[Dim, bool], Dim]
"""The length of the last transformed axis, from a length and whether the caller gave it."""


def _length(value: Value) -> Dim:
    return value if is_int(value) and value > 0 else Unknown()


def _one_sided(length: Dim, is_given: bool = True) -> Dim:
    return add(floor_div(length, 2), 1)


def _from_one_side(length: Dim, is_given: bool) -> Dim:
    return length if is_given else _length(mul(2, sub(length, 1)))


def _transformed(x: Tensor, lengths: Value, axes: Value, last: LastLength) -> Tensor:
    given = None if lengths is None else integers(lengths)
    if axes is None and (given or (lengths is None and x.shape)):
        axes = tuple(range(-len(given or x.tail), 0))
    chosen = integers(axes)
    if not chosen or (lengths is not None and (given is None or len(given) != len(chosen))):
        return blurred(x.like())
    result = x.like()
    for at, axis in enumerate(chosen):
        length = _length(given[at]) if given else x.axis(axis)
        result = replaced(result, axis, (last(length, bool(given)) if at == len(chosen) - 1 else length,))
    return result


def _register(stems: str, last: LastLength) -> None:
    def names(suffix: str) -> list[str]:
        return [f"ops.{stem}{suffix}" for stem in stems.split()]

    @function(*names(""))
    def along_one_axis(x: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Tensor:
        return _transformed(tensor(x), n, -1 if axis is None else axis, last)

    @function(*names("2"))
    def along_two_axes(x: Value, s: Value = None, axis: Value = (-2, -1), norm: Value = None) -> Tensor:
        return _transformed(tensor(x), s, Unknown() if axis is None else axis, last)

    @function(*names("n"))
    def along_any_axes(x: Value, s: Value = None, axis: Value = None, norm: Value = None) -> Tensor:
        return _transformed(tensor(x), s, axis, last)


_register("fft ifft", lambda length, is_given: length)
_register("rfft ihfft", _one_sided)
_register("irfft hfft", _from_one_side)


@function("ops.fftfreq", role="placeholder")
def frequencies(n: Value, d: Value = None, dtype: Value = None) -> Tensor:
    return Tensor((_length(n),))


@function("ops.rfftfreq", role="placeholder")
def one_sided_frequencies(n: Value, d: Value = None, dtype: Value = None) -> Tensor:
    return Tensor((_one_sided(_length(n)),))


@function(within("ops", "hann_window hamming_window kaiser_window bartlett_window blackman_window"), role="placeholder")
def window(window_length: Value, *_: Value, dtype: Value = None, **__: Value) -> Tensor:
    return Tensor((_length(window_length),), kind_of(dtype, "float"))


def _spectrogram(x: Tensor, n_fft: Dim, hop: Dim, padding: Dim, onesided: Value, is_complex: Value) -> Tensor:
    if not x.shape or not isinstance(is_complex, bool):
        raise Undecided
    bins = (_one_sided(n_fft) if onesided else n_fft) if isinstance(onesided, bool) else Unknown()
    frames = _length(add(floor_div(sub(add(x.shape[-1], padding), n_fft), hop), 1))
    return Tensor((*x.shape[:-1], bins, frames, *(() if is_complex else (2,))))


@function("ops.stft")
def stft(
    x: Value,
    n_fft: Value,
    hop_length: Value = None,
    win_length: Value = None,
    window: Value = None,
    center: Value = True,
    pad_mode: Value = None,
    normalized: Value = False,
    onesided: Value = None,
    return_complex: Value = None,
) -> Tensor:
    signal, size = tensor(x), _length(n_fft)
    if all(part is None or tensor(part).dtype == "float" for part in (signal, window)):
        # The defaults are the other way round for complex input.
        onesided = True if onesided is None else onesided
        return_complex = False if return_complex is None else return_complex
    hop = floor_div(size, 4) if hop_length is None else _length(hop_length)
    padding = mul(floor_div(size, 2), 2) if center is True else 0 if center is False else Unknown()
    return _spectrogram(signal, size, hop, padding, onesided, return_complex)


@layer("ops.STFT")
def stft_primitive(
    n_fft: Value, hop_length: Value, win_length: Value, normalized: Value, onesided: Value, return_complex: Value
) -> Callable[..., Value]:
    return lambda x, window: _spectrogram(tensor(x), _length(n_fft), _length(hop_length), 0, onesided, return_complex)
