"""Methods of lists, tuples and strings."""

from __future__ import annotations

from msfix.domain.values import MAX_ITEMS, Instance, ListValue, is_constant
from msfix.interpreter import containers, operators
from msfix.interpreter.escape import note_shown
from msfix.interpreter.machine import Call
from msfix.library.python.numbers import vague
from msfix.library.registry import special
from msfix.library.shape_calls import plain
from msfix.shapes.dims import Unknown, Value, is_int

_STRING_METHODS = frozenset(
    """lower upper strip lstrip rstrip split rsplit startswith endswith replace find rfind index count join format
    isdigit isnumeric isalpha capitalize title partition rpartition removeprefix removesuffix""".split()  # noqa: SIM905
)


def _list(call: Call) -> ListValue:
    target = containers.unwrapped(call.get(0), "")
    return target if type(target) is ListValue else call.machine.heap.new_list(None)


@special("builtins.list.append")
def _append(call: Call) -> None:
    containers.append(call.frame, _list(call), call.get(1))


@special("builtins.list.extend")
def _extend(call: Call) -> None:
    containers.extend(call.frame, _list(call), call.get(1))


@special("builtins.list.insert")
def _insert(call: Call) -> None:
    target, index, value = _list(call), call.get(1), call.get(2)
    if target is call.machine.process.search_path:
        if type(value) is str and target.items is not None:
            target.items = [value, *(folder for folder in target.items if folder != value)]
        else:
            call.machine.process.is_path_unclear = True
    elif (
        target.items is not None and is_int(index) and abs(index) < MAX_ITEMS and call.machine.heap.touch(target, value)
    ):
        target.items.insert(index, value)
    else:
        containers.blur(call.frame, target, value)


@special("builtins.list.pop")
def _pop(call: Call) -> Value:
    target, index = _list(call), call.get(1, default=-1)
    if (
        target.items
        and is_int(index)
        and -len(target.items) <= index < len(target.items)
        and call.machine.heap.touch(target)
    ):
        return target.items.pop(index)
    containers.blur(call.frame, target)
    return containers.any_element(call.frame, target)


@special("builtins.list.reverse")
def _reverse(call: Call) -> None:
    target = _list(call)
    if target.items is not None and call.machine.heap.touch(target):
        target.items.reverse()
    else:
        containers.blur(call.frame, target)


@special("builtins.list.copy")
def _copy(call: Call) -> Value:
    return containers.load_item(call.frame, None, _list(call), slice(None))


@special("builtins.list.index builtins.tuple.index")
def _index(call: Call) -> Value:
    if call.machine.stack.handlers:
        note_shown(call.machine, call.args[1:])  # the error prints what is missing
    for position, item in enumerate(containers.items_of(call.frame, call.get(0)) or () if len(call.args) == 2 else ()):
        outcome = operators.equal(item, call.get(1))
        if outcome is not False:
            return position if outcome else Unknown()
    return Unknown()


@special("builtins.list.count builtins.tuple.count")
def _count(call: Call) -> Value:
    return Unknown()


@special("builtins.str")
def _str(call: Call) -> Value:
    value = call.get(0, default="")
    note_shown(call.machine, [value])
    if type(value) is Instance and type(value.model) is str:
        return value.model  # a path
    return str(value) if is_constant(value) and len(call.args) <= 1 else vague(call)


def string_method(name: str, call: Call) -> Value:
    args = tuple(plain(value) for value in call.args)
    text = args[0] if args else None
    if name not in _STRING_METHODS or type(text) is not str or call.loose:
        return vague(call)
    if not is_constant(args) or not is_constant(tuple(call.kwargs.values())):
        return vague(call)
    if name == "format" and (operators.has_huge_width(text) or ":{" in text or "{0." in text or "{." in text):
        return Unknown()
    if name in ("replace", "join", "format") and len(text) * len(repr(args[1:])) > 50 * MAX_ITEMS:
        return Unknown()
    try:
        result = getattr(text, name)(*args[1:], **call.kwargs)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return Unknown()
    if isinstance(result, str | list) and len(result) > MAX_ITEMS:
        return Unknown()
    return call.machine.heap.new_list(result) if type(result) is list else result
