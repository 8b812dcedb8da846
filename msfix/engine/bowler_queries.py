"""A plugin's Bowler `Query` as a rule. Each file that it changes is one finding, with that change as its fix."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from bowler import BowlerTool, Query

from msfix.edits.proposal import Proposal
from msfix.edits.splices import edits_between
from msfix.engine.rules import Diagnostic, Rule
from msfix.errors import MsfixError
from msfix.source.file import SourceFile
from msfix.source.site import Site, Span


def rules_from_queries(members: Sequence[tuple[str, object]]) -> list[Rule]:
    public = ((name, value) for name, value in members if isinstance(value, Query) and not name.startswith("_"))
    return [_rule(name.replace("_", "-").lower(), query) for name, query in public]


def _rule(name: str, query: Any) -> Rule:
    if query.processors:
        raise MsfixError(f"the Bowler query `{name}` uses process(), which msfix does not run; use filter() instead")
    tool = BowlerTool(query.compile(), in_process=True, options={"print_function": True})
    tool.logger = logging.Logger("silent")
    tool.logger.disabled = True
    tool.log_error = lambda *_args, **_kwargs: None

    def applied(text: str, path: str) -> str | None:
        ending = "" if text.endswith("\n") else "\n"
        tree = tool.refactor_string(text + ending, path)
        return None if tree is None else str(tree).removesuffix(ending)

    def rewrite(source: SourceFile) -> Iterator[Diagnostic]:
        path = str(source.path)
        if query.filename_matcher is not None and not query.filename_matcher(path):
            return
        text = applied(source.text, path)
        if text is None:
            message = "Bowler cannot parse this file, whose syntax is newer than its grammar; it was left alone"
            yield Diagnostic(Site(source, Span.of(source, 0, 0)), message, "warning")
        elif edits := edits_between(source, text):
            first, last = source.line_number(edits[0].start), source.line_number(edits[-1].end)
            site = Site(source, Span.of(source, edits[0].start, edits[0].end))
            message = f"the Bowler query `{name}` matches" + f" from line {first} to {last}" * (first < last)
            if applied(text, path) in (text, None):
                proposal = Proposal(f"apply the query `{name}`", edits)
                yield Diagnostic(site, message, "warning", lambda: [proposal], holds_for_any_input=True)
            else:
                note = "not applied, since it would change its own output again: filter out the code that is done"
                yield Diagnostic(site, message, "warning", notes=(note,))

    return Rule(name, "A Bowler query from a plugin.", rewrite=rewrite)
