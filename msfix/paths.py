"""Paths as they are shown."""

from __future__ import annotations

import os
from pathlib import Path


def relative(path: str | os.PathLike[str], start: str | os.PathLike[str] = os.curdir) -> str:
    """With forward slashes."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return Path(path).as_posix()
