"""Workflow commands that GitHub Actions shows as annotations."""

from __future__ import annotations

from msfix.report.annotations import Annotation, annotations_of
from msfix.report.outcome import Outcome
from msfix.report.terminal import Look

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(outcome: Outcome) -> str:
    return "".join(map(_command, annotations_of(outcome)))


def _command(annotation: Annotation) -> str:
    finding, location, look = annotation.finding, annotation.location, Look()
    properties: dict[str, object] = {
        "file": look.path(location.path),
        "line": location.line,
        "endLine": location.end_line,
    }
    if location.line == location.end_line and finding.location.cell is None:
        properties |= {"col": location.column, "endColumn": location.end_column}
    properties["title"] = f"msfix ({finding.rule})"
    listed = ",".join(f"{name}={look.safe(str(value).translate(_IN_PROPERTY))}" for name, value in properties.items())
    # The job's log shows only the message, so the place goes there too.
    headline = look.safe(f"{look.place(finding.location)}: {finding.message}")
    message = "\n".join([headline, *annotation.details]).translate(_IN_MESSAGE)
    return f"::{finding.severity} {listed}::{message}\n"
