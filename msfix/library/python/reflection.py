"""Built-ins that ask about objects, or reach them by name."""

from __future__ import annotations

import ast
import builtins
import re
from contextlib import suppress
from functools import cache
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.faults import BaseNotInitialised
from msfix.domain.scopes import Class, External, Function, Module
from msfix.domain.values import (
    CONSTANTS,
    MISSING,
    Bound,
    Choice,
    DictValue,
    Instance,
    ListValue,
    Super,
    is_stand_in,
    may_be_missing,
    objects_in,
    part_of,
    reachable,
    user_method,
)
from msfix.interpreter import attributes
from msfix.interpreter.attributes import load_attribute
from msfix.interpreter.dispatch import Variable
from msfix.interpreter.escape import call_unknown, opaque
from msfix.interpreter.joins import join, present
from msfix.interpreter.machine import Call
from msfix.interpreter.recording import fail
from msfix.interpreter.signals import Raised
from msfix.interpreter.stores import store_under_unknown_name
from msfix.library.externals import external
from msfix.library.python.numbers import vague
from msfix.library.python.process import local_variables
from msfix.library.registry import DType, special
from msfix.shapes.dims import Traced, Unknown, Value, is_numpy_integer, traced
from msfix.shapes.tensor import Tensor

_ABSTRACT = {
    "Iterable": (list, tuple, dict, str, range, set), "Sequence": (list, tuple, str, range), "Mapping": (dict,),
    "List": (list,), "Tuple": (tuple,), "Dict": (dict,), "Number": (int, float), "Integral": (int,),
    "Real": (int, float),
}  # fmt: skip
_PROTOCOLS = frozenset({"__call__", "__getitem__", "__iter__", "__len__"})
"""The special names that an object has only if its class defines them."""
_DOTTED_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


def is_class(value: External) -> bool:
    if value.framework:
        return lookup.is_class(value.name)
    return _host_class(value) is not None


@cache
def _host_class(cls: External) -> tuple[type, ...] | None:
    module, _, name = cls.name.rpartition(".")
    if module == "builtins":
        found = getattr(builtins, name, None)
        return (found,) if isinstance(found, type) else None
    return _ABSTRACT.get(name) if module in ("collections", "collections.abc", "typing", "numbers") else None


def _host_type(value: Value) -> type | None:
    if type(value) is ListValue:
        return set if value.kind == "set" else list
    kind = type(value)
    if kind in CONSTANTS or kind is tuple or kind is slice:
        return int if kind is Traced else kind
    return dict if kind is DictValue else None


def _derives(mro: tuple[Value, ...], cls: Class | External) -> bool | None:
    if cls in mro:
        return True
    if any(isinstance(base, Unknown) for base in mro):
        return None
    if isinstance(cls, Class):
        return None if _has_virtual_subclasses(cls) else False
    outside = [base for base in mro if type(base) is External]
    if cls.name == "nn.Cell":
        kinds = [lookup.kind(base.name) if base.framework else "class" for base in outside]
        return True if "cell" in kinds else None if None in kinds else False
    if cls.name.rpartition(".")[2] in _ABSTRACT or cls.name == "builtins.object":
        return None
    unrelated = all(base.name == "nn.Cell" or (base.framework and not cls.framework) for base in outside)
    # Among MindSpore's layers only the bases have subclasses, and those are private or named so.
    leaves = cls.framework and not re.search(r"\._|Base|Optimizer|Primitive|Cell$|Dataset", cls.name)
    return False if unrelated or (leaves and all(base.framework for base in outside)) else None


def instance_of(value: Value, cls: Value) -> bool | None:
    if type(cls) is tuple:
        outcomes = set(map(instance_of, [value] * len(cls), cls))
        return True if True in outcomes else outcomes.pop() if len(outcomes) == 1 else None
    if type(value) is Choice:
        outcomes = set(map(instance_of, value.options, [cls] * len(value.options)))
        return outcomes.pop() if len(outcomes) == 1 else None
    if type(cls) is External and cls.name == "builtins.object":
        return True
    if isinstance(value, Unknown) or is_numpy_integer(value) or not (type(cls) is Class or type(cls) is External):
        return None
    if type(value) is ListValue and is_stand_in(value) and type(cls) is External and not cls.framework:
        return None
    if type(value) is Instance:
        return _derives(value.mro, cls)
    if isinstance(cls, Class):
        return None if _has_virtual_subclasses(cls) else False
    if type(value) is Tensor:
        if cls.name in ("ms.Tensor", "np.ndarray") and not value.foreign and value.shape != ():
            return bool(value.numpy == (cls.name == "np.ndarray"))
        is_container = cls.name in ("builtins.list", "builtins.tuple", "builtins.dict", "builtins.str", "nn.Cell")
        return (
            False if is_container else True if cls.name == "ms.Tensor" and not (value.numpy or value.foreign) else None
        )
    kind, wanted = _host_type(value), _host_class(cls)
    if kind is not None and wanted is not None:
        return issubclass(kind, wanted)
    if kind is dict and not cls.framework:
        return None
    if cls.name == "builtins.type":
        return type(value) is Class or (type(value) is External and is_class(value)) or None
    return False if cls.framework or cls.name == "np.ndarray" or (wanted and type(value) is not DType) else None


def _answer(call: Call, outcome: bool | None) -> Value:
    return vague(call) if outcome is None else outcome


@special("builtins.isinstance")
def _isinstance(call: Call) -> Value:
    return _answer(call, instance_of(call.get(0), call.get(1)))


@special("builtins.issubclass")
def _issubclass(call: Call) -> Value:
    cls, base = call.get(0), call.get(1)
    mro = cls.mro if type(cls) is Class else (cls,) if type(cls) is External else None
    return _answer(call, _derives(mro, base) if mro and (type(base) is Class or type(base) is External) else None)


@special("builtins.callable")
def _callable(call: Call) -> Value:
    value = call.get(0)
    if type(value) in (Function, Class, Bound) or (type(value) is Instance and call.machine.library.is_layer(value)):
        return True
    return _answer(call, False if _host_type(value) else (type(value) is External and is_class(value)) or None)


@special("builtins.type")
def _type(call: Call) -> Value:
    value = call.get(0)
    if len(call.args) != 1:
        return opaque(call)
    kind = None if is_stand_in(value) or is_numpy_integer(value) else _host_type(value)
    return (
        value.cls if type(value) is Instance else external(f"builtins.{kind.__name__}") if kind else _classes_of(value)
    )


@special("builtins.super")
def _super(call: Call) -> Value:
    function = call.frame.function
    after, receiver = call.args if len(call.args) == 2 else (function and function.owner, call.frame.receiver)
    if type(after) is Class and (type(receiver) is Instance or type(receiver) is Class) and after in receiver.mro:
        return Super(after, receiver)
    if len(call.args) == 1:
        return Unknown()  # it is bound to nothing
    if type(after) is Class and type(receiver) is Instance and all(type(base) is not Unknown for base in receiver.mro):
        is_other = all(getattr(base, "node", None) is not after.node for base in receiver.mro)
        if is_other and call.machine.library.is_layer(receiver) and not call.machine.shallow:
            message = f"`super` is given {after.name}, which {receiver.cls.name} does not derive from"
            fail(call, "super", BaseNotInitialised(message))
    if type(receiver) is Instance and type(after) is not Class:
        receiver.is_initialised = True  # it may well be through this
    return part_of(receiver)


def _by_install() -> Unknown:
    result = Unknown()
    result.by_install = True
    return result


def _find(call: Call) -> Value:
    owner, name = call.get(0), call.get(1)
    if type(name) is not str:
        classes = []
        if type(owner) is Class or (type(owner) is Instance and not call.machine.library.is_layer(owner)):
            classes = [base for base in owner.mro if type(base) is Class]
        members = (value for base in classes for key, value in base.attrs.items() if not key.endswith("__"))
        return part_of(owner, *members)
    kind = _host_type(owner)
    if kind is not None and not is_stand_in(owner) and not hasattr(kind, name):
        return MISSING
    found = attributes.find_attribute(call.frame, None, owner, name)
    return Unknown() if found is MISSING and name.endswith("__") and name not in _PROTOCOLS else found


def _probe(call: Call) -> Value:
    """`_find`, for a caller that catches the `AttributeError` of a property or of `__getattr__`."""
    owner, name = call.get(0), call.get(1)
    if type(owner) is Instance and ast.Constant not in map(type, getattr(call.node, "args", ())[1:2]):
        call.machine.root.inspected.add(owner.cls)  # a new attribute might have the name that it computes
    if type(owner) is not Instance or type(name) is not str or name in owner.attrs:
        return _find(call)
    member = user_method(owner, name)
    if getattr(member, "binding", "") not in ("property", "cached") and (
        member or not user_method(owner, "__getattr__")
    ):
        return _find(call)
    with call.machine.repeatedly(), suppress(Raised):
        return join(call.frame, _find(call), MISSING)
    return MISSING


def _is_frameworks(owner: Value) -> bool:
    return type(owner) is Tensor or (type(owner) is External and owner.framework)


@special("builtins.hasattr")
def _hasattr(call: Call) -> Value:
    if _is_frameworks(call.get(0)):
        return _by_install()
    owner, found = call.get(0), _probe(call)
    if found is MISSING:
        return False
    stored = owner.attrs if type(owner) is Instance else owner.items if type(owner) is DictValue else {}
    is_sure = call.get(1) in stored or not (isinstance(found, Unknown) or isinstance(owner, Unknown | External))
    return True if is_sure and not may_be_missing(found) else _by_install()  # which is what such a test is often for


@special("builtins.getattr")
def _getattr(call: Call) -> Value:
    if len(call.args) > 2 and _is_frameworks(call.get(0)):
        return _by_install()
    found, default = _probe(call) if len(call.args) > 2 else _find(call), call.get(2, default=Unknown())
    if found is MISSING:
        return default
    if may_be_missing(found):
        return (
            join(call.frame, present(call.frame, found), default) if len(call.args) > 2 else present(call.frame, found)
        )
    return part_of(found, default) if type(call.get(0)) is External and objects_in(default) else found


@special("builtins.setattr")
def _setattr(call: Call) -> None:
    _store(call, call.get(2))


@special("builtins.delattr")
def _delattr(call: Call) -> None:
    _store(call, MISSING)


def _store(call: Call, value: Value) -> None:
    owner, name = call.get(0), call.get(1)
    if type(name) is str:
        attributes.store_attribute(call.frame, owner, name, value)
    elif type(owner) is External and owner.framework:
        load_attribute(call.frame, None, owner, "__dict__")  # which gives up on all its members
    elif type(owner) is Class:
        call.machine.heap.touch(owner)
        call.machine.heap.forget(owner)
        owner.mro = (owner, Unknown(), *owner.mro[1:]) if _has_inherited_data(owner) else (*owner.mro, Unknown())
    elif type(owner) is Module:
        call.machine.heap.forget(owner.frame)
    else:
        store_under_unknown_name(call.frame, owner, value)


@special("builtins.vars")
def _vars(call: Call) -> Value:
    owner = call.get(0)
    if not call.args:
        return local_variables(call)
    if type(owner) is DictValue:
        return owner
    return (
        attributes.load_attribute(call.frame, None, owner, "__dict__")
        if type(owner) in (Instance, Module, Class, External) or isinstance(owner, Unknown)
        else opaque(call)
    )


@special("builtins.eval")
def _eval(call: Call) -> Value:
    if type(call.get(0)) is str:
        return _eval_literal(call)
    return part_of(vague(call), *(each for each in call.frame.globals.vars.values() if type(each) in (Function, Class)))


@special("ast.literal_eval")
def _eval_literal(call: Call) -> Value:
    """Only a name or a literal, which is how configs use it."""
    text = call.get(0)
    if type(text) is not str or len(text) > 1000 or len(call.args) > 1:
        return vague(call)
    if _DOTTED_NAME.fullmatch(text) and text not in ("True", "False", "None"):
        first, *rest = text.split(".")
        value = Variable(first).run(call.frame)
        for name in rest:
            value = attributes.load_attribute(call.frame, None, value, name)
        return value
    try:
        return from_host(call, ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return call_unknown(
            part_of(*(Variable(word).run(call.frame) for word in re.findall(r"(?<!\.)\b\w+", text))), call
        )


def from_host(call: Call, data: Any, seen: dict[int, Value] | None = None) -> Value:
    """Parsed data as abstract values. What YAML's aliases share stays shared."""
    machine, seen = call.machine, {} if seen is None else seen
    machine.spend(1)
    if id(data) in seen:
        return seen[id(data)]
    if type(data) is dict:
        items = {key: from_host(call, item, seen) for key, item in data.items() if type(key) in CONSTANTS}
        return seen.setdefault(id(data), machine.heap.new_dict(items))
    if type(data) is list:
        return seen.setdefault(id(data), machine.heap.new_list([from_host(call, item, seen) for item in data]))
    if type(data) is tuple:
        return tuple(from_host(call, item, seen) for item in data)
    if type(data) is int and machine.detailed:
        return traced(data, "config", object())
    return data if type(data) in CONSTANTS else Unknown()


def _has_inherited_data(cls: Class) -> bool:
    return any(type(value) is not Function for base in cls.mro[1:] for value in getattr(base, "attrs", {}).values())


def _has_virtual_subclasses(cls: Class) -> bool:
    """A protocol, or an abstract base that others are registered with."""
    is_protocol = any(getattr(base, "name", "") == "typing.Protocol" for base in cls.mro)
    return is_protocol or cls.has_metaclass or "__subclasshook__" in cls.attrs


def _classes_of(value: Value) -> Unknown:
    return part_of(*(obj.cls for obj in reachable([value]) if type(obj) is Instance))
