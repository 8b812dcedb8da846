"""The re-check refuses a plugin's fix that loses a name, a call or a shape. Chained calls are separate findings."""

import pytest

from msfix.analysis import worlds
from msfix.testing import run_rules

PLUGIN = '''\
from msfix.codemod import Diagnostic, Edit, Proposal, rule

@rule(apis="nn.MaxPool2d")
def swap(event, trace):
    """Replaces one text with another."""
    source = event.site.source
    at = source.text.find({old!r})
    if event.constructs and at >= 0:
        edit = Edit(source, at, at + len({old!r}), {new!r})
        return Diagnostic(event.site, "swap", "warning", lambda: [Proposal("swap", [edit])])
'''
NET = """\
import math
import elsewhere
from mindspore import Tensor, nn, ops

def side():
    return 2

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.pool = nn.MaxPool2d(side(), 2)
        self.scale = 1.0
        self.fc = nn.Dense(4, 2)

    def construct(self, x):
        return self.fc(self.pool(x))

    def describe(self, factor):
        return self.scale * math.pi * factor
"""
MAIN = "from net import Net, Tensor, ops\nNet()(ops.ones((1, 3, 8, 8)))\n"


def is_applied(tmp_path, old, new):
    (tmp_path / "plugin.py").write_text(PLUGIN.format(old=old, new=new))
    outcome = run_rules({"net.py": NET, "main.py": MAIN}, plugins=[tmp_path / "plugin.py"])
    assert outcome.rules == ["swap"]
    return outcome.files["net.py"] != NET


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("nn.MaxPool2d(", "nn.Nothing("),
        ("nn.MaxPool2d(", "undefined("),
        ("nn.MaxPool2d(", "elsewhere.Pool("),
        ("side(), 2", "2, 2"),
        ("import math\n", ""),
        ("Tensor, nn", "nn"),
        ("        self.scale = 1.0\n", ""),
    ],
    ids=["api", "name", "shape", "call", "import", "import-of-another-file", "attribute"],
)
def test_a_loss_is_refused(tmp_path, old, new):
    assert not is_applied(tmp_path, old, new)


@pytest.mark.parametrize(("old", "new"), [("nn.MaxPool2d(", "nn.AvgPool2d("), ("import elsewhere\n", "")])
def test_a_harmless_edit_is_made(tmp_path, old, new):
    assert is_applied(tmp_path, old, new)


def test_each_call_of_a_chain_is_repaired():
    text = "from mindspore import ops\nops.ones((2, 3)).sum(dim=1).mean(dim=0)\n"
    outcome = run_rules(text, mindspore_version="2.0")
    assert (outcome.rules, outcome.source) == (["unknown-keyword"] * 2, text.replace("dim", "axis"))


def test_the_first_fault_of_a_chain_is_reported():
    outcome = run_rules("from mindspore import ops\nops.ones((2, 3)).reshape(4, 2).reshape(3, 3)\n")
    assert [finding.message.rpartition(" to ")[2][:6] for finding in outcome.findings] == ["(4, 2)", "(3, 3)"]


def test_a_root_that_only_the_detailed_analysis_finishes_does_not_block_the_fix(monkeypatch):
    monkeypatch.setitem(worlds.STEPS, "script", 40)
    text = "from mindspore import nn, ops\nnn.Dense(12, 3)(ops.ones((2, 16)))\n" + "for a in range(100):\n    b = a\n"
    assert run_rules(text).source == text.replace("12", "16")


def test_a_size_may_become_a_parameter_although_its_weight_is_scaled():
    text = """\
from mindspore import nn, ops
class Net(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.body = nn.Dense(4, width)
        self.head = nn.Dense(777, 2)
        self.head.weight.set_data(self.head.weight * 0.5)
    def construct(self, x):
        return self.head(self.body(x))
Net(8)(ops.ones((2, 4)))
"""
    assert run_rules(text).source == text.replace("777", "width")


def test_a_size_that_is_stored_just_before_the_layer_is_used():
    text = """\
from mindspore import nn, ops
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.anything = 16
        self.head = nn.Dense(777, 2)
    def construct(self, x):
        return self.head(x)
Net()(ops.ones((2, 16)))
"""
    assert run_rules(text).source == text.replace("777", "self.anything")


def test_a_width_that_only_reuse_loses_does_not_refuse_a_fix():
    text = """\
import elsewhere
from mindspore import nn, ops

def block():
    return nn.SequentialCell(nn.Dense(4, 4), nn.ReLU())

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.shown, self.used, self.fc = block(), block(), nn.Dense(5, 2)

    def construct(self, x):
        return ops.tanh(self.used(x)), self.fc(x)

net = Net()
elsewhere.show(net.shown)
net(ops.ones((2, 4)))
"""
    assert run_rules(text).source == text.replace("Dense(5, 2)", "Dense(4, 2)")
