"""Dataset transforms. An image is (height, width, channels), or (height, width) when it is grey."""

from __future__ import annotations

from collections.abc import Callable

from msfix.interpreter.calls import Call
from msfix.library.framework import datasets
from msfix.library.registry import DType, layer, special, stateless
from msfix.shapes.dims import Dim, Unknown, Value, add, as_dim, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor

Transform = Callable[[Value], Tensor]


def _vision(names: str, spellings: str = "vision vision.c_transforms vision.py_transforms") -> str:
    return " ".join(f"dataset.{spelling}.{name}" for spelling in spellings.split() for name in names.split())


def _general(names: str) -> str:
    return _vision(names, "transforms transforms.c_transforms transforms.py_transforms")


_NATIVE = "vision vision.c_transforms"


def _image(shape: tuple[Dim, ...] | None, dtype: str | None = None) -> Tensor:
    return Tensor(shape, dtype, numpy=True)


def _same(x: Value) -> Tensor:
    result = tensor(x).like()
    result.numpy = True
    return result


def _resized(value: Value, height: Dim, width: Dim) -> Tensor:
    x = tensor(value)
    if x.shape is None:
        return x.with_leading(height, width)
    if len(x.shape) not in (2, 3):
        raise Undecided
    return _image((height, width, *x.shape[2:]), x.dtype)


def _pair(size: Value) -> tuple[Dim, Dim]:
    if is_int(size):
        return size, size
    if isinstance(size, tuple) and len(size) == 2:
        return as_dim(size[0]), as_dim(size[1])
    return Unknown(), Unknown()


_KEEP_SHAPE = """RandomHorizontalFlip RandomVerticalFlip RandomColorAdjust RandomAffine RandomColor RandomSharpness
    AutoContrast Equalize Invert"""
stateless(
    _vision(_KEEP_SHAPE),
    _vision("Rescale HorizontalFlip VerticalFlip GaussianBlur CutOut RandomPosterize RandomSolarize", _NATIVE),
    _vision("ToPIL ToType RandomErasing RandomGrayscale RandomPerspective", "vision vision.py_transforms"),
    _vision("AutoAugment RandAugment TrivialAugmentWide ToNumpy", "vision"),
    role="pointwise",
)(_same)


@layer(_vision("TypeCast", "transforms transforms.c_transforms"), role="convert")
def type_cast(data_type: Value) -> Transform:
    def forward(x: Value) -> Tensor:
        result = _same(x)
        result.dtype = data_type.kind if isinstance(data_type, DType) else None
        return result

    return forward


@layer(_vision("OneHot", "transforms transforms.c_transforms"))
def one_hot(num_classes: Value, smoothing_rate: Value = 0.0) -> Transform:
    return lambda x: _image((as_dim(num_classes),) if tensor(x).shape == () else None)


@stateless(_vision("Decode"))
def decode(x: Value) -> Tensor:
    return _image((Unknown(), Unknown(), 3), "int")


@layer(_vision("Resize"))
def resize(size: Value, interpolation: Value = None) -> Transform:
    def forward(value: Value) -> Tensor:
        if not is_int(size):
            return _resized(value, *_pair(size))
        # One number sets the shorter side. How the longer one is rounded differs between PIL and OpenCV.
        height, width = tensor(value).axis(0), tensor(value).axis(1)
        if not (is_int(height) and is_int(width)):
            return _resized(value, Unknown(), Unknown())
        short = min(height, width)
        sides = [
            size if side == short else side * size // short if side * size % short == 0 else Unknown()
            for side in (height, width)
        ]
        return _resized(value, *sides)

    return forward


@layer(_vision("CenterCrop RandomCrop RandomResizedCrop"))
def crop(size: Value, *_: Value, **__: Value) -> Transform:
    return lambda x: _resized(x, *_pair(size))


@layer(_vision("RandomCropDecodeResize", _NATIVE))
def decode_and_crop(size: Value, *_: Value, **__: Value) -> Transform:
    return lambda x: _image((*_pair(size), 3), "int")


@layer(_vision("RandomRotation"))
def rotation(degrees: Value, resample: Value = None, expand: Value = False, *_: Value, **__: Value) -> Transform:
    return _same if expand is False else lambda x: _resized(x, Unknown(), Unknown())


@layer(_vision("Pad"))
def pad(padding: Value, *_: Value, **__: Value) -> Transform:
    def forward(value: Value) -> Tensor:
        sides = (padding,) * 4 if is_int(padding) else padding
        if not isinstance(sides, tuple) or len(sides) != 4:  # a pair changed its meaning between versions
            return _resized(value, Unknown(), Unknown())
        x, (left, top, right, bottom) = tensor(value), map(as_dim, sides)
        return _resized(x, add(x.axis(0), add(top, bottom)), add(x.axis(1), add(left, right)))

    return forward


@layer(_vision("Normalize", _NATIVE), role="pointwise")
def normalize(mean: Value, std: Value, is_hwc: Value = True) -> Transform:
    def forward(value: Value) -> Tensor:
        x = tensor(value)
        if x.shape is None and is_hwc is True and isinstance(mean, tuple) and len(mean) == 3:
            return _image((*x.ranked(3)[:2], 3), "float")
        return _image(x.shape, "float") if x.shape is not None and len(x.shape) != 2 else _image(None)

    return forward


stateless(_vision("Normalize", "vision.py_transforms"), role="pointwise")(_same)


@stateless(_vision("HWC2CHW"), role="permute")
def channels_first(value: Value) -> Tensor:
    x = tensor(value)
    if x.shape is None or len(x.shape) not in (2, 3):
        return _image(None)
    return _image(x.shape[2:] + x.shape[:2], x.dtype)


@stateless(_vision("ToTensor", "vision vision.py_transforms"), role="permute")
def to_tensor(value: Value) -> Tensor:
    x = tensor(value)
    if x.shape is None:
        return _image((Unknown(), x.axis(0), x.axis(1)), "float")
    if len(x.shape) not in (2, 3):
        raise Undecided
    return _image((*(x.shape[2:] or (1,)), *x.shape[:2]), "float")


@special(*(f"{name}.__call__" for name in _general("Compose").split()))
def _compose(call: Call) -> Value:
    made = call.args[0].made
    values = datasets.transformed(call, made.args[0] if made.args else made.kwargs.get("transforms"), call.args[1:])
    return Unknown() if values is None else values[0] if len(values) == 1 else tuple(values)
