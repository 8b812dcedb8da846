"""What was made from each file's bytes, for a caller that checks nearly the same files again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Made = TypeVar("Made")
MAX_BYTES = 16 << 20
"""Of source. Its syntax takes about thirty times as much."""


class Kept:
    """It holds only the latest version of each file. Without one, nothing outlives a check."""

    def __init__(self) -> None:
        self.made: dict[tuple[object, str], tuple[bytes, Any]] = {}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _IN_USE.set(self)
        try:
            yield
        finally:
            _IN_USE.reset(token)
            if sum(len(raw) for raw, _ in self.made.values()) > MAX_BYTES:
                self.made.clear()


_IN_USE: ContextVar[Kept | None] = ContextVar("kept", default=None)


def made_from(path: str, raw: bytes, make: Callable[[str, bytes], Made]) -> Made:
    """`make` must depend on nothing but its arguments."""
    kept = _IN_USE.get()
    if kept is None:
        return make(path, raw)
    if (make, path) not in kept.made or kept.made[make, path][0] != raw:
        kept.made[make, path] = raw, make(path, raw)
    return kept.made[make, path][1]  # type: ignore[no-any-return]
