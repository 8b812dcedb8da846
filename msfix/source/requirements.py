"""The MindSpore version that a project asks for."""

from __future__ import annotations

import fnmatch
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from msfix.catalogue.versions import NEWEST, Version
from msfix.errors import MsfixError
from msfix.source.workspace import Workspace

_VERSION = r"v?([0-9]{1,4})\.([0-9]{1,4})((?:\.[0-9]+)*)(?:[-.]?(?:a|alpha|b|beta|rc|post|dev)\.?[0-9]*)*(?:\+[\w.]+)?"
_REQUIREMENT = r"(?:[\w-]+::)?mindspore(?:[-_.](?:ascend|cpu|gpu|cuda[0-9]*))?(?![\w.-])\s*(?:\[[^\]]*\])?(.*)"
_CLAUSE = r"(===?|~=|>=?|<=?|!=|[=~^]?)\s*([0-9]{1,4})(?:\.([0-9]{1,4}))?(?:\.([0-9]{1,9}|\*))?[\w.+*]*(?:=\S+)?"
_ANY = sys.maxsize


def parse_version(text: str) -> Version:
    """The minor release of a version such as `2.3` or `2.3.0rc1`."""
    match = re.fullmatch(_VERSION, text.strip())
    if match is None:
        raise MsfixError(f"invalid MindSpore version {text!r}: expected one such as 2.3 or 2.3.1")
    return int(match[1]), int(match[2])


def required_version(folder: Path, workspace: Workspace) -> Version | None:
    """The release that the nearest folder naming MindSpore requires, looking no higher than the top.

    None unless all its requirements allow just one minor release, the same one, or none before the newest known.
    """
    names = [name for name, is_folder in workspace.listing(str(folder)).items() if not is_folder]
    found = {
        _release(match[1])
        for pattern, read in _READERS.items()
        for name in fnmatch.filter(names, pattern)
        for requirement in _requirements(workspace.read(str(folder / name)), read)
        if (match := re.fullmatch(_REQUIREMENT, requirement.strip(), re.IGNORECASE))
    }
    if found:
        return found.pop() if len(found) == 1 else None
    return required_version(folder.parent, workspace) if Path(workspace.top) in folder.parents else None


def _release(specifier: str) -> Version | None:
    clauses = re.split(r"[;#\\]|\s--", specifier)[0].strip("() \t").split(",")
    lowest, highest = (0, 0), (_ANY, _ANY)
    for clause in clauses:
        match = re.fullmatch(_CLAUSE, clause.strip())
        if match is None:
            return None
        low, high = _allowed(*match.groups())
        lowest, highest = max(lowest, low), min(highest, high)
    return lowest if lowest == highest or NEWEST <= lowest < highest else None


def _allowed(operator: str, major: str, minor: str | None, patch: str | None) -> tuple[Version, Version]:
    """The first and last minor release that one clause allows, in the notation of pip, conda or Poetry."""
    named = int(major), int(minor or 0)
    if operator == "!=":
        return (0, 0), (_ANY, _ANY)
    if operator.startswith(">"):
        return named, (_ANY, _ANY)
    if operator == "<" and not (patch or "").strip("0*"):
        return (0, 0), (named[0], named[1] - 1)
    if operator.startswith("<"):
        return (0, 0), named
    spans_major = minor is None or operator == "^" or (operator == "~=" and patch is None)
    return named, (named[0], _ANY) if spans_major else named


def _requirements(data: bytes | None, read: Callable[[str], Iterable[str]]) -> list[str]:
    """What the file requires. One that cannot be read might ask for any release."""
    if data is None:
        return ["mindspore"]
    try:
        # PowerShell writes `pip freeze > requirements.txt` as UTF-16.
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
        return list(read(text)) if "mindspore" in text.lower() else []
    except (ValueError, RecursionError):
        return ["mindspore"]


def _at(tree: Any, *keys: str) -> list[Any]:
    """The values at a path of keys, where `*` is any key, with lists spread out."""
    if isinstance(tree, list):
        return [value for item in tree for value in _at(item, *keys)]
    if not keys:
        return [tree]
    if not isinstance(tree, dict):
        return []
    return _at([value for key, value in tree.items() if keys[0] in ("*", key)], *keys[1:])


def _from_pyproject(text: str) -> list[str]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    tree = tomllib.loads(text)
    found = _at(tree, "project", "dependencies") + _at(tree, "project", "optional-dependencies", "*")
    found += _at(tree, "dependency-groups", "*")
    for table in _at(tree, "tool", "poetry", "dependencies"):
        for name in table if isinstance(table, dict) else ():
            found += [f"{name} {version}" for version in _at(table, name, "version") or _at(table, name)]
    return list(map(str, found))


def _from_setup_cfg(text: str) -> list[str]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from error
    tree = {name: dict(section) for name, section in parser.items()}
    return "\n".join(_at(tree, "options", "install_requires") + _at(tree, "options.extras_require", "*")).splitlines()


def _from_environment(text: str) -> list[str]:
    import yaml

    try:
        tree = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(error) from error
    listed = _items(tree, "dependencies")
    listed += [requirement for item in listed for requirement in _items(item, "pip")]
    return [item for item in listed if isinstance(item, str)]


def _items(table: Any, key: str) -> list[Any]:
    return list(table[key]) if isinstance(table, dict) and isinstance(table.get(key), list) else []


_READERS: dict[str, Callable[[str], Iterable[str]]] = {
    "requirements*.txt": str.splitlines,
    "pyproject.toml": _from_pyproject,
    "setup.cfg": _from_setup_cfg,
    "environment.yml": _from_environment,
    "environment.yaml": _from_environment,
}
