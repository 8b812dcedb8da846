"""Look-ups in the catalogue of one MindSpore release, which scripts/generate_catalogue.py writes.

A data file has sorted rows of tab-separated fields, so that a row is found without parsing the others:

    api NAME        kind, (signatures) of a call, (signatures) of calling an instance, (attributes)
    exports MODULE  the names that a star import binds
    inputs NAME     (signature) of calling a primitive; these rows have a file of their own
    members MODULE  groups such as `ops.* Add old>new`: MODULE.Add is ops.Add, and MODULE.old is ops.new

An empty or absent field means "not known". A call may fit any one of a field's signatures. An older release's file
holds only the rows that differ from the newest's, with `-` for a row that it lacks.
"""

from __future__ import annotations

import os
from bisect import bisect_left
from functools import cache

from msfix.catalogue.versions import NEWEST, OLDEST, Version

_DATA = os.path.join(os.path.dirname(__file__), "data")


class Signature:
    """Parsed from Python's notation without commas and defaults: `x axis= * dtype=`, `*args`, `**`."""

    __slots__ = ("names", "positional", "required", "takes_args", "takes_kwargs")

    def __init__(self, text: str) -> None:
        words = text.split()
        named = [word for word in words if word[0] != "*"]
        self.names = tuple(word.rstrip("=") for word in named)
        self.positional = self.names[: next((at for at, word in enumerate(words) if word[0] == "*"), None)]
        self.required = tuple(word for word in named if word[-1] != "=")
        self.takes_args = "*args" in words
        self.takes_kwargs = "**" in words


class Entry:
    """One API. `kind` is "cell", "primitive", "class", "function", "method", "module" or "value"."""

    __slots__ = ("attributes", "call", "invocation", "kind")

    def __init__(self, kind: str, call: str = "", invocation: str = "", attributes: str = "") -> None:
        self.kind = kind
        self.call = _signatures(call)
        self.invocation = _signatures(invocation)
        self.attributes = frozenset(attributes[1:-1].split()) if attributes else None


def _signatures(field: str) -> tuple[Signature, ...]:
    return tuple(map(Signature, field[1:-1].split(")("))) if field else ()


@cache
def _rows(version: Version, suffix: str = "") -> list[str]:
    with open(os.path.join(_DATA, f"{version[0]}.{version[1]}{suffix}.tsv"), encoding="utf-8") as file:
        return file.read().split("\n")[:-1]


def _fields(rows: list[str], key: str) -> list[str] | None:
    at = bisect_left(rows, key)
    found, *fields = rows[at].split("\t") if at < len(rows) else [""]
    return fields if found == key else None


def row(version: Version, key: str, suffix: str = "") -> list[str] | None:
    """From a table that is stored as differences."""
    fields = _fields(_rows(version, suffix), key)
    if fields is None and version != NEWEST:
        return _fields(_rows(NEWEST, suffix), key)
    return None if fields == ["-"] else fields


def measured(version: Version, table: str, key: str) -> list[str] | None:
    """The fields of one row of "arguments" or "dtypes", which scripts/generate_probes.py writes."""
    return _fields(_rows(version, f"-{table}"), key)


@cache
def entry(version: Version, api: str) -> Entry | None:
    fields = row(version, f"api {api}")
    if fields is None:
        return None
    found = Entry(*fields)
    if found.kind == "primitive":
        # Only the oldest and the newest were probed. One between them may have either's inputs.
        probed = [version] if version in (OLDEST, NEWEST) else [each for each in (OLDEST, NEWEST) if entry(each, api)]
        inputs = ["".join(measured(each, "primitives", f"inputs {api}") or ()) for each in probed]
        found.invocation = _signatures("".join(inputs)) if all(inputs) else ()
    return found


def exports(version: Version, module: str) -> list[str] | None:
    fields = row(version, f"exports {module}")
    return None if fields is None else "".join(fields).split()


def member(version: Version, owner: str, name: str) -> str | None:
    for group in _groups(version, owner):
        at = max(group.find(f" {name} "), group.find(f" {name}>"))
        if at >= 0:
            word = group[at + 1 : group.index(" ", at + 1)]
            return group[: group.index("*")] + word.rpartition(">")[2]
    return None


def member_names(version: Version, owner: str) -> list[str]:
    return [word.partition(">")[0] for group in _groups(version, owner) for word in group.split()[1:]]


@cache
def _groups(version: Version, owner: str) -> list[str]:
    return [f"{group} " for group in row(version, f"members {owner}") or ()]
