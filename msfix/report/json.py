"""The whole report as JSON."""

from __future__ import annotations

import json
import os

from msfix.paths import relative
from msfix.report.outcome import Outcome
from msfix.results import Finding, Fix, Location


def render(outcome: Outcome) -> str:
    report = outcome.report
    return dump(
        {
            "version": 1,
            "findings": [_finding(finding) for finding in report.findings],
            "summary": {
                **report.summary._asdict(),
                **report.checks._asdict(),
                "baseline_known": report.baselined.known,
                "baseline_stale": report.baselined.stale,
                "errors": sum(finding.severity == "error" for finding in report.findings),
                "warnings": sum(finding.severity == "warning" for finding in report.findings),
                "fixed": sum(finding.fixed for finding in report.findings),
                "changed_files": [_path(change.path) for change in report.changes],
                "written": outcome.written,
            },
            "targets": [target._asdict() for target in report.targets],
            "notices": report.notices,
            "failures": [{"path": _path(path), "message": message} for path, message in report.failures],
        }
    )


def dump(document: object) -> str:
    """All ASCII, so that it reads the same in any locale and holds no raw control character."""
    return json.dumps(document, indent=2) + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **_location(finding.location),
        "message": finding.message,
        "cause": finding.cause,
        "trace": [
            {
                "label": step.label,
                **_location(step.location),
                "shape": step.shape,
                "dtype": step.dtype,
                "note": step.note,
            }
            for step in finding.trace
        ],
        "notes": finding.notes,
        "fix": finding.fix and _fix(finding.fix),
        "fixed": finding.fixed,
    }


def _fix(fix: Fix) -> dict[str, object]:
    edits = [{**_location(edit.location), "content": edit.content} for edit in fix.edits]
    return {"applicability": fix.applicability, "description": fix.description, "edits": edits}


def _location(location: Location) -> dict[str, object]:
    return {**location._asdict(), "path": _path(location.path)}


def _path(path: os.PathLike[str]) -> str:
    """Under an ASCII locale, a UTF-8 name arrives as escapes, which JSON must not hold."""
    return os.fsencode(relative(path)).decode(errors="surrogateescape")
