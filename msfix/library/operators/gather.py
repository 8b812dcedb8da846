"""Operators that read or write the elements which another tensor picks."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import array, blurred, element_count, inserted, rebuilt, replaced, unknowns
from msfix.shapes.dims import Unknown, Value, as_dim, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor


@function("ops.gather")
def gather(x: Value, input_indices: Value, axis: Value, batch_dims: Value = 0) -> Tensor:
    source, indices = array(x), array(input_indices)
    if not is_int(axis) or not is_int(batch_dims):
        known = indices.shape is not None and batch_dims == 0
        return blurred(source, len(indices.tail) - 1) if known else Tensor(None, source.dtype)
    if indices.shape is not None:
        return replaced(source, axis, indices.shape[batch_dims:])
    if source.shape is None and axis >= 0:
        return replaced(source, axis, ())
    behind = () if axis == -1 else replaced(source, axis, ()).tail[axis + 1 if axis < 0 else axis :]
    return Tensor(None, source.dtype, (*indices.tail, *behind) if batch_dims == 0 else behind)


stateless("ops.SparseGatherV2")(gather)


@layer("ops.Gather")
def gather_primitive(batch_dims: Value = 0) -> Callable[..., Value]:
    return lambda x, input_indices, axis: gather(x, input_indices, axis, batch_dims)


@function("ops.gather_d ops.gather_elements mint.gather Tensor.gather_elements")
@stateless("ops.GatherD")
def gather_elements(x: Value, axis: Value, index: Value) -> Tensor:
    source, indices = tensor(x), tensor(index)
    if indices.shape is None and source.shape is not None:
        return Tensor(indices.ranked(len(source.shape)), source.dtype)
    return indices.like(source.dtype)


@function("Tensor.gather")
def gather_method(
    x: Value,
    input_indices: Value = None,
    axis: Value = None,
    batch_dims: Value = 0,
    *,
    dim: Value = None,
    index: Value = None,
) -> Tensor:
    """Takes `(indices, axis)` like `ops.gather`, or `(dim, index)` like `mint.gather`."""
    if index is not None:
        return gather_elements(x, dim, index)
    if is_int(input_indices) and not is_int(axis):
        return gather_elements(x, input_indices, axis)
    if type(input_indices) is Tensor or is_int(axis):
        return gather(x, input_indices, axis, batch_dims)
    return Tensor(None, tensor(x).dtype)


@function("ops.gather_nd Tensor.gather_nd")
@stateless("ops.GatherNd")
def gather_nd(x: Value, indices: Value) -> Tensor:
    source, picks = tensor(x), tensor(indices)
    depth = picks.axis(-1)
    if not is_int(depth):
        return Tensor(None, source.dtype)
    if source.shape is None:
        return rebuilt(source, source.tail[depth:])
    if depth > len(source.shape):
        raise Undecided
    dims = (*picks.tail[:-1], *source.shape[depth:])
    return Tensor(None if picks.shape is None else dims, source.dtype, dims)


@function("ops.index_select mint.index_select Tensor.index_select")
def index_select(x: Value, axis: Value, index: Value) -> Tensor:
    return replaced(tensor(x), axis, (element_count(tensor(index)),))


@function("Tensor.take ndarray.take np.take mnp.take")
def take(x: Value, indices: Value, axis: Value = None, *, mode: Value = None) -> Tensor:
    if axis is None:
        return array(indices).like(array(x).dtype)
    return gather(x, indices, axis) if is_int(axis) else Tensor()  # an unknown axis may be None


@function("ops.take mint.take")
def take_flat(x: Value, index: Value) -> Tensor:
    return take(x, index)


@function(
    "ops.scatter mint.scatter Tensor.scatter mint.scatter_add Tensor.scatter_add Tensor.masked_scatter",
    "ops.tensor_scatter_elements ops.tensor_scatter_add ops.tensor_scatter_sub ops.tensor_scatter_mul",
    "ops.tensor_scatter_max ops.tensor_scatter_min ops.scatter_update ops.scatter_add ops.scatter_nd_add",
    within("ops", "scatter_mul scatter_div scatter_max scatter_min tensor_scatter_div tensor_scatter_update"),
    within("ops", "scatter_nd_sub scatter_nd_mul scatter_nd_div scatter_nd_max scatter_nd_min scatter_nd_update"),
    within("ops", "index_add index_fill inplace_add inplace_sub inplace_update inplace_index_add"),
    within("ops", "diagonal_scatter select_scatter slice_scatter"),
    within("Tensor", "scatter_sub scatter_mul scatter_div scatter_max scatter_min scatter_ scatter_add_"),
    within("Tensor", "index_add index_add_ index_fill index_fill_ index_put index_put_ masked_scatter_"),
    within("Tensor", "diagonal_scatter select_scatter slice_scatter"),
    "mint.index_add",
)
@stateless(
    "ops.TensorScatterUpdate ops.TensorScatterAdd ops.TensorScatterSub ops.TensorScatterMax ops.TensorScatterMin",
    "ops.ScatterUpdate ops.ScatterAdd ops.ScatterSub ops.ScatterNdUpdate ops.ScatterNdAdd",
    within("ops", "ScatterMul ScatterDiv ScatterMax ScatterMin TensorScatterMul TensorScatterDiv"),
    within("ops", "ScatterNdSub ScatterNdMul ScatterNdDiv ScatterNdMax ScatterNdMin"),
    within("ops", "TensorScatterElements ScatterAddWithAxis IndexAdd IndexFill IndexPut FillDiagonal"),
    within("ops", "InplaceAdd InplaceSub InplaceUpdateV2 InplaceIndexAdd"),
)
def scatter(x: Value, *_: Value, **__: Value) -> Tensor:
    source = tensor(x)
    return source.like(source.dtype)


@function("ops.scatter_nd")
@stateless("ops.ScatterNd")
def scatter_nd(indices: Value, updates: Value, shape: Value) -> Tensor:
    return Tensor(tuple(map(as_dim, shape)) if isinstance(shape, tuple) else None, tensor(updates).dtype)


@function("ops.masked_select mint.masked_select Tensor.masked_select")
@stateless("ops.MaskedSelect")
def masked_select(x: Value, mask: Value) -> Tensor:
    return Tensor(unknowns(1), tensor(x).dtype)


@function("ops.nonzero mint.nonzero Tensor.nonzero ops.argwhere Tensor.argwhere")
@stateless("ops.NonZero")
def nonzero(x: Value, *, as_tuple: Value = False) -> Tensor | tuple[Tensor, ...]:
    if as_tuple is True:
        return nonzero_numpy(x)
    if as_tuple is not False:
        raise Undecided
    shape = tensor(x).shape
    return Tensor((Unknown(), len(shape) if shape else Unknown()), "int")


@function("np.nonzero ndarray.nonzero")
def nonzero_numpy(x: Value) -> tuple[Tensor, ...]:
    shape = array(x).shape
    if not shape:
        raise Undecided
    found = unknowns(1)
    return tuple(Tensor(found, "int") for _ in shape)


@function("ops.unique")
def unique_with_places(x: Value) -> tuple[Tensor, Tensor]:
    return unique(x), tensor(x).like("int")


@stateless("ops.Unique")
def unique_primitive(x: Value) -> tuple[Tensor, Tensor]:
    return unique(x), Tensor((element_count(tensor(x)),), "int")


@function("np.unique mnp.unique mint.unique")
def unique(x: Value) -> Tensor:
    """Without options only: most of them add results."""
    return Tensor(unknowns(1), array(x).dtype)


@function("ops.one_hot")
def one_hot(indices: Value, depth: Value, on_value: Value = 1, off_value: Value = 0, axis: Value = -1) -> Tensor:
    if tensor(indices).dtype == "float":
        raise Undecided
    # A depth of -1 asks for the largest index plus one.
    kind = on_value.dtype if type(on_value) is Tensor else None
    return inserted(tensor(indices).like(kind), axis, Unknown() if depth == -1 else as_dim(depth))


@function("mint.nn.functional.one_hot")
def one_hot_mint(x: Value, num_classes: Value = -1) -> Tensor:
    return one_hot(x, num_classes)


@layer("ops.OneHot")
def one_hot_primitive(axis: Value = -1) -> Callable[..., Value]:
    return lambda indices, depth, on_value, off_value: one_hot(indices, depth, on_value, axis=axis)


@layer("nn.OneHot")
def one_hot_cell(
    axis: Value = -1, depth: Value = 1, on_value: Value = 1.0, off_value: Value = 0.0, dtype: Value = None
) -> Callable[..., Value]:
    return lambda indices: one_hot(indices, depth, axis=axis)
