"""argparse. A script runs with its defaults, or with `machine.process.argv` when it is a variant."""

from __future__ import annotations

from typing import NamedTuple

from msfix.domain.scopes import Obj
from msfix.domain.values import MISSING, External, Instance, ListValue, is_constant
from msfix.interpreter import containers
from msfix.interpreter.machine import Call
from msfix.interpreter.stores import store_field
from msfix.library.externals import external
from msfix.library.python.mappings import namespace
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, is_int, traced, unknown

_PARSER = "argparse.ArgumentParser"


class _Option(NamedTuple):
    flags: tuple[str, ...]
    settings: dict[str, Value]


class _Parser(Obj):
    def __init__(self, born: int = 0) -> None:
        self.born = born
        self.options: dict[str, _Option] = {}
        self.defaults: dict[str, Value] = {}
        self.open = False

    def children(self) -> list[Value]:
        given = (value for option in self.options.values() for value in option.settings.values())
        return [*given, *self.defaults.values()]


def _parser(value: Value) -> _Parser:
    if type(value) is Instance and type(value.model) is _Parser:
        return value.model
    vague = _Parser()
    vague.open = True
    return vague


def _touch(call: Call, parser: _Parser) -> bool:
    return bool(parser.born) and call.machine.heap.touch(parser, tuple(call.kwargs.values()))


@special(_PARSER)
def _new(call: Call) -> Value:
    parser = _Parser(call.machine.heap.tick())
    parents = containers.items_of(call.frame, call.kwargs.get("parents", ()))
    parser.open = parents is None
    for parent in map(_parser, parents or ()):
        parser.options.update(parent.options)
        parser.defaults.update(parent.defaults)
        parser.open = parser.open or parent.open
    return call.machine.heap.new_instance(external(_PARSER), parser)


@special(f"{_PARSER}.add_argument_group {_PARSER}.add_mutually_exclusive_group")
def _group(call: Call) -> Value:
    return call.args[0]


@special(f"{_PARSER}.add_subparsers")
def _subparsers(call: Call) -> Value:
    call.machine.forget([call.args[0]])
    return Unknown()


@special(f"{_PARSER}.add_argument")
def _add(call: Call) -> Value:
    parser, flags = _parser(call.args[0]), tuple(call.args[1:])
    surely = _touch(call, parser)
    if not flags or call.loose or not all(type(flag) is str for flag in flags):
        parser.open = True
        return Unknown()
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = call.kwargs.get("dest", longest.lstrip("-").replace("-", "_") if longest[:1] == "-" else longest)
    settings = dict(call.kwargs)
    if not surely or (name in parser.options and parser.options[name].flags != flags):
        settings = {"default": Unknown(), "type": Unknown()}
    parser.options[name] = _Option(flags, settings)
    parser.defaults.pop(name, None)
    return Unknown()


@special(f"{_PARSER}.set_defaults")
def _set_defaults(call: Call) -> None:
    if call.loose:
        call.machine.forget([call.args[0]])
    parser = _parser(call.args[0])
    surely = _touch(call, parser)
    parser.defaults.update({name: value if surely else Unknown() for name, value in call.kwargs.items()})


def _words(option: _Option, argv: tuple[Value, ...]) -> list[Value] | None:
    """What follows the option's flag on the command line, if it is there."""
    found = None
    for position, word in enumerate(argv):
        flag, equals, attached = word.partition("=") if type(word) is str else ("", "", "")
        if flag in option.flags:
            rest = argv[position + 1 :]
            end = next((at for at, item in enumerate(rest) if type(item) is str and item[:2] == "--"), len(rest))
            found = [attached] if equals else list(rest[:end])
    return [Unknown() if type(word) is not str or "$" in word else word for word in found] if found else found


def _converted(call: Call, option: _Option, word: Value) -> Value:
    convert = option.settings.get("type")
    if convert is None or type(word) is not str:
        return word
    return Unknown() if isinstance(convert, Unknown) else call.invoke(convert, word)


def _value(call: Call, option: _Option, default: Value, argv: tuple[Value, ...]) -> Value:
    settings, words = option.settings, _words(option, argv)
    action = settings.get("action", "store")
    if action in ("store_true", "store_false"):
        return (
            action == "store_true" if words is not None else action != "store_true" if default is MISSING else default
        )
    if words is not None:
        if action != "store" or not words:
            return Unknown()
        values = [_converted(call, option, word) for word in words]
        return values[0] if settings.get("nargs") in (None, "?") else call.machine.heap.new_list(values)
    is_positional = option.flags[0][:1] != "-" and settings.get("nargs") not in ("?", "*")
    # An option without a default is usually one that the user must give.
    is_bare = default is MISSING and type(settings.get("type")) is External
    if settings.get("required", False) is not False or is_positional or is_bare:
        return unknown(f"it comes from the option {option.flags[-1]}")
    return None if default is MISSING else _converted(call, option, default)


def _labelled(call: Call, value: Value, flag: str) -> Value:
    """So that a finding can name the options that it assumes."""
    if type(value) is ListValue and value.items is not None:
        return call.machine.heap.new_list([_labelled(call, item, flag) for item in value.items])
    return traced(value, "option", flag) if is_int(value) else value


@special(f"{_PARSER}.parse_args")
def _parse(call: Call) -> Value:
    machine, parser = call.machine, _parser(call.args[0])
    given, target = call.get(1, "args"), call.get(2, "namespace")
    is_own = given is None or isinstance(given, Unknown)
    argv = machine.process.argv if is_own else containers.items_of(call.frame, given)
    if argv is None or (target is not None and type(target) is not Instance):
        return Unknown()
    result = target or namespace(call, {}, parser.open)
    machine.spend(len(parser.options) // 2)
    values = dict(parser.defaults)
    for name, option in parser.options.items():
        default = parser.defaults.get(name, option.settings.get("default", MISSING))
        value = _value(call, option, default, tuple(argv))
        values[name] = _labelled(call, value, option.flags[-1]) if machine.detailed else value
        choices = containers.items_of(call.frame, option.settings.get("choices"))
        if choices and is_constant(tuple(choices)) and option.flags[0][:1] == "-":
            machine.root.choices[option.flags[-1]] = tuple(choice for choice in choices if choice != value)
    for name, value in values.items():
        if type(name) is str and name not in result.attrs:
            store_field(call.frame, result, name, value)
    return result


@special(f"{_PARSER}.parse_known_args")
def _parse_known(call: Call) -> Value:
    return _parse(call), Unknown()
