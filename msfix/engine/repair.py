"""The loop for one project: find, propose, re-check, apply, and look again."""

from __future__ import annotations

from functools import partial

from msfix.analysis.worlds import Seed
from msfix.edits.history import History
from msfix.engine.analyser import Analysis, Key
from msfix.engine.diagnosis import Found
from msfix.engine.ledger import Batch, Ledger, Verdict, depends_on_sizes, needs_origins
from msfix.engine.recheck import Baseline

MAX_PASSES = 20


class Repair:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._analyser = ledger.analyser
        self._seeds: list[Seed] = []
        self._was_detailed = self._judges_in_detail = False
        self._vets_sizes = False  # some fix is right only for certain sizes, so loops are followed further

    def run(self, first: Analysis) -> None:
        ledger, suspects = self._ledger, {}
        for key, found in ledger.pending(first).items():
            if needs_origins(found) or ledger.proposals(found, first.trace):
                suspects[key] = found
            else:
                ledger.findings[key] = ledger.finding(found)
                ledger.settled.add(key)
        for _ in range(MAX_PASSES):
            if not suspects:
                return
            before = self._analyse(suspects)
            # What only vets a fix is run once there is one: other configs, and the users of code that it edits.
            edited = {
                Key(key.rule, str(edit.source.path), offset, offset): found
                for key, found in ledger.pending(before).items()
                for proposal in ledger.proposals(found, before.trace)
                for edit in proposal.edits
                for offset in ledger.history.offsets(edit)
            }
            wide = any(map(depends_on_sizes, edited.values()))
            self._vets_sizes = self._vets_sizes or wide
            before = self._analyse(suspects | edited, wide, before)
            pending = ledger.pending(before)
            ledger.findings |= {key: ledger.finding(found) for key, found in pending.items() if self._is_fresh(key)}
            after = ledger.fix(pending, before, partial(self._judge, Baseline(before, ledger.history)))
            if after is None:
                return
            ledger.note_gone(before, after)
            suspects = ledger.pending(after)

    def _is_fresh(self, key: Key) -> bool:
        """A finding is told as it was before any of these fixes."""
        return key not in self._ledger.findings or self._ledger.history.versions == self._analyser.surveyed.versions

    def _analyse(self, suspects: dict[Key, Found], wide: bool = False, latest: Analysis | None = None) -> Analysis:
        detailed = any(map(needs_origins, suspects.values()))
        seeds = list(dict.fromkeys([*self._seeds, *self._analyser.seeds_for(suspects, wide=wide, detailed=detailed)]))
        if latest is not None and seeds == self._seeds:
            return latest
        self._seeds, self._was_detailed = seeds, detailed
        return self._analyser.analyse(seeds, self._ledger.history, detailed=detailed, vets_sizes=self._vets_sizes)

    def _judge(self, baseline: Baseline, batch: Batch, history: History) -> Verdict | None:
        analyse = partial(self._analyser.analyse, self._seeds, history, vets_sizes=self._vets_sizes)
        after = analyse(detailed=self._judges_in_detail)
        if self._was_detailed and not self._judges_in_detail and baseline.knows_more_than(after.trace, history):
            self._judges_in_detail = True  # a detailed analysis sees further, so only another compares with it
            after = analyse(detailed=True)
        if baseline.is_broken_by(after.trace, history, batch.values()):
            return None
        moved = after.found.keys() - baseline.findings
        return [key for key in batch if key in after.found or any(_overlap(key, new) for new in moved)], after


def _overlap(old: Key, new: Key) -> bool:
    """Whether a new finding may be the old one, whose range the edit changed. The next call of a chain is longer."""
    return (old.rule, old.path) == (new.rule, new.path) and old.start <= new.start <= new.end <= old.end
