"""Changes as a unified diff, byte for byte."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msfix.edits.alignment import Difference, differences
from msfix.paths import relative
from msfix.results import Change
from msfix.source.discovery import repository_root

_CONTEXT = 3
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f]')


def patch(changes: Sequence[Change], folder: Path) -> bytes:
    """A patch that `git apply` takes from `folder`. For files outside `folder` git also wants `--unsafe-paths`."""
    folder = folder.resolve()
    changes = [change for change in changes if change.before != change.after]
    names = [relative(folder / change.path, folder) for change in changes]
    prefix = _misleading_prefix(folder, names)
    parts = []
    for name, change in zip(names, changes, strict=True):
        old, new = _quoted(f"a/{prefix}{name}"), _quoted(f"b/{prefix}{name}")
        # Only then, because this header makes git read names from the repository's root, not the current folder.
        if prefix:
            parts.append(b"diff --git %s %s\n" % (old, new))
        name_end = b"\t\n" if b" " in old else b"\n"
        parts += [b"--- ", old, name_end, b"+++ ", new, name_end, *_hunks(change.before, change.after)]
    return b"".join(parts)


def _misleading_prefix(folder: Path, names: Sequence[str]) -> str:
    """The way from the repository's root to `folder`, if a name repeats it.

    Run in `src`, git takes `a/src/net.py` for `src/net.py` where `src/src/net.py` was meant.
    """
    prefix = folder.relative_to(repository_root(folder) or folder).as_posix() + "/"
    return prefix if any(f"{side}{name}".startswith(prefix) for name in names for side in ("", "a/", "b/")) else ""


def _quoted(name: str) -> bytes:
    escaped, count = _NEEDS_ESCAPE.subn(lambda match: b"\\%03o" % match[0][0], os.fsencode(name))
    return b'"%s"' % escaped if count else escaped


def _hunks(before: bytes, after: bytes) -> Iterator[bytes]:
    # For git only LF ends a line.
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    for group in _groups(differences(old, new)):
        first, last = group[0], group[-1]
        lead, tail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        old_range = _range(first.old_start - lead, last.old_end + tail)
        yield b"@@ -%s +%s @@\n" % (old_range, _range(first.new_start - lead, last.new_end + tail))
        position = first.old_start - lead
        for old_start, old_end, new_start, new_end in group:
            yield from _marked(b" ", old[position:old_start])
            yield from _marked(b"-", old[old_start:old_end])
            yield from _marked(b"+", new[new_start:new_end])
            position = old_end
        yield from _marked(b" ", old[position : position + tail])


def _groups(found: Sequence[Difference]) -> list[list[Difference]]:
    groups: list[list[Difference]] = []
    for difference in found:
        if not groups or difference.old_start - groups[-1][-1].old_end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(difference)
    return groups


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _marked(mark: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line if line.endswith(b"\n") else mark + line + b"\n\\ No newline at end of file\n"
