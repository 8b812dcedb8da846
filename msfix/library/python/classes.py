"""Decorators and helpers that shape classes: method kinds, dataclasses and named tuples."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from typing import NamedTuple

from msfix.domain.scopes import Class, Function
from msfix.domain.values import MISSING, SPREAD, Bound, Instance, part_of, reachable, user_method
from msfix.index.bindings import api_of
from msfix.index.syntax import dotted
from msfix.interpreter.attributes import load_attribute, store_attribute
from msfix.interpreter.escape import calling_back, opaque
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.machine import Call
from msfix.interpreter.private_names import mangled
from msfix.interpreter.stores import store_field
from msfix.library.externals import external
from msfix.library.python.copies import copied
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value
from msfix.source.site import Site


class _Field(NamedTuple):
    default: Value = MISSING
    factory: Value = None
    init: Value = True
    keyword_only: Value = MISSING
    is_stored: bool = True
    """False for an `InitVar`, which goes to `__post_init__`."""


def _method_kind(names: str, binding: str) -> None:
    @special(names)
    def decorate(call: Call) -> Value:
        function = call.get(0)
        if type(function) is not Function or len(call.args) != 1 or call.kwargs:
            return part_of(*call.args, *call.kwargs.values())
        if not call.frame.is_class_body or call.direct:
            function = copy.copy(function)  # `area = property(get_area)` leaves the method as it is
        function.binding = binding
        return function


_method_kind("builtins.staticmethod", "static")
_method_kind("builtins.classmethod", "class")
_method_kind("builtins.property", "property")
_method_kind("functools.cached_property", "cached")


@special("dataclasses.field")
def _field(call: Call) -> Value:
    given = call.kwargs
    if call.loose:
        return Unknown()
    return _Field(
        given.get("default", MISSING),
        given.get("default_factory"),
        given.get("init", True),
        given.get("kw_only", MISSING),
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
    keyword_only = call.kwargs.get("kw_only", False)
    for name, kind in _annotations(cls):
        keyword_only = keyword_only or kind == "KW_ONLY"
        if kind in ("ClassVar", "KW_ONLY"):
            continue
        default = next((base.attrs[name] for base in cls.mro if type(base) is Class and name in base.attrs), MISSING)
        field = default if type(default) is _Field else _Field(default)
        is_keyword = keyword_only if field.keyword_only is MISSING else field.keyword_only
        cls.fields[name] = field._replace(keyword_only=is_keyword, is_stored=kind != "InitVar")
        if field.default is MISSING:
            cls.attrs.pop(name, None)
        else:
            cls.attrs[name] = field.default
    if call.kwargs.get("init", True) is True:
        cls.attrs.setdefault("__init__", external("dataclasses.generated.__init__"))
    return cls


def _fields_of(instance: Instance) -> dict[str, _Field]:
    fields = next((base.fields for base in instance.mro if type(base) is Class and base.fields is not None), {})
    return {name: field for name, field in fields.items() if type(field) is _Field}


@special("dataclasses.generated.__init__")
def _initialise(call: Call) -> None:
    instance, *args = call.args
    if type(instance) is not Instance:
        return
    fields = _fields_of(instance)
    positional = [name for name, field in fields.items() if field.init is True and field.keyword_only is False]
    given = {**dict(zip(positional, (value for value in args if value is not SPREAD), strict=False)), **call.kwargs}
    passed_on = []
    for name, field in fields.items():
        if name in given:
            value = given[name]
        elif field.init is False and field.factory is None:
            continue  # the class's own value shows through
        elif call.loose or (field.default is MISSING and field.factory is None):
            value = Unknown()
        else:
            value = field.default if field.factory is None else call.invoke(field.factory)
        if not field.is_stored:
            passed_on.append(value)
        elif type(user_method(instance, name)) is Function or user_method(instance, "__setattr__"):
            store_attribute(call.frame, instance, name, part_of(value) if type(value) is Function else value)
        else:
            store_field(call.frame, instance, name, value)
    if user_method(instance, "__post_init__"):
        hook = special_method(call.frame, instance, "__post_init__")
        call.invoke(hook, *passed_on)


def _field_values(call: Call) -> dict[str, tuple[_Field, Value]] | None:
    instance = call.get(0)
    if type(instance) is not Instance or instance.open:
        return None
    return {
        name: (field, load_attribute(call.frame, None, instance, name))
        for name, field in _fields_of(instance).items()
        if field.is_stored
    }


@special("dataclasses.asdict")
def _as_dict(call: Call) -> Value:
    fields = _field_values(call)
    values: dict[Value, Value] = {name: value for name, (_, value) in (fields or {}).items()}
    if fields is None or call.kwargs or any(type(obj) is Instance for obj in reachable(list(values.values()))):
        return calling_back(call)
    return copied(call, call.machine.heap.new_dict(values), {})


@special("dataclasses.replace")
def _replace(call: Call) -> Value:
    instance, fields = call.get(0), _field_values(call)
    if type(instance) is not Instance or fields is None or call.loose:
        return opaque(call)
    kept = {name: value for name, (field, value) in fields.items() if field.init is True}
    return call.invoke(instance.cls, **{**kept, **call.kwargs})


@special("collections.namedtuple")
def _named_tuple(call: Call) -> Value:
    given = call.get(1, "field_names")
    names = given.replace(",", " ").split() if type(given) is str else getattr(given, "items", given)
    if not isinstance(names, list | tuple) or call.kwargs.get("rename") or not all(type(name) is str for name in names):
        return Unknown()
    return Bound(external("collections.named"), (tuple(names),))


@special("collections.named")
def _named(call: Call) -> Value:
    fields = call.args[0]
    if type(fields) is not tuple:
        return Unknown()
    names = [name for name in fields if type(name) is str]
    values = [call.get(index, name, Unknown()) for index, name in enumerate(names, 1)]
    instance = call.machine.heap.new_instance(external("collections.named"), call.machine.heap.new_list(values))
    instance.attrs.update(zip(names, values, strict=True))
    return instance


def _annotations(cls: Class) -> Iterator[tuple[str, str]]:
    """Each annotated name, with the last word of its annotation's outer name, such as `ClassVar`."""
    for node in cls.node.body:
        if type(node) is ast.AnnAssign and type(node.target) is ast.Name:
            outer = node.annotation.value if type(node.annotation) is ast.Subscript else node.annotation
            name = (
                str(outer.value)
                if type(outer) is ast.Constant
                else api_of(Site(cls.frame.source, outer)) or dotted(outer) or ""
            )
            yield mangled(cls.node, node.target.id), name.partition("[")[0].rpartition(".")[2]
