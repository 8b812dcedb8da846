"""MindSpore's names and signatures, as measured on the oldest and the newest supported release."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from msfix.library import release
from msfix.library.absent import CHANGED_SINCE_1_6, NEVER_IN_2, SUCCESSORS
from msfix.library.release import Entry, Signature
from msfix.library.versions import NEWEST, OLDEST, TARGET, Version
from msfix.shapes.faults import Fault

_MEASURED = (NEWEST, OLDEST)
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
    return release.member(NEWEST, owner, name) or release.member(OLDEST, owner, name) or f"{owner}.{name}"


def exported(module: str) -> tuple[str, ...] | None:
    """The names that `from module import *` binds, on any release that the target may be."""
    return _exported(module, _releases(TARGET.get())) or _exported(module, _MEASURED)


@cache
def _exported(module: str, versions: tuple[Version, ...]) -> tuple[str, ...] | None:
    found = [names for version in versions if (names := release.exports(version, module)) is not None]
    return tuple(sorted({name for names in found for name in names})) if found else None


def _releases(target: Version | None) -> tuple[Version, ...]:
    return (target,) if target is not None and target in _MEASURED else _MEASURED


@cache
def kind(api: str) -> str | None:
    entry = release.entry(NEWEST, api) or release.entry(OLDEST, api)
    return entry.kind if entry else None


def is_cell(api: str) -> bool:
    return kind(api) == "cell"


def is_primitive(api: str) -> bool:
    return kind(api) == "primitive"


def is_class(api: str) -> bool:
    """True for Cells and primitives too."""
    return kind(api) in ("cell", "primitive", "class")


@cache
def cell_attributes() -> frozenset[str]:
    """Every attribute that an `nn.Cell` instance has, or gets from its own methods, on either release."""
    return frozenset(name for entry in _entries("nn.Cell", None) for name in entry.attributes or ())


@cache
def attributes(api: str) -> frozenset[str] | None:
    """What instances of a Cell class have besides `cell_attributes()`. None if they cannot all be listed."""
    found = [entry.attributes for entry in _entries(api, None)]
    if not found or None in found:
        return None
    return frozenset(name for names in found for name in names or ()) - cell_attributes()


def _entries(api: str, target: Version | None) -> list[Entry]:
    """The API on each release that has a say. For a release that was not measured, both must have it."""
    found = [entry for version in _releases(target) if (entry := release.entry(version, api))]
    is_unmeasured = target is not None and target not in _MEASURED
    return [] if is_unmeasured and len(found) < len(_MEASURED) else found


@cache
def _signatures(api: str, target: Version | None, of_instance: bool) -> tuple[Signature, ...]:
    """Every signature that a call might fit, or none if any is unknown."""
    if target is not None and target < OLDEST and (target < _OLDEST_READ or api in CHANGED_SINCE_1_6):
        return ()
    found = [entry.invocation if of_instance else entry.call for entry in _entries(api, target)]
    return tuple(signature for signatures in found for signature in signatures) if all(found) else ()


def check_call(api: str, count: int, keywords: tuple[str, ...]) -> Fault | None:
    """Check a call of a function, a constructor or a bound method. `count` positional arguments, without self."""
    return _check(api, _signatures(api, TARGET.get(), False), count, keywords)


def check_invocation(api: str, count: int, keywords: tuple[str, ...]) -> Fault | None:
    """Check a call of an instance of a Cell or primitive class."""
    if keywords and is_primitive(api):  # Only the number of their inputs is measured.
        return None
    return _check(api, _signatures(api, TARGET.get(), True), count, keywords)


def _check(api: str, signatures: tuple[Signature, ...], count: int, keywords: tuple[str, ...]) -> Fault | None:
    # A call that fails on each release for a different reason may work on one between them, so all must agree.
    if not signatures:
        return None
    if keywords and not any(signature.takes_kwargs for signature in signatures):
        unknown = tuple(word for word in keywords if all(word not in signature.names for signature in signatures))
        if unknown:
            accepted = tuple(dict.fromkeys(name for signature in signatures for name in signature.names))
            message = f"{api} has no parameter {_listed(unknown, 'or')}"
            portable = tuple(
                name
                for name in accepted
                if all(name in each.names[count:] or name in each.names[len(each.positional) :] for each in signatures)
            )
            return Fault("keyword", message, keywords=unknown, accepted=accepted, portable=portable)
    problem = _surplus(api, signatures, count) or _repeated(api, signatures, count, keywords)
    missing = () if problem else _missing(signatures, count, keywords)
    if not problem and not missing:
        return None
    message = problem or f"{api} needs a value for {_listed(missing, 'and')}"
    return Fault("arity", message, accepts=_most(signatures), given=count, missing=missing)


def _most(signatures: tuple[Signature, ...]) -> int | None:
    if any(signature.takes_args for signature in signatures):
        return None
    return max(len(signature.positional) for signature in signatures)


def _surplus(api: str, signatures: tuple[Signature, ...], count: int) -> str | None:
    if count <= len(signatures[0].positional):
        return None
    most = _most(signatures)
    if most is None or count <= most:
        return None
    limit = "" if most == 0 or all(len(signature.required) == most for signature in signatures) else "at most "
    style = "positional " if any(len(signature.names) > len(signature.positional) for signature in signatures) else ""
    takes = f"{limit}{most or 'no'} {style}argument{'' if most == 1 else 's'}"
    return f"{api} takes {takes}, but {count} {'is' if count == 1 else 'are'} given"


def _repeated(api: str, signatures: tuple[Signature, ...], count: int, keywords: tuple[str, ...]) -> str | None:
    for word in keywords:
        takers = [signature for signature in signatures if signature.takes_kwargs or word in signature.names]
        if all(word in signature.positional[:count] for signature in takers):
            return f"{api} is given `{word}` twice, by position and by name"
    return None


def _missing(signatures: tuple[Signature, ...], count: int, keywords: tuple[str, ...]) -> tuple[str, ...]:
    unfilled = []
    for signature in signatures:
        filled = signature.positional[:count] + keywords
        unfilled.append(tuple(name for name in signature.required if name not in filled))
    return min(unfilled, key=len)


def _listed(names: Sequence[str], conjunction: str) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def removed(api: str) -> Fault | None:
    """A fault if the target release provably lacks this member of a public namespace."""
    target = TARGET.get()
    if not _is_absent(api, target):
        return None
    exists_in = tuple(version for version in sorted(_MEASURED) if release.entry(version, api))
    where = " or ".join(f"{major}.{minor}" for major, minor in sorted(_releases(target)))
    message = f"{api} does not exist in MindSpore {where}"
    return Fault("removed-api", message, exists_in=exists_in, suggestion=_suggestion(api, _releases(target)))


@cache
def _is_absent(api: str, target: Version | None) -> bool:
    if target not in _MEASURED:
        return (target is None or target > OLDEST) and api in NEVER_IN_2
    assert target is not None
    owner, _, name = api.rpartition(".")
    if name.startswith("_") or release.entry(target, api):
        return False
    if not owner:
        return kind(api) == "module"
    return owner in LISTED_IN_FULL


@cache
def _suggestion(api: str, versions: tuple[Version, ...]) -> str | None:
    from difflib import get_close_matches

    def exists(candidate: str) -> bool:
        return all(release.entry(version, candidate) for version in versions)

    owner, _, name = api.rpartition(".")
    for candidate in (SUCCESSORS.get(api), SUCCESSORS.get(owner, "") + f".{name}"):
        if candidate and exists(candidate):
            return candidate
    # A class is no stand-in for a function, and the first letter tells them apart.
    names = [other for other in release.member_names(versions[0], owner) if other[0] != "_"]
    alike = {other.lower(): other for other in sorted(names, key=lambda other: other[0].isupper() == name[0].isupper())}
    close = (member(owner, alike[match]) for match in get_close_matches(name.lower(), alike, cutoff=0.85))
    return next(filter(exists, close), None)
