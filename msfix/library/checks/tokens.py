"""What the generated tables need to know of a value. Calls with the same tokens get the same verdict."""

from __future__ import annotations

import re
from typing import Any

from msfix.domain.scopes import External
from msfix.domain.values import ListValue, NothingReturned
from msfix.library.registry import DType
from msfix.shapes.dims import Traced, Unknown, Value
from msfix.shapes.tensor import Tensor, kind_of_dtype

Token = tuple[str, Any]
"""A kind that the arguments table knows, or one of those below, and then a string, a flag or what is known of dtypes.

"unranked" is a tensor that may have no axes, "unknown" may be anything, and "object" is nothing that was measured.
"""
UNKNOWN: Token = ("unknown", None)
OBJECT: Token = ("object", None)
NONE: Token = ("none", None)
INTS = frozenset({"int", "zero", "minus-one", "negative"})
FLOATS = frozenset({"negative-float", "zero-float", "fraction", "one-float", "large-float"})
_INT: Token = ("int", None)
_DTYPE = re.compile(r"(b?float|u?int)(8|16|32|64)|bool")
_ALIASES = {"half": "float16", "single": "float32", "double": "float64", "bool_": "bool", "ubyte": "uint8"}
_VAGUE = re.compile(r"float\d*_?|u?int\d*_?|byte|short|long")
_PYTHONS = {"builtins.float": "float64", "builtins.int": "int64", "builtins.bool": "bool"}


def dtype_called(api: str) -> DType | None:
    """The data type that a canonical name stands for."""
    owner, _, word = api.partition(".")
    name = _ALIASES.get(word, word)
    is_exact = _DTYPE.fullmatch(name)
    if owner not in ("dtype", "np") or not (is_exact or _VAGUE.fullmatch(name)):
        return None
    return DType(
        name if is_exact else None,
        kind_of_dtype(name) if is_exact or "float" in name else "int",
        is_numpy=owner == "np",
    )


def dtype_name(value: Value) -> str | None:
    """What a `dtype` argument asks for, as NumPy reads it."""
    if type(value) is DType:
        return value.name
    if type(value) is External:
        return _PYTHONS.get(value.name)
    return value if type(value) is str and _DTYPE.fullmatch(value) else None


def token(value: Any) -> Token:
    kind = type(value)
    if kind is Tensor:
        if value.numpy or value.foreign:
            return ("array", None) if value.tail and not value.foreign else UNKNOWN
        return "tensor" if value.tail else "unranked", value.dtype_name or value.dtype
    if kind is int or kind is Traced:
        return _INT if value > 0 else ("zero" if not value else "minus-one" if value == -1 else "negative", None)
    if kind is Unknown:
        return UNKNOWN
    if kind is tuple:
        return _of_sequence(value, "tuple")
    if kind is str or kind is bool:
        return kind.__name__, value
    if kind is float:
        return _of_float(value)
    if value is None or kind is NothingReturned:
        return NONE
    if kind is DType:
        return UNKNOWN if value.is_numpy else ("dtype", value.name or value.kind)
    if kind is ListValue:
        return (
            _of_sequence(value.items, "list")
            if value.items and value.kind == "list" and value.reads is None
            else UNKNOWN
        )
    return UNKNOWN if isinstance(value, Unknown) else OBJECT


def _of_float(number: float) -> Token:
    if not abs(number) < 1e300:
        return OBJECT
    if 0 < number < 1:
        return "fraction", None
    return (
        "negative-float" if number < 0 else "large-float" if number > 1 else "one-float" if number else "zero-float",
        None,
    )


def _of_sequence(items: Any, container: str) -> Token:
    kinds = set(map(type, items))
    if not kinds:
        return OBJECT
    if kinds <= {int, Traced}:
        return f"int-{container}", None
    if kinds == {float}:
        return f"float-{container}", None
    if kinds == {Tensor} and not any(x.numpy or x.foreign for x in items):
        first, *rest = (x.dtype_name or x.dtype for x in items)
        return f"tensor-{container}", (first, (rest or [first])[0] if len(set(rest)) < 2 else None)
    if container == "list" and kinds <= {tuple, ListValue}:
        return "nested-list", None
    return "sequence", None
