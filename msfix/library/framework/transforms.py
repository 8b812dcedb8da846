"""Dataset transforms. An image is (height, width, channels), or (height, width) when it is grey."""

from __future__ import annotations

from collections.abc import Callable

from msfix.interpreter.machine import Call
from msfix.library.framework import datasets
from msfix.library.framework.layers import receiver
from msfix.library.registry import DType, Layer, layer, special, stateless
from msfix.shapes.dims import Dim, Unknown, Value, add, as_dim, is_int, show_shape
from msfix.shapes.faults import Undecided, UnfitData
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


def _sides(value: Value) -> tuple[Dim, Dim]:
    """The height and width. An array of unknown rank may be one image or many, so its last resize must tell."""
    while type(value) is Tensor:
        if len(value.tail) >= 3:
            return value.tail[-3], value.tail[-2]
        if value.shape is not None:
            return (value.shape[0], value.shape[1]) if len(value.shape) == 2 else (Unknown(), Unknown())
        event = value.source
        if event is None or not event.api.startswith("dataset.") or not event.args:
            break
        if isinstance(event.forward, FixedSize):
            return event.forward.sides
        value = event.args[0] if event.role in ("pointwise", "convert") else None
    return Unknown(), Unknown()


def _decoded(value: Value) -> Tensor:
    x = tensor(value)
    if x.shape is not None and len(x.shape) == 1:
        raise UnfitData(f"the transform needs an image, but gets {x}; decode it first")
    return x


def _resized(value: Value, height: Dim, width: Dim) -> Tensor:
    x = _decoded(value)
    if x.shape is None:
        return Tensor(None, x.dtype, (height, width, x.tail[-1]) if len(x.tail) >= 3 else (), numpy=True)
    if len(x.shape) < 2:
        raise Undecided
    return _image((height, width) if len(x.shape) == 2 else (*x.shape[:-3], height, width, x.shape[-1]), x.dtype)


def _pair(size: Value) -> tuple[Dim, Dim]:
    if is_int(size):
        return size, size
    if isinstance(size, tuple) and len(size) == 2:
        return as_dim(size[0]), as_dim(size[1])
    return Unknown(), Unknown()


_KEEP_SHAPE = (
    "RandomHorizontalFlip RandomVerticalFlip RandomColorAdjust RandomAffine RandomColor RandomSharpness Invert"
)
stateless(
    _vision(_KEEP_SHAPE),
    _vision("Rescale HorizontalFlip VerticalFlip GaussianBlur CutOut RandomPosterize RandomSolarize", _NATIVE),
    _vision("ToType RandomErasing RandomPerspective", "vision vision.py_transforms"),
    _vision("AutoAugment RandAugment TrivialAugmentWide ToNumpy", "vision"),
    role="pointwise",
)(_same)


@stateless(_vision("AutoContrast Equalize"), role="pointwise")
def stretch_contrast(value: Value) -> Tensor:
    """Some versions give a grey image a channel axis."""
    x = tensor(value)
    return _same(x) if len(x.tail) >= 3 else _image(None, x.dtype)


@stateless(_vision("RandomGrayscale", "vision vision.py_transforms"), role="pointwise")
def random_grey(value: Value) -> Tensor:
    """An image with one channel may come back with three."""
    x = tensor(value)
    return _same(x) if x.tail[2:] == (3,) else _image(None, x.dtype)


@stateless(_vision("ToPIL", "vision vision.py_transforms"), role="pointwise")
def to_pil(value: Value) -> Tensor:
    """A grey image loses its channel axis."""
    x = tensor(value)
    if x.shape is not None and len(x.shape) == 3 and is_int(x.shape[2]):
        return _image(x.shape[:2] if x.shape[2] == 1 else x.shape, x.dtype)
    return _same(x) if x.shape is not None and len(x.shape) == 2 else _image(None, x.dtype)


@layer(_vision("TypeCast", "transforms transforms.c_transforms"), role="convert")
def type_cast(data_type: Value) -> Transform:
    def forward(x: Value) -> Tensor:
        result = _same(x)
        result.dtype = data_type.kind if isinstance(data_type, DType) else None
        return result

    return forward


@layer(_vision("OneHot", "transforms transforms.c_transforms"))
def one_hot(num_classes: Value, smoothing_rate: Value = 0.0) -> Transform:
    """Its result is squeezed, so one class gives a scalar."""
    shape = (num_classes,) if is_int(num_classes) and num_classes > 1 else None

    def forward(x: Value) -> Tensor:
        if tensor(x).dtype == "float":
            raise UnfitData("OneHot needs whole numbers, but gets floats")
        return _image(shape if shape and tensor(x).shape == () else None)

    return forward


@stateless(_vision("Decode"))
def decode(x: Value) -> Tensor:
    if len(tensor(x).tail) > 1:
        raise UnfitData(f"Decode needs the bytes of a file, but gets {tensor(x)}, which is decoded already")
    return _image((Unknown(), Unknown(), 3), "int")


@layer(_vision("CenterCrop RandomResizedCrop"))
class FixedSize(Layer):
    def __init__(self, size: Value, *_: Value, **__: Value) -> None:
        self.sides = _pair(size)

    def __call__(self, x: Value) -> Tensor:
        return _resized(x, *self.sides)


@layer(_vision("RandomCrop"))
class RandomCrop(FixedSize):
    def __init__(
        self, size: Value, padding: Value = None, pad_if_needed: Value = False, *_: Value, **__: Value
    ) -> None:
        super().__init__(size)
        self.pads = padding not in (None, 0) or pad_if_needed is not False

    def __call__(self, x: Value) -> Tensor:
        pairs = zip(self.sides, _sides(x), strict=True)
        if not self.pads and any(is_int(wanted) and is_int(side) and wanted > side for wanted, side in pairs):
            raise UnfitData(
                f"the crop {show_shape(self.sides)} is larger than the image {tensor(x)}, whose channels must come last"
            )
        return super().__call__(x)


@layer(_vision("Resize"))
def resize(size: Value, interpolation: Value = None) -> Transform:
    if not is_int(size):
        return FixedSize(size)

    def forward(value: Value) -> Tensor:
        # One number sets the shorter side. How the longer one is rounded differs between PIL and OpenCV.
        height, width = _sides(value)
        if not (is_int(height) and is_int(width)) or min(height, width) < 1:
            return _resized(value, Unknown(), Unknown())
        short = min(height, width)
        sides = [
            size if side == short else side * size // short if side * size % short == 0 else Unknown()
            for side in (height, width)
        ]
        return _resized(value, *sides)

    return forward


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
        (height, width), (left, top, right, bottom) = _sides(value), map(as_dim, sides)
        return _resized(value, add(height, add(top, bottom)), add(width, add(left, right)))

    return forward


@layer(_vision("Normalize", _NATIVE), role="pointwise")
def normalize(mean: Value, std: Value, is_hwc: Value = True) -> Transform:
    def forward(value: Value) -> Tensor:
        x = _decoded(value)
        if x.shape is not None and len(x.shape) in (2, 3) and type(is_hwc) is bool and isinstance(mean, tuple):
            channels = x.shape[-1 if is_hwc else 0] if len(x.shape) == 3 else 1
            if is_int(channels) and len(mean) not in (1, channels):
                layout = "last; after ToTensor or HWC2CHW, pass is_hwc=False" if is_hwc else "first"
                raise UnfitData(
                    f"Normalize has {len(mean)} means, but gets {x}, and takes the channels to come {layout}"
                )
        if x.shape is None and is_hwc is True and isinstance(mean, tuple) and len(mean) == 3:
            return Tensor(None, "float", (*_sides(x), 3), numpy=True)
        return _image(x.shape, "float") if x.shape is not None and len(x.shape) != 2 else _image(None)

    return forward


stateless(_vision("Normalize", "vision.py_transforms"), role="pointwise")(_same)


@stateless(_vision("HWC2CHW"), role="permute")
def channels_first(value: Value) -> Tensor:
    x = _decoded(value)
    if len(x.tail) > 3:
        raise UnfitData(f"HWC2CHW takes one image, but gets {x}; map it before `batch`")
    if x.shape is None and len(x.tail) < 3:
        return Tensor(None, x.dtype, _sides(x), numpy=True)
    if len(x.tail) not in (2, 3):
        return _image(None)
    return _image(x.tail[2:] + x.tail[:2], x.dtype)


@stateless(_vision("ToTensor", "vision vision.py_transforms"), role="permute")
def to_tensor(value: Value) -> Tensor:
    x = tensor(value)
    if x.shape is None:
        return _image((x.tail[-1] if len(x.tail) == 3 else Unknown(), *_sides(x)), "float")
    if len(x.shape) not in (2, 3):
        raise Undecided
    return _image((*(x.shape[2:] or (1,)), *x.shape[:2]), "float")


@special(*(f"{name}.__call__" for name in _general("Compose").split()))
def _compose(call: Call) -> Value:
    if call.direct:
        return Unknown()  # called by the project itself, it returns a tuple in some versions and an array in others
    made = receiver(call).made
    if made is None:
        return Unknown()
    values = datasets.transformed(call, made.args[0] if made.args else made.kwargs.get("transforms"), call.args[1:])
    return Unknown() if values is None else values[0] if len(values) == 1 else tuple(values)
