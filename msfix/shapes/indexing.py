"""The shape of `x[index]`."""

from __future__ import annotations

import itertools
from contextlib import suppress
from functools import reduce

from msfix.shapes.axes import common, trailing, unknowns
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Dim, Shape, Traced, Unknown, Value, differ, exact_div, is_int, same
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor

_GAP = Unknown()
"""Stands for any number of axes while a result is put together."""

_MOST_READINGS = 16
_BASIC = frozenset({int, Traced, slice})
_WHOLE = slice(None)


def slice_length(size: Dim, part: slice) -> Dim:
    start, stop, step = part.start, part.stop, 1 if part.step is None else part.step
    if not is_int(step):
        return Unknown()
    if step == 0:
        raise Undecided
    from_start = start is None or (is_int(start) and start == 0 and step > 0)
    to_end = stop is None or (step > 0 and (is_int(stop) or isinstance(stop, Unknown)) and same(stop, size))
    if from_start and to_end and abs(step) == 1:
        return size
    if not all(bound is None or is_int(bound) for bound in (start, stop)):
        return Unknown()
    if isinstance(size, int):
        length = len(range(size)[part]) if size < 1 << 62 else Unknown()
        return next((dim for dim in (size, stop) if is_int(dim) and dim == length), length)  # with its origin
    if step == 1 and ((from_start and stop == 1) or (start == -1 and to_end)):
        return 1
    return (exact_div(size, abs(step)) if from_start and to_end else None) or Unknown()


def subscript(x: Tensor, index: Value, numpy: bool = False) -> Tensor:
    """`x[index]`. A tuple holds one item an axis, and a list is a single item."""
    items = index if isinstance(index, tuple) else (index,)
    if isinstance(index, list) and not all(isinstance(item, int) for item in index):
        return Tensor(None, x.dtype)  # MindSpore may read it as a tuple
    if x.shape is not None and len(items) <= len(x.shape) and _BASIC.issuperset(map(type, items)):
        return _basic(x.shape, items, x.dtype)
    choices = [_readings(item) for item in items]
    readings = list(itertools.islice(itertools.product(*choices), _MOST_READINGS + 1))
    if not readings or len(readings) > _MOST_READINGS:
        # Whatever the other items are, whole slices at the end keep the last axes.
        kept = _whole_slices_at_end(items)
        return Tensor(None, x.dtype, trailing(x, kept)[-kept:] if kept else ())
    results = []
    for reading in readings:
        with suppress(Undecided):
            results.append(_apply(x, reading, numpy))
    return results[0] if len(results) == 1 else common(results)


def _basic(shape: Shape, items: tuple[Value, ...], dtype: str | None) -> Tensor:
    """Integers and slices alone, which is most subscripts."""
    dims = []
    for at, item in enumerate(items):
        if type(item) is slice:
            dims.append(shape[at] if item == _WHOLE else slice_length(shape[at], item))
    return Tensor((*dims, *shape[len(items) :]), dtype)


def _readings(item: Value) -> tuple[Value, ...]:
    """What an item may be, with every array as a tensor of known dtype. Empty if it may be anything."""
    if item is None or item is Ellipsis or is_int(item) or isinstance(item, slice):
        return (item,)
    if isinstance(item, bool):
        return (Tensor((), "bool"),)
    if isinstance(item, tuple | list):
        if item and all(isinstance(element, bool) for element in item):
            return (Tensor((len(item),), "bool"),)
        return (Tensor((len(item),), "int"),) if all(map(is_int, item)) else ()
    if type(item) is not Tensor or (item.shape is None and item.dtype != "int"):
        return ()
    return (item,) if item.dtype in ("int", "bool") else (item.like("int"), item.like("bool"))


def _whole_slices_at_end(items: tuple[Value, ...]) -> int:
    count = 0
    for item in reversed(items):
        if not isinstance(item, slice) or item.start is not None or item.stop is not None or item.step is not None:
            break
        count += 1
    return count


def _axes_used(item: Value) -> int:
    if item is None or item is Ellipsis:
        return 0
    return len(item.tail) if type(item) is Tensor and item.dtype == "bool" else 1


def _apply(x: Tensor, items: tuple[Value, ...], numpy: bool) -> Tensor:
    used = sum(map(_axes_used, items))
    ellipses = [at for at, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise Undecided
    masks = [item for item in items if type(item) is Tensor and item.dtype == "bool"]
    if not numpy and len(items) > 1 and any(mask.shape == () for mask in masks):
        raise Undecided  # among other items, MindSpore may read a single flag as a number
    dims = trailing(x, used)
    if not ellipses:
        items = (*items[: len(items) - _whole_slices_at_end(items)], Ellipsis)
    if x.shape is None:
        leading = sum(map(_axes_used, items[: items.index(Ellipsis)]))
        dims = (*unknowns(leading), _GAP, *dims[leading:])
    skipped = len(dims) - sum(map(_axes_used, items))

    # Once there is an array, integers count as arrays too, and all of them make one block of axes.
    has_array = any(type(item) is Tensor for item in items)
    arrays: list[Tensor] = []
    places: list[int] = []
    result: list[Dim] = []
    at = arrays_before_ellipsis = 0
    for item in items:
        width = skipped if item is Ellipsis else _axes_used(item)
        sizes, at = dims[at : at + width], at + width
        if item is None:
            result.append(1)
        elif item is Ellipsis:
            result.extend(sizes)
            arrays_before_ellipsis = len(arrays)
        elif isinstance(item, slice):
            # Beside an array, MindSpore's backward slices do not follow Python's.
            regular = numpy or not has_array or item.step is None or (is_int(item.step) and item.step > 0)
            result.append(slice_length(sizes[0], item) if regular else Unknown())
        elif has_array:
            arrays.append(_positions(item, sizes))
            places.append(len(result))
    if arrays:
        # Arrays that are apart put the block first. In NumPy alone, even an ellipsis of no axes parts them.
        apart = places[0] != places[-1] or (numpy and 0 < arrays_before_ellipsis < len(arrays))
        place = 0 if apart else places[0]
        result[place:place] = _block(arrays)
    if _GAP not in result:
        return Tensor(tuple(result), x.dtype)
    return Tensor(None, x.dtype, tuple(result[len(result) - result[::-1].index(_GAP) :]))


def _positions(item: Value, sizes: tuple[Dim, ...]) -> Tensor:
    """The integer array that an item amounts to."""
    if type(item) is not Tensor:
        return Tensor(())
    if item.dtype != "bool":
        return item
    if any(map(differ, item.tail, sizes)):
        raise Undecided
    return Tensor(unknowns(1))


def _block(arrays: list[Tensor]) -> tuple[Dim, ...]:
    try:
        block = reduce(broadcast, arrays)
    except Fault:
        raise Undecided from None
    return (_GAP, *block.tail) if block.shape is None else block.shape
