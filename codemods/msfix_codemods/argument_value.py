from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import chain

from msfix.codemod import (
    Diagnostic,
    Edit,
    Event,
    Proposal,
    Site,
    Tensor,
    Trace,
    dialects,
    one_slip_from,
    quoted,
    replace,
    rule,
    spell,
    spell_dtype,
    surround,
)
from msfix_codemods._common import detail, message_of


@rule(faults="argument")
def argument_value(event: Event, trace: Trace) -> Diagnostic:
    """An argument is of the wrong kind, out of range, not one of the choices, or an axis that the tensor lacks.

    What each parameter accepts is measured on MindSpore itself. The default fix is a conversion that loses nothing:
    `64.0` to `64`, `/` to `//` where it divides, `1` to `1.0` or `True`, a list to a tuple, `"MEAN"` to `"mean"`, or
    NumPy's dtype to MindSpore's. A string that is one slip from a choice gets that as an unsafe fix.

    ```python
    nn.Dense(128 / 2, 4)
    ```

    becomes

    ```python
    nn.Dense(128 // 2, 4)
    ```
    """
    call = detail(event, "call")
    site = call.argument(detail(event, "key")).site or call.site
    return Diagnostic(
        site,
        message_of(event),
        fixes=lambda: chain(_fixes(event, call, trace), dialects.counterpart_fixes(call, trace)),
        holds_for_any_input=True,
    )


def _fixes(event: Event, call: Event, trace: Trace) -> Iterator[Proposal]:
    key, reason, accepted = (detail(event, name) for name in ("key", "reason", "accepted"))
    value, site, _ = call.argument(key)
    if site is None or trace.has_other_callee(call):
        return
    values = [other.argument(key).value for other in trace.at(call)]
    is_literal = isinstance(site.node, ast.Constant)
    if reason == "dtype":
        for name in detail(event, "choices"):
            text, imports = spell_dtype(site, name)
            yield Proposal(f"use {text}", [*replace(site, text), *imports])
    elif reason in ("other-case", "other-word") and is_literal:
        if meant := one_slip_from(site.node.value, detail(event, "choices")):
            yield Proposal(
                f"use {meant!r}", replace(site, quoted(site.source, meant, site.node)), reason == "other-word"
            )
    elif reason.endswith("-float") or reason == "fraction":
        yield from _as_int(site, values, accepted)
    elif (
        reason in ("int", "zero")
        and is_literal
        and "bool" in accepted
        and value in (0, 1)
        and not _takes_floats(accepted)
    ):
        yield Proposal(f"use {bool(value)}", replace(site, str(bool(value))))
    elif (
        reason in ("int", "zero")
        and is_literal
        and {0: "zero-float", 1: "one-float"}.get(site.node.value, "large-float") in accepted
    ):
        yield Proposal("write it as a float", replace(site, f"{site.node.value}.0"))
    elif reason.endswith("-list") and {reason.replace("list", "tuple")} <= accepted | {"nested-tuple"}:
        yield Proposal("use a tuple", _as_tuple(site))
    elif reason == "array" and all(type(each) is Tensor and each.numpy for each in values):
        text, imports = spell(site, "mindspore.Tensor")
        yield Proposal("make it a Tensor", [*surround(site, f"{text}(", ")"), *imports])


def _takes_floats(accepted: frozenset[str]) -> bool:
    return "fraction" in accepted


def _as_int(site: Site, values: Sequence[object], accepted: frozenset[str]) -> Iterator[Proposal]:
    known = [value for value in values if isinstance(value, int | float)]
    if "int" not in accepted or any(value % 1 for value in known):
        return
    node = site.node
    if isinstance(node, ast.Constant):
        yield Proposal("write it as an int", replace(site, str(int(known[0]))))
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and not _has_floats(node):
        at = site.source.text.index("/", site.source.span(node.left)[1])
        yield Proposal("divide with //", [Edit(site.source, at, at, "/")], unsafe=not known)
    elif known:
        yield Proposal("convert it with int()", surround(site, "int(", ")"))


def _has_floats(division: ast.BinOp) -> bool:
    parts = (part for side in (division.left, division.right) for part in ast.walk(side))
    return any(isinstance(part, ast.Div) or isinstance(getattr(part, "value", None), float) for part in parts)


def _as_tuple(site: Site) -> list[Edit]:
    lists = [node for node in (site.node, *getattr(site.node, "elts", ())) if isinstance(node, ast.List)]
    if site.node not in lists:
        return surround(site, "tuple(", ")")
    edits = []
    for node in lists:
        start, end = site.source.span(node)
        needs_comma = len(node.elts) == 1 and not site.source.text[start : end - 1].rstrip().endswith(",")
        edits += [Edit(site.source, start, start + 1, "("), Edit(site.source, end - 1, end, "," * needs_comma + ")")]
    return edits
