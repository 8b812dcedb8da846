"""Find the argument lists that MindSpore's callables can take.

Each function here gives a list of alternatives, or None if it cannot be sure. An alternative is written as in
Python, without commas and defaults: `x axis= * dtype=`, `*args`, `**`.
"""

from __future__ import annotations

import ast
import enum
import functools
import importlib
import inspect
import re
from pathlib import Path
from typing import Any, Optional

import mindspore
import numpy
from mindspore import nn

Alternatives = Optional[list[str]]  # noqa: UP045

# Wrappers that always pass their arguments on unchanged, by file and name. Any other hides what it wraps.
_TRANSPARENT = {
    ("_check_jit_forbidden_api", "jit_forbidden"),
    ("_check_jit_view_unsupported_api", "mint_view"),
    ("_checkparam", "wrapper"),
    ("_decorator", "wrapper"),
    ("_utils", "wrapper"),
    ("api", "staging_specialize"),
    ("cell_attr_register", "deco"),
    ("check_jit_forbidden_api", "jit_forbidden"),
    ("optimizer", "deco"),
    ("primitive", "deco"),
    ("rnn_cells", "wrapper"),
    ("utils", "deco"),
    ("validators", "new_method"),
}
# Tensor methods that graph mode runs under an unrelated name.
_IN_GRAPHS = {
    "absolute": "abs",
    "clip": "clamp",
    "divide": "div",
    "expand_as": "expand_tensor_as",
    "lt": "less",
    "ndimension": "ndim",
    "nelement": "numel",
    "scatter_add_": "inplace_scatter_add",
    "type": "ms_type",
}
_OVERLOAD = re.compile(r'^"[\w.]+\((.*)\)"$', re.MULTILINE)
_MOST_PARAMETERS = 24
_SETS_ANY_NAME = re.compile(r"setattr|^insert_\w+_to_cell$|^register_|^add_flags|^(_cells|_params|__dict__)$")


def unwrapped(function: Any) -> Any:
    while inspect.isfunction(function):
        code = function.__code__
        if (Path(code.co_filename).stem, code.co_name) not in _TRANSPARENT:
            break
        function = getattr(function, "__wrapped__", None) or inspect.getclosurevars(function).nonlocals["fn"]
    return function


def _written(function: Any, skip: int = 0) -> Alternatives:
    """Read from the code itself, because `__signature__` and `__wrapped__` may tell of something else."""
    function = unwrapped(function)
    if not inspect.isfunction(function):
        return None
    code = function.__code__
    required = code.co_argcount - len(function.__defaults__ or ())
    words = [name + "=" * (index >= required) for index, name in enumerate(code.co_varnames[: code.co_argcount])]
    keyword_only = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    words = words[skip:]
    if code.co_flags & inspect.CO_VARARGS:
        words.append("*args")
    elif keyword_only:
        words.append("*")
    words += [name + "=" * (name in (function.__kwdefaults__ or {})) for name in keyword_only]
    if code.co_flags & inspect.CO_VARKEYWORDS:
        words.append("**")
    return None if words == ["*args", "**"] else [" ".join(words)]


def _overloads(native: Any) -> Alternatives:
    """Native overloads list themselves in the error for a call that fits none. Defaults are not shown there."""
    found = set()
    for count in range(1, _MOST_PARAMETERS):
        try:
            native(**{f"unknown{index}": None for index in range(count)})
        except (TypeError, RuntimeError, ValueError) as error:
            listed = _OVERLOAD.findall(str(error))
            found.update(listed)
        else:
            return None
    # The last call has too many arguments for any overload, so that the list is complete.
    return sorted({_overload(text) for text in found}) if listed else None


def _overload(text: str) -> str:
    parameters = re.findall(r"\*|\w+=<[^>]*>", text)
    words = [parameter.partition("<")[0] for parameter in parameters]
    positional = parameters[: parameters.index("*")] if "*" in parameters else parameters
    if len(positional) == 1 and " of " in positional[0]:  # A lone sequence may be spread out.
        words = ["*args", *(word for word in words if word != "*")]
    return " ".join(words)


def either(*choices: Alternatives) -> Alternatives:
    if any(choice is None for choice in choices):
        return None
    return list(dict.fromkeys(alternative for choice in choices for alternative in choice or ()))


def of_call(value: Any) -> Alternatives:
    if inspect.isclass(value):
        return _of_constructor(value)
    if inspect.isfunction(value) and value.__module__ == "mindspore.ops.functional_overload":
        return _overloads(value)
    return _written(value)


def _of_constructor(cls: Any) -> Alternatives:
    if issubclass(cls, enum.Enum):
        return None
    if cls in (nn.GRU, nn.LSTM):  # They pass everything on to their base class, after the mode.
        return _written(cls.__base__.__init__, skip=2)
    if cls.__init__ is object.__init__ and cls.__new__ is object.__new__:
        return [""]
    return _written(cls.__init__, skip=1)


def of_construct(cls: Any) -> Alternatives:
    passes_on = cls.__call__ is nn.Cell.__call__ or cls is nn.MultiheadAttention
    is_fixed = not any("construct" in _assigned(base) for base in cls.__mro__[: cls.__mro__.index(nn.Cell)])
    return _of_method(cls, "construct") if passes_on and is_fixed else None


def _of_method(cls: Any, name: str) -> Alternatives:
    return _written(getattr(cls, name), skip=int(not isinstance(inspect.getattr_static(cls, name), staticmethod)))


def of_methods(cls: Any) -> dict[str, Alternatives]:
    """The public methods, allowing for what subclasses make of them."""
    family = [cls]
    for member in family:
        family += member.__subclasses__()
    names = [name for name in dir(cls) if not name.startswith("_") and callable(getattr(cls, name))]
    return {name: either(*(_of_method(member, name) for member in family)) for name in names}


def of_tensor_methods() -> dict[str, Alternatives]:
    """What runs depends on the kind of tensor, and graph mode has its own functions under similar names."""
    sample = mindspore.Tensor(numpy.ones((2, 2), numpy.float32))
    kinds = list(dict.fromkeys([mindspore.Tensor, mindspore.Parameter, type(sample + sample)]))
    in_graphs = vars(importlib.import_module("mindspore._extends.parse.standard_method"))
    methods = {}
    for name in {name for kind in kinds for name in dir(kind)}:
        if name.startswith("_") or not any(callable(getattr(kind, name, None)) for kind in kinds):
            continue
        choices = [
            _overloads(getattr(sample, name)) if _is_native(getattr(kind, name)) else _of_method(kind, name)
            for kind in kinds
            if hasattr(kind, name)
        ]
        stem = _IN_GRAPHS.get(name, name.replace("arc", "a"))
        spellings = (name, stem, f"{stem}_", f"_{stem}", f"to_{stem}", f"tensor_{stem}")
        choices += [_written(in_graphs[word], skip=1) for word in spellings if inspect.isfunction(in_graphs.get(word))]
        methods[name] = either(*choices)
    return methods


def _is_native(method: Any) -> bool:
    return type(method).__name__ == "method_descriptor"


@functools.cache
def _classes_in(module: str) -> dict[str, ast.ClassDef]:
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}


@functools.cache
def _assigned(cls: Any) -> frozenset[str]:
    """The attributes that the class's own methods set, with "*" if some have computed names."""
    definition = _classes_in(cls.__module__).get(cls.__name__)
    if definition is None:
        return frozenset("*")
    names = set()
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
        elif _SETS_ANY_NAME.search(getattr(node, "attr", None) or getattr(node, "id", "")):
            names.add("*")
    return frozenset(names)


@functools.cache
def cell_attributes() -> frozenset[str]:
    """What a Cell has when new, and what its methods add later."""
    cell = nn.Cell()
    cell.to_float(mindspore.float16).to_float(mindspore.float32).set_train().set_grad()
    return frozenset({*dir(cell), *_assigned(nn.Cell), "cell_init_args"} - {"*"})


def extra_attributes(cls: Any) -> frozenset[str] | None:
    names = set(dir(cls))
    for base in cls.__mro__:
        if base not in nn.Cell.__mro__ and base.__module__.startswith("mindspore"):
            names |= _assigned(base)
    if "*" in names or cls.__getattr__ is not nn.Cell.__getattr__:
        return None
    if issubclass(cls, nn.Optimizer):  # Set by the decorator of their constructors.
        names |= {"init_args", "init_learning_rate", "init_params"}
    return frozenset(name for name in names - cell_attributes() if not name.startswith("__"))
