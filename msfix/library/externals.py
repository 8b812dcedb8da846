"""Names outside the project, and finding the model of each."""

from __future__ import annotations

import os
from functools import partial
from importlib import import_module

from msfix.domain.scopes import External
from msfix.interpreter.machine import Call
from msfix.library.registry import APIS, Api
from msfix.shapes.dims import Value

_COMMONEST = ["dense", "conv", "pointwise", "pool", "reshape", "conversion", "creation", "sampling", "norm", "binary"]
_EXTERNALS: dict[str, External] = {}


def _operator_modules() -> list[str]:
    folder = os.path.join(os.path.dirname(__file__), "operators")
    others = sorted(name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0] != "_")
    return list(dict.fromkeys(_COMMONEST + others))


_unloaded = _operator_modules()


def external(name: str, framework: bool = False) -> External:
    found = _EXTERNALS.get(name)
    if found is None:
        found = _EXTERNALS[name] = External(name, framework, partial(_first_run, name))
    return found


def _first_run(name: str, call: Call) -> Value:
    callee = _EXTERNALS[name]
    callee.run = call.machine.library.model_of(callee)
    return callee.run(call)


def find_api(name: str) -> Api | None:
    """Families of operators load on demand, which keeps a small run quick."""
    while name not in APIS and _unloaded:
        import_module(f"msfix.library.operators.{_unloaded[0]}")
        del _unloaded[0]
    return APIS.get(name)


def all_apis() -> dict[str, Api]:
    find_api("")
    return APIS
