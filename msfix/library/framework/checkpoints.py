"""Saving and loading parameters, by their names and shapes."""

from __future__ import annotations

import math

from msfix.domain.faults import CheckpointMismatch
from msfix.domain.values import DictValue
from msfix.interpreter.escape import run_callbacks
from msfix.interpreter.machine import Call
from msfix.interpreter.recording import fail
from msfix.library.checks.parameters import named_parameters
from msfix.library.python.paths import NOWHERE, absolute, text_of
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, are_ints, show_shape
from msfix.shapes.tensor import Tensor
from msfix.source.checkpoints import SUFFIXES


def _path(call: Call, value: Value) -> str | None:
    text = text_of(value)
    path = text and absolute(call, text if text.endswith(SUFFIXES) else text + ".ckpt")
    return path if path and not path.startswith(NOWHERE) else None


@special("ms.save_checkpoint")
def _save(call: Call) -> None:
    run_callbacks(call)
    path, machine = _path(call, call.get(1, "ckpt_file_name")), call.machine
    is_plain = len(call.args) + len(call.kwargs) == 2 and not machine.heap.branch_start and path is not None
    found = named_parameters(call.frame, call.get(0, "save_obj")) if is_plain else {}
    machine.process.saved[path] = {name: x.shape for name, x in found.items()}


@special("ms.load_checkpoint")
def _load(call: Call) -> Value:
    run_callbacks(call)
    path, network, machine = _path(call, call.get(0, "ckpt_file_name")), call.get(1, "net"), call.machine
    saved = machine.process.saved
    has_filter = len(call.args) > 2 or not call.kwargs.keys() <= {"ckpt_file_name", "net", "format", "strict_load"}
    if path is None or None in saved or has_filter or machine.root.alone:
        return Unknown()
    if machine.process.may_have_written(path):
        return Unknown()
    is_rewritten = any(event.api.endswith("ModelCheckpoint") for event in machine.root.events if event.constructs)
    shapes = saved[path] if path in saved else {} if is_rewritten else machine.workspace.checkpoint(path)
    if not shapes:
        return Unknown()
    loaded = machine.heap.new_dict({name: Tensor(shape) for name, shape in shapes.items()})
    loaded.open = True
    _compare(call, "ms.load_checkpoint", network, loaded)
    return loaded


@special("ms.load_param_into_net")
def _load_into(call: Call) -> Value:
    _compare(call, "ms.load_param_into_net", call.get(0, "net"), call.get(1, "parameter_dict"))
    return Unknown()


def _compare(call: Call, api: str, network: Value, loaded: Value) -> None:
    if type(loaded) is not DictValue or not loaded.items:
        return
    for name, own in named_parameters(call.frame, network).items():
        stored = loaded.items.get(name)
        theirs, ours = stored.shape if type(stored) is Tensor else None, own.shape
        if not (theirs and ours and are_ints(theirs) and are_ints(ours)) or theirs == ours:
            continue
        if len(theirs) == len(ours) or math.prod(theirs) != math.prod(ours):  # trailing 1s may be dropped
            message = f"`{name}` is {show_shape(theirs)} in the checkpoint, but {show_shape(ours)} in the network"
            fail(call, api, CheckpointMismatch(message))
            return
