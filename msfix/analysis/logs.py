"""`--from-log`: the sizes in MindSpore's error messages, as evidence where the code leaves them unknown."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msfix.analysis.proofs import accept_logged
from msfix.domain.events import Event, Root, producer
from msfix.edits.history import History, Place
from msfix.library.shape_calls import apply
from msfix.results import Location
from msfix.shapes.dims import Dim, Shape, Unknown, differ, is_int, monomial, product, traced
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor, tensor

_N = r"(-?[0-9]{1,18})"
_SHAPE = r"[\[(]([0-9, ]{1,200})[\])]"
_MESSAGES = {
    "product": rf"'x1_col': {_N} and 'x2_row': {_N}"
    rf"(?:\. And 'x' shape.{{1,200}}?'y' shape \[{_N}, [0-9]+\]\(transpose_b=True)?",
    "extended": rf"shape1\[-1\] must be equal to shape2\[-2\], but got {_N} and {_N}",
    "linear": rf"Dense shape error, got x_col: {_N}, w_row: {_N}",
    "logits": rf"SoftmaxCrossEntropyWithLogits\W+the dimension of logits must be equal to 2, but got {_N}",
    "bce": rf"BinaryCrossEntropy\W+the \w+[ _]shape: {_SHAPE} must be equal to {_SHAPE}",
    "window": rf"Conv2D output_shape shape element \[([23])\] must be positive integer or SHP_ANY, but got {_N}",
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Clue(NamedTuple):
    kind: str
    sizes: tuple[Any, ...]
    text: str
    place: Place | None = None
    """The one layer that it fits, once that is settled."""


class Match(NamedTuple):
    place: Place
    location: Location
    is_proven: bool
    """The analysis finds this fault without the log."""


def read_clues(log: str) -> list[Clue]:
    text = _COLOUR.sub("", log)
    clues = {}
    for kind, pattern in _MESSAGES.items():
        for match in re.finditer(pattern, text):
            sizes = tuple(_numbers(group) if kind == "bce" else int(group) for group in match.groups() if group)
            clues[kind, sizes] = Clue(kind, sizes, match[0].partition(". And")[0])
    return list(clues.values())


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", text)))


def _site(event: Event) -> Event:
    """A layer is one thing wherever it is called."""
    return event.made if event.made is not None and event.made.node is not None else event


def matches(clue: Clue, roots: Sequence[Root]) -> list[Match]:
    history = History()
    found: dict[Place, Match] = {}
    for event, _, _ in _fitting(clue, roots):
        site = _site(event).site
        place = history.place(site)
        found[place] = Match(place, history.location(site), event.proven or (place in found and found[place].is_proven))
    return list(found.values())


def apply_clues(clues: Iterable[Clue], roots: Sequence[Root], history: History) -> None:
    """Give the settled layers the logged sizes, and so their faults."""
    for clue in clues:
        for event, args, fault in list(_fitting(clue, roots)):
            if not event.proven and history.place(_site(event).site) == clue.place:
                event.args = args
                accept_logged(event, fault)


def _fitting(clue: Clue, roots: Sequence[Root]) -> Iterator[tuple[Event, list[Any], Fault]]:
    candidates = [event for root in roots for event in root.events if event.role in ("dense", "loss", "conv", "matmul")]
    candidates = [event for event in candidates if not event.constructs and event.forward and event.node is not None]
    # Where real callers reach a layer, they know more of it than its class alone does.
    reached = {_site(event).node for event in candidates if not event.root.alone}
    for event in candidates:
        if event.root.alone and _site(event).node in reached:
            continue
        try:
            args = _with_logged_sizes(clue, event)
            if args is not None:
                apply(event.forward, args, event.kwargs)
        except Undecided:
            continue
        except Fault as fault:
            yield event, args or [], fault.with_traceback(None)


def _with_logged_sizes(clue: Clue, event: Event) -> list[Any] | None:
    # A size below 1 is a dynamic or empty axis, which no layer should be given.
    if not event.args or (clue.kind not in ("bce", "window") and min(clue.sizes) < 1):
        return None
    x, *rest = event.args
    x = tensor(x)
    if clue.kind in ("product", "extended", "linear") and event.role == "dense":
        arrived, declared, *produced = clue.sizes
        outputs, inputs = event.forward.weight_shape
        if inputs != declared or any(differ(outputs, size) for size in produced):
            return None
        return [_refined(x, (*x.tail[:-1], _factored(arrived, x)), exact=False), *rest]
    if clue.kind in ("product", "extended") and event.role == "matmul" and rest and event.made is None:
        y = tensor(rest[0])
        if len(y.tail) >= 2 and (x.axis(-1) == clue.sizes[0] or y.tail[-2] == clue.sizes[1]):
            left = _refined(x, (*x.tail[:-1], clue.sizes[0]), exact=False)
            return [left, _refined(y, (*y.tail[:-2], clue.sizes[1], y.tail[-1]), exact=False), *rest[1:]]
    if clue.kind == "logits" and "SoftmaxCrossEntropyWithLogits" in event.api and clue.sizes[0] <= 8:
        return [_refined(x, x.ranked(clue.sizes[0])), *rest]
    if clue.kind == "bce" and rest and re.search("BCELoss|BinaryCrossEntropy|binary_cross_entropy$", event.api):
        return [_refined(x, clue.sizes[0]), _refined(tensor(rest[0]), clue.sizes[1]), *rest[1:]]
    if clue.kind == "window" and event.api == "nn.Conv2d":
        (axis, length), window = clue.sizes, event.forward.window
        span = window.kernel[axis - 2]
        if window.mode == "valid" and is_int(span) and window.stride[axis - 2] == window.dilation[axis - 2] == 1:
            shape = x.ranked(4)
            return [_refined(x, (*shape[:axis], length + span - 1, *shape[axis + 1 :]))] if length + span > 1 else None
    return None


def _factored(width: int, x: Tensor) -> int:
    """The width of a flattened feature map as channels * side * side, so that a fix can keep such factors."""
    shaper = producer(x)
    maps = shaper.inputs[0].shape if shaper and shaper.role in ("flatten", "reshape") and shaper.inputs else None
    if maps and len(maps) == 4 and is_int(maps[1]) and width > 0 and width % maps[1] == 0:
        area = width // maps[1]
        side = math.isqrt(area)
        sizes = (side, side) if side * side == area else (area,)
        total = product((maps[1], *(traced(size, "computed", None) for size in sizes)))
        return total if is_int(total) else width
    return width


def _refined(x: Tensor, shape: Shape, *, exact: bool = True) -> Tensor:
    """The tensor with the logged sizes. Raises `Undecided` if it cannot have them."""
    if (x.shape is not None and len(x.shape) != len(shape)) or len(x.tail) > len(shape):
        raise Undecided
    if any(map(_rules_out, reversed(x.tail), reversed(shape))):
        raise Undecided
    result = Tensor(shape if exact or x.shape is not None else None, x.dtype, shape)
    result.source = x.source
    return result


def _rules_out(known: Dim, logged: Dim) -> bool:
    if isinstance(known, Unknown):
        return is_int(logged) and logged % monomial(known)[0] != 0
    return differ(known, logged)
