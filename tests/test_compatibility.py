"""What was written for 0.1.0 still works. Nothing here may be changed to make it pass."""

import json
from pathlib import Path

import msfix
from msfix import codemod
from msfix.bot import stored
from msfix.testing import run_rules
from tests.cli.programs import BROKEN
from tests.command import run, write_files

CODEMOD = """\
Adapter Argument CannotEdit Diagnostic Dim Edit Event InputSizes Leftovers Method Proposal Rule Site Tensor Trace
Unknown adapt_loss call_as_subscript call_method can_be_dropped differ dotted entry_site flatten_at has_no_effect
has_only_these_readers insert_after insert_before insert_item_before is_always_none is_int is_reached_blindly
is_visible_at lineage method_called producer product pytorch_defaults quoted remove_arguments remove_parameter
rename_keyword replace replace_with_call reshape_target resize resize_placeholder rule same set_argument show_shape
size_site spell_nn surround target_sites"""
RULES = """\
broadcast call-arity concat-shape conv-in-channels conv-padding-mode dense-in-features extra-loss-argument
input-rank kernel-too-large logits-rank loss-shape matmul-inner-dim missing-attribute missing-flatten norm-features
removed-api reshape-size size-call unknown-keyword view-before-dense invalid-file"""
SETTINGS = """\
[tool.msfix]
select = []
ignore = ["view-before-dense"]
exclude = ["legacy/", "*_old.py"]
unsafe-fixes = false
mindspore-version = "2.10"
inputs = []
jobs = 0
"""
PLUGIN = """\
from msfix.codemod import Diagnostic, Proposal, Rule, rule, set_argument

@rule(apis="nn.MaxPool2d")
def overlapping_pool(event, trace):
    kernel = event.argument("kernel_size")
    if event.constructs and not event.argument("stride").given and not event.shielded:
        proposal = Proposal("stride", set_argument(event.site, "stride", kernel.site.text), False, ())
        return Diagnostic(event.site, "this pool has stride 1", "warning", lambda: [proposal], (), (), False, True)

quiet = Rule("quiet", "Says nothing.", lambda event, trace: None, frozenset(), frozenset({"dense"}), frozenset(), False)
"""


def test_names_and_rules_remain():
    assert set(CODEMOD.split()) <= set(codemod.__all__)
    assert set(RULES.split()) <= {rule.name for rule in msfix.rules()}


def test_a_program(tmp_path):
    settings = msfix.Settings(select=("dense-in-features",), root=Path(tmp_path), jobs=1)
    report = msfix.check([write_files(tmp_path, {"net.py": BROKEN})], settings, review=lambda finding, changes: True)
    (finding,) = report.findings
    (_, line, _, _, _, cell), (applicability, _, ((_, content),)) = finding.location, finding.fix
    (_, _, shape, _), (files, checked, unknown, spent) = finding.trace[0], report.summary
    assert (line, cell, applicability, content, shape) == (7, None, "safe", "16", "(2, 16)")
    assert (files, checked, unknown, spent) == (1, 1, 0, 0)
    msfix.write(report.changes)
    name, _, steps = msfix.networks([tmp_path])[0]
    assert (name, steps[-1].shape) == ("Net", "(2, 3)")


def test_a_plugin(tmp_path):
    plugin = write_files(tmp_path, {"rules.py": PLUGIN}) / "rules.py"
    assert run_rules("from mindspore import nn\nnn.MaxPool2d(2)\n", plugins=[plugin]).source.endswith("(2, stride=2)\n")


def test_settings_comments_and_json(tmp_path):
    files = {
        "pyproject.toml": SETTINGS,
        "legacy/a.py": BROKEN,
        "line.py": BROKEN.replace("12, 3)", "12, 3)  # msfix: ignore[dense-in-features]"),
        "file.py": "# msfix: ignore-file\n" + BROKEN,
        "net.py": BROKEN,
    }
    done = run(write_files(tmp_path, files), "--dry-run", "--output-format", "json")
    report, place = json.loads(done.stdout), {"path", "line", "column", "end_line", "end_column", "cell"}
    (finding,) = report["findings"]
    assert (done.returncode, report["version"], finding["path"]) == (1, 1, "net.py")
    assert report["notices"] == report["failures"] == []
    assert finding.keys() >= {"rule", "severity", "message", "trace", "notes", "fix", "fixed", *place}
    assert finding["trace"][0].keys() >= {"label", "shape", "note", *place}
    assert finding["fix"]["edits"][0].keys() >= {"content", *place}
    counts = "files sites_checked sites_unknown budgets_spent errors warnings fixed changed_files written"
    assert report["summary"].keys() >= set(counts.split())


def test_the_bots_marker_and_trailer():
    marker = stored.read_marker("<!-- msfix-bot v1 fixes=db3a4c36e7b6f51d text=d4d5fdfef41abb78 -->\n\nText")
    assert marker == ("db3a4c36e7b6f51d", "d4d5fdfef41abb78", False)
    trailer = stored.read_trailer("Fix\n\nMsfix-Bot: v1 fixes=db3a4c36e7b6f51d seal=5c1e0a7d93b2f846\n")
    assert (trailer, stored.EMAIL) == (("db3a4c36e7b6f51d", "5c1e0a7d93b2f846"), "msfix-bot@msfix.invalid")
