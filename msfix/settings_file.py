"""Read `msfix.toml` or `[tool.msfix]`, and lay the command line over it."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msfix.errors import MsfixError, suggestion
from msfix.settings import DEVICES, Settings, readings


class _Kind(NamedTuple):
    description: str
    accepts: Callable[[object], bool]


def is_version(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{1,3}([.a-z][\w.+]*)?", value, re.ASCII) is not None


_STRINGS = _Kind("a list of strings", lambda value: type(value) is list and all(type(item) is str for item in value))
_FLAG = _Kind("true or false", lambda value: type(value) is bool)
_VERSION = _Kind('a version in quotes, such as "2.10"', is_version)
KEYS = {
    "select": _STRINGS,
    "ignore": _STRINGS,
    "exclude": _STRINGS,
    "unsafe-fixes": _FLAG,
    "crashes-only": _FLAG,
    "mindspore-version": _VERSION,
    "upgrade-from": _VERSION,
    "from-pytorch": _FLAG,
    "device": _Kind(f"one of {', '.join(DEVICES)}", lambda value: value in DEVICES),
    "baseline": _Kind("a path in quotes", lambda value: type(value) is str and bool(value)),
    "inputs": _STRINGS,
    "jobs": _Kind("a whole number (0 for every core)", lambda value: type(value) is int and value >= 0),
}
_RUNS_CODE = {"plugin": "--plugin", "plugins": "--plugin", "verify": "--verify", "verify-timeout": "--verify-timeout"}


def load_settings(start: Path, **overrides: Any) -> Settings:
    """The nearest settings at or above `start`, under `overrides`, which are named as the fields of `Settings`.

    An override that is None or empty is left out. `ignore` and `exclude` add to the file's.
    `jobs` defaults to every core.
    """
    given = {name: _frozen(value) for name, value in overrides.items() if value not in (None, (), [])}
    folder, stored = _nearest(Path(os.path.abspath(start)))
    # Asking for a rule by name outranks a file that ignores it.
    ignore = [rule for rule in stored.get("ignore", ()) if rule not in given.get("select", ())]
    root = folder or given.get("root")
    added = [_rebased(pattern, root or Path.cwd()) for typed in given.get("exclude", ()) for pattern in readings(typed)]
    merged = {
        "ignore": (*ignore, *given.get("ignore", ())),
        "exclude": (*stored.get("exclude", ()), *added),
        "root": root,
    }
    if "baseline" in given:
        merged["baseline"] = Path(given["baseline"]).absolute()
    elif folder and "baseline" in stored:
        merged["baseline"] = folder / stored["baseline"]
    return Settings(**{"jobs": 0, **stored, **given, **merged})


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _nearest(start: Path) -> tuple[Path | None, dict[str, Any]]:
    for folder in (start, *start.parents):
        for path in (folder / "msfix.toml", folder / "pyproject.toml"):
            table = _table(path) if os.path.isfile(path) or os.path.islink(path) else None
            if table is not None:
                return folder, _fields(table, path)
    return None, {}


def _table(path: Path) -> dict[str, Any] | None:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise MsfixError(f"cannot read {path}: {error.strerror}") from None
    is_shared = path.name == "pyproject.toml"
    if is_shared and b"msfix" not in raw.replace(b"\0", b"").lower():  # UTF-16 has a zero beside each letter
        return None  # Spares the parser's import, and a fault in other tools' settings is not ours to report.
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        document = tomllib.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise MsfixError(f"{path}: not valid UTF-8, which TOML requires") from None
    except (ValueError, RecursionError) as error:
        raise MsfixError(f"{path}: not valid TOML: {error}") from None
    if not is_shared:
        return document
    tools = document.get("tool")
    table = tools.get("msfix") if isinstance(tools, dict) else None
    strays = {name for part in (document, tools, document.get("tools")) if isinstance(part, dict) for name in part}
    if table is None and "msfix" in map(str.lower, strays):
        raise MsfixError(f"{path}: the heading of msfix's settings must be [tool.msfix]")
    if table is None or isinstance(table, dict):
        return table
    raise MsfixError(f"{path}: `tool.msfix` must be a table")


def _fields(table: dict[str, Any], path: Path) -> dict[str, Any]:
    for key, value in table.items():
        if key in _RUNS_CODE:
            raise MsfixError(
                f"{path}: `{key}` is refused, because a settings file must never make msfix run code; "
                f"pass {_RUNS_CODE[key]} on the command line"
            )
        if key == "tool" and path.name == "msfix.toml":
            raise MsfixError(f"{path}: keys go at the top of this file, with no [tool.msfix] heading")
        if key not in KEYS:
            raise MsfixError(f"{path}: unknown key `{key}`; {suggestion(key, KEYS)}")
        if not KEYS[key].accepts(value):
            raise MsfixError(f"{path}: `{key}` must be {KEYS[key].description}, not {value!r:.60}")
    return {key.replace("-", "_"): _frozen(value) for key, value in table.items()}


def _rebased(pattern: str, root: Path) -> str:
    """A path typed at the prompt starts from the current folder, while `Settings.exclude` starts from `root`."""
    body = pattern.removeprefix("!")
    if "/" not in body.rstrip("/") or body.startswith("**/"):
        return pattern
    for reading in (body, body.lstrip("/")):
        place = Path(os.path.abspath(reading))
        if place.is_relative_to(root) and place != root:
            negation, slash = pattern.removesuffix(body), "/" * body.endswith("/")
            return f"{negation}/{place.relative_to(root).as_posix()}{slash}"
    return pattern
