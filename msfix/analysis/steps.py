"""Shape traces: the layers that led to a finding, and whole networks for `--shapes`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from msfix.domain.events import Event, Root, lineage
from msfix.edits.history import History
from msfix.index.syntax import statements_in
from msfix.results import Assignment, Network, Step, TypedShape
from msfix.shapes.dims import Traced, Unknown, Value
from msfix.shapes.tensor import Tensor
from msfix.source.file import SourceFile

_KEEP_SHAPE = ("pointwise", "convert")
_QUIET = (*_KEEP_SHAPE, "norm", "broadcast")
_SHAPES_SHOWN = 3


def _shown(value: Value) -> str:
    if type(value) is tuple:
        return ", ".join(map(_shown, value))
    return repr(value) if type(value) is Tensor else "unknown"


def _typed(value: Value) -> TypedShape:
    names = {getattr(x, "dtype_name", None) or "" for x in (value if type(value) is tuple else (value,))}
    shape = TypedShape(_shown(value))
    shape.dtype = names.pop() if len(names) == 1 else ""
    return shape


def _default_note(event: Event) -> str:
    """The defaults that surprise people who come from PyTorch."""
    made = event.made
    if (
        made is None
        or made.parameters is None
        or made.api.startswith("mint")
        or made.argument("kernel_size").value in (1, None)
    ):
        return ""
    if made.role == "conv" and "pad_mode" in made.parameters.names and not made.argument("pad_mode").given:
        return 'pad_mode defaults to "same"'
    if made.role == "pool" and "stride" in made.parameters.names and not made.argument("stride").given:
        return "stride defaults to 1"
    return ""


def _step(event: Event, history: History, note: str = "") -> Step:
    label = "input" if event.role == "placeholder" else event.api.rpartition(".")[2].strip("_")
    site = (event.made if event.made and event.made.constructs and event.made.node else event).site
    return Step(label, history.location(site), _typed(event.result), note or _default_note(event))


def trace_of(event: Event, history: History, made: dict[Event, Step] | None = None) -> tuple[Step, ...]:
    """What shaped the event's first input, from the start. Traces share most of their steps, which `made` keeps."""
    made = {} if made is None else made
    steps: list[Step] = []
    for found in reversed(lineage(event)):
        if found.node is None:
            continue
        step = made.get(found) or made.setdefault(found, _step(found, history))
        if not steps:
            is_quiet = step.shape == "unknown"
        else:
            is_quiet = found.role in _QUIET and step.shape == steps[-1].shape and step.dtype in ("", steps[-1].dtype)
        if not is_quiet:
            steps.append(step)
    return tuple(steps)


def assumed_options(event: Event) -> list[str]:
    """The command-line options whose defaults the sizes at this event come from."""
    pending: list[Value] = []
    for found in (event, *lineage(event)):
        pending += [*found.args, *found.kwargs.values()]
        if found.made is not None:
            pending += [*found.made.args, *found.made.kwargs.values()]
    options, seen = {}, set()
    while pending:
        value = pending.pop()
        if type(value) is Traced and id(value) not in seen:
            seen.add(id(value))
            if value.origin[0] == "option":
                options[value.origin[1]] = int(value)
            pending += value.origin[1:]
        elif type(value) is tuple or type(value) is Tensor:
            pending += value if isinstance(value, tuple) else value.tail
    return [f"{flag} {value}" for flag, value in sorted(options.items())]


def _reason(why: object) -> str:
    if isinstance(why, tuple):
        source, node = why
        if node is None:
            return ""
        text = " ".join(source.segment(getattr(node, "func", node)).split())[:60]
        return f"the result of `{text}` ({source.path.name}:{node.lineno}) is not known"
    return str(why or "")


def _why_unknown(event: Event) -> str:
    values = (*event.args, *event.kwargs.values(), event.result, *(event.made.args if event.made else ()))
    for value in values:
        for part in value.tail if type(value) is Tensor else value if type(value) is tuple else (value,):
            if isinstance(part, Unknown) and part.name != "batch" and (reason := _reason(part.why)):
                return reason
    return "its input's size is not known; supply it with --input"


def networks_of(root: Root, shown: str) -> Iterator[Network]:
    """One for each outermost call of a network."""
    history, events, index = History(), root.events, 0
    while index < len(events):
        first = events[index]
        index += 1
        if first.role == "cell":
            name, end = first.api, max(first.end, index)
        elif first.made is not None and first.role in ("dense", "conv", "loss", "recurrent", "embedding"):
            name, end = f"layers called at line {first.node.lineno}", index
            while end < len(events) and events[end].node is first.node:
                end += 1
        else:
            continue
        steps = list(_network_steps(events[index - 1 : end], history))
        if steps:
            yield Network(name, shown, tuple(steps))
        index = end


def _network_steps(events: list[Event], history: History) -> Iterator[Step]:
    first = events[0]
    if first.node is not None and first.inputs:
        yield Step("input", history.location(first.site), _typed(tuple(first.inputs)))
    last_reason = ""
    for event in events:
        if event.node is None or event.constructs or event.is_plain or event.role in (*_KEEP_SHAPE, "cell"):
            continue
        shown = _shown(event.result) + (_shown(event.args[0]) if event.role in ("dense", "loss") and event.args else "")
        reason = _why_unknown(event) if any(mark in shown for mark in ("?", "...", "unknown")) else ""
        is_vague = reason and (reason != last_reason) and not (last_reason and "--input" in reason)
        yield _step(
            event,
            history,
            f"fails: {event.fault.message}" if event.failed and event.fault else reason if is_vague else "",
        )
        last_reason = reason if is_vague or not reason else last_reason


def assignments_in(source: SourceFile, events_at: Callable[[ast.AST], list[Event]]) -> Iterator[Assignment]:
    """Real callers outrank a class on its own."""
    history = History()
    made: dict[Event, Step] = {}
    for node in statements_in(source.tree):
        value = (
            node.value
            if isinstance(node, ast.Assign | ast.AnnAssign)
            else node
            if type(node) is ast.AugAssign
            else None
        )
        events = [each for each in (events_at(value) if value else ()) if each.direct and _gives_tensors(each)]
        events = [each for each in events if not each.root.alone] or events
        if events:
            is_vague = any(mark in _shown(events[0].result) for mark in ("?", "...", "unknown"))
            yield Assignment(
                source.location(*source.span(node)),
                _alternatives(events),
                (*trace_of(events[0], history, made), _step(events[0], history)),
                _why_unknown(events[0]) if is_vague else "",
            )


def _alternatives(events: list[Event]) -> str:
    shapes: dict[str, None] = {}
    for shape in (_typed(event.result) for event in events):
        shapes[f"{shape} {shape.dtype}".strip()] = None
        if len(shapes) > _SHAPES_SHOWN:
            return " | ".join([*shapes][:-1]) + " | ..."
    return " | ".join(shapes)


def _gives_tensors(event: Event) -> bool:
    values = event.result if type(event.result) is tuple else (event.result,)
    is_layer = event.role not in ("other", "cell") and not event.constructs
    return is_layer or (bool(values) and all(type(value) is Tensor for value in values))
