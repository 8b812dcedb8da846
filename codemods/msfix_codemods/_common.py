"""What several rules say or ask alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from msfix.codemod import Diagnostic, Event, Proposal, Site, Tensor, producer, size_site

CHECKPOINTS = "checkpoints saved with the old size will not load after this fix"
KEEPS_LAYOUT = ("pointwise", "convert", "norm", "broadcast")


def called(event: Event) -> str:
    """What to call a layer in a message: `self.fc`, or else its class."""
    callee = getattr(event.node, "func", None)
    text = Site(event.site.source, callee).text if callee is not None and event.direct else ""
    is_own = (
        event.made is None
        or event.made.node is None
        or f"{text} = " in event.made.site.source.line(event.made.node.lineno)
    )
    return text if text and is_own and len(text) < 40 and "\n" not in text else event.api


def message_of(event: Event) -> str:
    assert event.fault is not None
    message = event.fault.message
    return message.replace("the layer", called(event), 1) if message.startswith("the layer") else message


def detail(event: Event, name: str) -> Any:
    return event.fault.details.get(name) if event.fault else None


def report(event: Event, *notes: str) -> Diagnostic:
    """A finding with no fix, at the call that faults."""
    is_unnamed = event.made is not None and event.fault is not None and not event.fault.message.startswith("the layer")
    return Diagnostic(event.site, f"{called(event)}: " * is_unnamed + message_of(event), notes=notes)


def constructor_site(event: Event, parameter: str) -> Site:
    made = event.made
    if made is None or made.node is None:
        return event.site
    return size_site(made, parameter) or made.site


def is_feature_map(x: Tensor) -> bool:
    shaper = producer(x, (*KEEPS_LAYOUT, "reduce", "other")) if x.shape is None or len(x.shape) > 2 else None
    if shaper is not None and shaper.role == "concat":
        return any(map(is_feature_map, shaper.inputs[::-1][:4]))
    return shaper is not None and shaper.role in ("conv", "pool")


def resizing(proposals: Iterable[Proposal], doubt: str = "") -> Iterator[Proposal]:
    """With the checkpoint warning. A reason to doubt makes them unsafe."""
    for proposal in proposals:
        notes = (*proposal.notes, *filter(None, [doubt]), CHECKPOINTS)
        yield replace(proposal, unsafe=proposal.unsafe or bool(doubt), notes=notes)
