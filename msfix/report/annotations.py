"""Findings as CI services want them: on a line of a real file, with self-contained text and a lasting identity."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msfix.paths import relative
from msfix.report.outcome import Outcome
from msfix.report.shapes import table
from msfix.report.terminal import Look
from msfix.results import Finding, Location

if TYPE_CHECKING:
    from msfix.source.notebook import Notebook


class Annotation(NamedTuple):
    finding: Finding
    location: Location
    """For a notebook, a line of its JSON."""
    message: str
    details: list[str]
    """The trace, the fix and the notes."""
    fingerprint: str
    """Unique in a run, and unchanged when lines move."""


def annotations_of(outcome: Outcome) -> Iterator[Annotation]:
    """One for each finding that remains."""

    @cache
    def notebook(path: Path) -> Notebook:
        from msfix.source.notebook import Notebook

        return Notebook(path, outcome.original(path))

    look = Look()
    seen: Counter[str] = Counter()
    for finding in outcome.remaining:
        location, message = finding.location, look.safe(finding.message)
        if location.cell is not None:
            message = f"cell {location.cell}, line {location.line}: {message}"
            line = notebook(location.path).raw_line(location)
            location = Location(location.path, line, 1, line, 1)
        identity = ascii((finding.rule, relative(location.path), finding.excerpt.strip()))
        seen[identity] += 1
        fingerprint = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
        yield Annotation(finding, location, message, _details(finding, look), fingerprint)


def _details(finding: Finding, look: Look) -> list[str]:
    advice = [f"note: {note}" for note in finding.notes]
    if finding.fix:
        advice.insert(0, f"{'fix' if finding.fix.applicability == 'safe' else 'unsafe fix'}: {finding.fix.description}")
    return [*table(finding.trace, look), *map(look.safe, advice)]
