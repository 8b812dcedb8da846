"""`--from-log`: the sizes in MindSpore's error messages, as evidence where the code leaves them unknown."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from msfix.analysis.proofs import accept_logged
from msfix.domain.events import Event, Root, producer
from msfix.domain.faults import DtypeRefused
from msfix.domain.scopes import callers
from msfix.edits.history import History, Place
from msfix.library.shape_calls import apply
from msfix.results import Location
from msfix.shapes.dims import Dim, Shape, Unknown, differ, is_int, monomial, product, traced
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor, tensor
from msfix.source.site import Site

_N = r"(-?[0-9]{1,18})"
_SHAPE = r"[\[(]([0-9, ]{1,200})[\])]"
_VECTOR = r"(?:\[const vector\]\{|\()([0-9, ]{1,200})[})]"
_MESSAGES = {
    "product": rf"'x1_col': {_N} and 'x2_row': {_N}"
    rf"(?:\. And 'x' shape.{{1,200}}?'y' shape \[{_N}, [0-9]+\]\(transpose_b=True)?",
    "extended": rf"shape1\[-1\] must be equal to shape2\[-2\], but got {_N} and {_N}",
    "linear": rf"Dense shape error, got x_col: {_N}, w_row: {_N}",
    "logits": rf"SoftmaxCrossEntropyWithLogits\W+the dimension of logits must be equal to 2, but got {_N}",
    "bce": rf"BinaryCrossEntropy\W+the \w+[ _]shape: {_SHAPE} must be equal to {_SHAPE}",
    "window": rf"Conv2D output_shape shape element \[([23])\] must be positive integer or SHP_ANY, but got {_N}",
    "channels": rf"'C_in' of input 'weight' shape: {_N}, but got 'C_in' of input 'x' shape: {_N}, and 'group': {_N}",
    "norm": rf"input_x's channel dimension: {_N}, bu[gt] got scale\.shape\[0\]: {_N}",
    "norm-2.0": rf"'scale_dim0' and input channel should be equal, but got {_N} and {_N}",
    "layer-norm": rf"but got input shape: {_VECTOR}, gamma shape: {_VECTOR}",
    "dense-dtype": r"but got 'x1' with type Tensor\[(\w+)\] and 'x2' with type (?:Ref\[)?Tensor\[Float32\]",
    "conv-dtype": r"name:\[w\]:Ref\[Tensor\[Float32\]\]\. name:\[x\]:Tensor\[(\w+)\]",
}
_FRAME = re.compile(r'File "([^"\n]{1,500})", line ([0-9]{1,9})|In file (\S{1,500}\.py)[:(]([0-9]{1,9})')
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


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
    readings = _readings(log)
    clues = {}
    for kind, pattern in _MESSAGES.items():
        for match in next(filter(None, (list(re.finditer(pattern, text)) for text in readings)), ()):
            read: Any = _numbers if kind in ("bce", "layer-norm") else str.lower if "dtype" in kind else int
            sizes = tuple(read(group) for group in match.groups() if group)
            clues[kind, sizes] = Clue(kind, sizes, match[0].partition(". And")[0])
    return list(clues.values())


def _readings(log: str) -> list[str]:
    """Likeliest first. A console cuts lines at its last column, even inside a word or a number."""
    lines = _COLOUR.sub("", log).split("\n")
    width = max(map(len, lines))
    rejoined = _plain("".join(line if len(line) == width else f"{line}\n" for line in lines))
    is_cut = width >= 60 and len({line for line in lines if len(line) == width}) > 1
    return [rejoined, _plain(log)] if is_cut else [_plain(log), rejoined]


def _plain(log: str) -> str:
    """Without colours, and on one line, since a terminal or a forum may have wrapped it at any space."""
    return " ".join(_COLOUR.sub("", log).split())


def read_frames(log: str) -> frozenset[tuple[str, int]]:
    """The file names and lines of the log's tracebacks. It may come from another machine, so folders do not count."""
    found = ((match[1] or match[3], match[2] or match[4]) for match in _FRAME.finditer(_plain(log)))
    return frozenset((PureWindowsPath(path).name, int(line)) for path, line in found)


def frames_leading_to(event: Event | None, site: Site, frames: frozenset[tuple[str, int]]) -> int:
    calls = (scope.call for scope in callers(event.frame) if scope.call) if event and frames else ()
    sites = [site, *([event.site] if event else []), *(Site(call.frame.source, call.node) for call in calls)]
    spans = {(x.source.path.name, x.node.lineno, x.node.end_lineno) for x in sites if hasattr(x.node, "lineno")}
    return sum(any(name == file and first <= line <= last for file, first, last in spans) for name, line in frames)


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
    candidates = [
        event for root in roots for event in root.events if event.role in ("dense", "loss", "conv", "matmul", "norm")
    ]
    candidates = [event for event in candidates if not event.constructs and event.forward and event.node is not None]
    # Where real callers reach a layer, they know more of it than its class alone does.
    reached = {_site(event).node for event in candidates if not event.root.alone}
    for event in candidates:
        if event.root.alone and _site(event).node in reached:
            continue
        if "dtype" in clue.kind:
            yield from _with_logged_dtype(clue, event)
            continue
        try:
            args = _with_logged_sizes(clue, event)
            if args is not None:
                apply(event.forward, args, event.kwargs)
        except Undecided:
            continue
        except Fault as fault:
            yield event, args or [], fault.with_traceback(None)


def _with_logged_dtype(clue: Clue, event: Event) -> Iterator[tuple[Event, list[Any], Fault]]:
    (name,), first = clue.sizes, event.args[0] if event.args else None
    if (
        clue.kind.startswith(event.role)
        and event.made is not None
        and getattr(first, "dtype_name", None) in (None, name)
    ):
        x = first.like().typed(name) if type(first) is Tensor else Tensor().typed(name)
        x.source = getattr(first, "source", None)
        message = f"{event.api} does not take {name}; it needs float32"
        yield (
            event,
            [x, *event.args[1:]],
            DtypeRefused(message, key=0, operand=x, wanted="float32", is_about_precision=True),
        )


def _with_logged_sizes(clue: Clue, event: Event) -> list[Any] | None:
    # A size below 1 is a dynamic or empty axis, which no layer should be given.
    if not event.args or (clue.kind not in ("bce", "window", "layer-norm") and min(clue.sizes) < 1):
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
    if (
        clue.kind == "channels"
        and event.api == "nn.Conv2d"
        and event.forward.in_channels == clue.sizes[0] * clue.sizes[2]
    ):
        return [_with_channels(x, clue.sizes[1], 4)]
    if clue.kind in ("norm", "norm-2.0") and event.api in ("nn.BatchNorm1d", "nn.BatchNorm2d"):
        arrived, declared = clue.sizes if clue.kind == "norm" else clue.sizes[::-1]
        rank = len(x.tail) if x.shape else 4 if "2d" in event.api else 2
        return [_with_channels(x, arrived, rank)] if event.forward.num_features == declared else None
    if clue.kind == "layer-norm" and event.api == "nn.LayerNorm" and event.made is not None:
        return [_refined(x, clue.sizes[0])] if event.made.argument("normalized_shape").value == clue.sizes[1] else None
    if clue.kind == "window" and event.api == "nn.Conv2d":
        (axis, length), window = clue.sizes, event.forward.window
        span = window.kernel[axis - 2]
        if window.mode == "valid" and is_int(span) and window.stride[axis - 2] == window.dilation[axis - 2] == 1:
            shape = x.ranked(4)
            return [_refined(x, (*shape[:axis], length + span - 1, *shape[axis + 1 :]))] if length + span > 1 else None
    return None


def _with_channels(x: Tensor, channels: int, rank: int) -> Tensor:
    shape = x.ranked(rank)
    return _refined(x, (shape[0], channels, *shape[2:]))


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
