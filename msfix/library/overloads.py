"""Calls that mean one thing on the oldest MindSpore and another on the newest."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from msfix.catalogue.versions import behaves_as_newest
from msfix.shapes.axes import common
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor


def by_version(oldest: Callable[[], Tensor], newest: Callable[[], Tensor]) -> Tensor:
    """The target version's result, or else what holds on each version that accepts the call.

    Each function raises `Undecided` if its version rejects the call, and only then.
    """
    is_newest = behaves_as_newest()
    if is_newest is not None:
        return newest() if is_newest else oldest()
    results = []
    for meaning in (oldest, newest):
        with suppress(Undecided):
            results.append(meaning())
    return common(results)
