"""The files that are analysed together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from msfix.analysis.hints import Hint
from msfix.index.project import Elsewhere
from msfix.source.workspace import Workspace


class Project(NamedTuple):
    """Plain data, so that it can be sent to a worker."""

    top: str
    named: tuple[str, ...]
    """Where findings are reported and edits made."""
    analysed: tuple[str, ...]
    """The named files that reach MindSpore through their imports."""
    scripts: tuple[str, ...]
    """Named or not."""
    data_scripts: tuple[str, ...]
    """Those of the scripts that reach no tensor, layer or dataset, so that only signatures need checking."""
    neighbours: tuple[str, ...]
    """Modules that are not named but use named ones. A fix must not break them."""
    files: tuple[str, ...]
    unscanned: tuple[str, ...]
    """Files beside or above it whose imports could not be seen."""
    hints: tuple[Hint, ...]
    buffers: Mapping[str, bytes]
    elsewhere: Elsewhere | None = None
    """Set if this is only a part of a very large project."""

    def workspace(self) -> Workspace:
        workspace = Workspace(self.top, self.buffers)
        if self.elsewhere is not None:
            workspace.only_modules = frozenset(self.files)
        return workspace
