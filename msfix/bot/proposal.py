"""What one analysis of the base has to offer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from msfix.bot import body, stored
from msfix.bot.worktree import Worktree
from msfix.errors import MsfixError
from msfix.results import Change, Report

_MOST_EVIDENCE = 200


@dataclass(frozen=True, kw_only=True)
class Proposal:
    changes: dict[str, Change]
    """By path in the repository. Empty when there is nothing to fix."""
    unreadable: set[str]
    """Files that could not be decoded or parsed."""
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
    sources = {
        location.path
        for finding in report.findings
        if finding.fixed
        for location in (finding.location, *(step.location for step in finding.trace))
    }
    evidence = sorted(set(filter(None, map(worktree.name, sources))) - changes.keys())[:_MOST_EVIDENCE]
    unreadable = (finding.location.path for finding in report.findings if finding.rule == "invalid-file")
    title = body.title(report)
    text = body.body(report, worktree.root, verify, hide)
    marker = stored.Marker(
        fixes=stored.fingerprint(changes),
        text=stored.digest(title, text),
        evidence=tuple(map(stored.path_digest, evidence)),
    )
    return Proposal(
        changes=changes,
        unreadable=set(filter(None, map(worktree.name, unreadable))),
        needs_a_person=sum(not finding.fixed for finding in report.findings),
        title=title,
        body=f"{marker}\n\n{text}",
        commit_message=body.commit_message(report),
        marker=marker,
    )
