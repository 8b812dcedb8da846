"""Every shape function against real MindSpore, on generated valid and invalid input.

ORACLE_EXAMPLES=200 runs more examples, and `-k reshape` one family.
"""

import os
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from msfix.library.externals import all_apis
from tests.oracle.compare import compare

FAMILIES = {
    path.stem.removeprefix("cases_"): import_module(f"tests.oracle.{path.stem}")
    for path in sorted(Path(__file__).parent.glob("cases_*.py"))
}
EXAMPLES = int(os.environ.get("ORACLE_EXAMPLES", "12"))


@pytest.mark.parametrize(("family", "api"), [(name, api) for name, cases in FAMILIES.items() for api in cases.CASES])
def test_agrees_with_mindspore(family, api):
    pytest.importorskip("mindspore")
    outcomes = Counter()

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(FAMILIES[family].CASES[api])
    def run(snippet):
        outcomes[compare(api, snippet)] += 1

    run()
    assert outcomes["shape"], f"no example gave a known shape: {dict(outcomes)}"


def test_every_shape_function_is_compared_or_has_a_reason():
    modelled = {name for name, api in all_apis().items() if api.form != "special"}
    compared = {api for cases in FAMILIES.values() for api in cases.CASES}
    excused = {api: why for cases in FAMILIES.values() for api, why in getattr(cases, "NOT_COMPARED", {}).items()}
    assert sorted(modelled - compared - excused.keys()) == []
    assert all(excused.values())
    assert sorted(compared & excused.keys()) == []
    assert sorted(excused.keys() - modelled) == []
