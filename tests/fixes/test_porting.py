"""What a port does beyond the rows of the table: the training step, modes and names."""

import pytest

from msfix.testing import run_rules
from tests.programs import run_text

START = """\
import mindspore as ms
from mindspore import nn, ops
x = ops.ones((3, 2))
net = nn.Linear(2, 1)
optimizer = nn.SGD(net.trainable_params())
"""
STEP = "optimizer.zero_grad {}.backward optimizer.step"


def ported(text):
    return run_rules(text, from_pytorch=True, unsafe_fixes=True)


def loop(*lines):
    return START + "for _ in range(2):\n" + "".join(f"    {line}\n" for line in lines)


def test_a_file_that_imports_torch_is_left_alone():
    text = "import torch\nfrom mindspore import nn\nnn.Conv2d(3, 8, 3)\ntorch.ones(2).detach().backward()\n"
    assert ported(text).rules == []


def test_without_the_option_what_runs_stays_silent():
    assert run_rules("from mindspore import nn\nnn.Conv2d(3, 8, 3), nn.MaxPool2d(2), nn.Dropout(0.1)\n").rules == []


def test_a_class_that_has_the_method_itself_draws_nothing():
    text = "from mindspore import nn\nclass Net(nn.Cell):\n    def eval(self):\n        return 1\nNet().eval()\n"
    assert run_rules(text).rules == ported(text).rules == []


def test_the_step_is_an_unsafe_fix():
    text = loop("optimizer.zero_grad()", "loss = net(x).sum()", "loss.backward()", "optimizer.step()")
    outcome = run_rules(text)
    assert (outcome.rules, outcome.source) == (["training-step"], text)
    assert outcome.findings[0].fix.applicability == "unsafe"


@pytest.mark.parametrize(
    "lines",
    [
        ("loss = net(x).sum()", "loss.backward()", "optimizer.step()"),
        ("optimizer.zero_grad()", "loss = net(x).sum()", "loss.backward()", "x.grad", "optimizer.step()"),
        ("optimizer.zero_grad()", "loss = net(x).sum()", "loss.backward()", "scaler.step(optimizer)"),
        ("total = total + net(x).sum()", "if _:", *(f"    {each}()" for each in STEP.format("total").split())),
        ("loss = net(x).sum()", "if loss > 0:", *(f"    {each}()" for each in STEP.format("loss").split())),
        ("loss = net(x).sum()", "loss.backward()", "if _: optimizer.step(); optimizer.zero_grad()"),
    ],
    ids=["never-cleared", "grad-of-input", "scaler", "sum-over-passes", "test-reads-loss", "one-line"],
)
def test_a_tangled_step_shows_the_pattern(lines):
    text = loop(*lines).replace("for _", "total, scaler = 0, eval(input())\nfor _")
    outcome = ported(text)
    assert outcome.source == text
    assert all(each.fix is None and "value_and_grad" in "".join(each.notes) for each in outcome.findings)
    assert set(outcome.rules) == {"training-step"}


@pytest.mark.parametrize("kind", ["norm", "value"])
def test_clipping_bounds_the_update(tmp_path, kind):
    clip = f"nn.utils.clip_grad_{kind}_(net.parameters(), 0.001)"
    text = loop("optimizer.zero_grad()", "loss = net(x).sum()", "loss.backward()", clip, "optimizer.step()")
    text = text.replace("for _", "before = net.bias.item()\nfor _") + "print(0 < before - net.bias.item() < 0.001)\n"
    assert run_text(tmp_path, ported(text).source).stdout == "True\n"


def test_a_network_that_is_trained_as_it_is_made_gets_the_training_mode():
    text = START.replace("nn.Linear(2, 1)", "nn.SequentialCell(nn.Linear(2, 1), nn.Dropout(p=0.5))")
    assert ported(text).source == text.replace("optimizer =", "net.set_train()\noptimizer =")


def test_two_networks_in_one_optimizer_get_their_own_names(tmp_path):
    text = START + "other = nn.Linear(1, 1)\nnn.SGD(net.trainable_params() + other.trainable_params())\n"
    assert not run_text(tmp_path, text).passed
    assert run_text(tmp_path, ported(text).source).passed


def test_a_formatted_tensor_becomes_a_number(tmp_path):
    assert run_text(tmp_path, ported(START + 'print(f"{ops.sum(x):.1f}")\n').source).stdout == "6.0\n"


def test_a_change_in_place_to_a_view_with_no_name_has_no_fix():
    text = START + "x.view(-1).mul_(2)\n"
    outcome = ported(text)
    assert outcome.source == text
    assert "has no name" in outcome.findings[0].notes[0]


def test_without_the_option_a_change_in_place_stays():
    text = START + "x.mul_(2)\nms.Tensor(3)\nfor each in net.trainable_params():\n    each -= 1\n"
    assert run_rules(text, unsafe_fixes=True).rules == []


def test_only_a_parameter_is_updated_through_its_data():
    text = START + "for count, each in enumerate(net.trainable_params()):\n    count += 1\n    each -= 1\n"
    assert ported(text).source == text.replace("each -=", "each.data -=")


@pytest.mark.parametrize("arguments", ["[1, 2], ms.int32", "3, ms.int32", "2.0", "None, ms.float32, (2,), One()"])
def test_a_tensor_in_mindspores_own_form_is_not_taken_for_sizes(arguments):
    assert ported(f"{START}from mindspore.common.initializer import One\nms.Tensor({arguments})\n").rules == []


def test_a_step_that_also_gives_only_plain_numbers_runs(tmp_path):
    lines = "optimizer.zero_grad()", "loss = net(x).sum()", "count += len(x)", "loss.backward()", "optimizer.step()"
    text = loop(*lines).replace("for _", "count = 0\nfor _") + "print(count)\n"
    assert run_text(tmp_path, ported(text).source).stdout == "6\n"


@pytest.mark.parametrize("layers", ["nn.Sequential()", "nn.Sequential(nn.Tanh())", "Layers()"])
def test_a_layer_that_is_added_by_name_changes_no_later_size(tmp_path, layers):
    text = f"""{START}class Layers(nn.Sequential):
    pass
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = {layers}
        self.layers.add_module("wide", nn.Linear(2, 5))
        self.last = nn.Linear(5, 1)
    def forward(self, x):
        return self.last(self.layers(x))
print(Net()(x).shape)
"""
    outcome = ported(text)
    assert "nn.Linear(5, 1)" in outcome.source
    assert all(each.fixed for each in outcome.findings)
    assert run_text(tmp_path, outcome.source).stdout == "(3, 1)\n"


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        (
            "for group in rated.param_groups:\n    group['lr'] *= 0.25 + 0.25\nprint(round(float(rated.lrs[0]), 2))",
            "0.1",
        ),
        ("rated.param_groups[0]['lr'] = 1\nprint(float(rated.lrs[0]))", "1.0"),
        ("print('{} {:.1f} {mean:.1%}'.format(1, ops.sum(x), mean=(x == x).float().mean()))", "1 6.0 100.0%"),
        (
            "def score():\n    total = 0\n    total += ops.sum(x)\n    return 1, total / 4\n_, got = score()\n"
            "print(round(got, 1))",
            "1.5",
        ),
        ("both = nn.Sequential(OrderedDict(fc=net))\nboth.fc = nn.Linear(2, 5)\nprint(both(x).shape)", "(3, 5)"),
        (
            "a, b = nn.BatchNorm1d(2), nn.BatchNorm1d(2)\nms.optim.SGD(b.parameters())\nprint(b.training)\n"
            "b.eval()\nb.train()",
            "True",
        ),
        (
            "other = nn.Linear(1, 1)\nall = list(net.parameters()) + list(other.parameters())\n"
            "print(len(ms.optim.SGD(all).parameters))",
            "4",
        ),
        (
            "def start(m):\n    if m.__class__.__name__.find('BatchNorm') != -1:\n        print(m.bias.shape)\n"
            "start(nn.BatchNorm1d(2))",
            "(2,)",
        ),
        ("import math\nprint(ms.optim.lr_scheduler.OneCycleLR(rated, 25 * math.e, 9).get_last_lr()[0] // 1)", "2.0"),
        ("import numpy as np\nfor at in np.arange(2):\n    part = x[at : at + 1]\nprint(part.shape)", "(1, 2)"),
        ("for left, _ in x[:1]:\n    print(f'{left:.1f}')", "1.0"),
        (
            "x.requires_grad = True\nloss = (net(x) * 0 + x * x).sum()\nnet.zero_grad()\nloss.backward()\n"
            "print(x.grad.sum().item())",
            "12.0",
        ),
        (
            "y = x.clone().requires_grad_()\nloss = (y * y).sum()\nloss.backward()\nprint(y.grad.sum().item())",
            "12.0",
        ),
        (
            "norm = nn.BatchNorm1d(2)\ndef test():\n    norm.eval()\nms.optim.SGD(norm.parameters())\n"
            "print(norm.training)",
            "True",
        ),
        ("nn.init.constant_(net.weight[:, 1:], 3.0)\nprint(net.weight[0, 1].item())", "3.0"),
        ("import numpy as np\nprint(ms.Tensor(np.random.rand(2), dtype=ms.float32).dtype)", "Float32"),
        (
            "import numpy as np\nfor at in np.array_split(np.arange(3), 2):\n    print(len(x[at]), end='')\nprint()",
            "21",
        ),
        ("import numpy as np\nrows, at = np.ones((3, 2)), np.arange(2)\nprint(len(rows[at]))", "2"),
        (
            "class Half(nn.Module):\n    def forward(self, x):\n        return x[:, 1::2, ::2, :] * 2\n"
            "print(ms.grad(Half())(ops.ones((2, 5, 5, 3))).sum().item())",
            "72.0",
        ),
        ("def make():\n    return nn.ReLU()\nlayer = make()\nprint(f'{-layer(x).mean():.1f}')", "-1.0"),
        ("import numpy as np\nlow, high = np.arange(2)\nprint(x[low:high].shape)", "(1, 2)"),
        (
            "both = nn.Sequential(net, nn.Dropout(0.5))\nms.optim.SGD(both[0].parameters())\nprint(both.training)",
            "True",
        ),
        ("print(nn.Sequential(nn.BatchNorm1d(2))[0].running_var.shape)", "(2,)"),
        (
            "import copy\nslow = copy.deepcopy(net).eval().requires_grad_(False)\n"
            "for old, new in zip(slow.parameters(), net.parameters()):\n    print(old.requires_grad)",
            "False\nFalse",
        ),
        ("Long = ms.cuda.LongTensor if not net else ms.LongTensor\nprint(Long([1]).dtype)", "Int64"),
        (
            "grown = nn.Sequential()\ngrown.add_module('norm', nn.BatchNorm1d(2))\nms.optim.SGD(grown.parameters())\n"
            "print(grown.norm.training)",
            "True",
        ),
        (
            "class Aware(nn.Linear):\n    def mode(self):\n        return self.training\naware = Aware(1, 1)\n"
            "ms.optim.SGD(aware.parameters())\nprint(aware.mode())",
            "True",
        ),
        (
            "import itertools\nfor flag in (False, True):\n    for each in itertools.chain(net.parameters()):\n"
            "        each.requires_grad_(flag)\nprint(net.bias.requires_grad)",
            "True",
        ),
        (
            "last = nn.Linear(1, 1)\nboth, old = [rated, ms.optim.SGD(last.parameters())], net.bias.item()\n"
            "for _ in range(2):\n    for each in both:\n        each.zero_grad()\n    loss = last(net(x)).sum()\n"
            "    loss.backward()\n    for each in both:\n        each.step()\nprint(old != net.bias.item())",
            "True",
        ),
        ("nets = {'a': nn.BatchNorm1d(2)}\nms.optim.SGD(nets['a'].parameters())\nprint(nets['a'].training)", "True"),
        ("PAD, START = 0, 1\nprint(ms.full((1,), START).dtype)", "Int64"),
        ("found = []\nfound.append(ops.sum(x))\nprint('{:.1f}'.format(found[0]))", "6.0"),
        ("import mindspore.backends.cudnn as cudnn\ncudnn.benchmark = True\nprint(1)", "1"),
        (
            "for _ in range(2):\n    print([each.grad is None for each in net.parameters()][0])\n    net.zero_grad()\n"
            "    loss = net(x).sum()\n    loss.backward()",
            "True\nFalse",
        ),
        (
            "import numpy as np\nfor _ in range(2):\n    rated.zero_grad()\n    out = net(x)\n    share = np.cos(0)\n"
            "    loss = out.sum() * float(share)\n    loss.backward()\n    rated.step()\nprint(share)",
            "1.0",
        ),
        ("if not net:\n    net.cuda(); net.cuda()\nprint(1)", "1"),
    ],
)
def test_a_habit_prints_what_it_does_in_pytorch(tmp_path, code, printed):
    start = f"from collections import OrderedDict\n{START}rated = ms.optim.SGD(net.parameters(), lr=0.2)\n"
    source = ported(f"{start}{code}\n").source
    assert run_text(tmp_path, source).stdout == printed + "\n", source
    assert ported(source).findings == ()


def test_plain_numbers_keep_their_formats():
    text = START + "total = 0\ntotal += x.sum().item()\nprint(f'{total / len(x):.1f}', round(total, 2))\n"
    assert ported(text).rules == []


def test_clipping_under_a_condition_is_kept(tmp_path):
    clip = ("if x is not None:", "    nn.utils.clip_grad_value_(net.parameters(), 0.001)")
    text = loop("optimizer.zero_grad()", "loss = net(x).sum()", "loss.backward()", *clip, "optimizer.step()")
    text = text.replace("for _", "before = net.bias.item()\nfor _") + "print(0 < before - net.bias.item() < 0.001)\n"
    assert run_text(tmp_path, ported(text).source).stdout == "True\n"


def test_a_wrong_value_alone_does_not_bring_in_pytorchs_meaning():
    text = START + "ops.diag(3)\n"
    outcome = run_rules(text)
    assert (outcome.rules, outcome.source) == (["argument-value"], text)


@pytest.mark.parametrize("size", ["size=(4, 4)", "scale_factor=2"])
def test_bicubic_says_that_its_numbers_differ(size):
    (finding,) = ported(f"{START}ops.interpolate(ops.ones((1, 1, 2, 2)), {size}, mode='bicubic')\n").findings
    assert "numbers differ" in finding.notes[0]
