"""What to write for a spelling of PyTorch or of an older MindSpore. The rows are in data/counterparts.txt."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

from msfix.catalogue import lookup
from msfix.catalogue.versions import Version

PYTORCH, OLD_MINDSPORE = "pytorch", "mindspore"
RECEIVERS = ("Tensor", "Cell", "Iterator")
_PARAMETER = re.compile(r"(-?)(\*?)(\w+)(?:>([\w,]+))?(?::(\w+))?(?:=(\S+))?")


class Parameter(NamedTuple):
    old: str
    new: str
    is_dropped: bool
    gathers: bool
    conversion: str
    default: str


class Counterpart(NamedTuple):
    origin: str
    old: str
    signature: str | None
    new: str
    adapter: str
    since: Version | None
    """For an old call that still resolves: the first measured release on which it means something else."""
    refused: str
    """When such a call raises: `always`, in `PyNative` mode, or with the keyword of this name."""
    doubt: str
    """How the replacement may differ, which makes the fix unsafe."""
    example: str

    @property
    def is_method(self) -> bool:
        return self.old.rpartition(".")[0] in RECEIVERS

    @property
    def parameters(self) -> list[Parameter]:
        found = (match.groups("") for match in _PARAMETER.finditer(self.signature or ""))
        return [Parameter(old, new or old, bool(minus), bool(star), *rest) for minus, star, old, new, *rest in found]


def rows() -> Iterator[Counterpart]:
    with open(os.path.join(os.path.dirname(__file__), "data", "counterparts.txt"), encoding="utf-8") as file:
        lines = [line for line in file.read().splitlines() if line and line[0] != "#"]
    origin = ""
    for line in lines:
        if line[0] == "[":
            origin = line.strip("[]")
            continue
        alternatives = re.match(r"[\w.]*(\{([\w,]+)\})", line)
        for name in alternatives[2].split(",") if alternatives else [""]:
            yield _row(origin, (line.replace(alternatives[1], name, 1) if alternatives else line).replace("$", name))


def _row(origin: str, line: str) -> Counterpart:
    spelling, replacement, example = map(str.strip, line.split(" | "))
    replacement, _, doubt = replacement.partition(" ? ")
    old, bracket, signature = spelling.partition("(")
    match = re.fullmatch(r"(.*?) ?(?:\+(\w+))? ?(?:@(\d+)\.(\d+)(?:!(\w+))?)?", replacement)
    assert match is not None
    since = (int(match[3]), int(match[4])) if match[3] else None
    return Counterpart(
        origin,
        old,
        signature[:-1] if bracket else None,
        match[1],
        match[2] or "",
        since,
        match[5] or "",
        doubt,
        example,
    )


def _key(path: str) -> str:
    """Paths to one object share it."""
    return path if path.rpartition(".")[0] in RECEIVERS else reduce(lookup.member, path.split("."), "ms")


@cache
def _table() -> dict[str, list[Counterpart]]:
    table: dict[str, list[Counterpart]] = {}
    for row in rows():
        table.setdefault(_key(row.old), []).append(row)
    return table


def for_api(api: str) -> list[Counterpart]:
    """By canonical name, or as `Tensor.name`, `Cell.name` and so on for a method."""
    return _table().get(api, [])


def for_path(path: str) -> Counterpart | None:
    """For a path that does not resolve. What PyTorch has in `torch` and in `nn.functional`, MindSpore has in `ops`."""
    inner = path.removeprefix("mindspore.")
    name = inner.removeprefix("nn.functional.")
    functions = [row for row in for_api(_key(f"ops.{name}")) if row.origin == PYTORCH] if "." not in name else []
    return next(iter([*for_api(_key(inner)), *functions]), None)


@cache
def by_last_word(origin: str) -> dict[str, list[Counterpart]]:
    found: dict[str, list[Counterpart]] = {}
    for row in (row for each in _table().values() for row in each if row.origin == origin):
        found.setdefault(row.old.rpartition(".")[2], []).append(row)
    return found
