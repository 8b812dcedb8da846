"""Attributes, methods and operators of tensors, and of unknowns that are used like them."""

from __future__ import annotations

import ast
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.faults import SizeCalled
from msfix.domain.scopes import Function, Scope
from msfix.domain.values import Bound, Instance, ListValue, NothingReturned, objects_in, part_of
from msfix.interpreter.escape import calling_back, lose_scope, note_handed_over, opaque, run_callbacks, run_escaped
from msfix.interpreter.machine import Call, Frame, make_event
from msfix.interpreter.recording import note_caveat, note_recast, record_fault
from msfix.interpreter.stores import note_written, objects_behind, store_field
from msfix.library.checks import misuse
from msfix.library.checks.dtype_rules import in_numpy
from msfix.library.checks.tokens import dtype_name
from msfix.library.externals import external, find_api
from msfix.library.registry import APIS, DType, is_compound_dtype, special
from msfix.library.shape_calls import conclude, new_event, plain, run_shape_function, tensors_in
from msfix.library.signatures import foreign_method
from msfix.shapes.axes import element_count
from msfix.shapes.compact import compact
from msfix.shapes.dims import Unknown, Value, is_int, unknown
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor

_PORTABLE_METHODS = frozenset(
    {
        "view",
        "reshape",
        "flatten",
        "permute",
        "transpose",
        "swapaxes",
        "expand_dims",
        "unsqueeze",
        "astype",
        "mean",
        "sum",
    }
)
"""These give one shape in MindSpore, NumPy and PyTorch, wherever they run at all."""
_NUMBERS_AND_TENSORS = frozenset(
    """weight bias gamma beta embedding_table moving_mean moving_variance dtype ndim name in_channels out_channels
    in_features out_features num_features kernel_size stride group groups has_bias padding_idx requires_grad
    __name__ __class__""".split()  # noqa: SIM905
)
"""On MindSpore's own objects, no layer or config is reached through these attributes."""
_RESHAPE_IN_PLACE = (
    "Tensor.resize",
    "Tensor.set_",
    "Tensor.squeeze",
    "Tensor.t_",
    "Tensor.transpose",
    "Tensor.unsqueeze",
)
_NAMESPACES = frozenset({"__dict__", "__globals__", "f_globals", "f_locals"})


@compact
class ShapeOf(Unknown):
    """The shape of a tensor whose rank is not known."""

    of: Tensor


def shape_of(value: Value) -> Value:
    if type(value) is not Tensor and not isinstance(value, Unknown):
        return Unknown()
    x = tensor(value)
    if x.shape is not None:
        return x.shape
    shape = ShapeOf()
    shape.of, shape.why = x, getattr(value, "why", None)
    return shape


def rank_of(value: Value) -> Value:
    return len(value.shape) if type(value) is Tensor and value.shape is not None else Unknown()


def dtype_of(value: Value) -> DType:
    if type(value) is not Tensor or value.foreign:
        return DType(None, getattr(value, "dtype", None))
    return DType(value.dtype_name, value.dtype, is_numpy=value.numpy)


def tensor_member(frame: Frame, node: Any, x: Tensor, name: str) -> Value:
    if name == "shape":
        return shape_of(x)
    if name == "ndim":
        return rank_of(x)
    if name == "dtype":
        return dtype_of(x)
    if name == "size":
        frame.machine.layers.size_reads[node] = x
        return Unknown() if x.foreign else element_count(x)
    if x.foreign:
        return Bound(external(f"any.{name}"), (x,)) if name in _PORTABLE_METHODS else Unknown()
    api = f"ndarray.{name}" if x.numpy else f"Tensor.{name}"
    if name == "T":
        return call_function(api, Call(frame, node, (x,), {}, False))
    if name == "data" and not x.numpy:
        return x
    if find_api(api) or (not x.numpy and lookup.kind(api) == "method"):
        return Bound(external(api, not x.numpy), (x,))
    if not x.numpy and type(node) is ast.Attribute and (fault := foreign_method("Tensor", name)):
        record_fault(make_event(api, frame, node, (x,), {}), fault)
    return Unknown()


def unknown_member(frame: Frame, node: Any, owner: Unknown, name: str) -> Value:
    if type(owner) is NothingReturned:
        return misuse.read_from_nothing(frame, node, owner, name)
    if name == "shape" and not owner.by_install:
        return shape_of(owner)
    if name in _PORTABLE_METHODS:
        return Bound(external(f"any.{name}"), (owner,))
    if name == "size":
        frame.machine.layers.size_reads[node] = owner
    if name in _NAMESPACES:
        if frame.machine.process.tables.get("sys.modules") in owner.reach:
            note_caveat(frame, node, alters_python=True)
        for scope in owner.reach:
            if isinstance(scope, Scope):
                lose_scope(frame, scope)
    found = owner.derive()
    found.read_from = owner
    if found.reach and name in _NUMBERS_AND_TENSORS and not _holds_object(frame, owner, name):
        found.reach = ()
    return found


def call_function(api: str, call: Call) -> Value:
    """A modelled function or method, whose signature is already checked."""
    model = APIS.get(api) or find_api(api)
    if model is None:
        return _unmodelled(api, call)
    if call.args and (api.endswith("_") and not api.endswith("__") or api.startswith("ops.assign")):
        note_written(call.frame, call.args[0])
    if model.needs_tensor and call.args and not call.frame.machine.conditions.conditional:
        mark_as_tensor(call.args[0])
    event = new_event(model.name, model.role, call)
    result = run_shape_function(event, model.handler, call, on_mindspore=not model.is_numpy)
    if model.is_numpy:
        if Function in map(type, (*call.args, *call.kwargs.values())):
            run_callbacks(call)
        if type(result) is Tensor and result.shape is None and not result.tail and not result._axes:
            return unknown((call.frame.source, call.node))  # which spares following it through data processing
        name = None if call.loose or type(result) is not Tensor else in_numpy(event)
        for x in tensors_in(result):
            x.typed(name).numpy = True
    return result


def call_portable(method: str, call: Call) -> Value:
    """A method of something that may be any library's tensor. The result is as undecided as the receiver."""
    model = find_api(f"Tensor.{method}")
    assert model is not None
    result = run_shape_function(new_event(model.name, model.role, call), model.handler, call, on_mindspore=False)
    if type(result) is Tensor:
        result.foreign = True
        if method == "astype":
            result.typed(dtype_name(call.get(1, "dtype")))
    return result


def mark_as_tensor(value: Value) -> None:
    """A MindSpore layer took the value, so it and what it was made from by methods are MindSpore's tensors."""
    while type(value) is Tensor and value.foreign and value.source is not None and value.source.api != "join":
        value.foreign = False
        value = value.source.args[0]
    if isinstance(value, Unknown):
        value.used_as_tensor = True


def call_size(call: Call) -> Value:
    """`x.size(...)` as PyTorch means it. Returns None if the call is something else."""
    node = call.node
    owner = call.machine.layers.size_reads.get(node.func) if call.direct and type(node) is ast.Call else None
    if owner is None or (type(owner) is Tensor and owner.numpy) or call.loose:
        return None
    index = call.get(0, "dim")
    result = shape_of(owner) if index is None else _size_along(tensor(owner), index)
    event = call.with_receiver(owner).event("Tensor.size")
    record_fault(event, SizeCalled("`size` is the number of elements in MindSpore, and cannot be called"))
    return result


def _size_along(x: Tensor, index: Value) -> Value:
    try:
        return x.axis(index) if is_int(index) else Unknown()
    except Undecided:
        return Unknown()


def operate(frame: Frame, node: Any, method: str, operands: tuple[Value, ...]) -> Value:
    first = operands[0]
    deciding = operands
    if method == "__getitem__":
        index, deciding = operands[1], (first,)
        if type(first) is not Tensor:
            return _item_of_shape(first, index) if type(first) is ShapeOf else part_of(first, index)
        if type(index) is ListValue:
            operands = (first, (index,))  # one index of rows, which must not become one index for each axis
        elif type(index) is Unknown and index.is_count:
            operands = (first, 0)  # any row has the shape of the first
    call = Call(frame, node, operands, {}, type(node) is ast.BinOp)
    is_foreign = False
    for x in deciding:
        if type(x) is Tensor:
            if not (x.numpy or x.foreign):
                return call_function("Tensor." + method, call)
            is_foreign = is_foreign or x.foreign
        elif type(x) is NothingReturned and Tensor not in map(type, deciding):
            return misuse.computed_with_nothing(frame, node, x)
    if is_foreign:
        return call_portable(method, call) if find_api("Tensor." + method) else Unknown()
    result = call_function("ndarray." + method, call)
    if type(result) is Tensor and method != "__getitem__" and _has_unknown(operands):
        result.numpy, result.foreign, result.dtype, result.dtype_name = False, True, None, None
    return result


def _has_unknown(operands: tuple[Value, ...]) -> bool:
    return isinstance(operands[0], Unknown) or isinstance(operands[-1], Unknown)


def _item_of_shape(shape: ShapeOf, index: Value) -> Value:
    x = shape.of
    if x.shape is not None and type(index) is slice and all(p is None or is_int(p) for p in (index.start, index.stop)):
        return x.shape[index] if index.step is None else Unknown()
    if type(index) is not slice or index.step is not None:
        return _size_along(x, index)
    if index.start is None and is_int(index.stop) and 0 <= index.stop <= 2:
        return tuple(_size_along(x, at) for at in range(index.stop)) if len(x.tail) >= index.stop else Unknown()
    if index.stop is None and is_int(index.start) and -len(x.tail) <= index.start < 0:
        return x.tail[index.start :]
    return shape.derive()


def unpack(frame: Frame, value: Value, count: int) -> list[Value] | None:
    """`b, c, h, w = x.shape` proves the rank. A graph ignores further items, so there `b, c` may be of an image."""
    if type(value) is not ShapeOf or (count < 3 and frame.graph is not None):
        return None
    x = value.of
    try:
        shape = x.ranked(count)
    except Undecided:
        return None
    if not frame.machine.heap.branch_start and not frame.machine.conditions.tolerated:
        x.shape = x.tail = shape
    return list(shape)


@special("ops.shape ops.Shape.__call__")
def _shape(call: Call) -> Value:
    return shape_of(call.args[-1]) if call.args else Unknown()


@special("ops.rank ops.Rank.__call__ Tensor.dim Tensor.ndimension")
def _rank(call: Call) -> Value:
    return rank_of(call.args[-1]) if call.args else Unknown()


@special("ops.dtype ops.DType.__call__")
def _dtype(call: Call) -> Value:
    return dtype_of(call.args[-1] if call.args else None)


@special("np.dtype")
def _describe_dtype(call: Call) -> Value:
    return DType(None, "compound", is_numpy=True) if is_compound_dtype(plain(call.get(0, "dtype"))) else opaque(call)


@special("ops.size ops.numel ops.Size.__call__ Tensor.numel Tensor.nelement")
def _count(call: Call) -> Value:
    return element_count(call.args[-1]) if call.args and type(call.args[-1]) is Tensor else Unknown()


@special("Tensor.tolist ndarray.tolist")
def _to_list(call: Call) -> Value:
    x = call.get(0)
    if type(x) is Tensor and x.shape and is_int(x.shape[0]) and x.shape[0] <= 1024:
        return call.machine.heap.new_list([Unknown() for _ in range(x.shape[0])])
    return Unknown()


@special("Tensor.set_data Tensor.assign_value Tensor.set_dtype")
def _set_data(call: Call) -> Value:
    """`assign_value`, and `set_data` with `slice_shape`, may give the tensor another shape."""
    x, method = call.get(0), getattr(getattr(call.node, "func", None), "attr", "")
    if method != "set_data" and type(x) is Tensor:
        x.dtype = x.dtype_name = None
        note_recast(call.machine)
    if call.get(2, "slice_shape", False) is not False or method == "assign_value":
        replace_data(call.frame, call.get(0), call.get(1, "data"))
    return call.get(0)


def replace_data(frame: Frame, x: Value, new: Value) -> None:
    if type(x) is Tensor and x.dtype_name != getattr(new, "dtype_name", None):
        x.dtype = x.dtype_name = None
    if type(x) is not Tensor or (type(new) is Tensor and new.shape == x.shape):
        return
    forget_shape(frame, x)
    if x.source is not None and x.source.node is None and x.source.callee is not None:
        store_field(frame, x.source.callee, x.source.api, new)
    for obj in objects_behind(frame, Unknown(), True):  # the layers that were given the same parameter
        made = obj.made if type(obj) is Instance else None
        if made is not None and any(_is_same_parameter(x, each) for each in (*obj.attrs.values(), *made.inputs)):
            frame.machine.heap.forget(obj)


@special("ndarray.resize")
def _resize(call: Call) -> None:
    forget_shape(call.frame, call.get(0))


def forget_shape(frame: Frame, x: Value) -> None:
    if type(x) is Tensor:
        x.shape, x.tail = None, ()


def _unmodelled(api: str, call: Call) -> Value:
    result: Value = calling_back(call)
    if not api.startswith(("np.", "ndarray.")):
        event = new_event(api, "other", call)
        event.is_plain, event.result = True, result
        result = conclude(event, call)
        note_handed_over(call.machine, call.args)
        if call.args and type(call.args[0]) in (Function, Bound):  # as `vmap` takes
            run_escaped(call, list(call.args))
    if api.startswith("Tensor.") and api.endswith("_") and not api.endswith("__") and call.args:
        note_written(call.frame, call.args[0])
        if api.startswith(_RESHAPE_IN_PLACE):
            forget_shape(call.frame, call.args[0])
    return result


def _holds_object(frame: Frame, owner: Unknown, name: str) -> bool:
    """Whether one of the project's objects that the unknown may be keeps another under that name."""
    if name not in frame.machine.coverage.holders:
        return False
    held = (obj.attrs.get(name) for obj in objects_behind(frame, owner, False) if type(obj) is Instance)
    return any(map(objects_in, held))


def _is_same_parameter(x: Tensor, other: Value) -> bool:
    owners = [getattr(getattr(each, "source", None), "callee", None) for each in (x, other)]
    return other is x or (type(owners[0]) is Instance and owners[0] is owners[1] and x.source.node is None)
