"""One file's report as the protocol's diagnostics, hints, hovers and actions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from msfix.edits.splices import comments_in
from msfix.lsp.documents import Text, Width, as_shown
from msfix.report.terminal import INPUT_OPTION
from msfix.results import Finding, Location, Report, Step

FIX_ALL = "source.fixAll.msfix"


class Checked:
    """`buffers` are the open files as they were checked, and `version` is this one's."""

    def __init__(
        self, uri: str, version: int | None, path: Path, report: Report, buffers: Mapping[Path, bytes], width: Width
    ) -> None:
        self.uri, self.version, self.report = uri, version, report
        self._path, self._width = path, width
        self._source = as_shown(path, buffers[path])
        self._text = Text(self._source, width)
        self._texts = {path: self._text}
        self.diagnostics = [self._diagnostic(finding, buffers) for finding in report.findings]

    def _diagnostic(self, finding: Finding, buffers: Mapping[Path, bytes]) -> types.Diagnostic:
        steps = [step for step in finding.trace if step.location.path != INPUT_OPTION and step.location.cell is None]
        return types.Diagnostic(
            self._text.range(finding.location),
            "\n".join([finding.message, *finding.notes]),
            types.DiagnosticSeverity.Error if finding.severity == "error" else types.DiagnosticSeverity.Warning,
            code=finding.rule,
            source="msfix",
            related_information=[
                types.DiagnosticRelatedInformation(self._place(step.location, buffers), _described(step))
                for step in steps
            ],
        )

    def _place(self, location: Location, buffers: Mapping[Path, bytes]) -> types.Location:
        path = location.path
        if path not in self._texts:
            raw = b""
            with suppress(OSError):
                raw = buffers[path] if path in buffers else path.read_bytes()
            self._texts[path] = Text(as_shown(path, raw), self._width)
        return types.Location(self.uri if path == self._path else path.as_uri(), self._texts[path].range(location))

    def hints(self, lines: range, current: Text) -> Iterator[types.InlayHint]:
        """Only on lines that are still as they were checked."""
        for each in self.report.assignments:
            at = each.location.end_line - 1
            if at in lines and current.lines[at : at + 1] == self._text.lines[at : at + 1] and each.shape != "unknown":
                position = self._text.range(each.location).end
                yield types.InlayHint(position, each.shape, types.InlayHintKind.Type, padding_left=True)

    def hover(self, position: types.Position) -> types.Hover | None:
        for each in self.report.assignments:
            if (span := self._text.range(each.location)).start <= position <= span.end:
                rows = (f"{step.location.path.name}:{step.location.line}  {_described(step)}" for step in each.trace)
                text = "\n".join([each.shape, *rows, *[each.note] * bool(each.note)])
                # Plain text, because it quotes the user's code.
                return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text), span)
        return None

    def actions(self, lines: range) -> Iterator[types.CodeAction]:
        for finding, diagnostic in zip(self.report.findings, self.diagnostics, strict=True):
            if diagnostic.range.end.line < lines.start or diagnostic.range.start.line >= lines.stop:
                continue
            if finding.fix is not None:
                is_safe = finding.fix.applicability == "safe"
                edits = [types.TextEdit(self._text.range(place), content) for place, content in finding.fix.edits]
                title = f"msfix{'' if is_safe else ' (unsafe)'}: {finding.fix.description}"
                yield self._action(title, types.CodeActionKind.QuickFix, edits, [diagnostic], is_safe)
            if (comment := self._suppression(finding)) is not None:
                title = f"msfix: suppress {finding.rule} here"
                yield self._action(title, types.CodeActionKind.QuickFix, [comment], [diagnostic], False)
        for change in self.report.changes:
            whole = types.Range(types.Position(0, 0), self._text.end_of(len(self._text.lines)))
            yield self._action("msfix: fix all", FIX_ALL, [types.TextEdit(whole, as_shown(change.path, change.after))])

    def _action(
        self,
        title: str,
        kind: str,
        edits: Sequence[types.TextEdit],
        diagnostics: Sequence[types.Diagnostic] | None = None,
        is_preferred: bool | None = None,
    ) -> types.CodeAction:
        edit = types.WorkspaceEdit(changes={self.uri: edits})
        return types.CodeAction(title, kind, diagnostics, is_preferred, edit=edit)

    def _suppression(self, finding: Finding) -> types.TextEdit | None:
        """None if a comment cannot end that line, as inside a string or after a backslash."""
        line, lines = finding.location.line, self._text.lines
        comment = f"  # msfix: ignore[{finding.rule}]"
        edited = "\n".join([*lines[: line - 1], lines[line - 1] + comment, *lines[line:]])
        end = len("\n".join(lines[:line])) + len(comment)
        if not any(start + len(text) == end for start, text in comments_in(edited)) or re.search(
            r"\\$", lines[line - 1]
        ):
            return None
        return types.TextEdit(types.Range(self._text.end_of(line), self._text.end_of(line)), comment)


def _described(step: Step) -> str:
    return " ".join(filter(None, (step.label, step.shape, step.dtype, step.note and f"({step.note})")))
