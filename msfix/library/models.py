"""Which model runs a call of a name outside the project. It is chosen once for each name."""

from __future__ import annotations

from collections.abc import Callable

from msfix.catalogue import lookup
from msfix.domain.faults import NotCallable
from msfix.domain.scopes import External
from msfix.index.expectations import SWALLOWS
from msfix.interpreter.machine import Call
from msfix.interpreter.recording import fail
from msfix.interpreter.summaries import summarised_layer
from msfix.library import tensors
from msfix.library.externals import external
from msfix.library.framework import cells, layers
from msfix.library.python import numbers, process, stdlib
from msfix.library.registry import APIS
from msfix.library.shape_calls import record_plain, signature_fault
from msfix.library.signatures import check_call
from msfix.shapes.dims import Value, is_int, traced

Model = Callable[[Call], Value]
_METHODS = ("nn.Cell.", "ops.Primitive.", "data.Dataset.")
"""Of MindSpore's objects, though the catalogue has no signatures under these names."""


def model_of(callee: External) -> Model:
    name = callee.name
    api = APIS.get(name)
    special = api.handler if api is not None and api.form == "special" else None
    if special is not None and (callee.framework or name.startswith(_METHODS)) and not name.endswith(".__init__"):
        special = _recorded(name.replace("data.Dataset", "dataset.Dataset"), special)
    if not callee.framework:
        return special or _outside_mindspore(callee)
    kind = lookup.kind(name)
    if kind == "module":
        return lambda call: fail(call, name, NotCallable(f"{name} is a module, and cannot be called", what="module"))
    if kind in ("cell", "primitive") and special is None:
        return lambda call: summarised_layer(callee, call, layers.construct)
    if kind == "class" and special is None and name not in ("ms.Tensor", "ms.Parameter"):
        return lambda call: layers.construct(callee, call)
    if name.endswith(".__init__"):
        base = external(name.removesuffix(".__init__"), True)
        return lambda call: layers.initialise_base(base, call)
    return _checked(name, kind == "method" or name.startswith("Tensor."), special)


def _checked(name: str, is_method: bool, special: Model | None) -> Model:
    """A function or method of MindSpore's, whose signature is known."""

    def run(call: Call) -> Value:
        if (call.offset or not is_method) and name not in call.frame.machine.process.patched:
            fault = signature_fault(check_call, name, call, int(is_method))
            if fault is not None:
                return layers.refuse(name, call, fault)
        return tensors.call_function(name, call) if special is None else special(call)

    return run


def _outside_mindspore(callee: External) -> Model:
    name = callee.name
    if name.startswith(SWALLOWS) and not name.startswith("contextlib."):
        return process.expect_failure
    if name.startswith(("np.", "ndarray.")):
        return lambda call: _call_numpy(name, call)
    if name.startswith("any."):
        return lambda call: tensors.call_portable(name[4:], call)
    return lambda call: stdlib.call_other(callee, call)


def _call_numpy(name: str, call: Call) -> Value:
    result = numbers.numpy_scalar(name, call)
    if is_int(result) and call.machine.detailed:
        return traced(result, "numpy", result, 1)
    return tensors.call_function(name, call) if result is None else result


def _recorded(api: str, model: Model) -> Model:
    def run(call: Call) -> Value:
        event = record_plain(api, call)
        if api.startswith("nn.Cell.") and call.args:
            cells.run_overrides(call, call.args[0])
        event.result = model(call)
        return event.result

    return run
