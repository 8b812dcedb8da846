"""One project's findings, and the fixes that were offered, accepted and made for them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msfix.analysis.logs import frames_leading_to, read_frames
from msfix.analysis.steps import assumed_options, trace_of
from msfix.analysis.trace import Trace
from msfix.analysis.worlds import Seed
from msfix.domain.events import Event
from msfix.edits.history import History
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit, Edit, is_echoed, loses_comment
from msfix.engine.analyser import Analyser, Analysis, Key
from msfix.engine.diagnosis import Found
from msfix.engine.known import scope_at
from msfix.engine.rules import Diagnostic
from msfix.errors import described
from msfix.results import Change, Failure, Finding, Fix
from msfix.settings import Settings
from msfix.source.file import InvalidFile, SourceFile

MAX_PROPOSALS = 6
MAX_REFUSALS = 200
"""Each one costs an analysis, so a file full of fixes that fail would take quadratic time."""

Review = Callable[[Finding, Sequence[Change]], bool]
Batch = dict[Key, Proposal]
Verdict = tuple[list[Key], Analysis | None]
"""The fixes that fail, and the analysis of the edited files if one was made."""
Judge = Callable[[Batch, History], Verdict | None]
"""The re-check of a batch. None if it breaks something, and the fix to blame is not known."""


class Ledger:
    def __init__(self, analyser: Analyser, settings: Settings, review: Review | None) -> None:
        self.analyser = analyser
        self._frames = read_frames(settings.log or "")
        self._unsafe_fixes = settings.unsafe_fixes
        self._seeks_fixes = settings.fixes
        self._review = review
        self._refusals = 0
        self.history = History()
        self.findings: dict[Key, Finding] = {}
        self.settled: set[Key] = set()  # fixed, declined in review, or without a fix
        self._proposed: dict[Diagnostic, list[Proposal]] = {}

    def pending(self, analysis: Analysis) -> dict[Key, Found]:
        return {key: found for key, found in analysis.reported.items() if key not in self.settled}

    def note_gone(self, before: Analysis, after: Analysis) -> None:
        for key in (before.reported.keys() & self.findings.keys()) - after.found.keys():
            self.findings[key] = replace(self.findings[key], fixed=True)  # perhaps by another finding's fix

    def fix(self, pending: dict[Key, Found], analysis: Analysis, judge: Judge) -> Analysis | None:
        """One pass. Returns the judge's analysis or else the given one, or None if there was no fix to make."""
        options = {key: self.proposals(found, analysis.trace) for key, found in pending.items()}
        allowed = {key: [p for p in found if self._unsafe_fixes or not p.unsafe] for key, found in options.items()}
        batch, after = self._choose(allowed, judge)
        if not batch:
            self._offer({key: [p for p in found if p not in allowed[key]] for key, found in options.items()}, judge)
            return None
        for key, proposal in batch.items():
            self._attach(key, proposal)
        if self._review is not None:
            accepted = {key: proposal for key, proposal in batch.items() if self._is_accepted(key, proposal)}
            self.settled.update(batch.keys() - accepted.keys())
            if len(accepted) < len(batch):
                batch, after = self._choose({key: [proposal] for key, proposal in accepted.items()}, judge)
        self.history = self.history.edited(edits_of(batch))
        self.settled.update(batch)
        for key in batch:
            self.findings[key] = replace(self.findings[key], fixed=True)
        return after or analysis

    def _is_accepted(self, key: Key, proposal: Proposal) -> bool:
        assert self._review is not None
        return self._review(self.findings[key], History().edited(proposal.edits).changes())

    def _offer(self, options: dict[Key, list[Proposal]], judge: Judge) -> None:
        """Re-check the fixes that this run may not make, so that they can be shown."""
        while batch := self._choose(options, judge)[0]:
            for key, proposal in batch.items():
                self._attach(key, proposal)
                del options[key]

    def _choose(self, options: dict[Key, list[Proposal]], judge: Judge) -> tuple[Batch, Analysis | None]:
        """Proposals that pass together. Those that fail are taken out of `options`."""
        while batch := _compatible(options):
            failed, after = self._failing(batch, judge)
            if not failed:
                return batch, after
            del after  # before the next analysis is made
            for key in failed:
                del options[key][0]
        return {}, None

    def _failing(self, batch: Batch, judge: Judge) -> Verdict:
        if self._refusals >= MAX_REFUSALS:
            return list(batch), None
        with suppress(InvalidFile):
            if (verdict := judge(batch, self.history.edited(edits_of(batch)))) is not None:
                return verdict
        self._refusals += 1
        keys = list(batch)
        if len(keys) == 1:
            return keys, None
        halves = (keys[: len(keys) // 2], keys[len(keys) // 2 :])
        failed = [key for half in halves for key in self._failing({key: batch[key] for key in half}, judge)[0]]
        return failed or keys[-1:], None

    def proposals(self, found: Found, trace: Trace) -> list[Proposal]:
        if found.diagnostic not in self._proposed:
            self._proposed[found.diagnostic] = self._propose(found, trace)
        return self._proposed[found.diagnostic]

    def _propose(self, found: Found, trace: Trace) -> list[Proposal]:
        proposals: list[Proposal] = []
        source, line = self._first_line(found)
        if not self._seeks_fixes or self.analyser.opt_outs.may_be_meant_for(source, line):
            return proposals
        if found.event and found.event.node is found.diagnostic.site.node and trace.has_other_callee(found.event):
            return proposals
        try:
            for proposal in itertools.islice(
                filter(None, found.diagnostic.fixes() if found.diagnostic.fixes else ()), MAX_PROPOSALS
            ):
                inside = all(str(edit.source.path) in self.analyser.named for edit in proposal.edits)
                if proposal.edits and inside and not loses_comment(proposal.edits):
                    proposals.append(_vetted(proposal, found, trace, self.analyser.left_out))
        except CannotEdit:
            pass
        except Exception as error:
            self._fail(found, error)
        return proposals

    def _first_line(self, found: Found) -> tuple[SourceFile, int]:
        """In the original file."""
        source = self.history.original(found.diagnostic.site.source)
        return source, source.line_number(self.history.place(found.diagnostic.site)[1])

    def _fail(self, found: Found, error: Exception) -> None:
        path = Path(found.diagnostic.site.source.path)
        self.analyser.failures.append(Failure(path, f"rule {found.rule.name}: {described(error)}"))

    def finding(self, found: Found) -> Finding:
        rule, diagnostic, event = found
        source, line = self._first_line(found)
        try:
            notes = list(diagnostic.notes() if callable(diagnostic.notes) else diagnostic.notes)
        except Exception as error:
            self._fail(found, error)
            notes = []
        is_traced = needs_origins(found) and event is not None and not _fails_for_any_shape(event)
        message = diagnostic.message
        if event is not None and is_traced and diagnostic.severity == "error" and (options := assumed_options(event)):
            message += f" (assuming {', '.join(options)})"
        return Finding(
            rule=rule.name,
            severity=diagnostic.severity,
            location=self.history.location(diagnostic.site),
            message=message,
            excerpt=source.shown_line(line),
            scope=scope_at(source, line),
            trace=trace_of(event, self.history) if event is not None and is_traced else (),
            notes=tuple(notes),
            log_frames=frames_leading_to(event, diagnostic.site, self._frames) if diagnostic.severity == "error" else 0,
            cause=diagnostic.cause or (event.api if event is not None and event.role != "cell" else ""),
        )

    def _attach(self, key: Key, proposal: Proposal) -> None:
        finding = self.findings[key]
        edits = sorted(set(proposal.edits), key=lambda edit: (edit.source.path, edit.start, edit.end))
        fix = Fix(
            "unsafe" if proposal.unsafe else "safe", proposal.description, tuple(map(self.history.text_edit, edits))
        )
        self.findings[key] = replace(finding, fix=fix, notes=tuple(dict.fromkeys((*finding.notes, *proposal.notes))))


def needs_origins(found: Found) -> bool:
    """Whether only a detailed analysis can confirm, trace and fix it."""
    return found.diagnostic.traced and not _is_shapeless(found)


def _is_shapeless(found: Found) -> bool:
    if found.diagnostic.translates:
        return True
    return found.event is None or (_fails_for_any_shape(found.event) and found.diagnostic.severity == "error")


def depends_on_sizes(found: Found) -> bool:
    return found.diagnostic.fixes is not None and not found.diagnostic.holds_for_any_input and not _is_shapeless(found)


def edits_of(batch: Batch) -> Iterator[Edit]:
    return (edit for proposal in batch.values() for edit in proposal.edits)


def _compatible(options: dict[Key, list[Proposal]]) -> Batch:
    """Each finding's best proposal, leaving for a later pass those that touch one before them."""
    batch: Batch = {}
    taken: dict[object, object] = {}
    for key, proposals in options.items():
        if proposals:
            wanted = {**dict.fromkeys(proposals[0].claims, key), **dict(_positions(proposals[0].edits))}
            if all(taken.get(thing, owner) == owner for thing, owner in wanted.items()):
                taken.update(wanted)
                batch[key] = proposals[0]
    return batch


def _positions(edits: Iterable[Edit]) -> Iterator[tuple[object, object]]:
    """Identical edits, such as one added import, do not conflict."""
    return (((edit.source, offset), edit) for edit in edits for offset in range(edit.start, edit.end + 1))


def _fails_for_any_shape(event: Event) -> bool:
    return event.proven and event.fault is not None and not event.fault.needs_shapes


def _unsafe_for(proposal: Proposal, note: str) -> Proposal:
    return replace(proposal, unsafe=True, notes=(*proposal.notes, note))


def _vetted(proposal: Proposal, found: Found, trace: Trace, left_out: set[Seed]) -> Proposal:
    """It is unsafe where the re-check cannot see its effect."""
    if depends_on_sizes(found) and trace.unread:
        name = Path(trace.unread[0]).name
        proposal = _unsafe_for(proposal, f"{name} could not be read, and may use this code with other sizes")
    if depends_on_sizes(found) and left_out:
        proposal = _unsafe_for(proposal, f"{min(left_out).name} is too large to follow, and may use other sizes")
    if any(str(edit.source.path) in trace.index.elsewhere.uses for edit in proposal.edits):
        note = "the project is too large to check in one piece, and code in another part may use this"
        proposal = _unsafe_for(proposal, note)
    if found.diagnostic.severity != "error" and any(map(is_echoed, proposal.edits)):
        proposal = _unsafe_for(proposal, "the f-string prints this code itself")
    return proposal
