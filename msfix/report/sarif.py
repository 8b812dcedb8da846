"""SARIF 2.1.0, with what GitHub code scanning requires."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from msfix.paths import relative
from msfix.report.annotations import Annotation, annotations_of
from msfix.report.json import dump
from msfix.report.outcome import Outcome
from msfix.report.rules import Documented
from msfix.results import Fix, Location
from msfix.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST_DESCRIPTION = 1024


def render(outcome: Outcome, rules: Iterable[Documented]) -> str:
    report = outcome.report
    described = {finding.rule: _rule(finding.rule, "", "") for finding in report.findings}
    described |= {rule.name: _rule(rule.name, rule.summary, rule.doc) for rule in rules}
    notifications: list[dict[str, object]] = [{"level": "note", "message": {"text": text}} for text in report.notices]
    notifications += [
        {"level": "error", "message": {"text": f"{relative(path)}: {message}"}} for path, message in report.failures
    ]
    run = {
        "tool": {
            "driver": {
                "name": "msfix",
                "version": __version__,
                "rules": [described[name] for name in sorted(described)],
            }
        },
        "invocations": [{"executionSuccessful": not report.failures, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(annotation) for annotation in annotations_of(outcome)],
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(name: str, summary: str, doc: str) -> dict[str, object]:
    description = {"text": (summary or name)[:_LONGEST_DESCRIPTION]}
    manual = doc or description["text"]
    return {
        "id": name,
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": manual, "markdown": manual},
    }


def _result(annotation: Annotation) -> dict[str, object]:
    finding, location = annotation.finding, annotation.location
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": "\n".join([annotation.message, *annotation.details])},
        "locations": [
            {"physicalLocation": {"artifactLocation": _artifact(location.path), "region": _region(location)}}
        ],
        "partialFingerprints": {"msfix/v1": annotation.fingerprint},
    }
    # An edit within a cell has no plain counterpart in the notebook's JSON.
    if finding.fix and finding.fix.edits and all(edit.location.cell is None for edit in finding.fix.edits):
        result["fixes"] = [_fix(finding.fix)]
    return result


def _fix(fix: Fix) -> dict[str, object]:
    replacements: dict[Path, list[object]] = {}
    for location, content in fix.edits:
        replacement = {"deletedRegion": _region(location), "insertedContent": {"text": content}}
        replacements.setdefault(location.path, []).append(replacement)
    return {
        "description": {"text": fix.description},
        "artifactChanges": [
            {"artifactLocation": _artifact(path), "replacements": edits} for path, edits in replacements.items()
        ],
        "properties": {"applicability": fix.applicability},
    }


def _artifact(path: Path) -> dict[str, str]:
    return {"uri": quote(os.fsencode(relative(path.resolve())))}


def _region(location: Location) -> dict[str, int]:
    return {
        "startLine": location.line,
        "startColumn": location.column,
        "endLine": location.end_line,
        "endColumn": location.end_column,
    }
