"""Python's own errors, as they come from MindSpore's objects: Cells with a piece missing, and values misused."""

from __future__ import annotations

import ast
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.events import Event
from msfix.domain.faults import AmbiguousTruth, BaseNotInitialised, NoConstruct, NoReturn, NotCallable, WrongCount
from msfix.domain.scopes import Class, External, Function
from msfix.domain.values import Bound, Instance, NothingReturned
from msfix.errors import one_slip_from
from msfix.index.syntax import descendants
from msfix.interpreter.machine import Call, Frame, make_event
from msfix.interpreter.recording import fail, record_fault
from msfix.library.registry import DType
from msfix.shapes.dims import Unknown, Value, is_int, show_shape, unknown
from msfix.shapes.faults import Fault
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


def _record(frame: Frame, node: Any, api: str, fault: Fault, *args: Value) -> Unknown:
    record_fault(make_event(api, frame, node, args, {}), fault)
    return unknown("an earlier call fails")


def _methods(instance: Instance) -> dict[str, Function]:
    """Empty if code that is not in view may have given it others."""
    if instance.open or not all(type(base) is Class or getattr(base, "framework", False) for base in instance.mro):
        return {}
    members = {name: x for base in instance.mro[::-1] if type(base) is Class for name, x in base.attrs.items()}
    return {name: value for name, value in members.items() if type(value) is Function}


def stand_in_for_construct(cell: Instance, call: Call) -> Value:
    """Report a Cell that has no `construct`. Returns the method that was meant, so that the analysis goes on."""
    bases = {base.name for base in cell.mro if type(base) is External}
    methods = _methods(cell)
    if not methods or not bases <= {"nn.Cell", "nn.LossBase"} or type(call.node) is not ast.Call:
        return None
    meant = methods.get("forward") or methods.get(one_slip_from("construct", methods) or "")
    if meant is None and call.machine.root.alone:
        return None  # it may be a placeholder for a subclass
    message = f"{cell.cls.name} is called, but has no `construct`" + (f", only `{meant.name}`" if meant else "")
    fail(
        call, cell.cls.name, NoConstruct(message, method=Site(meant.frame.source, meant.node) if meant else None), cell
    )
    return meant and Bound(meant, (cell,))


def misspelt_initialiser(cell: Instance) -> Site | None:
    methods = _methods(cell)
    meant = methods.get(one_slip_from("__init__", methods) or "") if "__init__" not in methods else None
    return Site(meant.frame.source, meant.node) if meant else None


def nothing_from(event: Event, construct: Value) -> Value:
    function = construct.callee if type(construct) is Bound else None
    if type(function) is not Function or type(function.node) is not ast.FunctionDef:
        return None
    last = function.node.body[-1]
    is_placeholder = type(last) is ast.Pass or type(getattr(last, "value", None)) is ast.Constant
    if is_placeholder or any(type(node) is ast.Return and node.value for node in descendants(function.node)):
        return None
    result = NothingReturned()
    result.call, result.why, event.forward = event, f"{event.api}.construct returns nothing", function
    return result


def read_from_nothing(frame: Frame, node: Any, nothing: NothingReturned, name: str) -> Value:
    if hasattr(None, name) or type(node) is not ast.Attribute:
        return Unknown()
    message = f"{nothing.call.api}.construct returns nothing, but `.{name}` is read from its result"
    return _record(frame, node, nothing.call.api, NoReturn(message, call=nothing.call))


def computed_with_nothing(frame: Frame, node: Any, nothing: NothingReturned) -> Value:
    message = f"{nothing.call.api}.construct returns nothing, but its result is used as a number"
    return _record(frame, node, nothing.call.api, NoReturn(message, call=nothing.call))


def _is_child(value: Value) -> bool:
    """What a Cell registers when it is stored, which it cannot do before its base is initialised."""
    if type(value) is Instance:
        return any(type(base) is External and lookup.kind(base.name) in ("cell", "primitive") for base in value.mro)
    return type(value) is Tensor and value.source is not None and value.source.api == "ms.Parameter"


def note_initialised(instance: Instance, call: Call) -> None:
    if instance.attrs and not instance.is_initialised and not instance.open and call.machine.library.is_layer(instance):
        early = next((name for name, value in instance.attrs.items() if _is_child(value)), None)
        is_cell = any(type(base) is External and lookup.is_cell(base.name) for base in instance.mro)
        if early is not None and is_cell and not call.machine.shallow:
            fail(call, "super", BaseNotInitialised(f"`{early}` is stored before the Cell is initialised"), instance)
    instance.is_initialised = True


def check_initialised(instance: Instance, initialiser: Value, call: Call) -> None:
    """The project's `__init__` has ended without running that of an outside base."""
    function = initialiser.callee if type(initialiser) is Bound else None
    bases = [base.name for base in instance.mro if type(base) is External and base.framework]
    if not bases or type(function) is not Function or call.machine.shallow or not (methods := _methods(instance)):
        return
    if lookup.is_cell(bases[0]):
        fails = "construct" in methods or any(map(_is_child, instance.attrs.values()))
    else:
        fails = bases[0] == "dataset.Sampler" and not {"num_samples", "get_num_samples"} & {*instance.attrs, *methods}
    is_own = type(function.node) is ast.FunctionDef and function.node.name == "__init__"  # not a decorator's wrapper
    if fails and is_own:
        frame = Frame(call.machine, function.frame.source, function.frame, {})
        frame.function, frame.call, frame.receiver = function, call, instance
        event = make_event(instance.cls.name, frame, function.node, (), {})
        event.callee = instance
        record_fault(event, BaseNotInitialised(f"{instance.cls.name} never runs `__init__` of its base {bases[0]}"))


def call_of_value(callee: Value, call: Call) -> Value:
    """A call of what is no function. None if nothing is known of it."""
    function = getattr(call.node, "func", None) if call.direct else None
    name = getattr(function, "attr", "")
    if type(callee) is DType and callee.is_numpy:
        x = call.get(0)
        if type(x) is not Tensor or not x.numpy:
            return Unknown()
        result = x.like(callee.kind).typed(callee.name)
        result.numpy, result.source = True, x.source
        return result
    if type(callee) is DType and name != "dtype" and function is not None and callee.name is not None:
        return fail(call, f"ms.{callee.name}", NotCallable("a MindSpore dtype cannot be called", what="dtype"))
    is_attribute = (name, type(callee)) in (("shape", tuple), ("ndim", int), ("dtype", DType))
    if is_attribute and getattr(callee, "kind", True):
        fail(call, f"Tensor.{name}", NotCallable(f"`{name}` is an attribute, and cannot be called", what="attribute"))
        return callee if not call.args else Unknown()
    return None


def check_condition(frame: Frame, test: Any, x: Value) -> None:
    if type(x) is not Tensor or x.numpy or x.foreign or x.source is None:
        return
    if any(is_int(size) and size > 1 for size in x.tail):
        _record(frame, test, "Tensor.__bool__", AmbiguousTruth(f"a condition needs one element, but this is {x}"), x)


def _source_of_pair(items: tuple[Value, ...]) -> Event | None:
    first = items[0] if items else None
    event: Event | None = first.source if type(first) is Tensor and not (first.numpy or first.foreign) else None
    return event if event is not None and type(event.result) is tuple and len(event.result) == len(items) else None


def reads_pair_as_tensor(frame: Frame, node: Any, items: tuple[Value, ...], name: str) -> bool:
    is_tensors = name in ("shape", "ndim", "dtype") or lookup.kind(f"Tensor.{name}") == "method"
    event = _source_of_pair(items) if is_tensors and not hasattr(tuple, name) and name != "values" else None
    if event is not None and type(node) is ast.Attribute:
        message = f"{event.api} gives a tuple of {len(items)}, which has no `{name}`; pick one of its items"
        _record(frame, node, event.api, WrongCount(message), items)
    return event is not None


def miscounted(frame: Frame, target: Any, value: tuple[Value, ...], expression: Any) -> None:
    """`value` is unpacked into another number of names."""
    count, machine, events = len(target.elts), frame.machine, frame.machine.root.events
    may_be_compiled = machine.layers.depth and (machine.process.compiles or machine.root.alone)
    if len(value) > count and (frame.graph is not None or may_be_compiled):
        return  # the graph compiler takes the first items, and ignores the rest
    is_call = bool(events) and events[-1].node is expression and events[-1].api in ("ops.shape", "ops.Shape")
    sizes = [size for size in value if is_int(size) or isinstance(size, Unknown)]
    if (is_call or getattr(expression, "attr", "") == "shape") and len(sizes) == len(value):
        _record(
            frame, target, "Tensor.shape", WrongCount(f"the shape {show_shape(sizes)} is unpacked into {count} names")
        )
    elif value and all(type(x) is Tensor and x.source is not None for x in value) and type(expression) is not ast.Tuple:
        message = f"a tuple of {len(value)} tensor{'s' * (len(value) > 1)} is unpacked into {count} names"
        _record(frame, target, "tuple", WrongCount(message), value)
