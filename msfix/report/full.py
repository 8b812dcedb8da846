"""The default format: each finding with its source line, shape trace, fix and notes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msfix.report.shapes import table
from msfix.report.terminal import Look, Tone
from msfix.results import Finding

_CONTEXT = 100
"""Characters shown of each part of a source line: before, within and after the marked range."""
_FIRST_STEPS, _LAST_STEPS = 4, 12


def render(findings: Sequence[Finding], look: Look) -> str:
    return "".join(
        _block(*_heading(finding, finding.severity, finding.severity, look), *_evidence(finding, look))
        + _block(*_advice(finding, look), "")
        for finding in findings
    )


def render_repaired(findings: Sequence[Finding], look: Look) -> str:
    """The diff shows the code, so only the reason and the notes are left to say."""
    return "".join(
        _block(*_heading(finding, "fixed", "good", look), *_advice(finding, look), "") for finding in findings
    )


def _block(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)


def _indent(finding: Finding) -> str:
    return " " * (max(len(str(finding.location.line)), 2) + 1)


def _heading(finding: Finding, label: str, tone: Tone, look: Look) -> Iterator[str]:
    yield look.paint(f"{label}[{finding.rule}]", tone) + look.paint(f": {finding.message}", "strong")
    yield f"{_indent(finding)[1:]}{look.paint('-->', 'margin')} {look.safe(look.place(finding.location))}"


def _evidence(finding: Finding, look: Look) -> Iterator[str]:
    indent = _indent(finding)
    if finding.excerpt.strip():
        before, marked, after = _parts(finding)
        margin = f"{finding.location.line} |".rjust(len(indent) + 1)
        carets = look.paint("^" * max(look.width(marked), 1), finding.severity)
        yield f"{look.paint(margin, 'margin')} {look.safe(before + marked + after)}"
        yield f"{indent}{look.paint('|', 'margin')} {' ' * look.width(before)}{carets}"
    steps = finding.trace
    hidden = len(steps) - _FIRST_STEPS - _LAST_STEPS
    if hidden > 1:
        rows = table(steps[:_FIRST_STEPS] + steps[-_LAST_STEPS:], look)
        rows.insert(_FIRST_STEPS, look.paint(f"... {hidden} more steps", "faint"))
    else:
        rows = table(steps, look)
    yield from (indent + row for row in rows)


def _parts(finding: Finding) -> tuple[str, str, str]:
    location, line = finding.location, finding.excerpt.rstrip("\r\n")
    start = max(location.column - 1, 0)
    end = max(location.end_column - 1, start) if location.end_line == location.line else len(line.rstrip())
    before, marked, after = line[:start], line[start:end], line[max(start, end) :].rstrip()
    if len(before) > _CONTEXT:
        before = "..." + before[-_CONTEXT:]
    if len(marked) > _CONTEXT:
        return before, marked[:_CONTEXT], "..."
    return before, marked, after[:_CONTEXT] + "..." * (len(after) > _CONTEXT)


def _advice(finding: Finding, look: Look) -> Iterator[str]:
    indent = _indent(finding)
    if finding.fix:
        label = (
            look.paint("fix", "good") if finding.fix.applicability == "safe" else look.paint("unsafe fix", "warning")
        )
        yield f"{indent}{label}: {look.safe(finding.fix.description)}"
    for note in finding.notes:
        yield f"{indent}{look.paint('note', 'strong')}: {look.safe(note)}"
