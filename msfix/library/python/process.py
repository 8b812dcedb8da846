"""What a program can do to its own process: its command line, its modules, its patches, and expected failures."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from msfix.domain.scopes import Class, External, Function, Module, callers
from msfix.domain.values import Bound, DictValue, Instance, ListValue, part_of
from msfix.interpreter.attributes import load_attribute, store_attribute
from msfix.interpreter.containers import list_of
from msfix.interpreter.escape import call_unknown, lose_modules, lose_scope, note_shown
from msfix.interpreter.imports import import_chain
from msfix.interpreter.machine import Call, Frame, call_value
from msfix.interpreter.signals import Raised
from msfix.interpreter.stores import variables_dict
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value

_CALLABLE = (Function, Bound, Instance, Class, External)


class CommandLineWord(Unknown):
    """One of the words that the user really passes."""


def command_line(frame: Frame) -> ListValue:
    return list_of(frame, CommandLineWord())


def _argv(frame: Frame) -> Value:
    tables = frame.machine.process.tables
    if "sys.argv" not in tables:
        words = tables["sys.argv"] = command_line(frame)
        words.born, words.watched = 0, 1
    return tables["sys.argv"]


def is_command_line(frame: Frame, words: Value) -> bool:
    """Whether a parser that is given these words, or None, parses just what the user passes."""
    if words is None:
        words = None if "sys.argv" in frame.machine.process.patched else _argv(frame)
    return type(words) is ListValue and type(words.element) is CommandLineWord and not words.touched


def _modules(frame: Frame) -> DictValue:
    state, scope = frame.machine.process, frame.globals
    table = state.tables.setdefault("sys.modules", DictValue(1, {}))
    assert type(table) is DictValue
    table.open, table.watched = True, 1
    own = Module(str(scope.vars.get("__name__")), str(scope.source.path), scope)
    for module in (*state.modules.values(), own):
        table.items.setdefault(module.name, module)
    return table


TABLES: dict[str, Callable[[Frame], Value]] = {
    "sys.argv": _argv,
    "sys.modules": _modules,
    "sys.path": lambda frame: frame.machine.process.search_path,
}


@special("builtins.globals")
def _globals(call: Call) -> Value:
    return variables_dict(call.frame.globals)


@special("builtins.locals")
def local_variables(call: Call) -> Value:
    if call.frame.parent is None or call.frame.is_class_body:
        return variables_dict(call.frame)
    note_shown(call.machine, list(call.frame.vars.values()))  # as `format_map` would
    return part_of(*call.frame.vars.values())


@special("builtins.exec")
def _exec(call: Call) -> None:
    given = [*call.args[1:], *call.kwargs.values()]
    call.machine.forget(given)
    for scope in () if given else dict.fromkeys((call.frame, call.frame.globals)):
        lose_scope(call.frame, scope)


@special("sys._getframe inspect.currentframe inspect.stack inspect.getmodule")
def _frames(call: Call) -> Value:
    frames = Unknown()
    frames.reach = tuple(dict.fromkeys(each for scope in callers(call.frame) for each in (scope, scope.globals)))
    return frames


@special("builtins.__import__ importlib.__import__")
def _import_by_name(call: Call) -> Value:
    name = call.get(0, "name")
    if type(name) is not str or not name or name[0] == ".":
        lose_modules(call.frame)
        return Unknown()
    return part_of(*import_chain(call.frame, name))


@special("unittest.mock.patch")
def patch_by_path(call: Call) -> Value:
    """`patch("package.module.name")`. The name stays unknown for good."""
    path = call.get(0, "target")
    if type(path) is str and "." in path.strip("."):
        *owners, name = path.split(".")
        known = _modules(call.frame).items.get(owners[0])
        owner = known or import_chain(call.frame, owners[0])[-1]
        for part in owners[1:]:
            owner = load_attribute(call.frame, None, owner, part)
        store_attribute(call.frame, owner, name, Unknown())
    return call_unknown(None, call)


def expect_failure(call: Call) -> Value:
    """`assertRaises` and its kin. Where they are given a function, it runs in full, and may fail."""
    machine = call.machine
    at = next((at for at, value in enumerate(call.args) if at and type(value) in _CALLABLE), None)
    if at is not None:
        with machine.in_full(), machine.tolerating(), suppress(Raised):
            call_value(call.args[at], Call(call.frame, call.node, call.args[at + 1 :], call.kwargs, False))
    return Unknown()
