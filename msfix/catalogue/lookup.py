"""MindSpore's names and signatures, as measured on each release that can be installed."""

from __future__ import annotations

from functools import cache

from msfix.catalogue import release
from msfix.catalogue.absent import CHANGED_SINCE_1_6
from msfix.catalogue.release import Entry, Signature
from msfix.catalogue.versions import NEWEST, OLDEST, TARGET, Version

MEASURED = (NEWEST, OLDEST, (2, 7), (2, 8), (2, 9))
PROBED = (NEWEST, OLDEST)
"""The releases whose argument values and dtypes were measured too."""
_OLDEST_READ = (1, 6)

LISTED_IN_FULL = frozenset({
    "ms", "nn", "ops", "mnp", "mint", "mint.nn", "mint.nn.functional", "mint.optim", "mint.linalg", "mint.special",
    "mint.distributed", "dataset", "dataset.audio", "dataset.text", "dataset.transforms", "dataset.vision",
    "dataset.transforms.c_transforms", "dataset.transforms.py_transforms", "dataset.vision.c_transforms",
    "dataset.vision.py_transforms",
})  # fmt: skip


@cache
def member(owner: str, name: str) -> str:
    """The canonical name of an attribute of a canonical module or class. The root package is "ms"."""
    if owner == "ms.Tensor":
        return f"Tensor.{name}"
    return next(filter(None, (release.member(version, owner, name) for version in MEASURED)), f"{owner}.{name}")


def exported(module: str) -> tuple[str, ...] | None:
    """The names that `from module import *` binds, on any release that the target may be."""
    return _exported(module, releases_for(TARGET.get())) or _exported(module, MEASURED)


@cache
def _exported(module: str, versions: tuple[Version, ...]) -> tuple[str, ...] | None:
    found = [names for version in versions if (names := release.exports(version, module)) is not None]
    return tuple(sorted({name for names in found for name in names})) if found else None


@cache
def releases_for(target: Version | None) -> tuple[Version, ...]:
    """The measured releases that speak for a target: itself, or its neighbours."""
    if target is None or target < OLDEST:
        return MEASURED
    below = max(version for version in MEASURED if version <= target)
    above = min((version for version in MEASURED if version >= target), default=below)
    return tuple(dict.fromkeys((above, below)))


def is_bounded(target: Version | None) -> bool:
    """Whether the target is a measured release, or lies between two."""
    return target is not None and OLDEST <= target <= NEWEST


@cache
def kind(api: str) -> str | None:
    return next((entry.kind for version in MEASURED if (entry := release.entry(version, api))), None)


def is_cell(api: str) -> bool:
    return kind(api) == "cell"


def is_primitive(api: str) -> bool:
    return kind(api) == "primitive"


def is_class(api: str) -> bool:
    """True for Cells and primitives too."""
    return kind(api) in ("cell", "primitive", "class")


@cache
def cell_attributes() -> frozenset[str]:
    """Every attribute that an `nn.Cell` instance has, or gets from its own methods, on any release."""
    return frozenset(name for entry in _entries("nn.Cell", None) for name in entry.attributes or ())


@cache
def attributes(api: str) -> frozenset[str] | None:
    """What instances of a Cell class have besides `cell_attributes()`. None if they cannot all be listed."""
    found = [entry.attributes for entry in _entries(api, None)]
    if not found or None in found:
        return None
    return frozenset(name for names in found for name in names or ()) - cell_attributes()


def _entries(api: str, target: Version | None) -> list[Entry]:
    """The API on each release that has a say. For a release that was not measured, all must have it."""
    found = [entry for version in releases_for(target) if (entry := release.entry(version, api))]
    is_unmeasured = target is not None and target not in MEASURED
    return [] if is_unmeasured and len(found) < len(releases_for(target)) else found


@cache
def releases_with(api: str, target: Version | None) -> tuple[Version, ...]:
    """The releases whose measurements of an API must all agree. A program that calls it runs on one that has it."""
    if target is not None and target < OLDEST:
        return ()
    probed = [version for version in PROBED if version == target] or PROBED
    return tuple(version for version in probed if release.entry(version, api) or ".__" in api)


@cache
def signatures_of(api: str, target: Version | None, of_instance: bool) -> tuple[Signature, ...]:
    """Every signature that a call might fit, or none if any is unknown."""
    if target is not None and target < OLDEST and (target < _OLDEST_READ or api in CHANGED_SINCE_1_6):
        return ()
    found = [entry.invocation if of_instance else entry.call for entry in _entries(api, target)]
    return tuple(signature for signatures in found for signature in signatures) if all(found) else ()


@cache
def is_absent(api: str, target: Version | None) -> bool:
    """From every release that the target may be. A member of a module that is itself absent does not count."""
    owner, _, name = api.rpartition(".")
    versions = releases_for(target)
    if (target or OLDEST) < OLDEST or name.startswith("_") or any(release.entry(each, api) for each in versions):
        return False
    if not owner:
        return kind(api) == "module"
    return owner in LISTED_IN_FULL and not is_absent(owner, target)


@cache
def lacks_method(receiver: str, name: str, target: Version | None) -> bool:
    """On every release that the target may be. `receiver` is "Tensor" or "Cell"."""
    if receiver == "Tensor":
        return not any(release.entry(version, f"Tensor.{name}") for version in releases_for(target))
    return not any(name in (entry.attributes or ()) for entry in _entries("nn.Cell", target))


@cache
def successor_of(api: str, versions: tuple[Version, ...]) -> str | None:
    from difflib import get_close_matches

    def exists(candidate: str) -> bool:
        return all(release.entry(version, candidate) for version in versions)

    owner, _, name = api.rpartition(".")
    # A class is no stand-in for a function, and the first letter tells them apart.
    names = [other for other in release.member_names(versions[0], owner) if other[0] != "_"]
    alike = {other.lower(): other for other in sorted(names, key=lambda other: other[0].isupper() == name[0].isupper())}
    close = (member(owner, alike[match]) for match in get_close_matches(name.lower(), alike, cutoff=0.85))
    return next(filter(exists, close), None)


_HARMLESS_MODULES = """abc addict argparse ast builtins collections contextlib copy dataclasses datetime easydict enum
    functools glob importlib inspect io itertools json logging math numbers operator os pathlib pprint random re shutil
    pytest sys time types typing typing_extensions unittest warnings yaml"""


MODULES = {
    "mindspore": "ms",
    "numpy": "np",
    "mock": "unittest.mock",
    **{name: name for name in _HARMLESS_MODULES.split()},
}
"""Import name -> canonical name. A function of these that is not modelled changes no shape in its arguments."""


CONVENTIONAL = {"nn": "nn", "ops": "ops", "Tensor": "ms.Tensor", "mindspore": "ms", "ms": "ms", "mstype": "dtype"}
"""What a pasted snippet with no imports means by these names."""
