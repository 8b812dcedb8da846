"""Giving a tensor another dtype: where its data is made, or where it is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.domain.faults import DtypeRefused
from msfix.edits.arguments import call_method, set_argument
from msfix.edits.imports import spell, spell_dtype
from msfix.edits.proposal import Proposal
from msfix.edits.splices import replace
from msfix.index.bindings import home_of, occurrences
from msfix.index.syntax import statement_of
from msfix.library.registry import DType
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

_NARROWED = {"float64": "float32", "int64": "int32"}
"""What NumPy and Python give when nothing is said, and what MindSpore's layers expect in its place."""
_TAKE_DTYPE = frozenset("zeros ones empty eye identity full array asarray arange linspace randint".split())  # noqa: SIM905


def retype(event: Event, trace: Trace) -> Iterator[Proposal]:
    """For a call that refuses a dtype, best first."""
    fault = event.fault
    if type(fault) is not DtypeRefused or fault.operand is None or fault.wanted is None or fault.key is None:
        return
    x, wanted = fault.operand, fault.wanted
    history = _history(x)
    is_default = _NARROWED.get(x.dtype_name or "") == wanted and not any(map(_asks_for_dtype, history))
    for step in history:
        others = trace.at(step) if step.direct and type(step.node) is ast.Call else []
        if others and all(getattr(other.result, "dtype_name", None) == x.dtype_name for other in others):
            is_safe = is_default and all(_only_fails(other) for other in others)
            yield from _at_source(
                step, wanted, unsafe=not is_safe or (step.api != "ms.Tensor" and _has_other_readers(step))
            )
    site = event.argument(fault.key).site
    if site is not None and event.argument(fault.key).value is x:
        dtype, imports = spell_dtype(site, wanted)
        yield Proposal(f"cast it to {wanted}", [*call_method(site, f".astype({dtype})"), *imports], unsafe=True)


def _history(x: Tensor) -> list[Event]:
    """The calls through which the tensor has had its dtype, nearest first."""
    found: list[Event] = []
    while x.source is not None and len(found) < 50:
        found.append(x.source)
        earlier = [each for each in x.source.inputs if each.dtype_name == x.dtype_name]
        if not earlier or _asks_for_dtype(x.source):
            break
        x = earlier[0]
    return found


def _asks_for_dtype(event: Event) -> bool:
    given = (*event.args, *event.kwargs.values(), *(event.made.args if event.made else ()))
    is_named = event.parameters is not None and "dtype" in event.parameters.names and event.argument("dtype").given
    return is_named or "dtype" in event.kwargs or DType in map(type, given)


def _only_fails(made: Event) -> bool:
    """Whether the program that runs this call goes on to a refused dtype, so that no working one is changed."""
    faults = (each.fault for each in made.root.faults if each.proven)
    refused = (fault.operand for fault in faults if type(fault) is DtypeRefused and fault.operand is not None)
    return made.root.alone or any(step.node is made.node for x in refused for step in _history(x))


def _has_other_readers(made: Event) -> bool:
    """Of the variable that an array is put in, beyond the one statement that hands it on."""
    statement = statement_of(made.site).node
    target = statement.targets[0] if type(statement) is ast.Assign else None
    home = home_of(made.site, target.id) if type(target) is ast.Name else None
    if target is None or home is None:
        return False
    reads = (
        Site(home.source, node) for node in occurrences(home, getattr(target, "id", "")) if type(node.ctx) is ast.Load
    )
    return len({statement_of(site).node for site in reads} - {statement}) > 1


def _at_source(step: Event, wanted: str, *, unsafe: bool) -> Iterator[Proposal]:
    description, given = f"make the data {wanted}", step.argument("dtype") if step.parameters else None
    if step.api == "ms.Tensor" and given is not None:
        dtype, imports = spell_dtype(step.site, wanted)
        edits = replace(given.site, dtype) if given.site else set_argument(step.site, "dtype", dtype)
        yield Proposal(description, [*edits, *imports], unsafe)
    elif step.api.startswith("np.") and not step.inputs and given is not None and not given.given:
        dtype, imports = spell(step.site, f"numpy.{wanted}")
        takes_dtype = step.api.rpartition(".")[2] in _TAKE_DTYPE and wanted in _NARROWED.values()
        edits = set_argument(step.site, "dtype", dtype) if takes_dtype else call_method(step.site, f".astype({dtype})")
        yield Proposal(description, [*edits, *imports], unsafe)
