"""Merging the values of paths that meet."""

from __future__ import annotations

from collections.abc import Iterable

from msfix.domain.events import producer
from msfix.domain.scopes import Class, Function
from msfix.domain.values import CONSTANTS, MISSING, Bound, Choice, DictValue, ListValue, objects_in
from msfix.interpreter.machine import Frame, make_event
from msfix.shapes.dims import Unknown, Value, is_int, same
from msfix.shapes.tensor import Tensor

MAX_OPTIONS = 6
MAX_REACH = 64
_PLAIN = CONSTANTS | {Tensor, Unknown}
DIFFERS = "it depends on a condition that could not be decided"


def join(frame: Frame, a: Value, b: Value) -> Value:
    """A value that covers both."""
    if a is b:
        return a
    kind = type(a)
    if kind is type(b):
        if kind in CONSTANTS and a == b:
            return a
        if type(a) is Tensor and type(b) is Tensor and a.numpy == b.numpy:
            return _join_tensors(frame, a, b)
        if type(a) is tuple and type(b) is tuple and len(a) == len(b):
            return tuple([join(frame, x, y) for x, y in zip(a, b, strict=True)])
        if type(a) is Bound and type(b) is Bound and _is_same_binding(a, b):
            return a
        if type(a) is Unknown and a.factors and type(b) is Unknown and same(a, b):
            return a
    elif is_int(a) and is_int(b) and a == b:
        return a
    if kind in _PLAIN and type(b) in _PLAIN:
        return _either(frame, a, b)
    return _one_of(frame, [*_options(a), *_options(b)])


def _either(frame: Frame, a: Value, b: Value) -> Unknown:
    """The commonest case of `_one_of`: two values that are not worth telling apart."""
    first, second = (a, b) if type(a) is Unknown else (b, a)
    if (
        type(second) is Unknown
        and type(first) is Unknown
        and (second.by_install or (second.reach and second.reach != first.reach))
    ):
        return _one_of(frame, [a, b])
    result = first.derive() if type(first) is Unknown else Unknown()
    result.why = result.why or DIFFERS
    if frame.machine.conditions.tolerated:
        result.by_install = True
    return result


def join_all(frame: Frame, values: Iterable[Value]) -> Value:
    result = MISSING
    for value in values:
        result = value if result is MISSING else join(frame, result, value)
    return Unknown() if result is MISSING else result


def _is_same_binding(a: Bound, b: Bound) -> bool:
    is_alike = a.callee is b.callee and a.kwargs is b.kwargs and len(a.args) == len(b.args)
    return is_alike and all(x is y for x, y in zip(a.args, b.args, strict=True))


def _options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Choice else (value,)


def _one_of(frame: Frame, values: list[Value]) -> Unknown:
    distinct: dict[int, Value] = {}
    reach: dict[Value, None] = {}
    vague = None
    by_install = frame.machine.conditions.tolerated
    for value in values:
        for obj in objects_in(value):
            reach[obj] = None
        if isinstance(value, Unknown):
            vague = vague or value
            by_install = by_install or value.by_install
        else:
            distinct[id(value)] = value
    options = distinct.values()
    # Numbers, strings and tensors alone are not worth telling apart: nothing is called or mutated through them.
    result: Unknown
    if len(options) > MAX_OPTIONS or _PLAIN.issuperset(map(type, options)):
        result = Unknown()
        if id(MISSING) in distinct:
            return _one_of(frame, [MISSING, _one_of(frame, [value for value in values if value is not MISSING])])
    else:
        result = Choice()
        result.options = (*options, vague.derive()) if vague else tuple(options)
    result.why = (vague and vague.why) or DIFFERS
    if len(reach) > MAX_REACH:
        result.reach = (frame.machine.heap.new_list(list(reach)),)
    elif reach:
        result.reach = tuple(reach)
    if by_install:
        result.by_install = True
        # A version check picks one of these, so none is run on its own.
        frame.machine.coverage.version_bound.update(
            option.node for option in options if type(option) is Class or type(option) is Function
        )
    return result


def _join_tensors(frame: Frame, a: Tensor, b: Tensor) -> Tensor:
    dims = tuple(x if same(x, y) else Unknown() for x, y in zip(reversed(a.tail), reversed(b.tail), strict=False))[::-1]
    ranked = a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape)
    result = Tensor(dims if ranked else None, a.dtype if a.dtype == b.dtype else None, dims, a.numpy)
    result.foreign = a.foreign or b.foreign
    result.dtype_name = a.dtype_name if a.dtype_name == b.dtype_name else None
    result.source = event = make_event("join", frame, None, (a, b), {})
    event.result = result
    shaper = producer(a)
    event.made = shaper if shaper is producer(b) else None
    return result


def join_variables(frame: Frame, paths: list[dict[str, Value]]) -> dict[str, Value]:
    """A variable that only some paths set keeps their value: reading it on the others would raise."""
    merged = paths[0]
    for path in paths[1:]:
        for name, value in path.items():
            known = merged.get(name, MISSING)
            if known is not value:
                merged[name] = joined = value if known is MISSING else join(frame, known, value)
                if frame.machine.detailed:
                    frame.machine.heap.remember(frame, name, joined, frame)
    return merged


def present(frame: Frame, value: Value) -> Value:
    """The value of an attribute or key, given that it exists."""
    if type(value) is Choice and MISSING in value.options:
        rest = [option for option in value.options if option is not MISSING]
        if len(rest) == 1 and not value.by_install:
            return rest[0]
        result = _one_of(frame, rest)
        result.by_install = result.by_install or value.by_install
        return result
    return value


def outline(value: Value) -> object:
    """What is known of a value, without the identity of its unknowns. Loops end when this stops changing."""
    if type(value) is Tensor:
        return value.shape is None, outline(value.tail), value.dtype_name or value.dtype
    if type(value) is tuple:
        return tuple(map(outline, value))
    if isinstance(value, Unknown) or type(value) in (ListValue, DictValue):
        return Unknown if isinstance(value, Unknown) else id(value)
    return value
