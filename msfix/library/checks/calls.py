"""Checking one call against the generated tables, and giving its results their dtypes."""

from __future__ import annotations

import ast

from msfix.catalogue.versions import TARGET
from msfix.domain.events import Event
from msfix.domain.faults import BadArgument, DtypeRefused, NoKernel
from msfix.domain.scopes import External
from msfix.interpreter.machine import Call
from msfix.library.checks import arguments, dtype_cases, dtype_rules, dtype_table
from msfix.library.checks.dtype_table import Outcome
from msfix.library.checks.tokens import Token, dtype_name
from msfix.library.registry import DType
from msfix.shapes.dims import Value
from msfix.shapes.faults import Fault
from msfix.shapes.tensor import Tensor


def check_constructor(event: Event, call: Call) -> Fault | None:
    """A refusal that waits for the layer's first call is kept for it."""
    if call.loose:
        return None
    event.given = arguments.tokens_of(call), tuple(call.kwargs)
    found = arguments.verdict(event.api, *event.given, TARGET.get())
    event.is_checked, event.verdict = found.is_measured, found
    fault = arguments.refusal(event, call, found)
    if type(fault) is BadArgument and fault.is_late:
        event.postponed = fault
        return None
    return fault


def check_call(event: Event, call: Call, result: Value) -> Fault | None:
    """Of a function, a method or a layer, whose shape function gave `result`."""
    if call.loose:
        return None
    api, made, target = event.api, event.made, TARGET.get()
    if api in dtype_rules.CONVERSIONS:
        event.is_checked = True
        name_dtypes(result, (dtype_rules.in_mindspore(event),))
        return _conversion_fault(event)
    tokens, keywords = arguments.tokens_of(call), tuple(call.kwargs)
    found = arguments.verdict(api if made is None else api + "()", tokens, keywords, target)
    fault = None
    if found.refused is not None and not _is_reflected(event):
        fault = arguments.refusal(event, call, found)
    elif found.axes:
        fault = arguments.missing_axis(event, event, found)
    if made is not None and fault is None:
        fault = made.postponed or (
            arguments.missing_axis(event, made, made.verdict) if made.given and made.verdict.axes else None
        )
    if fault := fault or dtype_cases.refusal(event):
        return fault
    outcome = dtype_table.NO_OUTCOME
    if made is None or made.given is not None:
        outcome = dtype_table.outcome(api, (tokens, keywords), made and made.given, target)
    names = outcome.results or (dtype_rules.in_mindspore(event),)
    if type(event.node) is ast.AugAssign and names[0] != tokens[0][1]:
        return None  # whether it works in place, and so keeps its dtype, differs between releases
    if call.machine.process.recasts:
        names = _recast(event, call, names)
    event.is_checked = bool(outcome.results or outcome.is_refused or (names[0] and found.is_measured))
    name_dtypes(result, names)
    return _dtype_fault(event, call, outcome, tokens) if outcome.is_refused or outcome.lacks_kernel else None


def _is_reflected(event: Event) -> bool:
    """`array + x` is NumPy's to work out."""
    return ".__" in event.api and (type(event.args[0]) is not Tensor or event.args[0].numpy)


def name_dtypes(result: Value, names: tuple[str | None, ...]) -> None:
    if type(result) is Tensor:
        result.typed(names[0] if len(names) == 1 else None)
    elif type(result) is tuple and len(names) in (1, len(result)):
        for at, item in enumerate(result):
            name_dtypes(item, names[at : at + 1] or names)


def _recast(event: Event, call: Call, names: tuple[str | None, ...]) -> tuple[str | None, ...]:
    """Under `to_float` or AMP a layer computes in the precision that it was given, if that is known."""
    if event.role == "convert" or event.api.startswith("dataset.") or not (event.made or call.machine.layers.depth):
        return names
    precision = call.machine.process.precisions.get(event.callee, call.machine.layers.precision)
    if event.role in ("dense", "conv"):
        return (precision,)
    return tuple(name if name is None or "float" not in name or name == precision else None for name in names)


def _conversion_fault(event: Event) -> Fault | None:
    dtype = event.argument("dtype").value if event.api == "ms.Tensor" else None
    is_pythons = type(dtype) is External and dtype.name in ("builtins.float", "builtins.int")
    if not (isinstance(dtype, int | float | str) or is_pythons or (type(dtype) is DType and dtype.is_numpy)):
        return None
    key = 1 if len(event.args) > 1 else "dtype"
    if isinstance(dtype, int | float):
        message = "Tensor takes its data and then a dtype, not sizes; for a given shape, use ops.zeros or ops.randn"
        return BadArgument(message, call=event, key=key, reason="size")
    name = dtype_name(dtype)
    message = "`dtype` of Tensor must be one of MindSpore's own"
    return BadArgument(message, call=event, key=key, reason="dtype", choices=(name,) if name else ())


def _dtype_fault(event: Event, call: Call, outcome: Outcome, tokens: tuple[Token, ...]) -> Fault | None:
    shown = " and ".join(
        name
        for kind, detail in tokens
        if kind.startswith(("tensor", "unranked", "dtype"))
        for name in (detail if type(detail) is tuple else (detail,))
        if name
    )
    if outcome.lacks_kernel:
        process = call.machine.process
        if process.device is None:
            call.machine.root.cpu_only.add(event.node)
        if process.device != "CPU" or process.compiles or process.mode is None:
            return None
        if not outcome.is_refused:
            return NoKernel(f"{event.api} has no CPU kernel" + (f" for {shown}" if shown else ""))
    if type(event.node) is ast.AugAssign or _is_reflected(event) and type(event.args[0]) is Tensor:
        return None
    operand, wanted, key = None, None, None
    if outcome.repair is not None:
        key, arrived, wanted = outcome.repair
        value = event.args[key] if isinstance(key, int) else event.kwargs[key]
        items = value if type(value) is tuple else (value,)
        operand = next((x for x in items if type(x) is Tensor and x.dtype_name == arrived), None)
    message = f"{event.api} does not take {shown or 'these dtypes'}"
    if operand is not None:
        message += f"; it needs {wanted}" + (f" in place of {operand.dtype_name}" if " and " in shown else "")
    return DtypeRefused(message, key=key, operand=operand, wanted=wanted, is_about_precision=outcome.is_about_precision)
