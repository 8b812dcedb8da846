"""The rest of the standard library, as far as it steers which network is built."""

from __future__ import annotations

import ast

from msfix.domain.scopes import Class, External, Function, Obj
from msfix.domain.values import (
    MISSING,
    Bound,
    DictValue,
    Instance,
    ListValue,
    PlainManager,
    is_key,
    may_be_missing,
    part_of,
)
from msfix.index.syntax import descendants
from msfix.interpreter.escape import (
    call_unknown,
    lose_modules,
    note_file_written,
    note_live_code,
    note_shown,
    opaque,
    run_callbacks,
    run_escaped,
)
from msfix.interpreter.imports import import_chain
from msfix.interpreter.joins import join, present
from msfix.interpreter.machine import Call, call_value
from msfix.interpreter.recording import note_caveat
from msfix.interpreter.signals import Raised
from msfix.library.externals import external
from msfix.library.python.sequences import string_method
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, is_int, unknown

_CHANGE_THEIR_ARGUMENT = (
    "addict.", "argparse.", "builtins.dict.", "builtins.list.", "builtins.object.", "builtins.set.", "builtins.type.",
    "collections.OrderedDict.", "collections.deque.", "easydict.", "operator.", "random.shuffle",
    "unittest.mock.",
)  # fmt: skip


def call_other(callee: External, call: Call) -> Value:
    """A function of the standard library that has no model of its own."""
    name = callee.name
    if name.startswith("builtins.str."):
        note_shown(call.machine, [*call.args, *call.kwargs.values()])
        if name.endswith(".join"):
            run_callbacks(call)
        return string_method(name.rpartition(".")[2], call)
    if name.endswith(".__init__") and call.args and type(call.args[0]) is Instance:
        if not name.endswith(("Error.__init__", "Exception.__init__")):
            call.machine.heap.touch(call.args[0])
            call.args[0].open = True
        note_shown(call.machine, call.args[1:])  # an exception prints them
        return None
    if name.startswith(_CHANGE_THEIR_ARGUMENT):
        return call_unknown(None, call)
    if name.startswith("yaml.") and ".add_" in name and "representer" not in name:
        call.machine.process.patched.add("yaml.Loader")
    note_shown(call.machine, [*call.args, *call.kwargs.values()])
    if name == "builtins.id" and isinstance(call.get(0), Obj):  # a table keyed by it may stand in for the object
        note_caveat(call.frame, call.node)
    if not name.startswith(("inspect.", "typing.", "pytest.")):
        note_live_code(call)
        run_escaped(call, [*call.args, *call.kwargs.values()])
    for value in call.args:
        if type(value) is ListValue and value.once:
            value.consumed = True
    if name == "os.system":
        note_file_written(call.machine, None)
    result = opaque(call)
    if name.startswith(("inspect.", "importlib.")) or (name == "builtins.dir" and type(call.get(0)) is External):
        result.by_install = True
    return result


@special("builtins.print")
def _print(call: Call) -> None:
    if "file" in call.kwargs:
        run_escaped(call, [call.kwargs["file"]])
    note_shown(call.machine, call.args)


@special("builtins.exit builtins.quit sys.exit os._exit os.abort pytest.fail")
def _exit(call: Call) -> None:
    raise Raised(None if call.get(0) == 0 else call.frame)  # success is no refusal


@special("pytest.skip pytest.xfail pytest.exit")
@special(" ".join(f"os.exec{form}{search}" for form in "lv" for search in ("", "e", "p", "pe")))
def _hand_over(call: Call) -> None:
    raise Raised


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
        return Bound(external("functools.cache"), (), {"size": call.get(0, "maxsize")})
    wrapper = Bound(external("functools.cached"), (function, call.machine.heap.new_dict({}), call.kwargs.get("size")))
    return _like_function(call, function, wrapper)


@special("functools.cached")
def _cached(call: Call) -> Value:
    function, memo, size, *args = call.args
    if type(memo) is not DictValue:
        return opaque(call)
    call = Call(call.frame, call.node, args, call.kwargs, call.direct and call.offset >= 3, max(call.offset - 3, 0))
    key = (*args, *call.kwargs.items())
    is_full = is_int(size) and key not in memo.items and len(memo.items) >= size
    if is_full:
        call.machine.heap.forget(memo)
    if memo.open or not all(is_key(value) or _equals_only_itself(value) for value in (*args, *call.kwargs.values())):
        with call.machine.repeatedly():
            return part_of(call_value(function, call), memo)
    if key in memo.items and not may_be_missing(memo.items[key]):
        return memo.items[key]
    result = call_value(function, call)
    if call.machine.heap.touch(memo, result):
        memo.items[key] = result
    else:
        memo.items[key] = join(call.frame, memo.items.get(key, MISSING), result)
    return present(call.frame, memo.items[key])


@special("contextlib.contextmanager")
def _context_manager(call: Call) -> Value:
    function = call.get(0)
    return (
        _like_function(call, function, Bound(external("contextlib.managed"), (function,)))
        if type(function) is Function
        else Unknown()
    )


def _like_function(call: Call, function: Function, wrapper: Bound) -> Value:
    """In a class body the wrapper would have to bind `self`, so there it is an unknown, which may change `self`."""
    return part_of(function) if call.frame.is_class_body and function.binding != "static" else wrapper


@special("contextlib.managed")
def _managed(call: Call) -> Value:
    """The block runs between the generator's set-up and clean-up, so both count as changes that may have happened."""
    machine, function = call.machine, call.args[0]
    if type(function) is not Function:
        return opaque(call)
    with machine.perhaps():
        manager = part_of(call_value(function, call.without_receiver()))
    if any(type(node) is ast.With or getattr(node, "handlers", None) for node in descendants(function.node)):
        return manager
    plain_manager = PlainManager()
    plain_manager.reach = manager.reach
    return plain_manager


@special("importlib.reload")
def _reload(call: Call) -> Value:
    if type(call.get(0, "module")) is not External:
        lose_modules(call.frame)
    return call.get(0, "module")


@special("importlib.import_module")
def _import_module(call: Call) -> Value:
    name, package = call.get(0, "name"), call.get(1, "package")
    if type(name) is not str or not name.strip(".") or (name[0] == "." and type(package) is not str):
        lose_modules(call.frame)
        return unknown("the module's name is not known")
    if name.startswith(".."):
        return Unknown()
    return import_chain(call.frame, f"{package!s}{name}" if name[0] == "." else name)[-1]


@special("os.getenv")
def _environment(call: Call) -> Value:
    result = opaque(call)  # which may be the default
    result.why = "it comes from an environment variable"
    return result


@special("np.random.RandomState")
def _random_state(call: Call) -> Value:
    return external("np.random.RandomState")


@special("np.random.default_rng")
def _generator(call: Call) -> Value:
    return external("np.random.Generator")


@special("np.random.shuffle np.random.RandomState.shuffle np.random.Generator.shuffle")
def _shuffle(call: Call) -> None:
    call.machine.forget([value for value in call.args if type(value) is ListValue])


def _equals_only_itself(value: Value) -> bool:
    bases = value.mro if type(value) is Instance else (None,)
    return all(type(base) is Class and base.fields is None and "__eq__" not in base.attrs for base in bases)
