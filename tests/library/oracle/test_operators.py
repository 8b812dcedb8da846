"""Every shape function against real MindSpore, on generated valid and invalid input.

ORACLE_EXAMPLES=200 runs more examples, and `-k reshape` one family.
"""

import os
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from msfix.catalogue.versions import NEWEST
from msfix.library.externals import all_apis
from tests.library.oracle.compare import compare, framework
from tests.library.oracle.mistakes import mistaken, retyped

FAMILIES = {
    path.stem.removeprefix("cases_"): import_module(f"tests.library.oracle.{path.stem}")
    for path in sorted(Path(__file__).parent.glob("cases_*.py"))
}
EXAMPLES = int(os.environ.get("ORACLE_EXAMPLES", "12"))
SPELLINGS = Counter(api.handler for api in all_apis().values())


def examples_for(api):
    """A shape function with dozens of spellings is well exercised by a few examples of each."""
    model = all_apis().get(api)
    return max(EXAMPLES // 4, 1) if model and model.form != "special" and SPELLINGS[model.handler] > 30 else EXAMPLES


@pytest.mark.parametrize(("family", "api"), [(name, api) for name, cases in FAMILIES.items() for api in cases.CASES])
def test_agrees_with_mindspore(family, api):
    pytest.importorskip("mindspore")
    outcomes, to_spoil = Counter(), set()

    @settings(
        max_examples=examples_for(api),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(FAMILIES[family].CASES[api])
    def run(snippet):
        verdict = compare(api, snippet)
        outcomes[verdict] += 1
        if verdict == "shape" and (other := retyped(snippet)):
            compare(None, other)
        if getattr(FAMILIES[family], "ADD_MISTAKES", False) and outcomes.total() % 2:
            to_spoil.add(snippet)  # remembered, so that a failure recurs when Hypothesis replays it
        if snippet in to_spoil:
            compare(None, mistaken(snippet))

    run()
    if not outcomes["shape"] and framework().version == NEWEST:
        # Earlier invalid calls can leave the runtime refusing valid ones, so the verdict comes from a new process.
        framework.cache_clear()
        run()
    if framework().version == NEWEST:  # an older release lacks many of the APIs
        assert outcomes["shape"], f"no example gave a known shape: {dict(outcomes)}"


def test_every_shape_function_is_compared_or_has_a_reason():
    modelled = {name for name, api in all_apis().items() if api.form != "special"}
    compared = {api for cases in FAMILIES.values() for api in cases.CASES}
    excused = {api: why for cases in FAMILIES.values() for api, why in getattr(cases, "NOT_COMPARED", {}).items()}
    assert sorted(modelled - compared - excused.keys()) == []
    assert all(excused.values())
    assert sorted(compared & excused.keys()) == []
    assert sorted(excused.keys() - modelled) == []
