"""Decorators and helpers that shape classes: method kinds, dataclasses and named tuples."""

from __future__ import annotations

from msfix.domain.scopes import Class, Function
from msfix.domain.values import ANY_KEYWORD, MISSING, SPREAD, Bound, Instance
from msfix.interpreter.escape import opaque
from msfix.interpreter.inheritance import special_method, user_method
from msfix.interpreter.machine import Call, call_value
from msfix.interpreter.stores import store_field
from msfix.library.externals import external
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value


class _Field:
    def __init__(self, default: Value, factory: Value, init: Value) -> None:
        self.default = default
        self.factory = factory
        self.init = init


def _method_kind(names: str, binding: str) -> None:
    @special(names)
    def decorate(call: Call) -> Value:
        function = call.get(0)
        if type(function) is not Function or len(call.args) != 1:
            return Unknown()
        function.binding = binding
        return function


_method_kind("builtins.staticmethod", "static")
_method_kind("builtins.classmethod", "class")
_method_kind("builtins.property", "property")
_method_kind("functools.cached_property", "cached")


@special("dataclasses.field")
def _field(call: Call) -> Value:
    return _Field(
        call.kwargs.get("default", MISSING), call.kwargs.get("default_factory"), call.kwargs.get("init", True)
    )


@special("dataclasses.dataclass")
def _dataclass(call: Call) -> Value:
    cls = call.get(0)
    if not call.args:
        return Bound(external("dataclasses.dataclass"), (), dict(call.kwargs))
    if type(cls) is not Class:
        return cls
    cls.fields = {}
    for base in reversed(cls.mro[1:]):
        cls.fields.update(base.fields or {} if type(base) is Class else {})
    for name in cls.annotated:
        default = cls.attrs.get(name, MISSING)
        cls.fields[name] = field = default if type(default) is _Field else _Field(default, None, True)
        if field.default is MISSING:
            cls.attrs.pop(name, None)
        else:
            cls.attrs[name] = field.default
    if call.kwargs.get("init", True) is True:
        cls.attrs.setdefault("__init__", external("dataclasses.generated.__init__"))
    return cls


@special("dataclasses.generated.__init__")
def _initialise(call: Call) -> None:
    instance, *args = call.args
    if type(instance) is not Instance:
        return
    fields = next(base.fields for base in instance.mro if type(base) is Class and base.fields is not None)
    positional = [name for name, field in fields.items() if field.init is True]
    given = {**dict(zip(positional, (value for value in args if value is not SPREAD), strict=False)), **call.kwargs}
    for name, field in fields.items():
        if name in given:
            value = given[name]
        elif call.loose or (field.default is MISSING and field.factory is None):
            value = Unknown()
        else:
            value = field.default if field.factory is None else call.invoke(field.factory)
        store_field(call.frame, instance, name, value)
    if user_method(instance, "__post_init__"):
        hook = special_method(call.frame, instance, "__post_init__")
        call_value(hook, Call(call.frame, call.node, (SPREAD,), {}, False))


@special("dataclasses.asdict")
def _as_dict(call: Call) -> Value:
    instance = call.get(0)
    if type(instance) is not Instance or instance.open or any(type(v) is Instance for v in instance.attrs.values()):
        return opaque(call)
    fields = next((base.fields for base in instance.mro if type(base) is Class and base.fields is not None), {})
    return call.machine.heap.new_dict({name: instance.attrs.get(name, Unknown()) for name in fields})


@special("dataclasses.replace")
def _replace(call: Call) -> Value:
    values = _as_dict(call)
    if not hasattr(values, "items") or ANY_KEYWORD in call.kwargs:
        return opaque(call)
    return call.invoke(call.args[0].cls, **{**values.items, **call.kwargs})


@special("collections.namedtuple")
def _named_tuple(call: Call) -> Value:
    names = call.get(1, "field_names")
    names = names.replace(",", " ").split() if type(names) is str else getattr(names, "items", names)
    if not isinstance(names, list | tuple) or not all(type(name) is str for name in names):
        return Unknown()
    return Bound(external("collections.named"), (tuple(names),))


@special("collections.named")
def _named(call: Call) -> Value:
    names, *args = call.args
    values = [call.get(index, name, Unknown()) for index, name in enumerate(names, 1)]
    instance = call.machine.heap.new_instance(external("collections.named"), call.machine.heap.new_list(values))
    instance.attrs.update(zip(names, values, strict=True))
    return instance
