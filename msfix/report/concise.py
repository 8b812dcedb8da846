"""One line for each finding, which editors can parse."""

from __future__ import annotations

from collections.abc import Sequence

from msfix.report.terminal import Look
from msfix.results import Finding


def render(findings: Sequence[Finding], look: Look) -> str:
    return "".join(
        f"{look.safe(look.place(finding.location))}: {look.paint(finding.severity, finding.severity)} "
        f"{look.paint(finding.rule, 'strong')} {look.safe(finding.message)}\n"
        for finding in findings
    )
