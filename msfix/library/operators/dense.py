"""Dense layers and embeddings."""

from __future__ import annotations

from copy import copy

from msfix.library.operators.stored import Stored, declared_size, keeps_shape, optional_parameter
from msfix.library.registry import Layer, function, layer, stateless
from msfix.shapes.dims import Dim, Shape, Unknown, Value, differ, is_int, show
from msfix.shapes.faults import DenseWidth, MatmulInner, Undecided
from msfix.shapes.ranks import with_trailing
from msfix.shapes.tensor import Tensor, tensor


@layer("nn.Dense", role="dense")
class Dense(Stored):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        weight_init: Value = None,
        bias_init: Value = None,
        has_bias: Value = True,
        activation: Value = None,
        dtype: Value = None,
    ) -> None:
        self.in_channels = declared_size(in_channels)
        self.out_channels = declared_size(out_channels)
        self.has_bias = has_bias
        self.activation = activation
        self.weight_shape = (self.out_channels, self.in_channels)

    def __call__(self, x: Value) -> Tensor:
        x = tensor(x)
        produced, declared = self.weight_shape
        arrived = x.axis(-1)
        result = x.with_last(produced) if keeps_shape(self.activation) else Tensor()
        # A flattened map of unknown area is still a multiple of its channels.
        if differ(arrived, declared) or (
            isinstance(arrived, Unknown) and is_int(declared) and declared % arrived.coefficient
        ):
            message = f"the layer takes {show(declared)} features, but {show(arrived)} arrive"
            raise DenseWidth(message, result, arrived=arrived, declared=declared)
        return result

    def attributes(self) -> dict[str, Value]:
        return {
            "in_channels": self.in_channels,
            "out_channels": self.out_channels,
            "has_bias": self.has_bias,
            **self._parameters(),
        }

    def rebound(self, name: str, value: Value) -> Layer | None:
        if name != "weight":
            return super().rebound(name, value)
        if super().rebound(name, value) is self:
            return self  # keeps the origins of the declared sizes
        if not isinstance(value, Tensor) or value.shape is None or len(value.shape) != 2:
            return None
        changed = copy(self)
        changed.weight_shape = (value.shape[0], value.shape[1])
        return changed

    def _parameters(self) -> dict[str, Value]:
        bias = optional_parameter("bias", self.has_bias, (self.out_channels,))
        return {"weight": Tensor(self.weight_shape, "float"), **bias}


@layer("nn.Linear mint.nn.Linear", role="dense")
class Linear(Dense):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        has_bias: Value = True,
        weight_init: Value = None,
        bias_init: Value = None,
        dtype: Value = None,
    ) -> None:
        super().__init__(in_channels, out_channels, has_bias=has_bias)

    def attributes(self) -> dict[str, Value]:
        return {"in_features": self.in_channels, "out_features": self.out_channels, **self._parameters()}


@layer("nn.DenseBnAct", role="dense")
class DenseBnAct(Dense):
    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        weight_init: Value = None,
        bias_init: Value = None,
        has_bias: Value = True,
        has_bn: Value = False,
        momentum: Value = None,
        eps: Value = None,
        activation: Value = None,
        alpha: Value = None,
        after_fake: Value = True,
    ) -> None:
        super().__init__(in_channels, out_channels, activation=activation)

    def attributes(self) -> dict[str, Value]:
        return {}

    def rebound(self, name: str, value: Value) -> Layer | None:
        return Stored.rebound(self, name, value)


@function("ops.dense mint.nn.functional.linear", role="matmul")
@stateless("ops.Dense", role="matmul")
def linear(x: Value, weight: Value, bias: Value = None) -> Tensor:
    x, weight = tensor(x), tensor(weight)
    if weight.shape is None:
        result = x.with_last(weight.tail[0]) if len(weight.tail) == 2 else Tensor()
    elif len(weight.shape) in (1, 2):
        result = with_trailing(x, weight.shape[:-1], replaced=1)
    else:
        raise Undecided
    left, right = x.axis(-1), weight.axis(-1)
    if differ(left, right):
        message = f"the weight {weight} takes {show(right)} features, but {show(left)} arrive"
        raise MatmulInner(message, result, left=left, right=right)
    return result


def _looked_up(ids: Value, row: Shape) -> Tensor:
    return with_trailing(tensor(ids), row, replaced=0)


@layer("nn.Embedding nn.EmbeddingLookup", role="embedding")
class Embedding(Stored):
    def __init__(self, vocab_size: Value, embedding_size: Value, *_: Value, **__: Value) -> None:
        self.rows: Dim = declared_size(vocab_size)
        self.width: Dim = declared_size(embedding_size)

    def __call__(self, x: Value) -> Tensor:
        return _looked_up(x, (self.width,))

    def attributes(self) -> dict[str, Value]:
        table = Tensor((self.rows, self.width))
        return {"vocab_size": self.rows, "embedding_size": self.width, "embedding_table": table}


@layer("mint.nn.Embedding nn.EmbeddingExt", role="embedding")
class MintEmbedding(Embedding):
    def __init__(self, num_embeddings: Value, embedding_dim: Value, *_: Value, **__: Value) -> None:
        super().__init__(num_embeddings, embedding_dim)

    def attributes(self) -> dict[str, Value]:
        return {"num_embeddings": self.rows, "embedding_dim": self.width, "weight": Tensor((self.rows, self.width))}


@function("ops.embedding mint.nn.functional.embedding", role="embedding")
def embedding(x: Value, weight: Value, *_: Value, **__: Value) -> Tensor:
    return _looked_up(x, tensor(weight).ranked(2)[1:])


@stateless("ops.EmbeddingLookup", role="embedding")
def embedding_lookup(params: Value, indices: Value, offset: Value = 0) -> Tensor:
    table = tensor(params)
    return Tensor() if table.shape is None else _looked_up(indices, table.shape[1:])
