"""Asking the rules about a trace, so that each fault gives one finding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msfix.analysis.proofs import caveat_for_error, caveat_for_tidy_up
from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.engine.rules import Diagnostic, Rule
from msfix.errors import described
from msfix.results import Failure


class Found(NamedTuple):
    rule: Rule
    diagnostic: Diagnostic
    event: Event | None

    @property
    def is_tidy_up(self) -> bool:
        """It is about code that runs, and means what it did."""
        events = (self.event, *self.diagnostic.explains)
        is_crash = self.diagnostic.severity == "error" or any(each is not None and each.proven for each in events)
        return not is_crash and not self.diagnostic.translates


def diagnose(rules: Sequence[Rule], trace: Trace, failures: list[Failure]) -> list[Found]:
    """One for each rule and place. Errors come before warnings, and real callers before the rest."""
    roles = {role for rule in rules for role in rule.roles}
    apis = {api for rule in rules for api in rule.apis}
    events = [e for e in trace.events if (e.proven or e.role in roles or e.api in apis) and not e.root.only_vets]
    faulty = [event for event in events if event.proven]
    explained: set[Event] = set()
    found: dict[tuple[str, object], Found] = {}
    for rule in sorted(rules, key=lambda rule: rule.fallback):
        for event in _wanted(rule, events if rule.roles or rule.apis else faulty):
            if event in explained and event.failed in rule.faults:
                continue
            try:
                diagnostic = rule.check and rule.check(event, trace)
            except Exception as error:
                failures.append(Failure(Path(event.frame.source.path), f"rule {rule.name}: {described(error)}"))
                continue
            if diagnostic is not None:
                explained.update(diagnostic.explains, [event] if event.failed in rule.faults else [])
                key = (rule.name, diagnostic.site.node)
                if key not in found or (found[key].diagnostic.severity, diagnostic.severity) == ("warning", "error"):
                    found[key] = Found(rule, diagnostic, event)
    return [_with_caveat(each, trace) for each in found.values()]


def _wanted(rule: Rule, events: list[Event]) -> Iterator[Event]:
    for event in events:
        if (event.proven and event.failed in rule.faults) or event.role in rule.roles or event.api in rule.apis:
            yield event


def _with_caveat(found: Found, trace: Trace) -> Found:
    """Where the program does something whose effect has no bound, an error is a warning, and a fix is unsafe."""
    _, diagnostic, event = found
    if event is None:
        return found
    fault = next((each for each in (event, *diagnostic.explains) if each.proven), None)
    if fault is not None:
        site = caveat_for_error(fault, trace.at(fault), trace.roots, trace.index)
    else:
        site = caveat_for_tidy_up(event, trace.roots, trace.index) if diagnostic.fixes else None
    if site is None:
        return found
    place = site.source.path.name + f":{getattr(site.node, 'lineno', '')}".rstrip(":")
    note = f"msfix cannot tell all that the code in {place} does, so this is not certain"
    fixes, notes = diagnostic.fixes, diagnostic.notes
    uncertain = replace(
        diagnostic,
        severity="warning",
        fixes=fixes and (lambda: (replace(each, unsafe=True) for each in fixes() if each)),
        notes=lambda: (*(notes() if callable(notes) else notes), note),
    )
    return found._replace(diagnostic=uncertain)
