"""How Cells run: whether they train, in which precision, and on which device and in which mode.

`self.training` is known only while the Cells that `set_train` was called on all agree.
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from msfix.domain.values import Instance, part_of
from msfix.interpreter.machine import Call, Machine
from msfix.interpreter.stores import store_somewhere
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, is_int


def set_mode(call: Call, cell: Value, training: Value) -> None:
    machine, state = call.machine, call.machine.layers
    mode = training if type(training) is bool and not machine.conditions.conditional else None
    state.last_mode_time = machine.heap.tick()
    state.modes = {other: (old if old is mode else None, time) for other, (old, time) in state.modes.items()}
    if type(cell) is Instance:
        state.modes[cell] = mode, state.last_mode_time
    if mode is not False:
        state.default_mode = None  # a child that is called on its own may be in either mode
    if mode is not state.mode:
        state.mode = None
    if "training" in machine.coverage.fields:  # the project stores it too
        store_somewhere(call.frame, part_of(cell), "training", Unknown())


def mode_of(machine: Machine, cell: Instance) -> Value:
    state = machine.layers
    mode = state.modes[cell][0] if cell in state.modes else state.mode if state.depth else state.default_mode
    return Unknown() if mode is None else mode


def in_mode(cell: Instance, call: Call, run: Callable[[Instance, Call], Value]) -> Value:
    """Run a Cell in its own mode, or else in that of the Cell that calls it, if it may be its child."""
    state = call.frame.machine.layers
    outer, time = (state.mode if state.depth else state.default_mode), state.last_mode_time
    if cell in state.modes:
        state.mode = state.modes[cell][0]
    else:
        state.mode = outer if outer is False or (cell.born < time and not _is_global(call)) else None
    state.depth += 1
    precision = state.precision
    state.precision = call.frame.machine.process.precisions.get(cell, precision)
    try:
        return run(cell, call)
    finally:
        state.depth -= 1
        state.precision = precision
        state.mode = outer if time == state.last_mode_time else None


def _is_global(call: Call) -> bool:
    callee = getattr(call.node, "func", None)
    return type(callee) is ast.Name and call.frame.parent is not None and callee.id not in call.frame.vars


@special("nn.Cell.set_train")
def _set_train(call: Call) -> Value:
    set_mode(call, call.args[0], call.get(1, "mode", True))
    return call.args[0]


@special("ms.set_context ms.set_device")
def _set_context(call: Call) -> None:
    process, heap = call.machine.process, call.machine.heap
    if call.machine.root.alone:
        return
    is_sure = not call.machine.conditions.conditional
    before = process.device, process.mode
    if (device := call.get(0, "device_target")) is not None:
        process.device = device if type(device) is str and (is_sure or device == process.device) else "?"
    if "mode" in call.kwargs or call.loose:
        mode = call.kwargs.get("mode")
        process.mode = int(mode) if is_int(mode) and (is_sure or mode == process.mode) else None
        process.compiles = process.compiles or process.mode != 1
    if before != (process.device, process.mode):
        heap.summaries.clear()
