"""The project that `make demo` shows."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.command import DEMO, demo_files, findings, run, write_files


def test_the_demo_shows_four_rules_with_default_fixes():
    found = {finding["rule"]: finding["fixed"] for finding in findings(DEMO, "src")}
    rules = ["dense-in-features", "norm-features", "view-before-dense", "extra-loss-argument"]
    assert found == dict.fromkeys(rules, True)


@pytest.mark.skipif(find_spec("mindspore") is None, reason="MindSpore is not installed")
def test_the_demo_crashes_and_then_learns_on_mindspore(tmp_path):
    def train():
        return subprocess.run([sys.executable, "train.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)

    write_files(tmp_path, demo_files())
    crashed = train()
    assert crashed.returncode != 0 and "1568" in crashed.stderr
    done = run(tmp_path, "src", "--verify", "python train.py")
    assert done.returncode == 0, done.stderr
    losses = [float(line.split()[-1]) for line in done.stderr.splitlines() if line.startswith(b"step ")]
    assert losses[-1] < losses[0] / 2
    assert findings(tmp_path) == []
