"""Operators that repeat elements: tiling, stretching, grids and NumPy's padding."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from msfix.library.overloads import by_version
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import array, blurred, element_count, rebuilt, replaced, size_along, spread, unknowns
from msfix.shapes.dims import Dim, Unknown, Value, add, as_dim, differ, is_int, mul, show_shape
from msfix.shapes.faults import NoBroadcast, Undecided
from msfix.shapes.tensor import Tensor, tensor


def _times(size: Dim, count: Dim) -> Dim:
    return size if count == 1 else count if size == 1 else mul(size, count)


@function("ops.tile mint.tile mnp.tile np.tile")
@stateless("ops.Tile")
def tile(x: Value, reps: Value = None, *, dims: Value = None, multiples: Value = None) -> Tensor:
    source = array(x)
    given = next((value for value in (reps, dims, multiples) if value is not None), None)
    counts = (given,) if is_int(given) else given
    if not isinstance(counts, tuple):
        return Tensor(None, source.dtype)
    if any(is_int(count) and count < 0 for count in counts):
        raise Undecided
    missing = max(len(counts) - len(source.tail), 0)
    sizes = (*(unknowns(missing) if source.shape is None else (1,) * missing), *source.tail)
    counts = (1,) * (len(sizes) - len(counts)) + counts
    return rebuilt(source, tuple(map(_times, sizes, map(as_dim, counts))))


@function("Tensor.tile")
def tile_method(x: Value, *counts: Value, dims: Value = None, reps: Value = None, multiples: Value = None) -> Tensor:
    return tile(x, spread(counts) if counts else reps, dims=dims, multiples=multiples)


@function(
    "ops.repeat_interleave mint.repeat_interleave Tensor.repeat_interleave", "np.repeat mnp.repeat ndarray.repeat"
)
def repeat_each(x: Value, repeats: Value, axis: Value = None, *, output_size: Value = None) -> Tensor:
    source = array(x)
    if axis is None:
        source, axis = Tensor((element_count(source),), source.dtype), 0
    elif not is_int(axis):
        return Tensor(None, source.dtype)  # an unknown axis may be None
    size = size_along(source, axis)
    counts = repeats if isinstance(repeats, tuple) else (repeats,)
    if len(counts) == 1:
        # An unknown may hold one count for each element.
        total = _times(size, counts[0]) if is_int(counts[0]) else Unknown()
    elif counts and not differ(size, len(counts)):
        total = reduce(add, map(as_dim, counts))
    else:
        raise Undecided
    return replaced(source, axis, (total,))


@function("ops.repeat_elements")
def repeat_elements(x: Value, rep: Value, axis: Value = 0) -> Tensor:
    source = tensor(x)
    return replaced(source, axis, (_times(size_along(source, axis), as_dim(rep)),))


@function("Tensor.repeat")
def repeat_method(x: Value, *counts: Value, repeats: Value = None, axis: Value = None) -> Tensor:
    """NumPy's `repeat` on the oldest version, and PyTorch's, which tiles, on the newest."""
    source = tensor(x)
    arguments = counts if repeats is None else (repeats,)

    def oldest() -> Tensor:
        if not 0 < len(arguments) <= 2:
            raise Undecided
        return repeat_each(source, arguments[0], arguments[1] if len(arguments) == 2 else axis)

    def newest() -> Tensor:
        reps = spread(arguments)
        if axis is not None or (isinstance(reps, tuple) and len(reps) < len(source.tail)):
            raise Undecided
        tiled = tile(source, reps)
        return Tensor(tiled.tail, tiled.dtype) if isinstance(reps, tuple) else tiled

    return by_version(oldest, newest)


@function("ops.broadcast_to mint.broadcast_to mnp.broadcast_to np.broadcast_to")
def broadcast_to(x: Value, shape: Value) -> Tensor:
    source = array(x)
    if not isinstance(shape, tuple):
        return Tensor(None, source.dtype)
    target = tuple(map(as_dim, shape))
    fits = len(source.tail) <= len(target)
    dims = []
    for at, wanted in enumerate(target, -len(target)):
        size = source.tail[at] if -at <= len(source.tail) else None
        if wanted == -1:
            dims.append(source.axis(at) if fits else Unknown())
        elif is_int(size) and size != 1:
            fits = fits and not differ(size, wanted)
            dims.append(wanted if is_int(wanted) else size)
        else:
            dims.append(wanted)
    if not fits:
        message = f"cannot broadcast {source} to {show_shape(target)}"
        raise NoBroadcast(message, Tensor(unknowns(len(target)), source.dtype))
    return Tensor(tuple(dims), source.dtype)


@function("Tensor.broadcast_to Tensor.expand")
def expand(x: Value, *sizes: Value, shape: Value = None) -> Tensor:
    return broadcast_to(x, spread(sizes) if sizes else shape)


@layer("ops.BroadcastTo")
def broadcast_to_primitive(shape: Value) -> Callable[..., Value]:
    return lambda x: broadcast_to(x, shape)


@function("Tensor.expand_as ops.expand_as")
def expand_as(x: Value, y: Value) -> Tensor:
    source, model = tensor(x), tensor(y)
    return model.like(source.dtype) if model.shape is None else broadcast_to(source, model.shape)


def _grids(vectors: tuple[Value, ...], indexing: Value) -> tuple[Tensor, ...]:
    parts = [array(vector) for vector in vectors]
    dims = [part.axis(0) if part.shape is None else element_count(part) for part in parts]
    if 0 in dims:
        raise Undecided  # mindspore.numpy then ignores `indexing`
    if len(dims) > 1 and indexing != "ij":
        dims[:2] = (dims[1], dims[0]) if indexing == "xy" else unknowns(2)
    return tuple(Tensor(tuple(dims)) for _ in parts)


@function("ops.meshgrid")
def meshgrid(*vectors: Value, indexing: Value = "xy") -> tuple[Tensor, ...]:
    if len(vectors) < 2:
        raise Undecided  # a lone argument may hold all the vectors
    return _grids(vectors, indexing)


@function("mint.meshgrid")
def meshgrid_mint(*vectors: Value, indexing: Value = None) -> tuple[Tensor, ...]:
    return meshgrid(*vectors, indexing="ij" if indexing is None else indexing)


@function("np.meshgrid mnp.meshgrid")
def meshgrid_numpy(*arrays: Value, indexing: Value = "xy") -> tuple[Tensor, ...]:
    return _grids(tuple(Tensor((element_count(array(item)),)) for item in arrays), indexing)


@layer("ops.Meshgrid")
def meshgrid_primitive(indexing: Value = "xy") -> Callable[..., Value]:
    def forward(vectors: Value) -> tuple[Tensor, ...]:
        if not isinstance(vectors, tuple):
            raise Undecided
        return _grids(vectors, indexing)

    return forward


@function("np.pad")
def pad_numpy(x: Value, pad_width: Value, mode: Value = "constant", **_: Value) -> Tensor:
    source = array(x)
    widths = pad_width if isinstance(pad_width, tuple) else (pad_width,)
    if widths and len(widths) <= 2 and all(map(is_int, widths)):
        widths = (widths,)
    borders = [pair for pair in widths if isinstance(pair, tuple) and 0 < len(pair) <= 2]
    if not widths or len(borders) != len(widths):
        return blurred(source)
    if len(widths) == 1:
        borders *= len(source.tail)
    else:
        source = Tensor(source.ranked(len(widths)), source.dtype)
    pairs = zip(source.tail, borders, strict=True)
    return rebuilt(source, tuple(add(add(size, as_dim(pair[0])), as_dim(pair[-1])) for size, pair in pairs))
