"""Reductions over segments, and operators on the indices and values of a sparse tensor."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.conversion import of_shape
from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.dims import Value, as_dim
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor


@function(
    within("ops", "unsorted_segment_sum unsorted_segment_max unsorted_segment_min unsorted_segment_prod"),
    within("Tensor", "unsorted_segment_max unsorted_segment_min unsorted_segment_prod"),
)
@stateless(within("ops", "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd"))
def unsorted_segments(x: Value, segment_ids: Value, num_segments: Value) -> Tensor:
    shape, ids = tensor(x).shape, tensor(segment_ids).shape
    if shape is None or not ids:
        return Tensor()
    return Tensor((as_dim(num_segments), *shape[len(ids) :]))


@stateless("ops.SparseToDense")
def sparse_to_dense(indices: Value, values: Value, sparse_shape: Value) -> Tensor:
    return of_shape(sparse_shape, None)


@stateless("ops.SparseTensorDenseAdd")
def sparse_plus_dense(x1_indices: Value, x1_values: Value, x1_shape: Value, x2: Value) -> Tensor:
    return tensor(x2).like()


@layer("ops.SparseTensorDenseMatmul nn.SparseTensorDenseMatmul")
def sparse_times_dense(adjoint_st: Value = False, adjoint_dt: Value = False) -> Callable[..., Value]:
    if not isinstance(adjoint_st, bool) or not isinstance(adjoint_dt, bool):
        raise Undecided

    def forward(indices: Value, values: Value, sparse_shape: Value, dense: Value) -> Tensor:
        left, right = of_shape(sparse_shape, None).ranked(2), tensor(dense).ranked(2)
        return Tensor((left[1 if adjoint_st else 0], right[0 if adjoint_dt else 1]))

    return forward
