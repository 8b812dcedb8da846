"""The base of built-in layers whose attributes real code reads."""

from __future__ import annotations

from msfix.domain.scopes import External
from msfix.domain.values import Instance
from msfix.library.registry import Layer
from msfix.shapes.dims import Dim, Shape, Value, as_dim, same
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor

# The operators and weights inside MindSpore's own layers, which some libraries swap for others.
_PARTS = frozenset(
    {
        "activation",
        "activation_flag",
        "avg_pool",
        "bn2d",
        "construct",
        "conv",
        "conv2d",
        "conv2d_transpose",
        "conv3d",
        "conv3d_transpose",
        "dense",
        "gather",
        "layer_norm",
        "matmul",
        "max_pool",
        "pad",
        "reduce",
        "reduction",
        "rnn",
        "softmax_cross_entropy",
        "sparse_softmax_cross_entropy",
        "w_hh_list",
        "w_ih_list",
        "weight_hh",
        "weight_ih",
    }
)
_HARMLESS = frozenset({"bias", "has_bias"})


class Stored(Layer):
    """A layer that lists its attributes on demand, since most layers are never asked."""

    def attributes(self) -> dict[str, Value]:
        return {}

    def attribute(self, name: str) -> Value:
        attributes = self.attributes()
        if name not in attributes:
            raise Undecided
        return attributes[name]

    def rebound(self, name: str, value: Value) -> Layer | None:
        attributes = self.attributes()
        if name in _HARMLESS or name not in attributes:
            return None if name in _PARTS else self
        old = attributes[name]
        if isinstance(old, Tensor) and isinstance(value, Tensor) and value.shape is not None:
            return self if len(old.tail) == len(value.shape) and all(map(same, old.tail, value.shape)) else None
        return None


def keeps_shape(part: Value) -> bool:
    """Whether an optional activation or norm, given as a name or a layer, provably keeps its input's shape."""
    if type(part) is Instance:
        return type(part.cls) is External and part.made is not None and part.made.role in ("pointwise", "norm")
    return part is None or isinstance(part, str) and part != "glu"


def declared_size(value: Value) -> Dim:
    """A size given to a constructor, which rejects one that is not positive."""
    size = as_dim(value)
    if isinstance(size, int) and size < 1:
        raise Undecided
    return size


def optional_parameter(name: str, present: Value, shape: Shape) -> dict[str, Value]:
    """The attribute for a parameter that is None unless `present`. Empty if that is not known."""
    if not isinstance(present, bool):
        return {}
    return {name: Tensor(shape, "float") if present else None}
