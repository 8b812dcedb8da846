"""The MindSpore version and the device that the analysed project targets."""

from __future__ import annotations

from collections.abc import Iterable
from contextvars import ContextVar

Version = tuple[int, int]

OLDEST: Version = (2, 0)
NEWEST: Version = (2, 10)

TARGET: ContextVar[Version | None] = ContextVar("target", default=None)
"""None when the version is not known. A result or a fault must then hold on both OLDEST and NEWEST."""


def behaves_as_newest() -> bool | None:
    """For behaviour that changed between the two measured versions: True, False, or None if either may hold."""
    target = TARGET.get()
    if target is None or OLDEST < target < NEWEST:
        return None
    return target >= NEWEST


DEVICE: ContextVar[str | None] = ContextVar("device", default=None)
"""What `--device` names: "CPU", "GPU" or "Ascend". A script's own `set_context` outranks it."""

UPGRADE_FROM: ContextVar[Version | None] = ContextVar("upgrade_from", default=None)
FROM_PYTORCH: ContextVar[bool] = ContextVar("from_pytorch", default=False)


def show_releases(versions: Iterable[Version]) -> str:
    """Such as "2.10", "2.0 or 2.7", or "2.0 to 2.10"."""
    names = [f"{major}.{minor}" for major, minor in sorted(versions)]
    return " or ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"
