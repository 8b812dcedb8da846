"""How many Dense and loss sites could be checked."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.shapes.dims import same


def count_sites(trace: Trace, named: Collection[str]) -> tuple[int, int]:
    """Checked and unknown. A Dense counts where it is made, and a loss where it is called."""
    sites: dict[Any, bool] = {}
    for event in trace.events:
        if event.role == "dense":
            site = event.made or event
        elif event.role == "loss" and not event.constructs:
            site = event if event.direct else event.made or event
        else:
            continue
        if not sites.get(site.node) and str(site.frame.source.path) in named:
            sites[site.node] = _was_checked(event)
    checked = sum(sites.values())
    return checked, len(sites) - checked


def _was_checked(event: Event) -> bool:
    inputs = event.inputs
    if event.constructs or event.fault is not None or not inputs or event.forward is None:
        return event.proven and not event.constructs
    if event.role == "loss":
        return len(inputs) >= 2 and all(x.shape is not None for x in inputs[:2])
    return bool(inputs[0].tail) and same(inputs[0].tail[-1], event.forward.weight_shape[1])
