"""What a run gives back. Plain data, so it crosses between processes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
Applicability = Literal["safe", "unsafe"]


class Location(NamedTuple):
    """A range in a file as it was before any fix. Lines and columns count from 1; columns count characters."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int
    """Exclusive."""
    cell: int | None = None
    """In a notebook: the cell, from 1, counting cells of every kind. Lines then count within that cell."""


class Step(NamedTuple):
    """One line of a shape trace."""

    label: str
    location: Location
    shape: str
    note: str = ""

    @property
    def dtype(self) -> str:
        """Such as "float32". Empty if it is not known."""
        return getattr(self.shape, "dtype", "")


class TypedShape(str):
    """A step's shape, which carries its dtype so that a step keeps its four fields."""

    dtype: str


class Network(NamedTuple):
    """One call of a network, layer by layer."""

    name: str
    root: str
    """The script, class or `--input` that made the call."""
    steps: tuple[Step, ...]


class TextEdit(NamedTuple):
    location: Location
    content: str


class Fix(NamedTuple):
    applicability: Applicability
    description: str
    edits: tuple[TextEdit, ...]


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    severity: Severity
    location: Location
    message: str
    excerpt: str = ""
    """The source line at which `location` starts."""
    trace: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()
    fix: Fix | None = None
    """A re-checked fix, whether or not this run may apply it."""
    fixed: bool = False
    """The report's `changes` repair it."""
    log_frames: int = 0
    """How many frames of the log's traceback lead to it."""
    cause: str = ""
    """The API that it is about, which `--statistics` counts by."""
    scope: str = ""
    """The classes and functions around it, such as "Net.construct"."""


class Change(NamedTuple):
    """One file, before and after all of its fixes."""

    path: Path
    before: bytes
    after: bytes


class Failure(NamedTuple):
    """An internal error. Findings of this file may be missing."""

    path: Path
    message: str


class Summary(NamedTuple):
    files: int = 0
    sites_checked: int = 0
    """Dense and loss call sites whose shapes were known."""
    sites_unknown: int = 0
    budgets_spent: int = 0
    """Scripts and classes whose analysis was cut short."""


class Checks(NamedTuple):
    """How much was checked beyond the Dense and loss sites, counted by places in the source."""

    calls_checked: int = 0
    """Calls of MindSpore whose argument values or dtypes were known well enough to check."""
    calls_unknown: int = 0
    dtypes_checked: int = 0
    """Dense, convolution and loss calls whose input's dtype was known."""
    dtypes_unknown: int = 0
    cpu_only: int = 0
    """Calls that have no CPU kernel, where the device is not known."""


class Target(NamedTuple):
    """The MindSpore release that some of the files were checked against."""

    version: str | None
    """None if it is not known, so that only what fails on every release is reported."""
    reason: str
    files: int
    more_on_newest: int = 0
    """Names and calls that the newest known release would refuse as well."""


class Baselined(NamedTuple):
    known: int = 0
    """Findings that the baseline holds, and that were left out."""
    stale: int = 0
    """Entries that no finding matches any more."""


class Assignment(NamedTuple):
    """A statement that assigns a tensor."""

    location: Location
    shape: str
    """With the dtype. Shapes that differ between callers are joined by ` | `."""
    trace: tuple[Step, ...]
    note: str
    """Why the shape is not known, if it is not."""


@dataclass(frozen=True, kw_only=True)
class Report:
    findings: tuple[Finding, ...] = ()
    changes: tuple[Change, ...] = ()
    failures: tuple[Failure, ...] = ()
    summary: Summary = Summary()
    checks: Checks = Checks()
    targets: tuple[Target, ...] = ()
    baselined: Baselined = Baselined()
    assignments: tuple[Assignment, ...] = ()
    """Only if the settings ask for them."""
    notices: tuple[str, ...] = ()
    """Remarks about the run as a whole, such as a log that matched no layer."""
