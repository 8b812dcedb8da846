"""Operators whose operands the newer releases treat differently."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.analysis.trace import Trace
from msfix.catalogue.versions import OLDEST, TARGET, UPGRADE_FROM
from msfix.domain.events import Event
from msfix.edits.calls import rewritten
from msfix.fixes.leftovers import Leftovers
from msfix.fixes.translate.rewrite import Changes, Translation, literal_of
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, each_origin, origins, uses_of_value
from msfix.index.missing_names import is_guarded
from msfix.index.syntax import spelling
from msfix.shapes.dims import Value
from msfix.shapes.tensor import Tensor
from msfix.source.file import SourceFile
from msfix.source.site import Site

_MIRRORED = {"Less": "greater", "less": "greater", "lt": "greater", "Equal": "equal", "equal": "equal"}
_REFUSED_SINCE = (2, 7)


def numbers_first(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """`Less` and `Equal` no longer take a Python number as their first operand."""
    if (TARGET.get() or OLDEST) < _REFUSED_SINCE:
        return
    for word, mirrored in _MIRRORED.items():
        for node in spelling(source, word) if word in source.text else ():
            made = call_of(Site(source, node)) if api_of(Site(source, node)) == f"ops.{word}" else None
            calls = [made] if made is None or word.islower() else map(call_of, uses_of_value(made, trace.index))
            for call in calls:
                if call and call.source is source and _has_number_first(call, word, trace):
                    yield _mirror(call, f"ops.{word}", mirrored, trace)


def _has_number_first(call: Site, word: str, trace: Trace) -> bool:
    if len(call.node.args) != 2 or call.node.keywords:
        return False
    first, second = (Site(call.source, each) for each in call.node.args)
    if not _is_number(first, trace) or _is_number(second, trace) or is_guarded(call, trace.index):
        return False
    callees = origins(Site(call.source, call.node.func), trace.index)
    return all(each and api_of(each).startswith(f"ops.{word}") for each in callees)


def _is_number(site: Site, trace: Trace) -> bool:
    return all(each and type(literal_of(each.node)) in (int, float) for each in each_origin(site, trace.index))


def _mirror(call: Site, api: str, mirrored: str, trace: Trace) -> Translation:
    changes, (first, second) = Changes(), map(call.source.span, call.node.args)
    name = changes.spell(call, f"ops.{mirrored}", f"ops.functional.{mirrored}")
    changes.edits += rewritten(call, [f"{name}(", second, ", ", first, ")"])
    leftovers = Leftovers(trace, call, [call.node.func], name)
    changes.edits += leftovers.edits
    changes.claims += leftovers.claims
    message = f"{api} no longer takes a number as its first operand"
    return Translation(call, api, message, "error", changes.proposal(f"use {name}, with the tensor first"))


def integer_division(event: Event, trace: Trace) -> Translation | None:
    """`/` on integer tensors was truncated."""
    origin, node = UPGRADE_FROM.get(), event.node
    if origin is None or origin > OLDEST or (TARGET.get() or OLDEST) < _REFUSED_SINCE or type(node) is not ast.BinOp:
        return None
    if not all(len(each.args) == 2 and all(map(_is_integral, each.args)) for each in trace.at(event)):
        return None
    changes, source = Changes(), event.site.source
    name = changes.spell(event.site, "ops.div")
    pieces = [f"{name}(", source.span(node.left), ", ", source.span(node.right), ', rounding_mode="trunc")']
    changes.edits += rewritten(event.site, pieces)  # type: ignore[arg-type]
    changes.doubts.append("callers that were not seen may give it floats")
    message = "`/` on integer tensors gave a truncated integer, and now gives a float"
    return Translation(event.site, "Tensor./", message, "warning", changes.proposal(f"use {name}"))


def _is_integral(value: Value) -> bool:
    return type(value) is int or (type(value) is Tensor and not value.numpy and "int" in (value.dtype_name or ""))
