"""What one analysis of the base has to offer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from msfix.bot import body, stored
from msfix.bot.worktree import Worktree
from msfix.errors import MsfixError
from msfix.results import Change, Report


@dataclass(frozen=True, kw_only=True)
class Proposal:
    changes: dict[str, Change]
    """By path in the repository. Empty when there is nothing to fix."""
    needs_a_person: int
    title: str
    body: str
    commit_message: str
    marker: stored.Marker


def propose(report: Report, worktree: Worktree, verify: str | None, hide: Callable[[str], str]) -> Proposal:
    if report.failures:
        path, message = report.failures[0]
        raise MsfixError(f"the analysis failed, so nothing was changed: {worktree.name(path) or path}: {message}")
    changes = {}
    for change in report.changes:
        name = worktree.name(change.path)
        if name is None:
            raise MsfixError(f"a fix edits {change.path}, which is outside the repository")
        if change.after != change.before:
            changes[name] = change
    title = body.title(report)
    text = body.body(report, worktree.root, verify, hide)
    marker = stored.Marker(fixes=stored.fingerprint(changes), text=stored.digest(title, text))
    return Proposal(
        changes=changes,
        needs_a_person=sum(not finding.fixed for finding in report.findings),
        title=title,
        body=f"{marker}\n\n{text}",
        commit_message=body.commit_message(report),
        marker=marker,
    )
