"""Finding the rules: by entry point, ours included, and in the files given to `--plugin`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import get_args

from msfix.engine.rules import INVALID_FILE, Rule
from msfix.errors import MsfixError
from msfix.library.registry import Role

GROUP = "msfix.codemods"
_BUILT_IN = "msfix_codemods"
_ROLES = {*get_args(Role), "cell"}


@contextmanager
def loading_rules_once() -> Iterator[None]:
    """A plugin may be edited between two checks in one process."""
    try:
        yield
    finally:
        load_rules.cache_clear()
        _entry_points.cache_clear()


@cache
def load_rules(plugins: tuple[Path, ...], installed: bool) -> tuple[Rule, ...]:
    found = {INVALID_FILE.name: INVALID_FILE}
    files = {path.resolve(): path for path in plugins}.values()
    origins: list[str | Path] = [*dict.fromkeys((_BUILT_IN, *(_entry_points() if installed else ()))), *files]
    for origin in origins:
        for each in _rules_of(origin):
            if found.setdefault(each.name, each) is not each:
                raise MsfixError(f"plugin {origin} defines the rule `{each.name}`, which already exists")
    return tuple(found.values())


def rule_packages(installed: bool) -> list[str]:
    targets = (_BUILT_IN, *(_entry_points() if installed else ()))
    return sorted({re.split("[.:]", target)[0] for target in targets})


def _rules_of(origin: str | Path) -> list[Rule]:
    if isinstance(origin, Path) and not origin.is_file():
        raise MsfixError(f"cannot read the plugin {origin}: no such file")
    try:
        members = list(_members(_run_file(origin)) if isinstance(origin, Path) else _imported(origin))
    except (Exception, SystemExit) as error:
        advice = " (install msfix[bowler])" if getattr(error, "name", None) == "bowler" else ""
        raise MsfixError(f"the plugin {origin} failed to load: {type(error).__name__}: {error}{advice}") from None
    rules = [value for _, value in members if isinstance(value, Rule)]
    for each in rules:
        if unknown := each.roles - _ROLES:
            raise MsfixError(f"plugin {origin}: the rule `{each.name}` asks for the unknown role `{min(unknown)}`")
    if "bowler" in sys.modules:
        from msfix.engine.bowler_queries import rules_from_queries

        rules += rules_from_queries(members)
    return rules


def _members(module: ModuleType) -> Sequence[tuple[str, object]]:
    return list(vars(module).items())


def _run_file(path: Path) -> ModuleType:
    module = ModuleType(f"msfix_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _imported(target: str) -> Iterator[tuple[str, object]]:
    """`module:rule`, a module, or a package whose modules each hold rules."""
    name, _, attribute = target.partition(":")
    module = import_module(name)
    if attribute:
        yield attribute, getattr(module, attribute)
        return
    yield from _members(module)
    for folder in getattr(module, "__path__", ()):
        for file in sorted(os.listdir(folder)):
            if file.endswith(".py") and not file.startswith("_"):
                yield from _members(import_module(f"{name}.{file[:-3]}"))


@cache
def _entry_points() -> list[str]:
    """Read directly, since importing `importlib.metadata` takes longer than checking a small file."""
    targets = []
    for folder in sys.path:
        # The current folder is the analysed project's, which must never get to run code.
        if not folder or not os.path.isdir(folder) or os.path.samefile(folder, "."):
            continue
        for name in sorted(name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))):
            if os.path.isfile(path := os.path.join(folder, name, "entry_points.txt")):
                with open(path, encoding="utf-8", errors="replace") as file:
                    section = file.read().partition(f"[{GROUP}]")[2].partition("\n[")[0]
                targets += re.findall(r"=\s*([\w.:]+)", section)
    return targets
