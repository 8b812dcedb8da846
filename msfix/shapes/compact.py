"""Keeping numerous objects small, when most of their attributes are class defaults."""

from __future__ import annotations

from typing import TypeVar

Kind = TypeVar("Kind", bound=type)


def compact(cls: Kind) -> Kind:
    """CPython stores an attribute in place only if one of the first instances had it. Any other costs a whole dict."""
    sample: object = object.__new__(cls)
    for base in cls.__mro__:
        for name, default in vars(base).items():
            if not name.startswith("_") and not hasattr(default, "__get__"):
                setattr(sample, name, default)
    return cls
