"""When Python looks for garbage. Left to itself, it would take longer over that than the analysis does."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from msfix.source.file import InvalidFile
from msfix.source.workspace import Workspace


@contextmanager
def collecting_between_projects() -> Iterator[None]:
    """Nearly everything lives until its project is done, so looking for garbage sooner only costs time."""
    collects = gc.isenabled()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        if collects:
            gc.enable()


def start_project(workspace: Workspace, paths: Iterable[str]) -> None:
    """Free the previous project, and parse this one's files out of the collector's sight.

    Syntax trees are half of all objects, and have no cycles, so counting references frees them. What exists at this
    point must never become part of a cycle: it would be kept until the whole run ends.
    """
    gc.collect(0)
    for path in paths:
        if (source := workspace.source(path)) is not None:
            with suppress(InvalidFile):
                source.tree  # noqa: B018 - parses it
    gc.freeze()
