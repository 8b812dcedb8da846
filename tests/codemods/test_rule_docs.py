"""docs/rules.md is current, and every example in it behaves as shown."""

import re

import pytest

import msfix
from msfix.testing import run_rules
from scripts.generate_rule_docs import PAGE, PRELUDE, page
from tests.programs import run_text

RULES = [rule for rule in msfix.rules() if rule.name != "invalid-file"]


def _examples(rule):
    return [PRELUDE + block for block in re.findall(r"```python\n(.*?)```", rule.doc, re.DOTALL)]


def _forced(program):
    """Operators run asynchronously, so a fault shows only when a result is read."""
    *setup, last = program.splitlines()
    return "\n".join([*setup, f"print({last})", ""])


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run scripts/generate_rule_docs.py"


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_the_example_is_found_and_fixed_as_shown(rule):
    before, *after = _examples(rule)
    outcome = run_rules(before, unsafe_fixes=True)
    assert outcome.rules == [rule.name]
    assert outcome.source == (after or [before])[0]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_the_example_on_mindspore(rule, tmp_path):
    before, *after = _examples(rule)
    is_error = run_rules(before).findings[0].severity == "error"
    assert run_text(tmp_path, _forced(before)).passed != is_error
    for fixed in after:
        assert run_text(tmp_path, _forced(fixed)).passed
