"""Running a shape function on a call, and recording the event."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from msfix.catalogue.versions import TARGET
from msfix.domain.events import Event
from msfix.domain.values import ANY_KEYWORD, CONSTANTS, MAX_ITEMS, SPREAD, Choice, ListValue, part_of
from msfix.interpreter.machine import Call, make_event
from msfix.interpreter.recording import record_fault
from msfix.library.checks.calls import check_call
from msfix.library.registry import DType, Parameters
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor

_PARAMETERS: dict[object, Parameters] = {}
_PLAIN = CONSTANTS | {Tensor, Unknown, DType, slice}
_FITTING: set[tuple[Any, ...]] = set()
Check = Callable[[str, int, tuple[str, ...]], Fault | None]


def parameters_of(handler: Any) -> Parameters:
    """Of a function, a `Layer` class, or a `Layer` instance."""
    kind = type(handler)
    if kind is FunctionType:
        # A code object is hashed by its content, which is slow. Its identity is safe, as `Parameters` holds it.
        key = id(handler.__code__)
        return _PARAMETERS.get(key) or _PARAMETERS.setdefault(key, Parameters(handler))
    method = handler.__init__ if kind is type else kind.__call__
    return _PARAMETERS.get(method) or _PARAMETERS.setdefault(method, Parameters(method, skip=1))


def plain(value: Value) -> Value:
    """The value as shape functions see it: lists are tuples."""
    if type(value) is ListValue or (type(value) is tuple and not _PLAIN.issuperset(map(type, value))):
        return _nested(value, 0, [5 * MAX_ITEMS])
    return value.derive() if type(value) is Choice else value


def _nested(value: Value, depth: int, allowance: list[int]) -> Value:
    if type(value) is not ListValue and type(value) is not tuple:
        return plain(value)
    items = value if isinstance(value, tuple) else value.items
    allowance[0] -= len(items or ())
    if items is None or depth > 8 or allowance[0] < 0:
        return Unknown()
    return tuple([item if type(item) in _PLAIN else _nested(item, depth + 1, allowance) for item in items])


def new_event(api: str, role: str, call: Call) -> Event:
    args, kwargs = call.args, call.kwargs
    for value in args:
        if type(value) not in _PLAIN:
            args = list(map(plain, args))
            break
    if kwargs and not _PLAIN.issuperset(map(type, kwargs.values())):
        kwargs = {name: plain(value) for name, value in kwargs.items()}
    event = make_event(api, call.frame, call.node, args, kwargs, call.direct, role)
    if call.offset:
        event.offset = call.offset
    return event


def signature_fault(check: Check, api: str, call: Call, hidden: int = 0) -> Fault | None:
    """What MindSpore's own signature says of the call."""
    if not call.loose:
        key = (check, api, len(call.args) - hidden, tuple(call.kwargs) if call.kwargs else (), TARGET.get())
        if key in _FITTING:
            return None
        fault = check(*key[1:4])
        if fault is None:
            _FITTING.add(key)
        return fault
    keywords = tuple(name for name in call.kwargs if name != ANY_KEYWORD)
    fault = check(api, sum(value is not SPREAD for value in call.args) - hidden, keywords)
    return None if fault is None or fault.details.get("missing") else fault


def apply(handler: Any, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    """Raises `Fault` or `Undecided`."""
    result: Value = handler(*args, **parameters_of(handler).bind(len(args), kwargs))
    return result


def run_shape_function(event: Event, handler: Any, call: Call, *, on_mindspore: bool = True) -> Value:
    """`on_mindspore` is False when the operands may be NumPy's, whose faults no rule reports."""
    event.parameters = parameters = parameters_of(handler)
    event.forward, args = handler, event.args
    fault = None
    try:
        if call.loose:
            result = None
        elif not event.kwargs and len(args) in parameters.counts:
            result = handler(*args)
        else:
            result = handler(*args, **parameters.bind(len(args), event.kwargs))
    except Undecided:
        result = None
    except Fault as raised:
        fault, result = (raised, raised.result) if on_mindspore else (None, None)
    if type(result) is Tensor and result.source is None and result not in args:
        result.source = event
    else:
        result = _stamped(result, event, call)
    event.result = result
    return conclude(event, call, fault) if on_mindspore else call.frame.machine.record(event).result


def conclude(event: Event, call: Call, fault: Fault | None = None) -> Value:
    """Check a call of MindSpore against the tables too, and record it. A wrong shape is told before a wrong dtype."""
    refusal = check_call(event, call, event.result)
    if refusal is not None and refusal.kind in ("argument", "no-return"):
        event.result, fault = unknown("an earlier call fails"), refusal
    if fault := fault or refusal:
        record_fault(event, fault)
    else:
        call.frame.machine.root.events.append(event)
    return event.result


def _stamped(result: Value, event: Event, call: Call) -> Value:
    if type(result) is Tensor:
        if result.source is not None or result in event.args:
            result = result.like(result.dtype)
        result.source = event
        return result
    if type(result) is tuple:
        return tuple([item if item is None else _stamped(item, event, call) for item in result])
    if result is None:
        vague = part_of(*call.args)
        vague.reach, vague.why = (), vague.why or (call.frame.source, call.node)
        return vague
    return result


def tensors_in(value: Value) -> list[Tensor]:
    if type(value) is tuple:
        return [found for item in value for found in tensors_in(item)]
    return [value] if type(value) is Tensor else []


class UnmodelledMethod(Unknown):
    """What an instance of one of MindSpore's classes has under a name of which the library knows no more."""

    api: str
    owner: Value = None


def record_plain(api: str, call: Call) -> Event:
    """The event of a call that no shape function runs."""
    event = new_event(api, "other", call)
    event.is_plain = True
    return call.machine.record(event)


def unmodelled_method(api: str, owner: Value, may_change: Value = None) -> UnmodelledMethod:
    method = UnmodelledMethod()
    method.api, method.owner, method.reach = api, owner, part_of(may_change).reach
    return method
