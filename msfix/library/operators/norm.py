"""Normalisation. It keeps the shape, and proves the size of the axes that its parameters cover."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.stored import Stored, declared_size, optional_parameter
from msfix.library.registry import function, layer
from msfix.shapes.axes import unknowns
from msfix.shapes.dims import Dim, Shape, Unknown, Value, as_dim, differ, is_int, show, show_shape
from msfix.shapes.faults import NormFeatures, Undecided
from msfix.shapes.ranks import accept, best_known, trailing, with_trailing
from msfix.shapes.tensor import Tensor, tensor


def _per_channel(x: Tensor, declared: Dim, data_format: Value = "NCHW") -> Tensor:
    shape = x.shape
    if shape is None or len(shape) < 2 or not (data_format == "NCHW" or data_format == "NHWC" and len(shape) == 4):
        return x.like()
    axis = 1 if data_format == "NCHW" else 3
    arrived = shape[axis]
    if differ(arrived, declared):
        message = f"the layer normalises {show(declared)} channels, but {show(arrived)} arrive in {x}"
        result = Tensor((*shape[:axis], Unknown(), *shape[axis + 1 :]))
        raise NormFeatures(message, result, arrived=arrived, declared=declared)
    return Tensor((*shape[:axis], best_known(arrived, declared), *shape[axis + 1 :]))


def _over_last(x: Tensor, declared: Shape, count: int) -> Tensor:
    """Normalise with parameters of shape `declared`, which must cover the last `count` axes."""
    arrived = trailing(x, count)
    if len(declared) < count or any(map(differ, arrived, declared)):
        message = f"the layer normalises sizes {show_shape(declared)}, but {show_shape(arrived)} arrive in {x}"
        raise NormFeatures(message, with_trailing(x, unknowns(count)), arrived=arrived, declared=declared)
    known = tuple(map(best_known, arrived, declared))
    return x.like() if known == x.tail[-count:] else with_trailing(x, known)


def _sizes(normalized_shape: Value) -> Shape | None:
    if is_int(normalized_shape):
        return (normalized_shape,)
    return tuple(map(as_dim, normalized_shape)) if isinstance(normalized_shape, tuple) and normalized_shape else None


class BatchNorm(Stored):
    ranks: tuple[int, ...] = ()  # empty if the rank is not checked

    def __init__(
        self,
        num_features: Value,
        eps: Value = None,
        momentum: Value = None,
        affine: Value = True,
        gamma_init: Value = None,
        beta_init: Value = None,
        moving_mean_init: Value = None,
        moving_var_init: Value = None,
        use_batch_statistics: Value = None,
        data_format: Value = "NCHW",
        dtype: Value = None,
    ) -> None:
        self.num_features = declared_size(num_features)
        self.data_format = data_format

    def __call__(self, x: Value) -> Tensor:
        x = accept(tensor(x), self.ranks) if self.ranks else tensor(x)
        return _per_channel(x, self.num_features, self.data_format)

    def attributes(self) -> dict[str, Value]:
        names = ("gamma", "beta", "moving_mean", "moving_variance")
        return {"num_features": self.num_features, **{name: Tensor((self.num_features,), "float") for name in names}}


@layer("nn.BatchNorm1d", role="norm")
class BatchNorm1d(BatchNorm):
    ranks = (2, 3)


@layer("nn.BatchNorm2d", role="norm")
class BatchNorm2d(BatchNorm):
    ranks = (4,)


@layer("nn.SyncBatchNorm", role="norm")
class ChannelsFirstNorm(BatchNorm):
    def __init__(self, num_features: Value, *_: Value, **__: Value) -> None:
        super().__init__(num_features)


@layer("nn.BatchNorm3d", role="norm")
class BatchNorm3d(ChannelsFirstNorm):
    ranks = (5,)

    def attributes(self) -> dict[str, Value]:
        return {}  # they are on its `bn2d`


@layer("nn.InstanceNorm1d", role="norm")
class InstanceNorm1d(ChannelsFirstNorm):
    ranks = (3,)


@layer("nn.InstanceNorm2d", role="norm")
class InstanceNorm2d(ChannelsFirstNorm):
    ranks = (4,)


@layer("nn.InstanceNorm3d", role="norm")
class InstanceNorm3d(ChannelsFirstNorm):
    ranks = (5,)


@layer("mint.nn.SyncBatchNorm", role="norm")
class MintBatchNorm(Stored):
    ranks: tuple[int, ...] = ()

    def __init__(
        self,
        num_features: Value,
        eps: Value = None,
        momentum: Value = None,
        affine: Value = True,
        *_: Value,
        **__: Value,
    ) -> None:
        self.num_features = declared_size(num_features)
        self.affine = affine

    def __call__(self, x: Value) -> Tensor:
        x = accept(tensor(x), self.ranks) if self.ranks else tensor(x)
        return _per_channel(x, self.num_features) if self.affine is True else x.like()

    def attributes(self) -> dict[str, Value]:
        return {"num_features": self.num_features, **_affine_parameters(self.affine, (self.num_features,))}


def _affine_parameters(affine: Value, shape: Shape) -> dict[str, Value]:
    return {**optional_parameter("weight", affine, shape), **optional_parameter("bias", affine, shape)}


@layer("mint.nn.BatchNorm1d", role="norm")
class MintBatchNorm1d(MintBatchNorm):
    ranks = (2, 3)


@layer("mint.nn.BatchNorm2d", role="norm")
class MintBatchNorm2d(MintBatchNorm):
    ranks = (4,)


@layer("mint.nn.BatchNorm3d", role="norm")
class MintBatchNorm3d(MintBatchNorm):
    ranks = (5,)


@layer("nn.GroupNorm", role="norm")
class GroupNorm(Stored):
    def __init__(
        self, num_groups: Value, num_channels: Value, eps: Value = None, affine: Value = True, *_: Value, **__: Value
    ) -> None:
        self.num_groups = declared_size(num_groups)
        self.num_channels = declared_size(num_channels)
        self.affine = affine

    def __call__(self, x: Value) -> Tensor:
        return _per_channel(tensor(x), self.num_channels)

    def attributes(self) -> dict[str, Value]:
        return {"num_groups": self.num_groups, "num_channels": self.num_channels, **self._parameters()}

    def _parameters(self) -> dict[str, Value]:
        return {name: Tensor((self.num_channels,), "float") for name in ("gamma", "beta")}


@layer("mint.nn.GroupNorm", role="norm")
class MintGroupNorm(GroupNorm):
    def __call__(self, x: Value) -> Tensor:
        return super().__call__(x) if self.affine is True else tensor(x).like()

    def _parameters(self) -> dict[str, Value]:
        return _affine_parameters(self.affine, (self.num_channels,))


@layer("nn.LayerNorm", role="norm")
class LayerNorm(Stored):
    def __init__(
        self,
        normalized_shape: Value,
        begin_norm_axis: Value = -1,
        begin_params_axis: Value = -1,
        *_: Value,
        **__: Value,
    ) -> None:
        if is_int(normalized_shape):
            raise Undecided  # this Cell takes only a sequence
        self.sizes = _sizes(normalized_shape)
        self.begin = begin_params_axis

    def __call__(self, x: Value) -> Tensor:
        source = tensor(x)
        if self.sizes is None or not is_int(self.begin):
            return source.like()
        if self.begin < 0:
            return _over_last(source, self.sizes, -self.begin) if self.begin >= -len(self.sizes) else source.like()
        if source.shape is None or self.begin >= len(source.shape):
            return source.like()
        return _over_last(source, self.sizes, len(source.shape) - self.begin)

    def attributes(self) -> dict[str, Value]:
        return {name: Tensor(self.sizes, "float") for name in ("gamma", "beta")}


@layer("mint.nn.LayerNorm nn.LayerNormExt", role="norm")
class MintLayerNorm(Stored):
    def __init__(
        self,
        normalized_shape: Value,
        eps: Value = None,
        elementwise_affine: Value = True,
        has_bias: Value = True,
        dtype: Value = None,
    ) -> None:
        self.sizes = _sizes(normalized_shape)
        self.affine, self.has_bias = elementwise_affine, has_bias

    def __call__(self, x: Value) -> Tensor:
        return layer_norm(x, self.sizes)

    def attributes(self) -> dict[str, Value]:
        if self.sizes is None or self.affine is not True:
            return {}
        return {"weight": Tensor(self.sizes, "float"), **optional_parameter("bias", self.has_bias, self.sizes)}


@function("ops.layer_norm mint.nn.functional.layer_norm", role="norm")
def layer_norm(x: Value, normalized_shape: Value, *_: Value, **__: Value) -> Tensor:
    sizes = _sizes(normalized_shape)
    return tensor(x).like() if sizes is None else _over_last(tensor(x), sizes, len(sizes))


@function("ops.group_norm mint.nn.functional.group_norm ops.batch_norm mint.nn.functional.batch_norm", role="norm")
def normalized(x: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like()


@function("ops.rms_norm", role="norm")
def rms_norm(x: Value, gamma: Value, epsilon: Value = None) -> tuple[Tensor, Tensor]:
    source, scale = tensor(x), tensor(gamma).shape
    return source.like(), with_trailing(source, (1,) * len(scale)) if scale else Tensor()


@layer("ops.RmsNorm", role="norm")
def rms_norm_primitive(epsilon: Value = None) -> Callable[..., Value]:
    return lambda x, gamma: rms_norm(x, gamma)


@layer("ops.LayerNorm", role="norm")
def layer_norm_primitive(
    begin_norm_axis: Value = 1, begin_params_axis: Value = 1, epsilon: Value = None
) -> Callable[..., Value]:
    def forward(x: Value, gamma: Value, beta: Value) -> Value:
        x = tensor(x)
        statistic = Tensor()
        if x.shape is not None and is_int(begin_norm_axis):
            kept = x.shape[:begin_norm_axis]
            statistic = Tensor(kept + (1,) * (len(x.shape) - len(kept)))
        return x.like(), statistic, Tensor(statistic.shape)

    return forward


@layer("ops.BatchNorm", role="norm")
def batch_norm_primitive(*_: Value, **__: Value) -> Callable[..., Value]:
    def forward(x: Value, scale: Value, bias: Value, mean: Value, variance: Value) -> Value:
        return tensor(x).like(), *(tensor(scale).like() for _ in range(4))

    return forward
