"""Calls of MindSpore that work, and running them with one thing changed."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import mindspore
import numpy
from catalogue_signatures import unwrapped

_MOST_ELEMENTS = 5000
OMITTED: Any = type("Omitted", (), {})()
NO_KERNEL = re.compile(
    r"kernel \w+ unregistered|Create kernelmod for op|not supported on this device|Kernel select failed"
    r"|Unsupported op \[|Select CPU operator|does not support this kernel data type|Can not find op\[.*\] on CPU"
    r"|[Uu]nsupported kernel data type|is not support in cpu|The supported input and output data types"
)
_ABOUT_DEVICE = re.compile(r"[Kk]ernel(?![_ ]size)|[Dd]evice|CPU|GPU|Ascend|Framework Unexpected|null")


class Slot(NamedTuple):
    """A place for an argument. `of_maker` means that it goes to the constructor of a layer that is then called."""

    of_maker: bool
    position: int | None
    name: str

    def __str__(self) -> str:
        return f"{'^' * self.of_maker}{'' if self.position is None else self.position}:{self.name}"


class Data(NamedTuple):
    """A tensor, which is made anew for each call because some operators write to theirs."""

    array: numpy.ndarray
    is_parameter: bool = False


class Outcome(NamedTuple):
    """`verdict` is "works", "no-kernel", "unclear" or the name of the exception's class."""

    verdict: str
    detail: str = ""
    """The message, or the dtypes of the results."""
    in_maker: bool = False

    @property
    def is_refusal(self) -> bool:
        return self.verdict not in ("works", "no-kernel", "unclear")


def is_sequence(value: Any) -> bool:
    return type(value) in (tuple, list)


def frozen(value: Any) -> Any:
    if isinstance(value, mindspore.Tensor):
        array = value.asnumpy()
        if array.size > _MOST_ELEMENTS:  # a crop that no longer fits the call is found out, and left out
            array = array[(slice(2), slice(None), *[slice(12)] * (array.ndim - 2))[: array.ndim]]
        return Data(array.copy(), isinstance(value, mindspore.Parameter))
    return type(value)(map(frozen, value)) if is_sequence(value) else value


def thawed(value: Any, name: str = "p") -> Any:
    if type(value) is Data:
        made = mindspore.Tensor(value.array.copy())
        return mindspore.Parameter(made, name=name) if value.is_parameter else made
    return type(value)(thawed(item, f"{name}{at}") for at, item in enumerate(value)) if is_sequence(value) else value


def _dtypes_of(result: Any) -> list[str]:
    if isinstance(result, (tuple, list)):  # noqa: UP038
        return [name for item in result for name in _dtypes_of(item)]
    return [str(result.asnumpy().dtype)] if isinstance(result, mindspore.Tensor) else ["other"]


class Example:
    """One call. Without `is_called`, `callee` is a class that is only constructed, by the maker's slots."""

    def __init__(self, api: str, callee: Any, has_maker: bool) -> None:
        self.api = api
        self.callee = callee
        self.has_maker = has_maker
        self.is_called = not has_maker
        self.given: dict[Slot, Any] = {}
        self.defaults: dict[Slot, Any] = {}  # of the parameters that it leaves out
        self.counts: dict[bool, int] = {}  # of positional arguments, where their meaning may depend on that
        self._made: tuple[list[tuple[Slot, Any]], Any] | None = None

    def bind(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *, of_maker: bool) -> None:
        parameters = _parameters(function)
        kinds = {parameter.kind for parameter in parameters or ()}
        if parameters is None or inspect.Parameter.VAR_POSITIONAL in kinds:
            self.counts[of_maker] = len(args)
        slots = {
            each.name: Slot(of_maker, at if each.kind == each.POSITIONAL_OR_KEYWORD else None, each.name)
            for at, each in enumerate(parameters or ())
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }
        by_position = {slot.position: slot for slot in slots.values()}
        for at, value in enumerate(args):
            self.given[by_position.get(at, Slot(of_maker, at, ""))] = frozen(value)
        for name, value in kwargs.items():
            self.given[slots.get(name, Slot(of_maker, None, name))] = frozen(value)
        for each in parameters or ():
            if each.name in slots and slots[each.name] not in self.given:
                self.defaults[slots[each.name]] = each.default

    @property
    def values(self) -> dict[Slot, Any]:
        return {**self.defaults, **self.given}

    def run(self, changes: dict[Slot, Any]) -> Outcome:
        given = [(slot, value) for slot, value in {**self.given, **changes}.items() if value is not OMITTED]
        in_maker = self.has_maker
        try:
            callee = self._make([pair for pair in given if pair[0].of_maker]) if in_maker else self.callee
            in_maker = False
            if not self.is_called:
                return Outcome("works")
            return Outcome("works", " ".join(_dtypes_of(_call(callee, [x for x in given if not x[0].of_maker]))))
        except Exception as error:
            text = " ".join(str(error).partition("C++ Call Stack")[0].split())
            is_unclear = _ABOUT_DEVICE.search(text) or isinstance(error, MemoryError)
            verdict = "no-kernel" if NO_KERNEL.search(text) else "unclear" if is_unclear else type(error).__name__
            return Outcome(verdict, text[:900], in_maker)

    def _make(self, given: list[tuple[Slot, Any]]) -> Any:
        last = self._made
        if last is None or [(slot, id(x)) for slot, x in last[0]] != [(slot, id(x)) for slot, x in given]:
            self._made = last = given, _call(self.callee, given)
        return last[1]


Run = Callable[[Example, dict[Slot, Any]], Outcome]


def _call(function: Any, given: list[tuple[Slot, Any]]) -> Any:
    args: list[Any] = []
    kwargs = {}
    for slot, value in sorted(given, key=lambda pair: (pair[0].position is None, pair[0].position)):
        if slot.position == len(args):
            args.append(thawed(value, f"p{len(args)}"))
        else:
            kwargs[slot.name] = thawed(value, slot.name)
    return function(*args, **kwargs)


def _parameters(function: Any) -> list[inspect.Parameter] | None:
    """None for native overloads and for primitives, whose inputs have no names."""
    if isinstance(function, mindspore.ops.Primitive):
        return None
    is_class = inspect.isclass(function)
    function = function.__init__ if is_class else getattr(function, "construct", function)
    function = unwrapped(function)
    if not inspect.isfunction(getattr(function, "__func__", function)):
        return None
    return list(inspect.signature(function).parameters.values())[is_class:]
