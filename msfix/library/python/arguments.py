"""argparse. A script runs with its defaults, or with `process.argv` when it is a variant.

Words that are known go through a real `ArgumentParser`, so that abbreviations, actions and subcommands are exact.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from msfix.domain.scopes import Class, External, Obj
from msfix.domain.values import ANY_KEYWORD, MISSING, Instance, ListValue, is_constant, part_of
from msfix.interpreter import containers
from msfix.interpreter.attributes import find_attribute
from msfix.interpreter.escape import call_unknown
from msfix.interpreter.joins import join
from msfix.interpreter.machine import Call
from msfix.interpreter.signals import Raised
from msfix.interpreter.stores import store_field
from msfix.library.externals import external
from msfix.library.python.mappings import namespace
from msfix.library.python.process import command_line, is_command_line
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, is_int, traced, unknown

_PARSER = "argparse.ArgumentParser"
_NO_DEFAULT: dict[Value, bool] = {"store_true": False, "store_false": True}
_ADDITIVE = ("append", "append_const", "count", "extend")
_ACTIONS = ("store", "store_const", "store_true", "store_false", *_ADDITIVE)
_PARSING = ("allow_abbrev", "argument_default", "conflict_handler", "fromfile_prefix_chars")
_LOOKS = ("help", "metavar", "choices", "required", "version", "deprecated")


class _Option(NamedTuple):
    flags: tuple[str, ...]
    settings: dict[str, Value]
    """Its `default` is as `set_defaults` left it, and `dest` is always there."""

    @property
    def is_positional(self) -> bool:
        return self.flags[0][:1] != "-"


class _Parser(Obj):
    def __init__(self, born: int = 0) -> None:
        self.born = born
        self.options: list[_Option] = []
        self.defaults: dict[str, Value] = {}
        self.settings: dict[str, Value] = {}
        self.commands: dict[str, _Parser] = {}
        self.command_dest: Value = MISSING  # set by `add_subparsers`
        self.open = False

    def children(self) -> list[Value]:
        given = (value for option in self.options for value in option.settings.values())
        return [*given, *self.defaults.values(), *self.commands.values()]


def _parser(value: Value) -> _Parser:
    """One whose attributes were written to, as in `action.default = 8`, is not known."""
    if type(value) is Instance and type(value.model) is _Parser and not value.attrs:
        return value.model
    vague = _Parser()
    vague.open = True
    return vague


def _changed(call: Call) -> _Parser:
    """The parser that the call changes. If the call may not be made, its settings become unknown."""
    parser = _parser(call.args[0])
    if parser.born and not call.machine.heap.touch(parser, tuple(call.kwargs.values())):
        call.kwargs = {name: value if name in ("dest", "action") else Unknown() for name, value in call.kwargs.items()}
        call.kwargs.setdefault("default", join(call.frame, Unknown(), MISSING))
    parser.open = parser.open or call.loose
    return parser


@special(_PARSER)
def _new(call: Call) -> Value:
    parser = _Parser(call.machine.heap.tick())
    parents = containers.items_of(call.frame, call.kwargs.get("parents", ()))
    parser.settings = {name: call.kwargs[name] for name in _PARSING if name in call.kwargs}
    parser.open = parents is None or call.loose or call.kwargs.get("prefix_chars", "-") != "-"
    for parent in map(_parser, parents or ()):
        parser.options += parent.options
        parser.defaults.update(parent.defaults)
        parser.open = parser.open or parent.open
    return call.machine.heap.new_instance(external(_PARSER), parser)


@special(f"{_PARSER}.add_argument_group {_PARSER}.add_mutually_exclusive_group")
def _group(call: Call) -> Value:
    if not call.kwargs.keys().isdisjoint(_PARSING):
        call.machine.forget([call.args[0]])
    return call.args[0]


@special(f"{_PARSER}.add_subparsers")
def _subparsers(call: Call) -> Value:
    _changed(call).command_dest = call.kwargs.get("dest")
    return call.args[0]


@special(f"{_PARSER}.add_parser")
def _command(call: Call) -> Value:
    parser, name, command = _changed(call), call.get(1, "name"), _new(call)
    parser.open = parser.open or type(name) is not str or "aliases" in call.kwargs
    parser.commands[str(name)] = _parser(command)
    return command


@special(f"{_PARSER}.add_argument")
def _add(call: Call) -> Value:
    parser, flags = _changed(call), tuple(flag for flag in call.args[1:] if type(flag) is str and flag)
    if not flags or len(flags) < len(call.args) - 1 or type(call.kwargs.get("dest", "")) is not str:
        parser.open = True
        if parser.settings.get("conflict_handler") == "resolve":  # it may replace any option
            call.machine.forget([call.args[0]])
    elif flags[0][0] != "-" and type(call.kwargs.get("action")) is Class:  # which always runs, and may set anything
        call.machine.forget([call.args[0]])
    elif call.kwargs.get("action") not in ("help", "version"):
        longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
        settings = {"dest": longest.lstrip("-").replace("-", "_") if longest[0] == "-" else longest, **call.kwargs}
        default = parser.defaults.get(str(settings["dest"]), parser.settings.get("argument_default", MISSING))
        if default is not MISSING:
            settings.setdefault("default", default)
        if parser.settings.get("conflict_handler") == "resolve":
            parser.options = [option for option in parser.options if not set(option.flags) <= set(flags)]
        parser.options.append(_Option(flags, settings))
    return part_of(call.args[0])


@special(f"{_PARSER}.set_defaults")
def _set_defaults(call: Call) -> None:
    parser = _changed(call)
    parser.defaults.update(call.kwargs)
    for _, settings in parser.options:  # in place, since a parser shares them with its `parents`
        if settings["dest"] in call.kwargs:
            settings["default"] = call.kwargs[str(settings["dest"])]


@special(f"{_PARSER}.exit {_PARSER}.error")
def _exit(call: Call) -> None:
    raise Raised(None if call.get(1, "status", 0) == 0 else call.frame)


def _converted(call: Call, convert: Value, word: Value) -> Value:
    if convert is None or type(word) is not str:
        return word
    return Unknown() if isinstance(convert, Unknown) or "$" in word else call.invoke(convert, word)


def _is_suppressed(default: Value) -> bool:
    return type(default) is External and default.name == "argparse.SUPPRESS"


def _default(call: Call, option: _Option, *, by_user: bool) -> Value:
    """What the option gives when it is left out. MISSING if that sets no attribute."""
    settings = option.settings
    default, action, count = settings.get("default", MISSING), settings.get("action", "store"), settings.get("nargs")
    # An option with a type and no default is usually one that the user must give.
    is_bare = default is MISSING and type(settings.get("type")) is External
    is_needed = settings.get("required", False) is not False or (option.is_positional and count not in ("?", "*"))
    if (by_user and (is_needed or is_bare)) or type(action) not in (str, External):
        return unknown(f"it comes from the option {option.flags[-1]}")
    if default is MISSING:
        return call.machine.heap.new_list([]) if option.is_positional and count == "*" else _NO_DEFAULT.get(action)
    return MISSING if _is_suppressed(default) else _converted(call, settings.get("type"), default)


def _defaults(call: Call, parser: _Parser, *, by_user: bool) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for option in parser.options:
        name = str(option.settings["dest"])
        if name not in values and (value := _default(call, option, by_user=by_user)) is not MISSING:
            values[name] = _labelled(call, value, option.flags[-1]) if call.machine.detailed else value
    return {**parser.defaults, **values}


def _labelled(call: Call, value: Value, flag: str) -> Value:
    """So that a finding can name the options that it assumes."""
    if type(value) is ListValue and value.items is not None:
        return call.machine.heap.new_list([_labelled(call, item, flag) for item in value.items])
    return traced(value, "option", flag) if is_int(value) else value


def _given(call: Call, parser: _Parser, words: Sequence[Value]) -> dict[str, Value] | None:
    """The attributes that the words set. None if that is not known."""
    import argparse

    class Quiet(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise ValueError(message)

    known = [word for word in words if type(word) is str]
    prefixes = parser.settings.get("fromfile_prefix_chars")
    if len(known) < len(words) or (prefixes and any(word[:1] in str(prefixes) for word in known)):
        return None
    try:
        real = Quiet(add_help=False, allow_abbrev=parser.settings.get("allow_abbrev", True) is not False)
        _fill(call, real, parser)
        parsed = vars(real.parse_known_args(known)[0])
    except (ValueError, TypeError, argparse.ArgumentError):
        return None
    new_list = call.machine.heap.new_list
    return {name: _as_value(new_list, value) for name, value in parsed.items() if value is not MISSING}


def _as_value(new_list: Callable[[list[Value]], ListValue], value: Any) -> Value:
    return new_list([_as_value(new_list, item) for item in value]) if type(value) is list else value


def _fill(call: Call, real: Any, parser: _Parser) -> None:
    """Give a real parser the options, with no defaults but those that an action adds to. Raises `ValueError`."""
    import argparse

    if parser.open:
        raise ValueError
    for option in parser.options:
        settings: dict[str, Any] = {name: value for name, value in option.settings.items() if name not in _LOOKS}
        action, default = settings.setdefault("action", "store"), settings.get("default")
        if type(action) is External and action.name == "argparse.BooleanOptionalAction":
            settings["action"] = argparse.BooleanOptionalAction
        elif action not in _ACTIONS:
            raise ValueError
        if action in ("store", "append", "extend"):
            settings["type"] = partial(_word, call, settings.get("type"))
        settings["default"] = MISSING
        if action in _ADDITIVE:
            settings["default"] = (
                list(default.items) if type(default) is ListValue and default.items is not None else default
            )
        if option.is_positional:
            del settings["dest"]
        real.add_argument(*option.flags, **settings)
    commands = real.add_subparsers(dest=parser.command_dest or argparse.SUPPRESS) if parser.commands else None
    for name, command in parser.commands.items() if commands else ():
        inner = commands.add_parser(name, add_help=False)  # type: ignore[union-attr]
        _fill(call, inner, command)
        inner.set_defaults(**_defaults(call, command, by_user=False))


def _word(call: Call, convert: Value, word: str) -> Value:
    return Unknown() if "$" in word else _converted(call, convert, word)


@special(f"{_PARSER}.parse_args {_PARSER}.parse_intermixed_args")
def _parse(call: Call) -> Value:
    machine, parser = call.machine, _parser(call.args[0])
    given, target = call.get(1, "args"), call.get(2, "namespace")
    by_user = is_command_line(call.frame, given)
    words = machine.process.argv if by_user else None if given is None else containers.items_of(call.frame, given)
    set_by_words = None if words is None else _given(call, parser, words) if words else {}
    is_unclear = (
        set_by_words is None or (parser.command_dest is not MISSING and not words) or ANY_KEYWORD in parser.defaults
    )
    if target is not None and words:  # an action may add to what the namespace holds
        is_unclear = is_unclear or any(option.settings.get("action") in _ADDITIVE for option in parser.options)
    if target is not None and type(target) is not Instance:  # a class or a module will do
        return call_unknown(None, Call(call.frame, call.node, (target,), {}, False))
    if is_unclear:
        machine.forget([target])
        return part_of(target)
    result = target or namespace(call, {}, parser.open)
    machine.spend(len(parser.options) // 2)
    values = _defaults(call, parser, by_user=by_user)
    unset = (name for name in values if target is None or find_attribute(call.frame, None, target, name) is MISSING)
    for name, value in {**{name: values[name] for name in unset}, **(set_by_words or {})}.items():
        store_field(call.frame, result, name, value)
    for option in parser.options if by_user else ():
        choices = containers.items_of(call.frame, option.settings["choices"]) if "choices" in option.settings else None
        if choices and is_constant(tuple(choices)) and not option.is_positional:
            others = (choice for choice in choices if choice != values.get(str(option.settings["dest"])))
            machine.root.choices[option.flags[-1]] = tuple(others)
    return result


@special(f"{_PARSER}.parse_known_args")
def _parse_known(call: Call) -> Value:
    return _parse(call), command_line(call.frame) if is_command_line(call.frame, call.get(1, "args")) else Unknown()
