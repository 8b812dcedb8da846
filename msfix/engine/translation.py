"""The first loop: from another dialect to the target's. Until it is done, most faults of shapes are hidden."""

from __future__ import annotations

from functools import partial

from msfix.edits.history import History
from msfix.engine.analyser import Analysis, Key
from msfix.engine.diagnosis import Found
from msfix.engine.ledger import Batch, Ledger, Verdict, edits_of
from msfix.engine.lost_names import loses_name
from msfix.index.project import Index

MAX_PASSES = 40


def translate(ledger: Ledger, analysis: Analysis) -> Analysis:
    """Returns the survey of the translated files, with only the findings that are left for the other loop."""
    analyser = ledger.analyser
    for _ in range(MAX_PASSES):
        pending, history = _pending(ledger, analysis), ledger.history
        ledger.findings |= {key: ledger.finding(found) for key, found in pending.items() if key not in ledger.findings}
        if ledger.fix(pending, analysis, partial(_judge, ledger, analysis.trace.index)) is None:
            break
        if ledger.history.versions != history.versions:
            before, analysis = analysis, analyser.survey(ledger.history)
            ledger.note_gone(before, analysis)
    _keep_one_a_place(ledger, analysis)
    return analysis


def _pending(ledger: Ledger, analysis: Analysis) -> dict[Key, Found]:
    return {key: found for key, found in ledger.pending(analysis).items() if found.diagnostic.translates}


def _judge(ledger: Ledger, before: Index, batch: Batch, history: History) -> Verdict | None:
    """A translation rightly uncovers other faults, so only the names are checked again."""
    return None if loses_name(list(edits_of(batch)), before, ledger.analyser.index_of(history)) else ([], None)


def _keep_one_a_place(ledger: Ledger, analysis: Analysis) -> None:
    """Where another rule has proven that a call fails, a translation that was not made adds only its fix."""
    left = _pending(ledger, analysis)
    ledger.settled.update(left)
    others = {key[1:]: key for key, found in ledger.pending(analysis).items() if found.diagnostic.severity == "error"}
    for key in left.keys() & ledger.findings.keys():
        if key[1:] in others and ledger.findings[key].fix is None:
            del ledger.findings[key]
        elif key[1:] in others:
            ledger.settled.add(others[key[1:]])
