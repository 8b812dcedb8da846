"""How many places could be checked."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.results import Checks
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


def has_unknown_site(events: Iterable[Event]) -> bool:
    return any(event.role in ("dense", "loss") and not event.constructs and not _was_checked(event) for event in events)


def _was_checked(event: Event) -> bool:
    inputs = event.inputs
    if event.constructs or event.fault is not None or not inputs or event.forward is None:
        return event.proven and not event.constructs
    if event.role == "loss":
        return len(inputs) >= 2 and all(x.shape is not None for x in inputs[:2])
    return bool(inputs[0].tail) and same(inputs[0].tail[-1], event.forward.weight_shape[1])


def count_checks(trace: Trace, named: Collection[str]) -> Checks:
    calls: dict[Any, bool] = {}
    dtypes: dict[Any, bool] = {}
    for event in trace.events:
        is_open = not calls.get(event.node) and (event.parameters or event.is_plain)
        is_mindspores = is_open and not event.api.startswith(("np.", "ndarray."))
        if is_mindspores and (event.node in calls or str(event.frame.source.path) in named):
            calls[event.node] = event.is_checked or event.proven
        if event.role in ("dense", "conv", "loss") and event.node in calls and not event.constructs:
            dtypes[event.node] = dtypes.get(event.node) or any(x.dtype_name for x in event.inputs[:1])
    cpu_only = {node for root in trace.roots if not root.alone for node in root.cpu_only if node in calls}
    checked, typed = sum(calls.values()), sum(dtypes.values())
    return Checks(checked, len(calls) - checked, typed, len(dtypes) - typed, len(cpu_only))
