"""MindSpore's own classes: making an instance, reading and rebinding its attributes, and calling a layer."""

from __future__ import annotations

from functools import cache
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.events import Event
from msfix.domain.faults import BadArgument
from msfix.domain.scopes import Class, External
from msfix.domain.values import MISSING, Bound, DictValue, Instance, ListValue, objects_in, part_of
from msfix.interpreter.escape import calling_back, note_handed_over, note_shown, opaque, run_callbacks
from msfix.interpreter.machine import Call, Frame, make_event
from msfix.interpreter.recording import note_recast, record_fault
from msfix.interpreter.stores import note_written
from msfix.library import tensors
from msfix.library.checks import misuse, optimizers
from msfix.library.checks.calls import check_constructor
from msfix.library.checks.tokens import dtype_name
from msfix.library.externals import external, find_api
from msfix.library.framework.modes import mode_of
from msfix.library.registry import APIS, Api, DType, Layer, special
from msfix.library.shape_calls import (
    apply,
    conclude,
    new_event,
    parameters_of,
    plain,
    record_plain,
    run_shape_function,
    signature_fault,
    unmodelled_method,
)
from msfix.library.signatures import check_call, check_invocation, foreign_method
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor

_KEEP_SHAPES = (
     "recompute", "shard", "set_grad", "set_comm_fusion", "set_boost", "set_device", "set_stage", "place",
    "set_prim_instance_name",
)  # fmt: skip
_FLUENT = frozenset({*_KEEP_SHAPES, "to_float", "add_prim_attr"})
_PRECISIONS = ("float16", "float32", "bfloat16")
_OPERATORS = {
    "layer_norm": "ops.LayerNorm begin_norm_axis begin_params_axis",
    "cast": "ops.Cast",
    "mul": "ops.Mul",
    "reduce_mean": "ops.ReduceMean",
    "reduce_sum": "ops.ReduceSum",
    "reshape": "ops.Reshape",
}
"""Operators that MindSpore's Cells store and their subclasses call, each with the Cell's arguments that it gets."""


@cache
def _own_model(api: str, method: str) -> Api | None:
    return APIS.get(f"{api}.{method}")


def receiver(call: Call) -> Instance:
    """The `self` of a method. If that is no known instance, a stand-in of which nothing is known."""
    if call.args and type(instance := call.args[0]) is Instance:
        return instance
    stand_in = call.machine.heap.new_instance(external("builtins.object"))
    stand_in.open = True
    return stand_in


def construct(cls: External, call: Call) -> Instance:
    instance = call.frame.machine.heap.new_instance(cls)
    _initialise(instance, cls, call)
    return instance


def initialise_base(base: External, call: Call) -> None:
    """`super().__init__(...)`."""
    if call.args and type(call.args[0]) is Instance:
        misuse.note_initialised(call.args[0], call)
    is_bare_cell = base.name == "nn.Cell" and len(call.args) == 1 and not call.kwargs
    if call.args and type(call.args[0]) is Instance and not is_bare_cell:
        _initialise(call.args[0], base, call.without_receiver())


def _initialise(instance: Instance, cls: External, call: Call) -> None:
    machine = call.frame.machine
    name = cls.name
    if name == "nn.Cell" and not call.args and not call.kwargs:
        return
    machine.layers.made += 1
    custom = _own_model(name, "__init__")
    api = None if custom else find_api(name)
    instance.made = event = new_event(name, api.role if api else "other", call)
    event.constructs, event.result = True, instance
    if name in machine.process.patched:
        instance.open = True
        return
    if api is None and custom is None:
        run_callbacks(call)
        wrapped = tuple(each for each in (*call.args, *call.kwargs.values()) if type(each) is Instance)
        if wrapped and lookup.is_cell(name):
            instance.attrs["<wrapped>"] = wrapped  # under names that are not known
            note_handed_over(machine, wrapped)
    fault = signature_fault(check_call, name, call)
    if api is not None and api.form == "layer":
        event.parameters, event.forward = parameters_of(api.handler), api.handler
    if custom is not None:
        custom.handler(call.with_receiver(instance))
    elif api is not None and api.form == "stateless":
        instance.model = api.handler
    elif api is not None and api.form == "layer" and not call.loose:
        # With a PyTorch spelling the layer's meaning is still plain, so the analysis goes on with it.
        try:
            instance.model = apply(api.handler, event.args, event.kwargs)
        except Undecided:
            pass
        except Fault as raised:
            fault = fault or raised
    if fault is None or fault.kind == "conv-padding":
        refusal = optimizers.refusal(event, call) or check_constructor(event, call)
        if refusal is not None:
            fault, instance.model = refusal, instance.model if custom else None
    if fault is not None:
        record_fault(event, fault)
    else:
        event.is_plain = api is None
        machine.record(event)


def refuse(api: str, call: Call, fault: Fault, layer: Instance | None = None) -> Unknown:
    """A call that does not fit MindSpore's signature."""
    model = find_api(api)
    event = new_event(api, model.role if model else "other", call)
    if layer is not None:
        event.callee, event.made = layer, layer.made
    elif model is not None and model.form == "function":
        event.parameters = parameters_of(model.handler)
    record_fault(event, fault)
    return unknown("an earlier call fails")


def forward(layer: Instance, api: str, call: Call) -> Value:
    """Call an instance of one of MindSpore's classes."""
    machine = call.frame.machine
    if api not in machine.process.patched and not layer.open:
        fault = signature_fault(check_invocation, api, call)
        if fault is not None:
            return refuse(api, call, fault, layer)
    custom = _own_model(api, "__call__")
    if custom is not None:
        event = record_plain(api, call)
        event.callee = layer
        result: Value = custom.handler(call.with_receiver(layer))
        event.result = result
        return result
    made, model = layer.made, layer.model
    if made is None:
        return opaque(call)
    event = new_event(api, made.role, call)
    event.callee, event.made = layer, made
    if not callable(model):
        return _unmodelled(event, made, call)
    first = call.args[0] if call.args else None
    if (type(first) is not Tensor or first.foreign) and not machine.conditions.conditional and made.role != "convert":
        tensors.mark_as_tensor(first)
    return run_shape_function(event, model, call)


def _unmodelled(event: Event, made: Event, call: Call) -> Value:
    if "construct" in getattr(event.callee, "attrs", ()):  # it has a hook
        for x in event.inputs:
            note_written(call.frame, x)
    known = find_api(event.api) is not None
    event.result = result = calling_back(call)
    result.why = f"the arguments of {event.api} are not known" if known else f"{event.api} is not modelled"
    if known or made.fault is not None or getattr(event.callee, "open", True):
        return call.machine.record(event).result
    return conclude(event, call)


def inherited(frame: Frame, instance: Instance, base: External, name: str) -> Value:
    api = base.name
    is_cell = lookup.is_cell(api)
    if name in ("construct", "__call__") and (is_cell or lookup.is_primitive(api)):
        return Bound(external(f"layer.{name if is_cell else 'construct'}"), (instance, base))
    if name in _FLUENT and (is_cell or lookup.is_primitive(api)):
        return Bound(external(f"{'nn.Cell' if is_cell else 'ops.Primitive'}.{name}"), (instance,))
    if isinstance(instance.model, Layer):
        try:
            return _as_parameter(frame, instance, name, instance.model.attribute(name))
        except Undecided:
            pass
    if name in ("__repr__", "__str__", "__dir__"):
        note_shown(frame.machine, [instance])
    if name == "__setattr__":
        return Bound(external("builtins.object.__setattr__"), (instance,))
    if name.startswith("__") and name != "__getattribute__":
        return MISSING
    if api == "ms.Model" and name.endswith("_network"):  # a wrapper of MindSpore's around it
        note_shown(frame.machine, [instance])
    if lookup.kind(f"{api}.{name}") == "method":
        return unmodelled_method(f"{api}.{name}", instance, instance)
    if not is_cell:
        return MISSING if _is_defined_later(instance, name) else part_of(instance)
    if name == "training":
        frame.machine.coverage.mode_readers.add(frame.function and frame.function.node)
        return mode_of(frame.machine, instance)
    if f"nn.Cell.{name}" in APIS:
        return Bound(external(f"nn.Cell.{name}"), (instance,))
    if name in ("_cells", "_params"):
        frame.machine.root.inspected.add(instance.cls)
        return part_of(instance)
    if name == "cell_list" and type(instance.model) is ListValue:
        return instance.model
    own = lookup.attributes(api)
    if name in lookup.cell_attributes():
        return unmodelled_method(f"nn.Cell.{name}", instance)
    if own is None:
        is_foreign = (name == "zero_grad" or api in ("nn.SequentialCell", "nn.CellList")) and foreign_method(
            "Cell", name
        )
        return MISSING if is_foreign or _is_defined_later(instance, name) else part_of(instance)
    if name not in own:
        return MISSING
    if name in _OPERATORS and instance.made is not None and api in ("nn.LayerNorm", "nn.LossBase", "nn.Dense"):
        operator, *parameters = _OPERATORS[name].split()
        given = [instance.made.argument(parameter).value for parameter in parameters]
        return construct(external(operator, True), Call(frame, None, given, {}, False))
    return unmodelled_method(f"{api}.{name}", instance, None if isinstance(instance.model, Layer) else instance)


def _as_parameter(frame: Frame, layer: Instance, name: str, value: Value) -> Value:
    """A parameter remembers its layer, since `set_data` can give it another shape."""
    if type(value) is Tensor and value.source is None:
        value.source = make_event(name, frame, None, (), {})
        value.source.callee = layer
    return value


def _is_defined_later(instance: Instance, name: str) -> bool:
    return any(type(base) is Class and name in base.attrs for base in instance.mro)


def _rebound(layer: Instance, name: str, value: Value) -> Any:
    """The layer's model after `layer.name = value`. A plain function cannot follow a change to its settings."""
    model = layer.model
    if isinstance(model, Layer):
        return None if name == "construct" else model.rebound(name, plain(value))
    settings = lookup.attributes(getattr(layer.made, "api", ""))
    is_setting = name == "construct" or settings is None or name in settings
    return None if callable(model) and is_setting and getattr(layer.made, "role", "") != "pointwise" else model


def is_altered_by(layer: Instance, name: str, value: Value) -> bool:
    """Whether a store through an unknown, which may or may not be this layer, could matter to it."""
    if layer.made and callable(layer.model) and lookup.is_primitive(layer.cls.name):
        parameters = layer.made.parameters
        return parameters is not None and parameters.name_for(name) in parameters.names
    return _rebound(layer, name, value) is not layer.model or (type(layer.model) is ListValue and name.isdigit())


def rebind(frame: Frame, layer: Instance, name: str, value: Value) -> None:
    model = layer.model
    if callable(model):
        if type(value) is Tensor or isinstance(value, Unknown) and name in ("weight", "bias", "gamma", "beta"):
            note_recast(frame.machine)  # the new parameter may have any dtype
        layer.model = _rebound(layer, name, value)
        if layer.model is not model and layer.born <= frame.machine.heap.branch_start:
            layer.model = None
    elif type(model) in (ListValue, DictValue) and layer.made and (name == "cell_list" or objects_in(value)):
        frame.machine.forget([model])  # which children then run differs between versions


@special(*(f"{owner}.{name}" for owner in ("nn.Cell", "ops.Primitive") for name in _KEEP_SHAPES))
def _itself(call: Call) -> Value:
    return call.args[0]


@special("ops.Primitive.add_prim_attr")
def _add_attribute(call: Call) -> Value:
    primitive, name = call.args[0], call.get(1, "name")
    if type(primitive) is not Instance:
        return part_of(primitive)
    parameters = primitive.made and primitive.made.parameters
    if parameters and (type(name) is not str or parameters.name_for(name) in parameters.names):
        call.machine.heap.touch(primitive)
        primitive.model = None
    return primitive


@special("layer.construct")
def _construct(call: Call) -> Value:
    layer, base = call.args[:2]
    if type(layer) is not Instance or type(base) is not External:
        return opaque(call)
    return forward(layer, base.name, call.without_receiver().without_receiver())


@special("nn.get_activation")
def _get_activation(call: Call) -> Value:
    name = call.get(0, "name")
    if type(name) is not str:
        return None if name is None else Unknown()
    return (
        Unknown() if name == "glu" else construct(external("nn.ReLU", True), Call(call.frame, call.node, (), {}, False))
    )


@special("nn.Cell.to_float")
def _to_float(call: Call) -> Value:
    note_shown(call.machine, call.args[:1])  # each child casts its input, and so would a new one
    given = call.get(1, "dst_type")
    precision = dtype_name(given)
    if type(given) is DType and precision and (given.is_numpy or precision not in _PRECISIONS):
        event, key = call.event("nn.Cell.to_float"), 1 if call.args[1:] else "dst_type"
        message = "`to_float` takes only MindSpore's float16, float32 or bfloat16"
        choices = (precision,) * (precision in _PRECISIONS)
        record_fault(event, BadArgument(message, call=event, key=key, reason="dtype", choices=choices))
    note_recast(call.machine, call.args[0], precision)
    if type(call.args[0]) is Instance:
        call.machine.process.precisions[call.args[0]] = None if call.machine.conditions.conditional else precision
    return call.args[0]
