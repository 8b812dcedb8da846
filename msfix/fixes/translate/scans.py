"""Finding the uses that the table has rows for."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from msfix.analysis.trace import Trace
from msfix.catalogue import counterparts, lookup
from msfix.catalogue.counterparts import OLD_MINDSPORE, PYTORCH, Counterpart
from msfix.catalogue.versions import OLDEST, TARGET, UPGRADE_FROM, show_releases
from msfix.domain.events import Event
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit
from msfix.fixes.translate.arguments import target_signatures
from msfix.fixes.translate.in_place import updates_by_hand
from msfix.fixes.translate.receivers import is_receiver
from msfix.fixes.translate.rewrite import Changes, NotThisDialect, Rewrite, Translation
from msfix.fixes.translate.rows import apply_row, exists_as_spelled, rename_callee
from msfix.index.bindings import api_of, canonical
from msfix.index.flows import call_of
from msfix.index.missing_names import imports_torch, is_guarded
from msfix.index.syntax import spelling
from msfix.source.file import SourceFile
from msfix.source.site import Site


def _calls(
    source: SourceFile, by_word: Mapping[str, list[Counterpart]], trace: Trace
) -> Iterator[tuple[Site, Counterpart]]:
    for word, rows in by_word.items():
        for node in spelling(source, word) if word in source.text else ():
            callee = Site(source, node)
            if type(node) not in (ast.Name, ast.Attribute) or (call := call_of(callee)) is None:
                continue
            api = api_of(callee)
            for row in rows:
                if row.adapter == "training_step" or _is_native(row):
                    continue
                if row.is_method:
                    is_meant = type(node) is ast.Attribute and is_receiver(call, row, trace)
                else:
                    is_meant = api == canonical(f"mindspore.{row.old}") and exists_as_spelled(callee)
                if is_meant:
                    yield call, row


def _is_native(row: Counterpart) -> bool:
    """For a name that resolves: whether the target has it with PyTorch's meaning."""
    kind, _, name = row.old.partition(".")
    return row.adapter == "where_absent" and not (row.is_method and lookup.lacks_method(kind, name, TARGET.get()))


def _attempt(call: Site, row: Counterpart, trace: Trace, changes: Changes, *, restores: bool) -> Rewrite:
    rewrite = apply_row(Site(call.source, call.node.func), row, trace, changes, restores=restores)
    rename_callee(rewrite)
    return rewrite


def _translation(
    call: Site, row: Counterpart, trace: Trace, message: str, *, is_error: bool, doubt: str = ""
) -> Translation | None:
    changes = Changes()
    try:
        rewrite = _attempt(call, row, trace, changes, restores=True)
    except NotThisDialect:
        return None
    except CannotEdit as reason:
        notes = (f"there is no fix, because {reason}",) * bool(reason.args)
        return Translation(call, row.old, message, "error" if is_error else "warning", None, notes)
    if not changes.edits:
        return None
    changes.doubts += [doubt] * bool(doubt)
    is_error = is_error or _has_foreign_keyword(rewrite) or any(each.proven for each in trace.events_at(call.node))
    return Translation(call, row.old, message, "error" if is_error else "warning", changes.proposal())


def _has_foreign_keyword(rewrite: Rewrite) -> bool:
    signatures = target_signatures(rewrite) if rewrite.new == rewrite.row.old and rewrite.call else ()
    written = [each.arg for each in rewrite.call.node.keywords if each.arg] if rewrite.call else []
    return bool(signatures) and any(all(word not in each.names for each in signatures) for word in written)


def pytorch_calls(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """With `--from-pytorch`: every call that MindSpore would refuse, or take to mean something else."""
    for call, row in _calls(source, counterparts.by_last_word(PYTORCH), trace):
        if found := pytorch_call(call, row, trace):
            yield found
    yield from updates_by_hand(source, trace)


def pytorch_call(call: Site, row: Counterpart, trace: Trace) -> Translation | None:
    kind, _, name = row.old.partition(".")
    if row.is_method and lookup.lacks_method(kind, name, TARGET.get()):
        return _translation(call, row, trace, f"a MindSpore {kind} has no method `{name}`", is_error=True)
    return _translation(call, row, trace, f"{row.old} does not mean what PyTorch's does", is_error=False)


def foreign_method(event: Event, trace: Trace) -> Translation | None:
    assert event.fault is not None
    call, row = call_of(event.site), counterparts.for_api(event.api)[0]
    if row.adapter == "training_step" and ".backward" in event.frame.source.text:
        return None  # the whole step is one finding
    is_same = all(each.api == event.api for each in trace.events_at(event.node))
    has_fix = row.adapter != "training_step"
    found = call and is_same and not trace.events_at(call.node) and has_fix and pytorch_call(call, row, trace)
    return found or Translation(call or event.site, row.old, event.fault.message, "error", None)


def changed_calls(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """Calls that the target refuses, and with `--upgrade-from` those that it takes to mean something else."""
    target, origin = TARGET.get(), UPGRADE_FROM.get()
    is_upgrade = origin is not None and target is not None and origin < target
    rows = {word: [row for row in each if row.since] for word, each in counterparts.by_last_word(OLD_MINDSPORE).items()}
    words = [word for word in rows if any(is_upgrade or row.refused for row in rows[word])]
    for call, row in _calls(source, {word: rows[word] for word in words}, trace):
        assert row.since is not None
        is_error = row.refused in ("always", *(each.arg for each in call.node.keywords))
        if row.since > (target or OLDEST) or (origin is not None and origin >= row.since and not is_error):
            continue
        if not (is_error or is_upgrade or row.refused == "PyNative") or is_guarded(call, trace.index):
            continue
        where = show_releases(lookup.releases_for(target))
        outcome = "refuses this use of" if is_error else "gives another meaning to"
        outcome = "refuses, in PyNative mode," if row.refused == "PyNative" else outcome
        is_sure = is_error or origin is None or origin <= OLDEST
        doubt = "" if is_sure else "the old meaning was measured on 2.0, and may have changed before that release"
        if found := _translation(
            call, row, trace, f"MindSpore {where} {outcome} {row.old}", is_error=is_error, doubt=doubt
        ):
            yield found


def counterpart_fixes(call: Event, trace: Trace) -> Iterator[Proposal]:
    """For a call that is proven to fail: what it would be, if it was written for PyTorch or an older MindSpore."""
    if not call.direct or type(call.node) is not ast.Call or call.made is not None or trace.has_other_callee(call):
        return
    for row in counterparts.for_api(call.api):
        if (
            row.since
            or (row.origin == PYTORCH and imports_torch(call.frame.source))
            or row.signature is None
            or _is_native(row)
        ):
            continue
        changes = Changes()
        try:
            _attempt(call.site, row, trace, changes, restores=False)
        except CannotEdit:
            continue
        if row.origin == PYTORCH and row.new.startswith("=") and call.failed == "argument":
            changes.doubts.append("one wrong value does not show that PyTorch's meaning was intended")
        if changes.edits:
            yield changes.proposal()
