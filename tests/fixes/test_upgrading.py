"""Imports, targets and options of an upgrade. test_counterparts.py checks the numbers."""

import json

import pytest

import msfix
from msfix.testing import run_rules
from tests.command import run, write_files

RESIZE = "from mindspore import nn\nresize = nn.ResizeBilinear()\n"


def upgraded(files, **options):
    return run_rules(files, mindspore_version="2.10", **options)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "import mindspore.dataset.vision.c_transforms as C\nC.Resize(2), C.Decode(True)\n",
            "import mindspore.dataset.vision as C\nC.Resize(2), C.Decode()\n",
        ),
        (
            "from mindspore.dataset import vision\nfrom mindspore.dataset.vision import c_transforms\n"
            "c_transforms.Resize(2), vision.Pad(1)\n",
            "from mindspore.dataset import vision\nvision.Resize(2), vision.Pad(1)\n",
        ),
        (
            "from mindspore import ms_function\njit = True\n@ms_function\ndef f(x):\n    return x\n",
            "from mindspore import jit as ms_function\njit = True\n@ms_function\ndef f(x):\n    return x\n",
        ),
        ("from mindspore import ms_function, nn\nnn.ReLU()\n", "from mindspore import nn\nnn.ReLU()\n"),
    ],
    ids=["alias-stays", "merged", "name-is-taken", "unused"],
)
def test_a_failing_import_is_one_finding_with_one_fix(before, after):
    outcome = upgraded(before)
    (finding,) = outcome.findings
    assert (finding.rule, outcome.source) == ("removed-api", after)
    assert "import" in finding.excerpt


def test_uses_in_other_files_are_part_of_the_imports_fix():
    files = {
        "common.py": "import mindspore.dataset.vision.py_transforms as P\n",
        "main.py": "from common import P\nP.Decode()\n",
    }
    outcome = upgraded(files)
    assert len(outcome.findings) == 1
    assert outcome.source == "from common import P\nP.Decode(to_pil=True)\n"


@pytest.mark.parametrize(
    "text",
    [
        "try:\n    from mindspore import ms_function\nexcept ImportError:\n    ms_function = None\n",
        "import mindspore as ms\nif ms.__version__ < '2.1':\n    ms.nn.ResizeBilinear()\n",
        "from mindspore import nn\nif hasattr(nn, 'ResizeBilinear'):\n    nn.ResizeBilinear()\n",
        "from mindspore import nn\nnn.ResizeBilinear = print\nnn.ResizeBilinear()\n",
    ],
)
def test_a_name_that_the_program_avoids_draws_nothing(text):
    assert upgraded(text).rules == []


@pytest.mark.parametrize(
    ("version", "is_reported"), [(None, False), ("2.0", False), ("2.3", False), ("2.7", True), ("2.11", True)]
)
def test_between_two_releases_only_what_holds_on_both_holds(version, is_reported):
    assert run_rules(RESIZE, mindspore_version=version).rules == ["removed-api"] * is_reported


def test_a_silent_change_needs_the_old_version():
    text = "from mindspore import ops\nx = ops.ones((2, 3))\nx.max(1)\n"
    assert upgraded(text).rules == []
    assert run_rules(text, upgrade_from="2.0").source == text.replace("max(1)", "max(axis=1)")


def test_an_upgrade_cannot_go_back():
    with pytest.raises(msfix.MsfixError, match="newer than the target"):
        run_rules(RESIZE, upgrade_from="2.10", mindspore_version="2.0")


def test_the_summary_names_the_release_and_what_the_newest_would_add(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", "requirements.txt": "mindspore==2.0.0", "net.py": RESIZE})
    shown = run(tmp_path).stderr.decode()
    assert "Checked against MindSpore 2.0 (pinned in requirements.txt)." in shown
    assert "MindSpore 2.10 would bring at least 1 more error" in shown
    report = json.loads(run(tmp_path, "--upgrade-from", "2.0", "--dry-run", "--output-format", "json").stdout)
    assert [each["version"] for each in report["targets"]] == ["2.10"]


def test_statistics_count_by_rule_and_cause(tmp_path):
    write_files(
        tmp_path, {"a.py": RESIZE, "b.py": RESIZE, "c.py": "from mindspore.dataset import GraphData\nGraphData\n"}
    )
    rows = run(tmp_path, "--mindspore-version", "2.10", "--statistics").stderr.decode().splitlines()
    assert ["2", "2", "removed-api", "nn.ResizeBilinear"] in map(str.split, rows)
    assert ["1", "0", "removed-api", "dataset.GraphData"] in map(str.split, rows)


def test_crashes_only_leaves_working_code_alone(tmp_path):
    net = (
        "from mindspore import nn, ops\nclass Net(nn.Cell):\n    def __init__(self):\n        super().__init__()\n"
        "        self.head = nn.Dense(6, 2)\n    def construct(self, x):\n"
        "        return self.head(x.view(x.shape[0], -1))\nNet()(ops.ones((4, 2, 3)))\nnn.Sequential()\n"
    )
    write_files(tmp_path, {"net.py": net})
    found = [msfix.check([tmp_path], msfix.Settings(crashes_only=flag)).findings for flag in (False, True)]
    assert [[each.rule for each in findings] for findings in found] == [
        ["view-before-dense", "removed-api"],
        ["removed-api"],
    ]


def test_a_value_that_passes_through_many_callers_is_given_up():
    layers = "".join(f"def f{level}(x):\n" + f"    f{level - 1}(x)\n" * 40 for level in range(1, 7))
    text = f"import mindspore\ndef f0(x):\n    return x.repeat(2, axis=1)\n{layers}"
    assert upgraded(text).rules == []
