"""docs/api.md is true."""

import subprocess
import sys
from inspect import signature

import pytest

import msfix
from tests.cli.programs import BROKEN, NET, PROJECT, REPAIRED
from tests.command import write_files
from tests.documents import examples, unmentioned


def test_the_example_runs(tmp_path):
    (example,) = examples("api.md")
    done = subprocess.run([sys.executable, "-c", example], cwd=write_files(tmp_path, PROJECT), capture_output=True)
    assert done.stdout.startswith(b"net.py 7 dense-in-features True\n"), done.stderr
    assert b"+        self.head = nn.Dense(16, 3)\n" in done.stdout
    assert (tmp_path / "src/net.py").read_text() == NET.replace("Dense(12", "Dense(16")


def test_every_name_and_field_is_documented():
    names = set(msfix.__all__) - {"__version__"}
    fields = {field for name in names - {"MsfixError"} for field in signature(getattr(msfix, name)).parameters}
    assert unmentioned("api.md", names | fields) == []


def test_buffers_review_and_progress(tmp_path):
    path = write_files(tmp_path, {"net.py": "saved = 1\n"}).resolve() / "net.py"
    counts = []
    keywords = {"buffers": {path: BROKEN.encode()}, "progress": lambda *count: counts.append(count)}
    assert msfix.check([path], **keywords).changes == (msfix.Change(path, BROKEN.encode(), REPAIRED.encode()),)
    assert (counts[0], counts[-1]) == ((0, 1), (1, 1)) and path.read_text() == "saved = 1\n"
    assert msfix.check([path], review=lambda finding, changes: False, **keywords).changes == ()


def test_networks_and_rules(tmp_path):
    (network,) = msfix.networks([write_files(tmp_path, {"net.py": REPAIRED})])
    assert (network.name, [step.shape for step in network.steps]) == ("Net", ["(2, 16)", "(2, 3)"])
    assert "dense-in-features" in [rule.name for rule in msfix.rules()]


@pytest.mark.parametrize(("path", "select"), [("absent", ()), (".", ("absent",))])
def test_bad_usage_raises(tmp_path, path, select):
    with pytest.raises(msfix.MsfixError, match="absent"):
        msfix.check([tmp_path / path], msfix.Settings(select=select))
