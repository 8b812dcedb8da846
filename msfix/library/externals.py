"""Names outside the project, and finding the model of each."""

from __future__ import annotations

import os
from importlib import import_module

from msfix.interpreter.values import External
from msfix.library.registry import APIS, Api

_HARMLESS_MODULES = """abc addict argparse ast builtins collections contextlib copy dataclasses datetime easydict enum
    functools glob importlib inspect io itertools json logging math numbers operator os pathlib pprint random re shutil
    sys time types typing typing_extensions warnings yaml"""
MODULES = {"mindspore": "ms", "numpy": "np", **{name: name for name in _HARMLESS_MODULES.split()}}
"""Import name -> canonical name. A function of these that is not modelled changes no shape in its arguments."""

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
        found = _EXTERNALS[name] = External(name, framework)
    return found


def find_api(name: str) -> Api | None:
    """Families of operators load on demand, which keeps a small run quick."""
    while name not in APIS and _unloaded:
        import_module(f"msfix.library.operators.{_unloaded[0]}")
        del _unloaded[0]
    return APIS.get(name)


def all_apis() -> dict[str, Api]:
    find_api("")
    return APIS
