"""Calls and names that do not fit the catalogue of the target release."""

from __future__ import annotations

from collections.abc import Sequence

from msfix.catalogue import counterparts, release
from msfix.catalogue.lookup import (
    MEASURED,
    is_absent,
    is_bounded,
    is_primitive,
    lacks_method,
    releases_for,
    signatures_of,
    successor_of,
)
from msfix.catalogue.release import Signature
from msfix.catalogue.versions import TARGET, show_releases
from msfix.domain.faults import NoMethod, RemovedApi, UnknownKeyword, WrongArity
from msfix.shapes.faults import Fault


def check_call(api: str, count: int, keywords: tuple[str, ...]) -> Fault | None:
    """Check a call of a function, a constructor or a bound method. `count` positional arguments, without self."""
    return _check(api, signatures_of(api, TARGET.get(), False), count, keywords)


def check_invocation(api: str, count: int, keywords: tuple[str, ...]) -> Fault | None:
    """Check a call of an instance of a Cell or primitive class."""
    if keywords and is_primitive(api):  # Only the number of their inputs is measured.
        return None
    return _check(api, signatures_of(api, TARGET.get(), True), count, keywords)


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
            return UnknownKeyword(message, keywords=unknown, accepted=accepted, portable=portable)
    problem = _surplus(api, signatures, count) or _repeated(api, signatures, count, keywords)
    missing = () if problem else _missing(signatures, count, keywords)
    if not problem and not missing:
        return None
    message = problem or f"{api} needs a value for {_listed(missing, 'and')}"
    return WrongArity(message, accepts=_most(signatures), given=count, missing=missing)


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
    # A release that was not measured may have any name, unless the table knows it to be foreign.
    if not is_absent(api, target) or not (is_bounded(target) or counterparts.for_api(api)):
        return None
    exists_in = tuple(version for version in sorted(MEASURED) if release.entry(version, api))
    message = f"{api} does not exist in MindSpore {show_releases(releases_for(target))}"
    known = (row.new for row in counterparts.for_api(api) if row.new[:1].isalpha())
    successor = next(known, None) or successor_of(api, releases_for(target))
    return RemovedApi(message, exists_in=exists_in, suggestion=successor)


def foreign_method(receiver: str, name: str) -> Fault | None:
    """A fault if this is one of PyTorch's methods, which a MindSpore "Tensor" or "Cell" lacks."""
    if lacks_method(receiver, name, TARGET.get()) and counterparts.for_api(f"{receiver}.{name}"):
        return NoMethod(f"a MindSpore {receiver} has no method `{name}`", name=name)
    return None
