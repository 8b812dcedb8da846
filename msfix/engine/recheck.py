"""Whether edits break anything that worked, judged by comparing two traces."""

from __future__ import annotations

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.edits.history import History, Place

_Key = tuple[tuple[str, str, str], Place, str]


def _key(event: Event, history: History) -> _Key:
    return event.root.key, history.place(event.site), event.api


def _is_known(event: Event) -> bool:
    inputs = event.inputs
    return bool(inputs) and all(x.shape is not None and all(isinstance(size, int) for size in x.shape) for x in inputs)


class Baseline:
    """What worked before the edits."""

    def __init__(self, trace: Trace, history: History) -> None:
        self._history = history
        self._roots = {root.key: root for root in trace.roots}
        self._outcomes: dict[tuple[str, str, str], dict[_Key, str]] = {}

    def is_broken_by(self, trace: Trace, history: History) -> bool:
        """A fault that an earlier one was hiding does not count: the next pass takes it up."""
        for root in trace.roots:
            if root.key not in self._roots:
                continue
            if root.spent and not self._roots[root.key].spent:
                return True
            for event in root.events:
                if event.fault is not None and event.node is not None:
                    outcomes = self._outcomes_of(root.key)
                    unseen = (
                        "hidden" if "failed" in outcomes.values() and not _is_new_code(event, history) else "worked"
                    )
                    if outcomes.get(_key(event, history), unseen) == "worked":
                        return True
        return False

    def _outcomes_of(self, key: tuple[str, str, str]) -> dict[_Key, str]:
        if key not in self._outcomes:
            outcomes = self._outcomes[key] = {}
            after_fault = False
            for event in self._roots[key].events:
                if event.node is None:
                    continue
                place = _key(event, self._history)
                if event.fault is not None:
                    outcomes[place], after_fault = "failed", True
                elif outcomes.get(place) in (None, "hidden"):
                    outcomes[place] = "hidden" if after_fault and not _is_known(event) else "worked"
        return self._outcomes[key]


def _is_new_code(event: Event, history: History) -> bool:
    version = history.versions.get(str(event.frame.source.path))
    return version is not None and version.widened(event.frame.source.span(event.node)[1] - 1, to_end=True)[1] > 0
