"""Histograms, quantiles, differences, distances and searches."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.reduce import reduce
from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import replaced, size_along
from msfix.shapes.dims import Unknown, Value, as_dim, floor_div, is_int, mul, same, sub
from msfix.shapes.faults import Undecided
from msfix.shapes.ranks import trailing, with_trailing
from msfix.shapes.tensor import Tensor, tensor

Forward = Callable[..., Value]


@function("ops.histc mint.histc Tensor.histc")
def histogram(x: Value, bins: Value = 100, min: Value = 0, max: Value = 0) -> Tensor:
    return Tensor((as_dim(bins),))


@layer("ops.Histogram")
def histogram_primitive(bins: Value = 100, min: Value = 0, max: Value = 0) -> Forward:
    return lambda x: histogram(x, bins)


@layer("ops.HistogramFixedWidth")
def histogram_of_range(nbins: Value, dtype: Value = None) -> Forward:
    return lambda x, range: histogram(x, nbins)


@function("ops.cov Tensor.cov")
def covariance(x: Value, **_: Value) -> Tensor:
    shape = tensor(x).shape
    if shape is None or len(shape) != 2 or not is_int(shape[0]) or shape[0] < 2:
        raise Undecided  # a single variable gives a number
    return Tensor((shape[0], shape[0]))


@function("ops.trapz")
def trapezoid(y: Value, x: Value = None, *, dx: Value = 1.0, dim: Value = -1) -> Tensor:
    heights, places = tensor(y), () if x is None else tensor(x).shape
    if places is None or not is_int(dim):
        raise Undecided
    if len(places) > 1 and not (len(places) == len(heights.shape or ()) and all(map(same, places, heights.tail))):
        raise Undecided  # the sample points may broadcast
    if heights.axis(dim) == 1:
        raise Undecided  # with no interval, 2.0 gives one number
    return reduce(heights, dim)


@function("ops.cummax ops.cummin mint.cummax mint.cummin Tensor.cummax Tensor.cummin")
@stateless("ops.Cummax ops.Cummin")
def running_extremum(x: Value, axis: Value = None) -> tuple[Tensor, Tensor]:
    return tensor(x).like(), tensor(x).like("int")


@function("ops.logcumsumexp Tensor.logcumsumexp ops.renorm Tensor.renorm ops.msort Tensor.msort ops.lrn")
@stateless("ops.CumulativeLogsumexp ops.Renorm ops.LRN nn.LRN")
def along_an_axis(x: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).like()


@function("ops.diff mint.diff Tensor.diff")
def difference(x: Value, n: Value = 1, axis: Value = -1) -> Tensor:
    """Without `prepend` and `append`."""
    length = sub(size_along(tensor(x), axis), as_dim(n))
    if (is_int(length) and length < 1) or (is_int(n) and n < 0):
        raise Undecided
    return replaced(tensor(x).like(), axis, (length,))


@function("ops.cdist mint.cdist")
@stateless("ops.Cdist")
def distances(x1: Value, x2: Value, p: Value = 2.0, compute_mode: Value = None) -> Tensor:
    left, right = tensor(x1), tensor(x2)
    sizes = (trailing(left, 2)[0], trailing(right, 2)[0])
    if left.shape is None or right.shape is None or left.shape[:-2] != right.shape[:-2]:
        return Tensor(tail=sizes)  # only some spellings broadcast the stacks
    return with_trailing(left, sizes)


@function("ops.pdist")
@stateless("ops.Pdist")
def pair_distances(x: Value, p: Value = 2.0) -> Tensor:
    count = trailing(tensor(x), 2)[0]
    return with_trailing(tensor(x), (floor_div(mul(count, sub(count, 1)), 2),), replaced=2)


@function("ops.searchsorted mint.searchsorted")
@stateless(within("ops", "SearchSorted LowerBound UpperBound"))
def search_sorted(sorted_sequence: Value, values: Value, *_: Value, **__: Value) -> Tensor:
    if type(values) is not Tensor:
        raise Undecided
    return values.like("int")


@function("ops.bucketize")
@stateless("ops.Bucketize")
def bucketize(x: Value, boundaries: Value = None, *, right: Value = False) -> Tensor:
    return tensor(x).like("int")


@function("ops.intopk")
@stateless("ops.InTopK")
def in_top_k(x1: Value, x2: Value, k: Value = None) -> Tensor:
    return Tensor(tensor(x1).ranked(2)[:1], "bool")


@stateless("ops.NthElement")
def nth_element(x: Value, n: Value) -> Tensor:
    return replaced(tensor(x), -1, ())


@stateless("ops.EqualCount")
def equal_count(x: Value, y: Value) -> Tensor:
    return Tensor((1,))


@function("ops.unique_with_pad Tensor.unique_with_pad")
@stateless("ops.UniqueWithPad")
def unique_with_pad(x: Value, pad_num: Value) -> tuple[Tensor, Tensor]:
    return tensor(x).like(), tensor(x).like("int")


@function("ops.sequence_mask")
def sequence_mask(lengths: Value, maxlen: Value = None) -> Tensor:
    return with_trailing(tensor(lengths), (maxlen if is_int(maxlen) else Unknown(),), replaced=0)
