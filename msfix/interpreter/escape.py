"""Calls that the analysis cannot follow."""

from __future__ import annotations

from msfix.domain.values import part_of
from msfix.interpreter.machine import Call
from msfix.shapes.dims import Unknown, Value


def opaque(call: Call) -> Unknown:
    """The result of a call that is not modelled, but changes none of its arguments."""
    result = part_of(*call.args, *call.kwargs.values())
    if result.why is None and call.node is not None:
        result.why = (call.frame.source, call.node)
    return result


def call_unknown(callee: Value, call: Call) -> Unknown:
    """Nothing is known of the callee, so whatever it was given may have changed."""
    result = part_of(callee, *call.args, *call.kwargs.values())
    if result.reach:
        call.machine.forget([result])
    if result.why is None and call.node is not None:
        result.why = (call.frame.source, call.node)
    return result
