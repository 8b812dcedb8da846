"""A GitLab Code Quality report."""

from __future__ import annotations

from msfix.paths import relative
from msfix.report.annotations import annotations_of
from msfix.report.json import dump
from msfix.report.outcome import Outcome

_SEVERITY = {"error": "critical", "warning": "minor"}


def render(outcome: Outcome) -> str:
    return dump(
        [
            {
                "description": message,
                "check_name": finding.rule,
                "fingerprint": fingerprint,
                "severity": _SEVERITY[finding.severity],
                "location": {
                    "path": relative(location.path),
                    "lines": {"begin": location.line, "end": location.end_line},
                },
            }
            for finding, location, message, _, fingerprint in annotations_of(outcome)
        ]
    )
