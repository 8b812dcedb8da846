"""Brings the branch and its request in line with a proposal.

Each step is decided from what the forge holds now, so a run that stops anywhere is completed by the next.
"""

from __future__ import annotations

from collections.abc import Callable

from msfix.bot import body, stored
from msfix.bot.forges.base import Forge, Request
from msfix.bot.http import ForgeError, RateLimited
from msfix.bot.proposal import Proposal
from msfix.bot.readable import newly_unreadable
from msfix.bot.worktree import BranchMoved, Commit, Worktree
from msfix.errors import MsfixError


def maintain(forge: Forge, worktree: Worktree, proposal: Proposal, verify: Callable[[], None]) -> str:
    """Returns what happened, in a sentence. `verify` raises if the fixes must not be published."""
    request = _open_request(forge, worktree)
    tip = worktree.tip
    # A person's commits that have been merged live on in the base, so the branch is free again.
    if tip and tip.fixes is None and (request or not worktree.base_contains_tip()):
        return (
            f"Left {worktree.branch} alone, because it has a commit that msfix-bot did not make. "
            "Merge or delete the branch to let the bot go on."
        )
    if request and tip and tip.fixes != proposal.marker.fixes:
        _require_readable_sources(request, worktree)
    if not proposal.changes:
        return _retire(forge, worktree, request, proposal)
    if not request and (declined := _declined(forge, worktree, proposal)):
        return f"These fixes were declined in {declined.url}, which stays closed until they differ."

    commit = worktree.commit(proposal.changes, proposal.commit_message, proposal.marker.fixes)
    branch_is_current = tip is not None and tip.seal == commit.seal
    text_is_current = request is not None and stored.read_marker(request.body) == proposal.marker
    if request and branch_is_current and text_is_current:
        return f"{request.url} is up to date."
    verify()
    if request and request.number not in (other.number for other in forge.find(worktree.branch, "open")):
        return f"{request.url} was closed during this run, so nothing was pushed."
    if not branch_is_current:
        try:
            worktree.push(commit)
        except BranchMoved:
            return _moved(worktree)
    if not request:
        return f"Opened {_create(forge, worktree, proposal)}"
    if not text_is_current:
        forge.update(request, proposal.title, proposal.body)
    return f"Updated {request.url}"


def _open_request(forge: Forge, worktree: Worktree) -> Request | None:
    requests = forge.find(worktree.branch, "open")
    for request in requests:
        if request.base != worktree.base:
            raise MsfixError(
                f"{worktree.branch} already has an open request into {request.base} ({request.url}): "
                f"pass another --branch for {worktree.base}"
            )
    return requests[0] if requests else None


def _require_readable_sources(request: Request, worktree: Worktree) -> None:
    if path := next(newly_unreadable(worktree), None):
        raise MsfixError(
            f"the analysis failed, so {request.url} was left as it is: {path} cannot be parsed. "
            "Repair that file, or close the request"
        )


def _retire(forge: Forge, worktree: Worktree, request: Request | None, proposal: Proposal) -> str:
    outcome = nothing_to_fix(proposal)
    if request is None:
        return outcome
    if worktree.branch_has_moved():
        return _moved(worktree)
    marker = stored.read_marker(request.body) or proposal.marker
    forge.close(request, f"{stored.Marker(marker.fixes, closed_by_bot=True)}\n\n{body.OBSOLETE}")
    return f"{outcome} Closed {request.url}"


def _moved(worktree: Worktree) -> str:
    return f"Someone pushed to {worktree.branch} during this run, so it was left alone."


def nothing_to_fix(proposal: Proposal) -> str:
    if proposal.needs_a_person:
        return f"Nothing to fix. Findings that need a person: {proposal.needs_a_person} (see `msfix --dry-run`)."
    return "Nothing to fix."


def _declined(forge: Forge, worktree: Worktree, proposal: Proposal) -> Request | None:
    for request in forge.find(worktree.branch, "closed"):
        if request.base == worktree.base and _declined_fixes(request, worktree.tip) == proposal.marker.fixes:
            return request
    return None


def _declined_fixes(closed: Request, tip: Commit | None) -> str | None:
    if closed.merged:
        return None
    if marker := stored.read_marker(closed.body):
        return None if marker.closed_by_bot else marker.fixes
    # The body was rewritten, but the commit still says what was proposed.
    return tip.fixes if tip and tip.id == closed.head_commit else None


def _create(forge: Forge, worktree: Worktree, proposal: Proposal) -> str:
    try:
        return forge.create(worktree.branch, worktree.base, proposal.title, proposal.body)
    except RateLimited:
        raise
    except ForgeError as error:
        # The reply may have been lost, or another run was quicker. Each forge words that differently, so look.
        try:
            request = _open_request(forge, worktree)
        except ForgeError:
            request = None
        if request is None:
            raise error
        return request.url
