"""The findings about other dialects, as rules use them. They are loaded on first use, to start quickly."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msfix.analysis.trace import Trace
from msfix.catalogue.versions import FROM_PYTORCH, OLDEST, TARGET, UPGRADE_FROM
from msfix.domain.events import Event
from msfix.edits.proposal import Proposal
from msfix.engine.rules import Diagnostic
from msfix.index.missing_names import imports_torch, may_be_avoided, missing_at, missing_names
from msfix.source.file import SourceFile

if TYPE_CHECKING:
    from msfix.fixes.translate.rewrite import Translation

_MAY_BE_REFUSED = [
    *map(re.compile, ("get_next", "GatherV2", r"\.repeat\((?:[^\n]*axis|[^)\n]*\n)")),
    *(re.compile(rf"{word}\((?<!\w{word}\()") for word in ("Less", "Equal", "less", "lt", "equal")),
]
"""They only spare most files a walk through their syntax. Apart, each is searched for by its literal start."""


def _diagnostic(found: Translation) -> Diagnostic:
    site, cause, message, severity, proposal, notes = found
    return Diagnostic(site, message, severity, lambda: [proposal], notes, translates=True, cause=cause)


def _diagnostics(*groups: Iterable[Translation | None]) -> Iterator[Diagnostic]:
    return (_diagnostic(found) for group in groups for found in group if found is not None)


def removed_names(source: SourceFile, trace: Trace) -> Iterator[Diagnostic]:
    """The imports and attributes that the target lacks, unless the program may avoid them."""
    for missing in missing_names(source, TARGET.get()):
        is_patched = any(True in root.caveats for root in trace.roots) and not missing.is_module
        if not is_patched and not may_be_avoided(missing, trace.index):
            from msfix.fixes.translate.names import explain

            yield _diagnostic(explain(missing, trace))


def removed_name(event: Event, trace: Trace) -> Diagnostic | None:
    """For a proven fault of kind `removed-api`. None if the name is not spelled out there."""
    from msfix.fixes.translate.names import explain

    missing = missing_at(event.site, TARGET.get())
    return None if missing is None else _diagnostic(explain(missing, trace))


def changed_calls(source: SourceFile, trace: Trace) -> Iterator[Diagnostic]:
    if (TARGET.get() or OLDEST) < OLDEST:
        return
    if UPGRADE_FROM.get() or any(pattern.search(source.text) for pattern in _MAY_BE_REFUSED):
        from msfix.fixes.translate import operands, scans

        yield from _diagnostics(scans.changed_calls(source, trace), operands.numbers_first(source, trace))


def changed_division(event: Event, trace: Trace) -> Diagnostic | None:
    if UPGRADE_FROM.get() is None:
        return None
    from msfix.fixes.translate.operands import integer_division

    return next(_diagnostics([integer_division(event, trace)]), None)


def pytorch_calls(source: SourceFile, trace: Trace) -> Iterator[Diagnostic]:
    if FROM_PYTORCH.get() and not imports_torch(source):
        from msfix.fixes.translate import cells, indices, input_gradients, numbers, scans, training

        finders = [scans.pytorch_calls, cells.forward_methods, cells.modes, cells.fields, cells.replaced_layers]
        finders += [training.parameter_names, numbers.plain_numbers, numbers.stored_rates]
        finders += [indices.foreign_indices, input_gradients.tracked_inputs]
        yield from _diagnostics(*(find(source, trace) for find in finders))


def pytorch_method(event: Event, trace: Trace) -> Diagnostic | None:
    """For a proven fault of kind `no-method`."""
    from msfix.fixes.translate.scans import foreign_method

    return next(_diagnostics([foreign_method(event, trace)]), None)


def training_steps(source: SourceFile, trace: Trace) -> Iterator[Diagnostic]:
    if ".backward" in source.text:
        from msfix.fixes.translate import step

        yield from _diagnostics(step.training_steps(source, trace))


def counterpart_fixes(call: Event, trace: Trace) -> Iterator[Proposal]:
    """For a call that is proven to fail: what it would be, if it was written for PyTorch or an older MindSpore."""
    from msfix.fixes.translate import scans

    return scans.counterpart_fixes(call, trace)
