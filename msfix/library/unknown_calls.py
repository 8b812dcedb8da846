"""Calls of what is not known, where only the name of the method says anything."""

from __future__ import annotations

import ast

from msfix.domain.values import part_of
from msfix.index.expectations import is_assertion_of_failure
from msfix.interpreter.escape import call_unknown, lose_modules, note_shown, opaque, run_escaped, run_method_somewhere
from msfix.interpreter.machine import Call
from msfix.interpreter.private_names import attribute_name
from msfix.interpreter.recording import note_recast
from msfix.interpreter.signals import Raised
from msfix.library import tensors
from msfix.library.checks import misuse
from msfix.library.checks.tokens import dtype_name
from msfix.library.framework import cells
from msfix.library.python import process
from msfix.library.shape_calls import UnmodelledMethod, record_plain
from msfix.shapes.dims import Unknown, Value

_READS_ONLY = frozenset(
    """info debug warning warn error critical exception log _log write format set_data set_train set_grad to_float
    recompute shard set_comm_fusion trainable_params get_parameters parameters_dict parameters_and_names cells_and_names
    cells name_cells init_parameters_data update_parameters_name set_dtype asnumpy startswith endswith find split lower
    upper strip original_args join items keys values get copy index count""".split()  # noqa: SIM905
)
"""Methods of MindSpore, logging and Python's own types that change no shape in their receiver or arguments."""


def call_other(callee: Value, call: Call) -> Value:
    function = getattr(call.node, "func", None) if call.direct else None
    method = attribute_name(function) if type(function) is ast.Attribute else ""
    if type(callee) is UnmodelledMethod:
        record_plain(callee.api, call).callee = callee.owner
    if method == "to_float":
        note_recast(call.machine, None, dtype_name(call.get(0, "dst_type")))
    if method in ("set_dtype", "half", "add_flags", "add_flags_recursive"):
        note_recast(call.machine)
    if not isinstance(callee, Unknown) and (result := misuse.call_of_value(callee, call)) is not None:
        return result
    if method == "size" and (result := tensors.call_size(call)) is not None:
        return result
    if not method or not isinstance(callee, Unknown):
        return call_unknown(callee, call)
    if is_assertion_of_failure(method):
        return process.expect_failure(call)
    if method in ("exception", "add_done_callback"):  # of a future, which then keeps its function's failure
        run_escaped(call, [callee], may_fail=True)
    if method in ("exec_module", "load_module", "run_path", "run_module"):  # of `importlib` and `runpy`
        lose_modules(call.frame)
    if method == "skipTest":
        raise Raised
    if method == "setattr":  # of pytest's `monkeypatch`
        process.patch_by_path(call)
    if cells.call_on_any_cell(callee, method, call):
        return part_of(callee)
    run_method_somewhere(call, callee, method)
    if method not in _READS_ONLY or (method == "join" and not call.args):  # with no argument, it waits for a thread
        return call_unknown(callee, call)
    note_shown(call.machine, [*call.args, *call.kwargs.values()])
    result = part_of(callee, *call.args) if callee.reach else opaque(call)
    result.by_install = result.by_install or callee.by_install
    return result
