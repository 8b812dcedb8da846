"""Which lines differ between two versions of a file, in time linear in their length.

`difflib` takes half a minute over a long file that repeats itself, as model definitions do.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

# Myers' search is quadratic in the number of edits, so it starts afresh after this many.
_EDITS_PER_SEARCH = 200


class Difference(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class _Run(NamedTuple):
    """Equal lines, ending before `old_end` and `new_end`, and the path that led to them."""

    old_end: int
    new_end: int
    length: int
    previous: _Run | None


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Difference]:
    # A line that only one side has cannot match. Most edits make such lines, so little is left to search.
    shared = set(old) & set(new)
    old_kept = [index for index, line in enumerate(old) if line in shared]
    new_kept = [index for index, line in enumerate(new) if line in shared]
    matches = _matches([old[index] for index in old_kept], [new[index] for index in new_kept])
    found = []
    old_start = new_start = 0
    for old_end, new_end in [*((old_kept[x], new_kept[y]) for x, y in matches), (len(old), len(new))]:
        if (old_start, new_start) != (old_end, new_end):
            found.append(Difference(old_start, old_end, new_start, new_end))
        old_start, new_start = old_end + 1, new_end + 1
    return found


def _matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    x = y = 0
    while x < len(old) and y < len(new):
        runs = [_search(old, new, x, y)]
        while runs[-1].previous:
            runs.append(runs[-1].previous)
        for x, y, length, _ in reversed(runs):
            yield from zip(range(x - length, x), range(y - length, y), strict=True)


def _search(old: Sequence[Hashable], new: Sequence[Hashable], x: int, y: int) -> _Run:
    """The path from (x, y) that gets furthest within the allowed number of edits."""
    old_size, new_size = len(old), len(new)

    def slide(x: int, y: int, previous: _Run | None) -> _Run:
        start = x
        while x < old_size and y < new_size and old[x] == new[y]:
            x += 1
            y += 1
        return _Run(x, y, x - start, previous)

    front = [slide(x, y, None)]
    for _ in range(_EDITS_PER_SEARCH):
        furthest: dict[int, tuple[int, _Run]] = {}
        for run in front:
            if (run.old_end, run.new_end) == (old_size, new_size):
                return run
            for x, y in ((run.old_end + 1, run.new_end), (run.old_end, run.new_end + 1)):
                if x <= old_size and y <= new_size and (x - y not in furthest or furthest[x - y][0] < x):
                    furthest[x - y] = x, run
        front = [slide(x, x - diagonal, run) for diagonal, (x, run) in furthest.items()]
    return max(front, key=lambda run: run.old_end + run.new_end)
