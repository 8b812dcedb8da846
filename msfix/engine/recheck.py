"""Whether edits break anything that worked: a call, a name, the project's own code, or a known shape."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import Any

from msfix.analysis.trace import Trace
from msfix.domain.events import Event, Root, producer
from msfix.domain.faults import DtypeRefused
from msfix.edits.history import History, Place
from msfix.edits.proposal import Proposal
from msfix.edits.splices import Edit
from msfix.engine.analyser import Analysis
from msfix.engine.lost_names import loses_name
from msfix.index.syntax import nodes_around
from msfix.shapes.dims import Unknown, is_int
from msfix.shapes.tensor import Tensor

_RootKey = tuple[str, str, str]
_CallKey = tuple[Place, str]


class _Outcome(Enum):
    FAILED = auto()
    HIDDEN = auto()
    """It ran after a fault, on sizes that were not known."""
    DTYPE_HIDDEN = auto()
    """It ran after a fault, on sizes that were known but dtypes that were not."""
    WORKED = auto()


def _key(event: Event, history: History) -> _CallKey:
    return history.place(event.site), event.api


def _after_fault(event: Event) -> _Outcome:
    inputs = event.inputs
    if not inputs or not all(x.shape is not None and all(isinstance(size, int) for size in x.shape) for x in inputs):
        return _Outcome.HIDDEN
    if event.role == "cell" or any(isinstance(value, Unknown) for value in event.args):
        return _Outcome.HIDDEN
    return _Outcome.WORKED if all(x.dtype_name for x in inputs) else _Outcome.DTYPE_HIDDEN


class Baseline:
    """What worked before the edits."""

    def __init__(self, analysis: Analysis, history: History) -> None:
        self.findings = analysis.found.keys()
        self._history = history
        self._index = analysis.trace.index
        self._roots = {root.key: root for root in analysis.trace.roots}
        self._outcomes: dict[_RootKey, dict[_CallKey, _Outcome]] = {}
        self._known: dict[_RootKey, set[_CallKey]] = {}

    def knows_more_than(self, trace: Trace, history: History) -> bool:
        roots = (root for root in trace.roots if root.key in self._roots and not self._roots[root.key].spent)
        return any(root.spent or self._loses_shape(root, history) for root in roots)

    def is_broken_by(self, trace: Trace, history: History, proposals: Collection[Proposal]) -> bool:
        edits = [edit for proposal in proposals for edit in proposal.edits]
        if loses_name(edits, self._index, trace.index) or self.knows_more_than(trace, history):
            return True
        # An unsafe fix may drop a call: whoever asks for one reads it.
        calls = _CallsTouched([edit for each in proposals if not each.unsafe for edit in each.edits], history)
        for after in trace.roots:
            before = self._roots.get(after.key)
            if before is None:
                continue
            if self._has_new_fault(after, history):
                return True
            if not before.spent and calls.are_lost(before, after):
                return True
        return False

    def _has_new_fault(self, root: Root, history: History) -> bool:
        """A fault that an earlier one was hiding does not count: the next pass takes it up."""
        for event in root.faults:
            if event.node is not None:
                outcomes = self._outcomes_of(root.key)
                may_be_hidden = _Outcome.FAILED in outcomes.values() and not _is_new_code(event, history)
                before = outcomes.get(_key(event, history), _Outcome.HIDDEN if may_be_hidden else _Outcome.WORKED)
                if before is _Outcome.WORKED or (
                    before is _Outcome.DTYPE_HIDDEN and type(event.fault) is not DtypeRefused
                ):
                    return True
        return False

    def _outcomes_of(self, key: _RootKey) -> dict[_CallKey, _Outcome]:
        if key not in self._outcomes:
            outcomes = self._outcomes[key] = {}
            after_fault = False
            for event in self._roots[key].events:
                if event.node is None:
                    continue
                place = _key(event, self._history)
                if event.fault is not None:
                    outcomes[place], after_fault = _Outcome.FAILED, True
                elif outcomes.get(place) in (None, _Outcome.HIDDEN, _Outcome.DTYPE_HIDDEN):
                    outcomes[place] = _after_fault(event) if after_fault else _Outcome.WORKED
        return self._outcomes[key]

    def _loses_shape(self, root: Root, history: History) -> bool:
        """Whether a call whose input always had a known last axis no longer has one."""
        if root.key not in self._known:
            events = _layer_calls(self._roots[root.key])
            vague = {
                event.node
                for event in events
                if not _has_known_width(event) or (root.alone and _is_only_asserted(event))
            }
            self._known[root.key] = {_key(event, self._history) for event in events if event.node not in vague}
        vague_calls = {event.node: event for event in _layer_calls(root) if not _has_known_width(event)}
        return any(_key(event, history) in self._known[root.key] for event in vague_calls.values())


def _layer_calls(root: Root) -> list[Event]:
    calls = (
        event for event in root.events if event.role != "other" and not event.constructs and event.node is not None
    )
    return [event for event in calls if not (event.fault and event.fault.logged)]  # whose sizes only the log gave


def _has_known_width(event: Event) -> bool:
    x = event.args[0] if event.args else None
    return type(x) is Tensor and bool(x.tail) and is_int(x.tail[-1])


def _is_new_code(event: Event, history: History) -> bool:
    version = history.versions.get(str(event.frame.source.path))
    return version is not None and version.widened(event.frame.source.span(event.node)[1] - 1, to_end=True)[1] > 0


class _CallsTouched:
    """The nodes of the edited statements, before and after. A root has `entered` those that ran the project's code."""

    def __init__(self, edits: Sequence[Edit], history: History) -> None:
        self._before: set[Any] = set()
        self._after: set[Any] = set()
        for source, start, end, _ in edits:
            version = history.versions[str(source.path)]
            self._before |= nodes_around(source, start, end)
            self._after |= nodes_around(version.source, version.moved(start), version.moved(end, to_end=True))

    def are_lost(self, before: Root, after: Root) -> bool:
        return len(self._before & before.entered) > len(self._after & after.entered)


def _is_only_asserted(event: Event) -> bool:
    """A width that a reshape or a layer's own size states is rightly lost when that literal goes."""
    shaper = producer(event.args[0], ("pointwise", "convert", "norm", "broadcast"))
    is_weight = shaper is not None and shaper.node is None and shaper.callee is not None
    return is_weight or (shaper is not None and shaper.role == "reshape")
