"""The MindSpore version that a project asks for."""

from __future__ import annotations

import ast
import fnmatch
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msfix.catalogue.versions import Version
from msfix.errors import MsfixError
from msfix.source.workspace import Workspace

_VERSION = r"v?([0-9]{1,4})\.([0-9]{1,4})((?:\.[0-9]+)*)(?:[-.]?(?:a|alpha|b|beta|rc|post|dev)\.?[0-9]*)*(?:\+[\w.]+)?"
_NAME = r"mindspore(?:[-_.](?:ascend|cpu|gpu|dev|cuda[0-9]*))*"
_REQUIREMENT = rf"(?:[\w-]+::)?{_NAME}(?![\w.-])\s*(?:\[[^\]]*\])?(.*)"
_WHEEL = rf"(?:^|[/\\\s]){_NAME}-([0-9][^-\s]*)-\S+\.whl"
_CHECKOUT = rf"(?:/{_NAME}(?:\.git)?(?:@\S+)?|egg={_NAME})$"
_INCLUDE = r"(?:-r|-c|--requirement|--constraint)[\s=]*(\S+)"
_ANY_RELEASE = "mindspore @ unread"


class Pin(NamedTuple):
    """`files` name MindSpore. With no `version`, they allow several releases, disagree, or were not understood."""

    version: Version | None = None
    files: tuple[str, ...] = ()


def parse_version(text: str) -> Version:
    """The minor release of a version such as `2.3` or `2.3.0rc1`."""
    match = re.fullmatch(_VERSION, text.strip())
    if match is None:
        raise MsfixError(f"invalid MindSpore version {text!r}: expected one such as 2.3 or 2.3.1")
    return int(match[1]), int(match[2])


def required_version(folder: Path, workspace: Workspace) -> Pin:
    """What the nearest folder that names MindSpore requires, looking no higher than the top."""
    names = sorted(name for name, is_folder in workspace.listing(str(folder)).items() if not is_folder)
    if workspace.listing(str(folder)).get("requirements"):
        names += [f"requirements/{name}" for name in sorted(workspace.listing(str(folder / "requirements")))]
    found = [
        (name, specifier)
        for pattern, read in _READERS.items()
        for name in fnmatch.filter(names, pattern)
        for line in _requirements(str(folder / name), read, workspace, set())
        if (specifier := _specifier(line)) is not None
    ]
    if found:
        from msfix.source.specifiers import only_release

        return Pin(only_release(specifier for _, specifier in found), tuple(dict.fromkeys(name for name, _ in found)))
    return required_version(folder.parent, workspace) if Path(workspace.top) in folder.parents else Pin()


def _specifier(line: str) -> str | None:
    """None if the line is about another package."""
    if wheel := re.search(_WHEEL, line, re.IGNORECASE):
        return f"=={wheel[1]}"
    if match := re.fullmatch(_REQUIREMENT, line.strip(), re.IGNORECASE):
        return re.split(r"[;#\\]|\s--", match[1])[0].strip("(), \t")
    return "@ checkout" if re.search(_CHECKOUT, line.strip(), re.IGNORECASE) else None


def _requirements(
    path: str, read: Callable[[str], Iterable[str]], workspace: Workspace, seen: set[str]
) -> Iterator[str]:
    """With those of the files that it includes. One that cannot be read might ask for any release."""
    if path in seen or os.path.isdir(path):
        return
    seen.add(path)
    data = workspace.read(path) if workspace.contains(path) else None
    try:
        if data is None:
            raise ValueError(path)
        # PowerShell writes `pip freeze > requirements.txt` as UTF-16.
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
        lines = list(read(text)) if read is _from_text or "mindspore" in text.lower() else []
    except (ValueError, SyntaxError, RecursionError):
        lines = [_ANY_RELEASE]
    for line in lines:
        if included := re.match(_INCLUDE, line.strip()):
            inner = os.path.normpath(os.path.join(os.path.dirname(path), included[1]))
            yield from _requirements(inner, _from_text, workspace, seen)
        elif "mindspore" in line.lower():
            yield line


def _from_text(text: str) -> list[str]:
    return [re.sub(r"(^|\s)#.*", "", line) for line in re.sub(r"\\\r?\n", "", text).splitlines()]


def _from_setup_py(text: str) -> Iterator[str]:
    """The strings given to a keyword or variable whose name speaks of requirements."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword | ast.Assign):
            name = (node.arg or "") if isinstance(node, ast.keyword) else ast.unparse(node.targets[0])
            strings = (part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant))
            yield from (each for each in strings if isinstance(each, str) and re.search("req|dep", name, re.IGNORECASE))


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
    poetry = _at(tree, "tool", "poetry")
    for table in (
        _at(poetry, "dependencies") + _at(poetry, "dev-dependencies") + _at(poetry, "group", "*", "dependencies")
    ):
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
    "*[Rr]equirement*.txt": _from_text,
    "setup.py": _from_setup_py,
    "pyproject.toml": _from_pyproject,
    "setup.cfg": _from_setup_cfg,
    "environment.yml": _from_environment,
    "environment.yaml": _from_environment,
}
