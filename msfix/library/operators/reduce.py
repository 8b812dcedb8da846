"""MindSpore's reductions, extrema and sorting."""

from __future__ import annotations

from collections.abc import Callable

from msfix.catalogue.versions import behaves_as_newest
from msfix.library.operators.binary import arithmetic
from msfix.library.operators.conversion import of_shape
from msfix.library.operators.spellings import within
from msfix.library.registry import DType, function, layer, stateless
from msfix.shapes.axes import replaced
from msfix.shapes.axes import spread as spread_arguments
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Unknown, Value, as_dim, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.reduction import reduced
from msfix.shapes.tensor import Tensor, tensor

Pair = tuple[Tensor, Tensor]


@function(
    within("ops", "mean prod amax amin"),
    within("mint", "mean prod amax amin"),
    within("Tensor", "mean prod amax amin"),
    "ops.sum mint.sum ops.nansum mint.nansum Tensor.nansum ops.nanmean Tensor.nanmean",
    "ops.count_nonzero mint.count_nonzero Tensor.count_nonzero",
    within("ops", "reduce_sum reduce_mean reduce_max reduce_min"),
    within("mnp", "mean max min amax amin count_nonzero"),
    role="reduce",
)
def reduce(
    x: Value,
    axis: Value = None,
    keepdims: Value = False,
    dtype: Value = None,
    *,
    initial: Value = None,
    where: Value = None,
) -> Tensor:
    """Unlike NumPy, MindSpore takes an empty tuple to mean every axis."""
    if 0 in tensor(x).tail:
        raise Undecided  # several spellings reduce an empty tensor to one number, whatever the axis
    return reduced(tensor(x), None if axis == () else axis, keepdims)


@function(within("ops", "all any"), within("mint", "all any"), within("Tensor", "all any"), role="reduce")
def reduce_truth(x: Value, axis: Value = None, keepdims: Value = False) -> Tensor:
    return reduce(x, axis, keepdims).like("bool")


@function("Tensor.sum mnp.sum", role="reduce")
def sum_method(
    x: Value,
    axis: Value = None,
    dtype_or_keepdims: Value = None,
    keepdims: Value = False,
    initial: Value = None,
    *,
    dtype: Value = None,
) -> Tensor:
    if keepdims is False and dtype_or_keepdims is not None and not isinstance(dtype_or_keepdims, DType):
        keepdims = dtype_or_keepdims
    return reduce(x, axis, keepdims)


@function("Tensor.sum_to_size", role="reduce")
def sum_to_size(x: Value, *shape: Value) -> Tensor:
    return of_shape(spread_arguments(shape), None)


@function(within("ops", "logsumexp"), within("mint", "logsumexp"), within("Tensor", "logsumexp"), role="reduce")
def logsumexp(x: Value, axis: Value, keepdims: Value = False) -> Tensor:
    return Tensor() if axis == () else reduce(x, axis, keepdims)  # the versions disagree on an empty tuple


@function(
    within("ops", "std var"),
    within("mint", "std var"),
    within("Tensor", "std var"),
    within("mnp", "std var"),
    role="reduce",
)
def spread(x: Value, axis: Value = None, ddof: Value = 0, keepdims: Value = False, *, correction: Value = 1) -> Tensor:
    return reduce(x, axis, keepdims)


@function(within("ops", "std_mean var_mean"), within("mint", "std_mean var_mean"), role="reduce")
def spread_and_mean(
    x: Value, axis: Value = None, ddof: Value = 0, keepdims: Value = False, *, correction: Value = 1
) -> Pair:
    return reduce(x, axis, keepdims), reduce(x, axis, keepdims)


@layer("nn.Moments", role="reduce")
def moments(axis: Value = None, keep_dims: Value = None) -> Callable[..., Value]:
    return lambda x: spread_and_mean(x, axis, keepdims=False if keep_dims is None else keep_dims)


@layer("ops.ReduceStd", role="reduce")
def spread_and_mean_primitive(
    axis: Value = (), unbiased: Value = True, keep_dims: Value = False
) -> Callable[..., Value]:
    return moments(axis, keep_dims)


@layer("ops.NuclearNorm", role="reduce")
def nuclear_norm(dim: Value = None, keepdim: Value = False) -> Callable[..., Value]:
    return lambda x: reduce(x, dim, keepdim)


@layer(within("ops", "ReduceMean ReduceMax ReduceMin ReduceProd"), role="reduce")
def reduce_primitive(keep_dims: Value = False) -> Callable[..., Value]:
    return lambda x, axis=(): reduce(x, axis, keep_dims)


@layer("ops.ReduceAll ops.ReduceAny", role="reduce")
def reduce_truth_primitive(keep_dims: Value = False) -> Callable[..., Value]:
    return lambda x, axis=(): reduce_truth(x, axis, keep_dims)


@layer("ops.ReduceSum", role="reduce")
def reduce_sum_primitive(keep_dims: Value = False, skip_mode: Value = False) -> Callable[..., Value]:
    def forward(x: Value, axis: Value = ()) -> Tensor:
        if skip_mode is not False:
            # Even with an axis, skip_mode may hand the input back.
            return tensor(x).like() if skip_mode is True and axis == () else Tensor()
        return reduce(x, axis, keep_dims)

    return forward


@function("ops.norm Tensor.norm", role="reduce")
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False, *, dtype: Value = None) -> Tensor:
    shape = tensor(x).shape
    if axis == () or (ord is not None and axis is None and (shape is None or len(shape) not in (1, 2))):
        raise Undecided  # over anything but one or two axes this returns None
    return reduce(x, axis, keepdims)


@function("mint.norm mint.linalg.norm mint.linalg.vector_norm mnp.norm", role="reduce")
def vector_norm(
    x: Value, p: Value = None, axis: Value = None, keepdims: Value = False, *, ord: Value = None, dtype: Value = None
) -> Tensor:
    return reduce(x, axis, keepdims)


@layer("nn.Norm nn.ReduceLogSumExp", role="reduce")
def norm_cell(axis: Value = (), keep_dims: Value = False) -> Callable[..., Value]:
    return lambda x: reduce(x, axis, keep_dims)


@layer("ops.LpNorm", role="reduce")
def lp_norm(axis: Value, p: Value = 2, keep_dims: Value = False, epsilon: Value = None) -> Callable[..., Value]:
    return norm_cell(axis, keep_dims)


@function("ops.cosine_similarity", role="reduce")
def cosine_similarity(x1: Value, x2: Value, axis: Value = 1, eps: Value = None) -> Tensor:
    left, right = tensor(x1), tensor(x2)
    if left.shape is None or right.shape is None or len(left.shape) != len(right.shape):
        return Tensor()  # each norm is taken before broadcasting, so the axis may mean two different axes
    return reduce(broadcast(left, right), axis)


def _extremum(x: Value, axis: Value, keepdims: Value, dtype: str | None = None) -> Tensor:
    """With no axis, these operators mostly ignore `keepdims`, but not in every spelling and version."""
    if keepdims is not False and not (is_int(axis) or (isinstance(axis, tuple) and axis)):
        return Tensor(None, dtype)
    return reduced(tensor(x), None if axis == () else axis, keepdims, dtype)


@function(
    within("ops", "argmax argmin"),
    within("mint", "argmax argmin"),
    within("Tensor", "argmax argmin"),
    within("mnp", "argmax argmin"),
    role="reduce",
)
def argmax(x: Value, axis: Value = None, keepdims: Value = False) -> Tensor:
    return _extremum(x, axis, keepdims, "int")


@layer("ops.Argmax ops.Argmin", role="reduce")
def argmax_primitive(axis: Value = -1, output_type: Value = None) -> Callable[..., Value]:
    return lambda x: argmax(x, axis)


@layer("ops.ArgMaxWithValue ops.ArgMinWithValue", role="reduce")
def argmax_with_value_primitive(axis: Value = 0, keep_dims: Value = False) -> Callable[..., Value]:
    return lambda x: (argmax(x, axis, keep_dims), _extremum(x, axis, keep_dims))


@function("ops.max ops.min", role="reduce")
def values_and_indices(
    x: Value, axis: Value = None, keepdims: Value = False, *, initial: Value = None, where: Value = None
) -> Pair:
    return _extremum(x, axis, keepdims), argmax(x, axis, keepdims)


@function("ops.aminmax Tensor.aminmax", role="reduce")
def least_and_greatest(x: Value, *, axis: Value = 0, keepdims: Value = False) -> Pair:
    return _extremum(x, axis, keepdims), _extremum(x, axis, keepdims)


@function("ops.median ops.nanmedian Tensor.nanmedian", role="reduce")
def median(x: Value, axis: Value = -1, keepdims: Value = False) -> Pair:
    return values_and_indices(x, axis, keepdims)


@function("mint.max mint.min", role="reduce")
def mint_max(x: Value, axis: Value = None, keepdims: Value = False) -> Tensor | Pair:
    if axis is None:
        return _extremum(x, None, keepdims)
    if type(axis) is Tensor:
        return arithmetic(x, axis)
    if isinstance(axis, Unknown):
        raise Undecided
    return values_and_indices(x, axis, keepdims)


@function("Tensor.max Tensor.min", role="reduce")
def max_method(
    x: Value,
    *positional: Value,
    axis: Value = None,
    dim: Value = None,
    keepdims: Value = None,
    keepdim: Value = None,
    return_indices: Value = None,
    initial: Value = None,
    where: Value = None,
) -> Tensor | Pair:
    """2.0 has NumPy's signature. 2.10 first tries PyTorch's, which gives a pair, so the spelling decides."""
    if len(positional) > 2:
        raise Undecided
    chosen = positional[0] if positional else axis if dim is None else dim
    keep = next((flag for flag in (*positional[1:], keepdims, keepdim) if flag is not None), False)
    paired: Value
    if dim is not None or keepdim is not None:
        paired = None if isinstance(chosen, Unknown) else chosen is not None
    elif any(value is not None for value in (axis, keepdims, return_indices, initial, where)):
        paired = False if return_indices is None else return_indices
    elif chosen is None or isinstance(chosen, tuple) or behaves_as_newest() is False:
        paired = False
    else:
        paired = behaves_as_newest() if is_int(chosen) else None
    if not isinstance(paired, bool):
        raise Undecided
    return values_and_indices(x, chosen, keep) if paired else _extremum(x, chosen, keep)


@function(within("ops", "topk"), within("mint", "topk"), within("Tensor", "topk"), role="reduce")
def topk(x: Value, k: Value, axis: Value = None, largest: Value = True, sorted: Value = True) -> Pair:
    if 0 in tensor(x).tail:
        raise Undecided  # some spellings give an empty input back as it is
    values = replaced(tensor(x), -1 if axis is None else axis, (as_dim(k),))
    return values, values.like("int")


@function("ops.top_k Tensor.top_k", role="reduce")
@stateless("ops.TopK", role="reduce")
def topk_of_last_axis(x: Value, k: Value, sorted: Value = True) -> Pair:
    return topk(x, k)


@function(within("ops", "sort"), within("mint", "sort"), within("Tensor", "sort"), role="reduce")
@stateless("ops.Sort", role="reduce")
def sort(x: Value, *_: Value, **__: Value) -> Pair:
    data = tensor(x)
    return data.like(data.dtype), data.like("int")


@function(within("ops", "argsort"), within("mint", "argsort"), within("Tensor", "argsort"), role="reduce")
def argsort(x: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like("int")
