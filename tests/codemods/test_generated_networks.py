"""msfix finds no error in a generated network, and repairs its twin with one wrong size. MindSpore is the judge.

MSFIX_NETWORKS=2000 checks that many in place of the quick sample.
"""

import json
import os
from functools import cache

import pytest

from msfix.testing import run_rules
from tests.generated_networks import generate
from tests.programs import run_text

COUNT = int(os.environ.get("MSFIX_NETWORKS", "30"))
BATCH = 50
RUN_EACH = """
import json

results = []
for text in {texts!r}:
    names = {{}}
    try:
        exec(text, names)
        shapes = {{name: each.shape for name, each in names["net"].parameters_and_names()}}
        results.append([names["output"].asnumpy().shape, shapes])
    except Exception as error:
        results.append(repr(error)[:300])
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def batch_from(tmp_path_factory):
    """By seed: the spoiled network's outcome, and what MindSpore made of the original and the repair."""
    run_text(tmp_path_factory.mktemp("probe"), "")  # skips all the tests at once, if MindSpore is missing

    @cache
    def batch(first):
        seeds = range(first, min(first + BATCH, COUNT))
        pairs = [generate(seed) for seed in seeds]
        outcomes = [run_rules(pair.spoiled) for pair in pairs]
        texts = [text for pair, done in zip(pairs, outcomes, strict=True) for text in (pair.original, done.source)]
        distinct = list(dict.fromkeys(texts))
        run = run_text(tmp_path_factory.mktemp("networks"), RUN_EACH.format(texts=distinct))
        assert run.passed, run.stdout
        results = dict(zip(distinct, json.loads(run.stdout.splitlines()[-1]), strict=True))
        return {
            seed: (done, results[pair.original], results[done.source])
            for seed, pair, done in zip(seeds, pairs, outcomes, strict=True)
        }

    return batch


@pytest.mark.parametrize("seed", range(COUNT))
def test_silent_on_the_original_and_repairs_the_spoiled(seed, batch_from):
    pair = generate(seed)
    outcome, original, repaired = batch_from(seed - seed % BATCH)[seed]
    assert not isinstance(original, str), f"the generated network does not run: {original}\n{pair.original}"

    # A view that flattens is correct, yet draws a warning by design.
    expected = ["view-before-dense"] if "x.shape[0], -1" in pair.original else []
    clean = run_rules(pair.original).findings
    assert [(each.rule, each.severity) for each in clean] == [(rule, "warning") for rule in expected], "false finding"

    errors = [each for each in outcome.findings if each.severity == "error"]
    assert errors, f"missed\n{pair.spoiled}"
    assert all(each.fixed for each in errors), f"not repaired\n{pair.spoiled}"
    assert repaired == original, f"wrongly repaired\n{outcome.source}"
