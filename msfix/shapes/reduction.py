"""The shape that is left after a reduction."""

from __future__ import annotations

from msfix.shapes.axes import MAX_RANK, integers, position, trailing
from msfix.shapes.dims import Shape, Unknown, Value
from msfix.shapes.tensor import Tensor


def reduced(x: Tensor, axis: Value, keepdims: Value, dtype: str | None = None) -> Tensor:
    """`x` reduced over one axis, a tuple of axes, or all of them if `axis` is None."""

    def ending_in(dims: Shape) -> Tensor:
        return Tensor(None, dtype, dims) if x.shape is None else Tensor(dims, dtype)

    keep = bool(keepdims) if isinstance(keepdims, int) else None
    if axis is None:
        return ending_in((1,) * len(x.tail)) if keep else Tensor(() if keep is False else None, dtype)
    axes = integers(axis)
    if axes is None or (x.shape is None and not all(-MAX_RANK <= index < 0 for index in axes)):
        return ending_in(tuple(1 if dim == 1 else Unknown() for dim in x.tail)) if keep else Tensor(None, dtype)
    dims = trailing(x, -min(axes, default=0)) if x.shape is None else x.shape
    chosen = {position(index, len(dims)) for index in axes}
    if keep is None:
        return Tensor(None, dtype, dims[max(chosen, default=-1) + 1 :])
    if keep:
        return ending_in(tuple(1 if index in chosen else dim for index, dim in enumerate(dims)))
    return ending_in(tuple(dim for index, dim in enumerate(dims) if index not in chosen))
