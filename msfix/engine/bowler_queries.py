"""A plugin's Bowler `Query` as a rule. Each file that it changes is one finding, with that change as its fix."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from bowler import BowlerTool, Query

from msfix.engine.rules import Diagnostic, Proposal, Rule
from msfix.interpreter.events import Site
from msfix.rewrite.edits import Span, edits_between
from msfix.source.file import SourceFile


def rules_from_queries(members: Sequence[tuple[str, object]]) -> list[Rule]:
    return [_rule(name.replace("_", "-").lower(), value) for name, value in members if isinstance(value, Query)]


def _rule(name: str, query: Any) -> Rule:
    tool = BowlerTool(query.compile(), in_process=True, options={"print_function": True})
    tool.logger = logging.Logger("silent")
    tool.logger.disabled = True
    tool.log_error = lambda *_args, **_kwargs: None

    def rewrite(source: SourceFile) -> Iterator[Diagnostic]:
        ending = "" if source.text.endswith("\n") else "\n"
        tree = tool.refactor_string(source.text + ending, str(source.path))
        if tree is None:
            message = "Bowler cannot parse this file, whose syntax is newer than its grammar; it was left alone"
            yield Diagnostic(Site(source, Span.of(source, 0, 0)), message, "warning")
            return
        edits = edits_between(source, str(tree).removesuffix(ending))
        if edits:
            proposal = Proposal(f"apply the query `{name}`", edits)
            site = Site(source, Span.of(source, edits[0].start, edits[0].end))
            yield Diagnostic(
                site, f"the Bowler query `{name}` matches", "warning", lambda: [proposal], holds_for_any_input=True
            )

    return Rule(name, "A Bowler query from a plugin.", rewrite=rewrite)
