"""Pooling to a stated output size."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.pool import with_indices
from msfix.library.registry import function, layer
from msfix.shapes.dims import Value
from msfix.shapes.faults import Fault
from msfix.shapes.ranks import accept, with_trailing
from msfix.shapes.tensor import tensor
from msfix.shapes.windows import per_axis


def _adapt(x: Value, output_size: Value, count: int, ranks: tuple[int, ...], return_indices: Value) -> Value:
    try:
        x = accept(tensor(x), ranks)
    except Fault as fault:
        fault.result = with_indices(tensor(fault.result), return_indices)
        raise
    if output_size == -1:
        output_size = (-1,) * count
    if isinstance(output_size, tuple) and len(output_size) == count:
        pairs = zip(output_size, x.tail[-count:], strict=True)
        output_size = tuple(old if new is None or new == -1 else new for new, old in pairs)
    return with_indices(with_trailing(x, per_axis(output_size, count)), return_indices)


def _register(cells: str, functions: str, count: int, ranks: tuple[int, ...]) -> None:
    @layer(cells, role="pool")
    def adaptive_cell(output_size: Value, return_indices: Value = False) -> Callable[..., Value]:
        return lambda x: _adapt(x, output_size, count, ranks, return_indices)

    @function(functions, role="pool")
    def adaptive_pool(x: Value, output_size: Value, return_indices: Value = False) -> Value:
        return _adapt(x, output_size, count, ranks, return_indices)


_register("nn.AdaptiveAvgPool1d nn.AdaptiveMaxPool1d", "ops.adaptive_avg_pool1d ops.adaptive_max_pool1d", 1, (3,))
_register(
    "mint.nn.AdaptiveAvgPool1d mint.nn.AdaptiveMaxPool1d",
    "mint.nn.functional.adaptive_avg_pool1d mint.nn.functional.adaptive_max_pool1d",
    1,
    (2, 3),
)
_register(
    "nn.AdaptiveAvgPool2d nn.AdaptiveMaxPool2d ops.AdaptiveAvgPool2D mint.nn.AdaptiveAvgPool2d "
    "mint.nn.AdaptiveMaxPool2d",
    "ops.adaptive_avg_pool2d ops.adaptive_max_pool2d mint.nn.functional.adaptive_avg_pool2d "
    "mint.nn.functional.adaptive_max_pool2d",
    2,
    (3, 4),
)
_register(
    "nn.AdaptiveAvgPool3d nn.AdaptiveMaxPool3d ops.AdaptiveAvgPool3D mint.nn.AdaptiveAvgPool3d",
    "ops.adaptive_avg_pool3d ops.adaptive_max_pool3d mint.nn.functional.adaptive_avg_pool3d",
    3,
    (4, 5),
)


@layer("ops.AdaptiveMaxPool2D", role="pool")
def adaptive_max_pool_primitive(output_size: Value) -> Callable[..., Value]:
    return lambda x: _adapt(x, output_size, 2, (3, 4), True)
