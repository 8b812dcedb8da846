"""Which dotted paths into MindSpore resolve on a release, private ones too.

A row has a module's path and its names: `name/` is a submodule, `name>path` is another module, and `*` stands for
names that were not listed.
"""

from __future__ import annotations

from functools import cache

from msfix.catalogue import release
from msfix.catalogue.lookup import releases_for
from msfix.catalogue.versions import OLDEST, Version


@cache
def _names(version: Version, module: str) -> dict[str, str] | None:
    """Each with the module that it is, if it is one."""
    fields = release.row(version, module, "-modules")
    if fields is None:
        return None
    words = (word.replace("/", f">{module}.{word[:-1]}").partition(">") for word in "".join(fields).split())
    return {name: inner for name, _, inner in words}


def _missing_on(version: Version, parts: list[str], modules: int) -> int:
    """The number of parts up to the first that does not resolve, or 0."""
    module = parts[0]
    for count, part in enumerate(parts[1:], 2):
        names = _names(version, module)
        if names is None or "*" in names or part.startswith("__"):
            return 0
        submodule = _names(version, f"{module}.{part}")
        if submodule is None if count <= modules else part not in names:
            return count
        module = f"{module}.{part}" if count <= modules else names[part]
        if not module:  # a function may hide the module of its name, as `common.seed` does
            is_hidden = count < len(parts) and parts[count] in (submodule or ()) and parts[count][0] != "_"
            return (count + 1) * is_hidden
    return 0


@cache
def missing_prefix(path: str, target: Version | None, modules: int = 1) -> str | None:
    """The start of a path that fails on every release that the target may be. `modules` parts are imported."""
    if target is not None and target < OLDEST:
        return None
    parts, longest = path.split("."), 0
    for version in releases_for(target):
        if not (count := _missing_on(version, parts, modules)):
            return None
        longest = max(longest, count)
    return ".".join(parts[:longest])


def exists(path: str, target: Version | None) -> bool:
    """On every release that the target may be."""
    return not any(_missing_on(version, path.split("."), 1) for version in releases_for(target))


def is_module(path: str, target: Version | None) -> bool:
    return all(_names(version, path) is not None for version in releases_for(target))
