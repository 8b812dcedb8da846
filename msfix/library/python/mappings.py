"""Dicts, EasyDicts, namespaces, and the project's subclasses of them."""

from __future__ import annotations

from msfix.domain.scopes import Class, External
from msfix.domain.values import (
    ANY_KEYWORD,
    MISSING,
    Bound,
    DictValue,
    Instance,
    ListValue,
    is_exact,
    is_key,
    may_be_missing,
    part_of,
    reachable,
)
from msfix.interpreter import containers
from msfix.interpreter.attributes import store_attribute
from msfix.interpreter.escape import opaque
from msfix.interpreter.expressions import update_dict
from msfix.interpreter.joins import join, present
from msfix.interpreter.laziness import live
from msfix.interpreter.machine import Call
from msfix.interpreter.stores import store_key, store_under_unknown_name
from msfix.library.externals import external
from msfix.library.registry import APIS, special
from msfix.library.shape_calls import unmodelled_method
from msfix.shapes.dims import Unknown, Value

_PLAIN = ("builtins.dict", "collections.OrderedDict")
NAMESPACES = ("argparse.Namespace", "types.SimpleNamespace")
_CLOSED = (*NAMESPACES, "builtins.Exception")


def _mapping(call: Call) -> DictValue:
    target = call.get(0)
    if type(target) is Instance and target.model is None and not target.open:
        call.machine.heap.touch(target)
        target.model = call.machine.heap.new_dict({})  # a subclass need not call `dict.__init__`
        target.model.born = target.born
    target = target.model if type(target) is Instance else target
    if type(target) is DictValue:
        return target
    vague = call.machine.heap.new_dict({})
    vague.open = True
    return vague


def _fill(call: Call, target: DictValue, sources: list[Value]) -> DictValue:
    if call.loose:
        store_key(call.frame, target, Unknown(), opaque(call))
    for source in sources[:1] if not call.loose else ():
        if source is not None:
            update_dict(call.frame, target, source)
    for key, value in call.kwargs.items():
        if key != ANY_KEYWORD:
            store_key(call.frame, target, key, value)
    return target


@special("builtins.dict")
def _dict(call: Call) -> DictValue:
    return _fill(call, call.machine.heap.new_dict({}), list(call.args))


@special("collections.OrderedDict")
def _ordered_dict(call: Call) -> Value:
    mapping = _dict(call)
    mapping.ordered = True
    return mapping


@special("easydict.EasyDict")
def _easy_dict(call: Call) -> Value:
    target = call.machine.heap.new_dict({})
    target.dotted = target.copies = True
    return _fill(call, target, list(call.args))


@special("addict.Dict")
def _addict(call: Call) -> Value:
    """It copies what it is made from, but not what it is given later. A missing key reads as a new, linked Dict."""
    target = _easy_dict(call)
    for obj in reachable([target]):
        if type(obj) is DictValue and type(target) is DictValue and obj.born >= target.born:
            obj.copies, obj.open = False, True
    return target


@special("builtins.dict.update", *(f"{name}.__init__" for name in _PLAIN))
def _update(call: Call) -> None:
    _fill(call, _mapping(call), list(call.args[1:]))


@special(*NAMESPACES)
def _namespace(call: Call) -> Value:
    return namespace(call, {key: value for key, value in call.kwargs.items() if key != ANY_KEYWORD}, call.loose)


def namespace(call: Call, values: dict[str, Value], is_open: bool = False) -> Instance:
    instance = call.machine.heap.new_instance(external(NAMESPACES[0]))
    instance.attrs.update(values)
    instance.open = is_open
    return instance


def _looked_up(call: Call, default: Value) -> Value:
    mapping, key = _mapping(call), call.get(1)
    if not is_key(key):
        return join(call.frame, containers.load_item(call.frame, None, mapping, key), default)
    found = mapping.items.get(key, MISSING)
    if found is MISSING:
        return part_of(mapping, default) if mapping.open else default
    return join(call.frame, present(call.frame, found), default) if may_be_missing(found) else found


@special("builtins.dict.get")
def _get(call: Call) -> Value:
    return _looked_up(call, call.get(2, "default"))


@special("builtins.dict.pop")
def _pop(call: Call) -> Value:
    found = _looked_up(call, call.get(2)) if len(call.args) > 2 else _get_item(call)
    store_key(call.frame, _mapping(call), call.get(1), MISSING)
    return found


@special("builtins.dict.setdefault")
def _set_default(call: Call) -> Value:
    found = _looked_up(call, call.get(2))
    store_key(call.frame, _mapping(call), call.get(1), found)
    return found


@special("builtins.dict.__getitem__")
def _get_item(call: Call) -> Value:
    return containers.load_item(call.frame, None, _mapping(call), call.get(1))


@special("builtins.dict.__setitem__")
def _set_item(call: Call) -> None:
    store_key(call.frame, _mapping(call), call.get(1), call.get(2))


@special("builtins.dict.copy")
def _copy(call: Call) -> Value:
    return _fill(call, call.machine.heap.new_dict({}), [_mapping(call)])


def _view(name: str, part: slice | int) -> None:
    @special(f"builtins.dict.{name}")
    def view(call: Call) -> Value:
        mapping = _mapping(call)

        def entries() -> Value:
            if is_exact(mapping):
                call.machine.spend(len(mapping.items) // 16)
                return call.machine.heap.new_list([pair[part] for pair in mapping.items.items()])
            return containers.list_of(call.frame, (part_of(mapping.others), part_of(mapping))[part])

        return live(call.frame, entries, [mapping.owner or mapping], reusable=True)


_view("items", slice(None))
_view("keys", 0)
_view("values", 1)


@special("builtins.object.__setattr__ nn.Cell.__setattr__")
def _set_attribute(call: Call) -> None:
    owner, name = call.get(0), call.get(1)
    if type(name) is str:
        store_attribute(call.frame, owner, name, call.get(2), calls_hook=False)
    else:
        store_under_unknown_name(call.frame, owner, call.get(2))


@special("builtins.object.__init__ builtins.object.__init_subclass__")
def _nothing(call: Call) -> None:
    return None


def inherited(instance: Instance, base: External, name: str) -> Value:
    """An attribute that a class outside MindSpore gives to its instances."""
    if name == "__setattr__":
        return Bound(external("builtins.object.__setattr__"), (instance,))
    is_dict = base.name in _PLAIN or (type(instance.model) is DictValue and not instance.model.dotted)
    if is_dict and hasattr(dict, name):
        return Bound(external(f"builtins.dict.{name}"), (instance,))
    if type(instance.model) is ListValue and f"builtins.list.{name}" in APIS:
        return Bound(external(f"builtins.list.{name}"), (instance,))
    if is_dict or base.name in _CLOSED or name.startswith("__"):
        return MISSING
    if base.name == "data.Dataset":
        return unmodelled_method(f"dataset.Dataset.{name}", instance)
    return part_of(instance) if type(instance.cls) is Class or name.startswith("_") else Unknown()
