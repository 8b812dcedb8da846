"""A file of findings that are known, and no longer reported. docs/integrations.md has its format."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msfix.errors import MsfixError
from msfix.paths import relative
from msfix.results import Finding

VERSION = 1
_HEADING = "# msfix baseline, version "


class Entry(NamedTuple):
    """It names no line, so that it survives moved code. Identical findings have an entry each."""

    path: str
    rule: str
    scope: str
    code: str


def entry_for(path: str, rule: str, scope: str, line: str) -> Entry:
    return Entry(path, rule, scope, " ".join(line.split()))


def read_baseline(file: Path) -> Counter[Entry]:
    """With absolute paths."""
    try:
        heading, *lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise MsfixError(f"cannot read the baseline {file}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    version = heading.strip().removeprefix(_HEADING)
    if not heading.startswith(_HEADING) or not version.isdecimal():
        raise MsfixError(f"the baseline {file} is damaged: its first line is not `{_HEADING}{VERSION}`")
    if int(version) > VERSION:
        raise MsfixError(f"a newer msfix wrote the baseline {file}: upgrade msfix")
    folder = os.path.realpath(file.parent)
    entries = (_entry(line, file, number) for number, line in enumerate(lines, 2) if line.strip()[:1] not in "#")
    return Counter(each._replace(path=os.path.normpath(os.path.join(folder, each.path))) for each in entries)


def _entry(line: str, file: Path, number: int) -> Entry:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        fields = None
    if type(fields) is not list or list(map(type, fields)) != [str] * len(Entry._fields):
        raise MsfixError(f"the baseline {file} is damaged at line {number}; mend it, or run --write-baseline again")
    return Entry(*fields)


def write_baseline(file: Path, findings: Iterable[Finding]) -> None:
    """Sorted, and a line each, so that git merges it."""
    folder = os.path.realpath(file.parent)
    entries = sorted(entry_for(relative(f.location.path, folder), f.rule, f.scope, f.excerpt) for f in findings)
    try:
        if file.is_file() and file.stat().st_size and _HEADING.encode() not in file.read_bytes():
            raise MsfixError(f"{file} is not a baseline, so it was not overwritten")
        file.write_bytes("\n".join([f"{_HEADING}{VERSION}", *map(json.dumps, entries), ""]).encode())
    except OSError as error:
        raise MsfixError(f"cannot write the baseline {file}: {error.strerror}") from None
