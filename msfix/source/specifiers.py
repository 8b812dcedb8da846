"""The one minor release that some version specifiers allow."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version as Release

from msfix.catalogue.versions import NEWEST, Version

_CONDA_OR_POETRY = r"([=~^]?)\s*v?([0-9]{1,4})\.([0-9]{1,4})[\w.*]*(?:[= ]\S+)?"


def only_release(specifiers: Iterable[str]) -> Version | None:
    """None unless together they allow just one, or none before the newest known."""
    try:
        allowed = SpecifierSet(",".join(map(_standard, specifiers)))
        probes = [probe for each in allowed for probe in _around(Release(each.version.removesuffix(".*")))]
    except ValueError:
        return None
    found = {(each.major, each.minor) for each in map(Release, probes) if allowed.contains(each, prereleases=True)}
    return min(found) if len(found) == 1 or (found and min(found) >= NEWEST) else None


def _standard(specifier: str) -> str:
    match = re.fullmatch(_CONDA_OR_POETRY, specifier)
    if match is None:
        return "" if specifier == "*" else specifier
    return f"~={match[2]}.{match[3]}" if match[1] == "^" else f"=={match[2]}.{match[3]}.*"


def _around(named: Release) -> Iterator[str]:
    """Whether a minor release is allowed changes only next to a version that a specifier names."""
    major, minor = named.major, named.minor
    yield from (str(named), f"{major}.{minor}", f"{major}.{minor}.{named.micro + 1}", f"{major}.{minor + 1}")
    yield from ("0.0", f"{major}.{minor - 1}.999" if minor else f"{max(major - 1, 0)}.999")
