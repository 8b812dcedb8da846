"""`copy.copy` and `copy.deepcopy`."""

from __future__ import annotations

from msfix.domain.scopes import Obj
from msfix.domain.values import Bound, DictValue, Instance, ListValue, part_of, user_method
from msfix.interpreter.escape import call_unknown, opaque, run_escaped
from msfix.interpreter.machine import Call
from msfix.library.registry import special
from msfix.shapes.dims import Value

_HOOKS = ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")


def copied(call: Call, value: Value, seen: dict[Obj, Obj] | None) -> Value:
    """`seen` is None for a shallow copy."""
    if type(value) is tuple and seen is not None:
        return tuple(copied(call, item, seen) for item in value)
    if type(value) is Bound and seen is not None and value.args and type(value.args[0]) is Instance:
        return Bound(value.callee, (copied(call, value.args[0], seen), *value.args[1:]), value.kwargs)
    if not (type(value) is Instance or type(value) is ListValue or type(value) is DictValue):
        return part_of(value) if type(value) is Bound else value
    if seen is not None and value in seen and not value.shared:
        return seen[value]
    hooks = [user_method(value, name) for name in _HOOKS] if type(value) is Instance else []
    if any(hooks):
        run_escaped(call, [*hooks, value])
        return part_of(value)
    if seen is None and type(value) is Instance and call.machine.library.is_layer(value):
        return call_unknown(None, call)  # the two share the table that holds their children
    call.machine.spend(1)
    duplicate = object.__new__(type(value))
    vars(duplicate).update(value.snapshot(), born=call.machine.heap.tick(), watched=0, shared=False)
    if type(duplicate) is DictValue:
        duplicate.owner, duplicate.items = None, dict(duplicate.items)
    elif type(value) is Instance and type(duplicate) is Instance and seen is None:
        duplicate.model = copied(call, value.model, None)  # the entries of a dict's or list's subclass
    if seen is not None:
        seen[value] = duplicate
        for name, part in list(vars(duplicate).items()):
            if name in ("items", "attrs") and type(part) is dict:
                part.update({key: copied(call, item, seen) for key, item in part.items()})
            elif name == "items" and part is not None:
                part[:] = [copied(call, item, seen) for item in part]
            elif name in ("model", "element"):
                setattr(duplicate, name, copied(call, part, seen))
    return duplicate


@special("copy.copy")
def _copy(call: Call) -> Value:
    return copied(call, call.get(0), None)


@special("copy.deepcopy")
def _deep_copy(call: Call) -> Value:
    if len(call.args) + len(call.kwargs) > 1:  # a memo may put other objects in the copy
        return opaque(call)
    return copied(call, call.get(0), {})
