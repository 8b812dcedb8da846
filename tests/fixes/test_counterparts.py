"""Each row of the table: after the fix, MindSpore gives the numbers that its own framework was recorded to give."""

import json
import runpy
from pathlib import Path

import pytest

from msfix.catalogue import counterparts
from msfix.testing import run_rules
from scripts.generate_counterpart_docs import PAGE, page

TOP = Path(__file__).parents[2]
ROWS = {(row.origin, row.example): row for row in counterparts.rows()}


@pytest.fixture
def examples(monkeypatch):
    pytest.importorskip("mindspore")
    monkeypatch.syspath_prepend(TOP / "scripts")
    import counterpart_examples

    return counterpart_examples


@pytest.mark.parametrize("row", ROWS.values(), ids=lambda row: f"{row.origin}-{row.old}")
def test_the_fixed_example_gives_the_recorded_numbers(row, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recorded = json.loads((Path(__file__).parent / "recorded" / f"{row.origin}.json").read_text())[row.example]
    dialect = {"from_pytorch": True} if row.origin == "pytorch" else {"upgrade_from": "2.0"}
    target = "2.0" if row.adapter == "where_absent" else "2.10"
    text = examples.program(row.origin, row.example.partition(" => ")[0])
    outcome = run_rules(text, unsafe_fixes=True, mindspore_version=target, **dialect)
    assert [finding.message for finding in outcome.findings if not finding.fixed] == []
    (tmp_path / "main.py").write_text(outcome.source)
    variables = runpy.run_path(str(tmp_path / "main.py"))
    is_random = "spread(" in row.example or ".std()" in row.example and row.since
    assert examples.numbers(variables["result"]) == pytest.approx(recorded, abs=0.011 if is_random else 1e-4), (
        outcome.source
    )


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run scripts/generate_counterpart_docs.py"
