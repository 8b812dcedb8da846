"""The part of `extra-loss-argument` that looks into the project's own losses."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Method,
    Proposal,
    Site,
    Trace,
    can_be_dropped,
    has_only_these_readers,
    instances_of,
    is_loss,
    method_called,
    remove_arguments,
    remove_parameter,
)


def unread_parameter(event: Event, trace: Trace) -> Diagnostic | None:
    method = method_called(event)
    if method is None or event.root.alone:
        return None
    unread = [name for name in method.parameters[2:] if not name.startswith("_") and not method.reads(name)]
    calls = _all_calls(event, method, trace) if unread and is_loss(event) else None
    if not calls:
        return None
    name = unread[-1]
    position = method.parameters.index(name)
    passed = [(call, call.argument(position if position < len(call.args) else name)) for call in calls]
    if any(argument.given and not (argument.site and can_be_dropped(argument.site, trace)) for _, argument in passed):
        return None

    def fixes() -> Iterator[Proposal]:
        edits = remove_parameter(method.definition, name)
        for call, argument in passed:
            edits += remove_arguments(call.site, [argument.site.node]) if argument.site else []
        yield Proposal(f"remove `{name}` and its arguments", edits, unsafe=True)

    node = next(item for item in ast.walk(method.definition.node.args) if getattr(item, "arg", "") == name)
    message = f"{method.classes[0]} never reads `{name}`"
    return Diagnostic(
        Site(method.definition.source, node), message, "warning", fixes, holds_for_any_input=True, traced=False
    )


def _all_calls(event: Event, method: Method, trace: Trace) -> list[Event] | None:
    """One event for each place that calls the loss, or None if there may be others."""
    name = method.classes[0]
    events = [other for other in trace.cell_calls(name) if other.node is not None]
    calls = list({other.node: other for other in events}.values())
    creators = instances_of(events, trace)
    if creators is None or not all(call.direct for call in events):
        return None
    callees = [call.node.func for call in calls]
    stored = [Site(call.site.source, call.node.func) for call in calls if call.node.func not in creators]
    return calls if all(has_only_these_readers(site, callees, trace) for site in stored) else None
