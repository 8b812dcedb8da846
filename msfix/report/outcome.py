"""A report together with what became of its changes: the input of every format."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msfix.results import Finding, Report


class Outcome(NamedTuple):
    report: Report
    written: bool = False
    """The report's changes were made, not only shown."""
    buffers: Mapping[Path, bytes] | None = None
    """What stood in for files."""

    @property
    def repaired(self) -> list[Finding]:
        return [finding for finding in self.report.findings if self.written and finding.fixed]

    @property
    def remaining(self) -> list[Finding]:
        return [finding for finding in self.report.findings if not (self.written and finding.fixed)]

    def original(self, path: Path) -> bytes:
        """The bytes that the locations in `path` refer to."""
        known = {**(self.buffers or {}), **{change.path: change.before for change in self.report.changes}}
        return known[path] if path in known else path.read_bytes()
