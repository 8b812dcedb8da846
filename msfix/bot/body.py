"""The words of a request: its title, body and commit message."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from msfix.bot.markdown import code, code_block
from msfix.report.terminal import INPUT_OPTION
from msfix.results import Finding, Location, Report

SIZE_LIMIT = 58_000
"""In UTF-8 bytes. With the marker, this stays under the smallest limit known, GitHub's 65,536 characters."""
_TRACE_ENDS = 15
_UPGRADES = ("removed-api", "changed-api")

OBSOLETE = (
    "msfix-bot closed this request because msfix has nothing left to fix on the base branch. "
    "It will open a new one if that changes."
)
_FOOTER = (
    "---\n\n"
    "msfix-bot rebuilds this branch when the base moves, and stops if you push a commit to it. "
    "Close this request to decline: it stays closed until the fixes differ. "
    "To decline one fix for good, put `# msfix: ignore[RULE]` on its line."
)


def title(report: Report) -> str:
    """Holds nothing from the repository."""
    fixed = [finding for finding in report.findings if finding.fixed]
    if not fixed:
        return f"Apply msfix's changes to {_count(len(report.changes), 'file')}"
    versions = {target.version for target in report.targets}
    if any(finding.rule in _UPGRADES for finding in fixed) and len(versions) == 1 and None not in versions:
        return f"Upgrade to MindSpore {versions.pop()}: {_count(len(fixed), 'fix', 'fixes')} by msfix"
    return f"Fix {_count(len(fixed), 'MindSpore problem')} found by msfix"


def commit_message(report: Report) -> str:
    rules = Counter(finding.rule for finding in report.findings if finding.fixed)
    lines = [f"- {rule}: {_count(number, 'place')}" for rule, number in sorted(rules.items())]
    return "\n".join([title(report), "", *lines]).rstrip()


def body(report: Report, root: Path, verify: str | None, hide: Callable[[str], str] = str) -> str:
    """`verify` is the command that passed, if any. `hide` removes secrets from quoted text."""
    writer = _Writer(root, hide)
    # What most needs a reviewer comes first, and so is the last to be cut.
    fixed = sorted((f for f in report.findings if f.fixed), key=lambda f: (not _is_unsafe(f), not _resizes(f)))
    left = sorted((f for f in report.findings if not f.fixed), key=lambda f: f.severity != "error")
    opening = _opening(report, fixed, hide(verify) if verify else None)
    room = SIZE_LIMIT - _size([*opening, _FOOTER])
    for_a_person = writer.section("Needs a person", left, room // 3)
    fixes = writer.section("Fixes", fixed, room - _size(for_a_person))
    for_a_person = writer.section("Needs a person", left, room - _size(fixes))
    return "\n\n".join([*opening, *fixes, *for_a_person, _FOOTER])


def _opening(report: Report, fixed: Sequence[Finding], verify: str | None) -> list[str]:
    made = f"makes {_count(len(fixed), 'fix', 'fixes')} in" if fixed else "changes"
    checked, unknown = report.summary.sites_checked, report.summary.sites_unknown
    paragraphs = [
        f"This request {made} {_count(len(report.changes), 'file')}. "
        "msfix traced the tensor shapes without running the code, and analysed it again after each fix. "
        f"Dense and loss call sites: {checked} checked, {unknown} with unknown shapes."
    ]
    if upgraded := sum(finding.rule in _UPGRADES for finding in fixed):
        paragraphs.append(
            f"**Upgrade:** {_count(upgraded, 'fix replaces', 'fixes replace')} what the target release lacks or has "
            "changed. The project's requirements are left as they are."
        )
    if unsafe := sum(map(_is_unsafe, fixed)):
        paragraphs.append(
            f"**{_count(unsafe, 'fix is', 'fixes are')} unsafe.** "
            "An unsafe fix picks one of several things that the author may have meant, so check the choice."
        )
    if resized := sum(map(_resizes, fixed)):
        paragraphs.append(
            f"**Checkpoints:** {_count(resized, 'fix changes', 'fixes change')} a layer's parameters, "
            "so checkpoints saved earlier will not load."
        )
    if verify:
        paragraphs.append(f"**Verified:** `--verify` ran {code(verify)} with these fixes, and it passed.")
    else:
        paragraphs.append("**Not verified:** `--verify` was not given, so the fixed code has not been run.")
    return paragraphs


class _Writer:
    def __init__(self, root: Path, hide: Callable[[str], str]) -> None:
        self._root = root
        self._hide = hide

    def section(self, heading: str, findings: Sequence[Finding], room: int) -> list[str]:
        """As many findings in full as fit, then a line for each, then a count of the rest."""
        if not findings:
            return []
        paragraphs = [f"## {heading}"]
        full = [f"### {self._headline(finding)}\n\n{self._explanation(finding)}" for finding in findings]
        if _size([*paragraphs, *full]) <= room:
            return [*paragraphs, *full]
        rest = "…and {} more, left out for space. `msfix --dry-run` explains every finding."
        room -= _size([*paragraphs, rest.format(len(findings))])
        paragraphs += _leading(full, room * 3 // 4)
        brief = [f"- {self._headline(finding)}" for finding in findings[len(paragraphs) - 1 :]]
        paragraphs += _leading(brief, room - _size(paragraphs[1:]))
        missing = len(findings) - (len(paragraphs) - 1)
        return [*paragraphs, rest.format(missing)] if missing else paragraphs

    def _headline(self, finding: Finding) -> str:
        flag = " (**unsafe**)" if finding.fixed and _is_unsafe(finding) else ""
        return f"{code(finding.rule)} at {code(self._plain(self._place(finding.location)))}{flag}"

    def _explanation(self, finding: Finding) -> str:
        lines = [f"{finding.severity}: {finding.message}"]
        if finding.excerpt.strip():
            lines += ["", f"    {finding.excerpt.strip()}"]
        if finding.trace:
            lines += ["", *self._trace(finding)]
        advice = [f"note: {note}" for note in finding.notes]
        if finding.fix:
            label = "fix" if finding.fixed else f"possible {finding.fix.applicability} fix, not applied"
            advice.insert(0, f"{label}: {finding.fix.description}")
        if advice:
            lines += ["", *advice]
        return code_block(map(self._plain, lines))

    def _trace(self, finding: Finding) -> list[str]:
        rows = [(step.label, self._place(step.location), step.shape, step.note) for step in finding.trace]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if len(lines) > 2 * _TRACE_ENDS + 1:
            lines[_TRACE_ENDS:-_TRACE_ENDS] = [f"… {len(lines) - 2 * _TRACE_ENDS} more steps"]
        return lines

    def _place(self, location: Location) -> str:
        path = location.path
        if path == INPUT_OPTION:
            return path.name
        name = path.relative_to(self._root).as_posix() if path.is_relative_to(self._root) else path.name
        return f"{name}:{location.line}" if location.cell is None else f"{name}:cell {location.cell}:{location.line}"

    def _plain(self, text: str) -> str:
        """The temporary folder has a new name on every run."""
        return self._hide(text).replace(f"{self._root}{os.sep}", "")


def _leading(paragraphs: Sequence[str], room: int) -> list[str]:
    kept = []
    for paragraph in paragraphs:
        room -= _size([paragraph])
        if room < 0:
            break
        kept.append(paragraph)
    return kept


def _size(paragraphs: Sequence[str]) -> int:
    return sum(len(paragraph.encode()) + len("\n\n") for paragraph in paragraphs)


def _is_unsafe(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.applicability == "unsafe"


def _resizes(finding: Finding) -> bool:
    return any("checkpoints" in note.lower() for note in finding.notes)


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"
