"""The primitives with which optimisers update their parameters."""

from __future__ import annotations

from msfix.library.operators.spellings import within
from msfix.library.registry import function, stateless
from msfix.shapes.dims import Value
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor


@stateless(within("ops", "ApplyMomentum ApplyGradientDescent ApplyProximalGradientDescent ApplyFtrl LARSUpdate SGD"))
def updated(variable: Value, *_: Value) -> Tensor:
    return tensor(variable).like()


@function("ops.clip_by_norm")
@stateless("nn.ClipByNorm")
def clip_by_norm(x: Value, *limits: Value, **_: Value) -> Tensor:
    if type(x) is not Tensor or not x.tail:
        raise Undecided  # it may be a list of tensors
    if any(not isinstance(limit, int | float) and tensor(limit).shape not in ((), (1,)) for limit in limits):
        raise Undecided  # the limit broadcasts
    return x.like()
