"""The rest of the standard library, as far as it steers which network is built."""

from __future__ import annotations

from msfix.domain.scopes import Function, Obj
from msfix.domain.values import Bound, DictValue, External, Instance, ListValue, is_constant, objects_in, part_of
from msfix.interpreter import containers
from msfix.interpreter.escape import call_unknown, opaque
from msfix.interpreter.imports import import_chain
from msfix.interpreter.machine import Call, call_value
from msfix.interpreter.signals import Raised
from msfix.interpreter.signatures import signature
from msfix.interpreter.stores import store_key
from msfix.library.externals import external
from msfix.library.python.sequences import string_method
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, unknown

_CHANGE_THEIR_ARGUMENT = ("builtins.list.", "builtins.dict.", "builtins.object.", "random.shuffle", "operator.")


def call_other(callee: External, call: Call) -> Value:
    """A function of the standard library that has no model of its own."""
    name = callee.name
    if name.startswith("builtins.str."):
        return string_method(name.rpartition(".")[2], call)
    if name.endswith(".__init__") and call.args and type(call.args[0]) is Instance:
        if not name.endswith(("Error.__init__", "Exception.__init__")):
            call.machine.heap.touch(call.args[0])
            call.args[0].open = True
        return None
    if name.startswith(_CHANGE_THEIR_ARGUMENT):
        return call_unknown(None, call)
    result = opaque(call)
    if name.startswith(("inspect.", "importlib.")):
        result.by_install = True
    return result


@special("builtins.print")
def _print(call: Call) -> None:
    return None


@special("builtins.exit builtins.quit sys.exit os._exit")
def _exit(call: Call) -> None:
    raise Raised(call.frame)


@special("functools.partial ops.partial")
def _partial(call: Call) -> Value:
    return opaque(call) if call.loose or not call.args else Bound(call.args[0], tuple(call.args[1:]), dict(call.kwargs))


@special("abc.abstractmethod typing.final typing_extensions.override typing.no_type_check")
@special("functools.update_wrapper")
def _unchanged(call: Call) -> Value:
    return call.get(0)


@special("typing.cast")
def _cast(call: Call) -> Value:
    return call.get(1)


@special("functools.wraps")
def _wraps(call: Call) -> Value:
    return Bound(external("functools.wrapped"), (call.get(0),))


@special("functools.wrapped")
def _wrapped(call: Call) -> Value:
    original, wrapper = call.get(0), call.get(1)
    if type(original) is Function and type(wrapper) is Function:
        module = original.frame.globals.vars.get("__name__")
        wrapper.attrs.update({"__name__": original.name, "__module__": module, **original.attrs})
    return wrapper


@special("functools.lru_cache functools.cache")
def _cache(call: Call) -> Value:
    function = call.get(0)
    if type(function) is not Function:
        return external("functools.cache")
    return _like_function(function, Bound(external("functools.cached"), (function, call.machine.heap.new_dict({}))))


@special("functools.cached")
def _cached(call: Call) -> Value:
    function, memo, *args = call.args
    key = (*args, *call.kwargs.items())
    if is_constant(key) and key in memo.items:
        return containers.load_item(call.frame, None, memo, key)
    result = call_value(function, call.without_receiver().without_receiver())
    if not is_constant(key):
        return part_of(result) if objects_in(result) else result
    if objects_in(result):
        store_key(call.frame, memo, key, result)
    return result


@special("contextlib.contextmanager")
def _context_manager(call: Call) -> Value:
    function = call.get(0)
    return (
        _like_function(function, Bound(external("contextlib.managed"), (function,)))
        if type(function) is Function
        else Unknown()
    )


def _like_function(function: Function, wrapper: Bound) -> Value:
    """In a class body the wrapper would have to bind `self`, so there it is an unknown, which may change `self`."""
    return part_of(function) if signature(function.node).positional[:1] in (["self"], ["cls"]) else wrapper


@special("contextlib.managed")
def _managed(call: Call) -> Value:
    """The block runs between the generator's set-up and clean-up, so both count as changes that may have happened."""
    machine, function = call.machine, call.args[0]
    outside = machine.branch()
    machine.restore((machine.heap.tick(), True, machine.conditions.tolerated))
    try:
        manager = part_of(call_value(function, call.without_receiver()))
    finally:
        machine.restore(outside)
    manager.by_install = "except" in function.frame.source.segment(function.node)
    return manager


@special("importlib.import_module")
def _import_module(call: Call) -> Value:
    name, package = call.get(0, "name"), call.get(1, "package")
    if type(name) is not str or not name.strip(".") or (name[0] == "." and type(package) is not str):
        return unknown("the module's name is not known")
    if name.startswith(".."):
        return Unknown()
    return import_chain(call.frame, package + name if name[0] == "." else name)[-1]


@special("os.getenv")
def _environment(call: Call) -> Value:
    return unknown("it comes from an environment variable")


@special("np.random.RandomState")
def _random_state(call: Call) -> Value:
    return external("np.random.RandomState")


@special("np.random.default_rng")
def _generator(call: Call) -> Value:
    return external("np.random.Generator")


def _copied(call: Call, value: Value, seen: dict[Obj, Obj] | None) -> Value:
    """`seen` is None for a shallow copy."""
    if type(value) is tuple and seen is not None:
        return tuple(_copied(call, item, seen) for item in value)
    if type(value) not in (Instance, ListValue, DictValue):
        return part_of(value) if type(value) is Bound else value
    if seen is not None and value in seen and not value.shared:
        return seen[value]
    call.machine.spend(1)
    duplicate = object.__new__(type(value))
    vars(duplicate).update(value.snapshot(), born=call.machine.heap.tick(), watched=0, shared=False)
    if type(value) is DictValue:
        duplicate.owner = None
    if seen is not None:
        seen[value] = duplicate
        for name, part in list(vars(duplicate).items()):
            if name in ("items", "attrs") and type(part) is dict:
                part.update({key: _copied(call, item, seen) for key, item in part.items()})
            elif name == "items" and part is not None:
                part[:] = [_copied(call, item, seen) for item in part]
            elif name in ("model", "element"):
                setattr(duplicate, name, _copied(call, part, seen))
    return duplicate


@special("copy.copy")
def _copy(call: Call) -> Value:
    return _copied(call, call.get(0), None)


@special("copy.deepcopy")
def _deep_copy(call: Call) -> Value:
    return _copied(call, call.get(0), {})
