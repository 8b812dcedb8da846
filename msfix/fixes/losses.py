"""Reshaping what goes into a loss, whether the code calls it or the framework does."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import NamedTuple

from msfix.domain.events import Event
from msfix.edits.arguments import call_method
from msfix.edits.imports import spell_nn
from msfix.edits.layout import indent_unit, indentation, line_end
from msfix.edits.splices import CannotEdit, Edit, replace, surround
from msfix.edits.statements import define_above, hoist
from msfix.fixes.variables import can_be_dropped
from msfix.index.syntax import ancestors, enclosing, free_name
from msfix.source.site import Site

MAX_LINE = 120
_CELL = '''class {name}({cell}):
    """{purpose}"""

    def __init__(self, loss_fn):
        super().__init__()
        self.loss_fn = loss_fn

    def construct(self, logits, labels):
        {body}'''
_FUNCTION = '''def {name}(loss_fn, logits, labels):
    """{purpose}"""
    {body}'''


class Adapter(NamedTuple):
    """Method calls to put after each operand and the result. In them, `{0}` stands for the logits."""

    name: str
    """Of the Cell or function, if one is needed: words with underscores."""
    purpose: str
    logits: str = ""
    labels: str = ""
    result: str = ""
    gradient: str = ""
    """For a primitive, which returns the loss and its gradient."""

    def claims(self, event: Event) -> tuple[Hashable, ...]:
        """The new names that the edits may need, unless the call can be rewritten in place."""
        logits = event.argument(0).site
        is_simple = logits is not None and isinstance(logits.node, ast.Name) and not self.gradient
        return () if is_simple else (((event.carrier or event).frame.source, self.name),)


def adapt_loss(event: Event, adapter: Adapter) -> list[Edit]:
    logits, labels = event.argument(0).site, event.argument(1).site
    if (logits is None or labels is None) and event.direct:
        return _by_function(event, adapter)
    if logits is None or labels is None:
        return _by_cell(event, adapter)
    call = event.site
    if adapter.gradient:
        parent = ancestors(call)[0]
        if not (
            isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Constant) and parent.slice.value == 0
        ):
            return _by_function(event, adapter)
        call = Site(call.source, parent)
    if "{0}" not in adapter.logits + adapter.labels + adapter.result:
        name, edits = "", call_method(logits, adapter.logits) if adapter.logits else []
    elif isinstance(logits.node, ast.Name | ast.Attribute) and can_be_dropped(logits) and "\n" not in logits.text:
        name, edits = logits.text, surround(logits, "", adapter.logits.format(logits.text))
    else:
        try:
            name, edits = hoist(logits, "logits")
        except CannotEdit:
            return _by_function(event, adapter)
        edits += replace(logits, name + adapter.logits.format(name))
    edits += call_method(labels, adapter.labels.format(name)) + surround(call, "", adapter.result.format(name))
    return _wrapped(event.site, edits)


def _wrapped(call: Site, edits: list[Edit]) -> list[Edit]:
    """Put each argument on a line of its own if the edits make a one-line call too long."""
    source, node = call
    start, end = source.span(node)
    added = sum(len(edit.content) - (edit.end - edit.start) for edit in edits if start <= edit.start <= end + 3)
    if node.lineno != node.end_lineno or node.keywords or len(source.line(node.lineno).rstrip()) + added <= MAX_LINE:
        return edits
    spans = [source.span(argument) for argument in node.args]
    gaps = list(
        zip(
            [source.span(node.func)[1], *(last for _, last in spans)],
            [*(first for first, _ in spans), end],
            strict=True,
        )
    )
    if [source.text[first:last].strip() for first, last in gaps] != ["(", ",", ")"] or enclosing(call, ast.JoinedStr):
        return edits
    newline = line_end(source, node.lineno) + indentation(source, node.lineno)
    inner = newline + indent_unit(source)
    texts = (f"({inner}", f",{inner}", f",{newline})")
    return edits + [Edit(source, first, last, text) for (first, last), text in zip(gaps, texts, strict=True)]


def _body(adapter: Adapter, loss: str, indent: str) -> str:
    logits, labels, result, gradient = (text.format("logits") for text in adapter[2:])
    call = f"{loss}(logits{logits}, labels{labels})"
    if gradient:
        return f"loss, gradient = {call}\n{indent}return loss{result}, gradient{gradient}"
    return f"loss = {call}\n{indent}return loss{result}" if result else f"return {call}"


def _defined(site: Site, template: str, wanted: str, **parts: str) -> tuple[str, list[Edit]]:
    """The name of a definition with this text, and the edits that add it unless an earlier fix did."""
    source = site.source
    for node in source.tree.body:
        name = getattr(node, "name", "")
        is_same = (
            name.startswith(wanted) and source.segment(node).split() == template.format(name=name, **parts).split()
        )
        if is_same and node.lineno < site.node.lineno:
            return name, []
    name = free_name(source.text, wanted)
    return name, define_above(site, template.format(name=name, **parts))


def _by_function(event: Event, adapter: Adapter) -> list[Edit]:
    call = event.site
    if call.node.keywords:
        raise CannotEdit
    name, edits = _defined(
        call, _FUNCTION, adapter.name, purpose=adapter.purpose, body=_body(adapter, "loss_fn", "    ")
    )
    callee, first = Site(call.source, call.node.func), call.source.start(call.node.args[0])
    end = call.source.span(callee.node)[1]
    gap = call.source.text[end:first]
    if gap.count("(") != 1 or ")" in gap:
        raise CannotEdit
    return [
        *edits,
        *surround(callee, f"{name}(", ""),
        Edit(call.source, end, first, "," + (gap.replace("(", "") or " ")),
    ]


def _by_cell(event: Event, adapter: Adapter) -> list[Edit]:
    carrier = event.carrier
    if carrier is None:
        raise CannotEdit
    given = carrier.argument(1 if len(carrier.args) > 1 else "loss_fn").site
    if given is None or adapter.gradient:
        raise CannotEdit
    cell, edits = spell_nn(carrier.frame, given, "Cell")
    wanted = adapter.name.title().replace("_", "")
    name, added = _defined(
        given, _CELL, wanted, cell=cell, purpose=adapter.purpose, body=_body(adapter, "self.loss_fn", " " * 8)
    )
    return edits + added + surround(given, f"{name}(", ")")
