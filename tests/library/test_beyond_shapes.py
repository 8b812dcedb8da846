"""Arguments, dtypes, devices and checkpoints. The rules' own examples and the fixtures cover the usual cases."""

import json
import struct

import pytest

import msfix
from msfix.testing import run_rules
from tests.command import write_files
from tests.programs import run_text

START = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\n"
PAIR = "net, x = nn.SequentialCell(nn.Dense(3, 3), nn.Dense(3, 2)), ops.ones((2, 3))\n"
WIDER = PAIR + "{}\nnet(ops.ones((2, 5)))"
WORKING = {
    "a-name-is-looked-for-in-a-listing": "nn.Sequential() if 'Sequential' in dir(nn) else nn.SequentialCell()",
    "a-name-is-inspected": "import inspect\nif inspect.getattr_static(nn, 'Sequential', None): nn.Sequential()",
    "a-class-is-picked-by-name": """\
import os
class Small:
    width = 2
globals()[os.getenv("SIZE", "Small")].width = 3
nn.Dense(3, 2)(ops.ones((1, Small.width)))""",
    "a-child-is-found-by-name": WIDER.format("net.get_sub_cell('0').weight = ms.Parameter(ops.ones((3, 5)))"),
    "a-child-is-set-through-the-base": WIDER.format(
        "nn.Cell.__setattr__(net[0], 'weight', ms.Parameter(ops.ones((3, 5))))"
    ),
    "a-weight-is-reached-through-its-optimizer": WIDER.format(
        "nn.SGD(net.trainable_params()).parameters[0].assign_value(ops.ones((3, 5)))"
    ),
    "a-child-is-reached-through-a-wrapper": WIDER.format(
        "nn.TimeDistributed(net[0], 1, 0).layer.weight = ms.Parameter(ops.ones((3, 5)))"
    ),
    "half-precision-comes-last": PAIR + "net[1].to_float(ms.float16)\nnet(x)",
    "half-precision-reaches-a-child": PAIR + "net.to_float(ms.float16)\nnet[1](x.half())",
    "half-precision-is-taken-back": PAIR + "nn.Dense(2, 2)(net.to_float(ms.float16).to_float(ms.float32)(x))",
    "half-precision-is-for-a-twin": """\
a, b = (nn.Dense(3, 3) for _ in "ab")
a.to_float(ms.float16)
nn.Dense(3, 2)(b(ops.ones((2, 3))))""",
    "an-order-is-no-group": PAIR
    + "nn.Adam([{'params': net.trainable_params()}, {'order_params': net.trainable_params()}])",
    "values-that-must-agree": "ops.one_hot(Tensor([1], ms.int32), 3, 1.0, 0.0)",
    "a-numpy-type-in-a-field-named-dtype": "class A:\n    dtype = np.float32\nA.dtype(1e-6)",
    "a-norm-by-name": "ops.norm(ops.ones((2, 2)), 'fro')",
    "a-range-that-counts-down": "ops.arange(3, 0, -1)",
    "a-padding-that-crops": "nn.ConstantPad3d(-1, 0.5)(ops.ones((2, 3, 4, 5)))",
    "a-flattened-vector": "ops.flatten(ops.ones(4), start_dim=1)",
    "bounds-that-move-together": "nn.Hardtanh(2.0, 5.0), nn.Hardtanh(-3, -2), nn.RReLU(1.0, 2.0)",
    "one-element-is-a-condition": "if ops.ones(1) > 0 and ops.ones((2, 3)).any(): pass",
    "a-tensor-is-the-last-operand": "y = None or ops.ones(3)",
    "a-tensor-is-compared-with-none": "if ops.ones(3) != None: pass",
    "recurrent-weights-are-replaced": """\
step, whole = nn.GRUCell(3, 8), nn.GRU(3, 8)
step.weight_ih = ms.Parameter(ops.ones((24, 5)))
whole.w_ih_list = ms.ParameterTuple([ms.Parameter(ops.ones((24, 5)), "wider")])
step(ops.ones((4, 5)), ops.ones((4, 8))), whole(ops.ones((6, 4, 5)))""",
    "labels-are-probabilities": "nn.CrossEntropyLoss()(ops.ones((2, 3)), ops.ones((2, 3)))",
    "an-activation-is-given-a-parameter": """\
act = nn.ReLU()
act.insert_param_to_cell("gain", ms.Parameter(ops.ones(1), name="gain"))
nn.SGD(act.trainable_params())""",
    "a-cell-renames-parameters": """\
a, b = ms.Parameter(ops.ones(1), "w"), ms.Parameter(ops.ones(1), "w")
first, second = nn.Dense(1, 1), nn.Dense(1, 1)
first.bias, second.bias = a, b
both = nn.SequentialCell(first, second)
nn.Adam([a, b])""",
    "a-list-of-parameters-is-cut-down": """\
found = nn.Dense(1, 1).trainable_params() + nn.Dense(1, 1).trainable_params()
del found[2:]
nn.Adam(found)""",
    "zipped-datasets-keep-their-order": """\
wide = ms.dataset.NumpySlicesDataset({"z": np.ones((2, 1, 3), np.float32)})
for x, y in ms.dataset.zip((wide, ms.dataset.NumpySlicesDataset({"a": [1, 2]}))):
    nn.Dense(3, 1)(x)""",
}
ROWS = "rows = ms.dataset.NumpySlicesDataset({'a': [1, 2]})\n"
OWN = """\
class Table(nn.Cell):
    def __init__(self, size):
        super().__init__()
        self.table = ms.Parameter(ops.ones(size))
"""
RELOADED = "ms.save_checkpoint({}, 'a.ckpt')\nms.load_param_into_net({}, ms.load_checkpoint('a.ckpt'))"
JIT = "@ms.jit\ndef f(x):\n{}\nf(ops.ones(2))"
ON_CPU = "ms.set_context(device_target='CPU')\n"
FAILING = {
    "argument-value": ["nn.Dropout(p=20)", "nn.ReLU().to_float(ms.int8)", "nn.ReLU().to_float(np.float16)"],
    "checkpoint-shape": [
        OWN + RELOADED.format("Table(2)", "Table(3)"),
        *(RELOADED.format(f"nn.{name}(2, 4)", f"nn.{name}(3, 4)") for name in ("LSTM", "GRU", "RNN")),
    ],
    "dataset-pipeline": [
        ROWS + "def view(name):\n    return rows.rename('a', name)\nlist(view('b').zip(view('c')))",
        ROWS + "list(ms.dataset.zip((rows.shuffle(2), rows.rename('a', 'b'))))",
        ROWS + "list(rows.zip(ms.dataset.NumpySlicesDataset({'a': [3, 4]})))",
        ROWS + "for (a,) in rows.map(abs, 'b').project(['c']): pass",
    ],
    "dense-in-features": [
        WIDER.format("nn.SGD(net.trainable_params()).get_lr().assign_value(Tensor(np.random.rand(), ms.float32))")
        + ".asnumpy()"
    ],
    "graph-syntax": [
        JIT.format("    while x.sum() < 5:\n        step = x + 1\n        x = step\n    return step"),
        JIT.format("    if x.sum() > 0:\n        return x, x\n    return -x"),
    ],
    "input-dtype": [
        PAIR + "net[0].to_float(ms.float16)\nnet(x)",
        PAIR + "nn.Dense(2, 2)(net.to_float(ms.float16)(x))",
        "nn.BCELoss()(ops.ones(2), Tensor([1, 0])).asnumpy()",
        "nn.CrossEntropyLoss()(ops.ones((2, 3)), Tensor([1.0, 0.0]))",
        "nn.TransformerEncoderLayer(4, 2)(Tensor(np.ones((2, 3, 4))))",
        ON_CPU + "nn.Embedding(5, 2)(ops.ones((2, 3))).asnumpy()",
        ON_CPU + "ops.gather(ops.ones((5, 2)), ops.ones(3), 0).asnumpy()",
        "nn.GRU(3, 8)(ops.ones((6, 4, 3)), Tensor(np.zeros((1, 4, 8))))",
    ],
    "input-rank": ["ops.dot(ops.ones(3), ops.ones(3))", "ops.dot(ops.ones((2, 3)), ops.ones(3))"],
    "missing-attribute": [
        "class Net(nn.Cell):\n    def __int__(self):\n        super().__init__()\n        self.a = self.b = nn.ReLU()\n"
        "    def construct(self, x):\n        return self.a(self.b(x))\nNet()(ops.ones(2))"
    ],
    "optimizer-parameters": [
        PAIR + "nn.SGD(net.trainable_params() + net[1].trainable_params())",
        PAIR + "nn.Adam([{'params': net.trainable_params()}, {'params': net[1].trainable_params(), 'lr': 0.1}])",
        "nn.Adam(nn.SequentialCell(nn.Dense(2, 2)))",
        "nn.Adam([ms.Parameter(ops.ones(1), 'w'), ms.Parameter(ops.ones(1), name='w')])",
        "a, b = nn.Dense(1, 1), nn.Dense(1, 1)\nall = a.trainable_params() + b.trainable_params()\nnn.Adam(all)\nall",
    ],
    "missing-return": [
        "class Loss(nn.Cell):\n    def construct(self, x):\n        y = x.sum()\n2 * Loss()(ops.ones(2))"
    ],
    "sequence-size": [
        "nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2), 2)(ops.ones((2, 3, 6)))",
        "nn.TransformerEncoderLayer(4, 2)(ops.ones((2, 3, 4)), src_key_padding_mask=ops.ones((2, 3)) > 1)",
        "nn.GRUCell(3, 8)(ops.ones((4, 5)), ops.ones((4, 8))).asnumpy()",
        "nn.GRU(3, 8, batch_first=True)(ops.ones((4, 6, 3)), ops.ones((4, 1, 7)))",
        "nn.LSTM(3, 8, 2)(ops.ones((6, 4, 3)), (ops.ones((1, 4, 8)),) * 2)",
    ],
    "tensor-condition": ["while ops.ones(2) > 0: break", "ops.ones(2) or 1", "if ops.ones(2): raise SystemExit"],
}
FAILURES = [(rule, text) for rule, texts in FAILING.items() for text in texts]


@pytest.mark.parametrize("version", [None, "2.10"])
@pytest.mark.parametrize("name", WORKING)
def test_what_runs_draws_nothing(name, version):
    assert run_rules(f"{START}{WORKING[name]}\n", mindspore_version=version).rules == []


def test_those_do_run(tmp_path):
    assert run_text(tmp_path, START + "\n".join(WORKING.values())).passed


@pytest.mark.parametrize("version", [None, "2.10"])
@pytest.mark.parametrize(("rule", "text"), FAILURES)
def test_one_mistake_is_one_finding(rule, text, version):
    assert run_rules(f"{START}{text}\n", mindspore_version=version).rules == [rule]


@pytest.mark.parametrize(("rule", "text"), FAILURES)
def test_those_do_fail(tmp_path, rule, text):
    assert not run_text(tmp_path, START + text).passed


def test_a_script_that_has_only_datasets_is_followed():
    text = "import mindspore.dataset as ds\ndef rows():\n    return ds.NumpySlicesDataset({'a': [1]}).project(['b'])\n"
    assert run_rules(text + "list(rows())\n").rules == ["dataset-pipeline"]


@pytest.mark.parametrize(("version", "rules"), [(None, []), ("2.10", []), ("2.0", ["input-dtype"])])
def test_float_indices_need_the_device_where_only_a_kernel_refuses_them(version, rules):
    assert run_rules(START + "ops.gather(ops.ones((5, 2)), ops.ones(3), 0)\n", mindspore_version=version).rules == rules


@pytest.mark.parametrize(("device", "rules"), [(None, []), ("Ascend", []), ("CPU", ["cpu-kernel"])])
def test_a_missing_kernel_needs_the_device(tmp_path, device, rules):
    write_files(tmp_path, {"main.py": START + "ops.ones((2, 2)).clone()\n"})
    report = msfix.check([tmp_path], msfix.Settings(device=device, mindspore_version="2.10"))
    assert [each.rule for each in report.findings] == rules
    assert report.checks.cpu_only == (device is None)


def test_a_checkpoint_that_agrees_with_the_declared_size_makes_resizing_unsafe(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", "main.py": START + "nn.Dense(12, 3)(ops.ones((2, 16)))\n"})
    applicability = [msfix.check([tmp_path]).findings[0].fix.applicability]
    header = json.dumps({"weight": {"dtype": "F32", "shape": [3, 12], "data_offsets": [0, 144]}}).encode()
    (tmp_path / "net.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(144))
    applicability.append(msfix.check([tmp_path]).findings[0].fix.applicability)
    assert applicability == ["safe", "unsafe"]


def test_a_real_checkpoint_is_read_for_its_shapes(tmp_path):
    assert run_text(tmp_path, f"{START}ms.save_checkpoint(nn.Dense(4, 10), {str(tmp_path / 'old.ckpt')!r})").passed
    text = START + 'ms.load_param_into_net(nn.Dense(4, 5), ms.load_checkpoint("old.ckpt"))\n'
    assert not run_text(tmp_path, text).passed
    assert [each.rule for each in msfix.check([tmp_path]).findings] == ["checkpoint-shape"]


def test_the_finding_that_explains_a_traceback_comes_first(tmp_path):
    write_files(tmp_path, {"a.py": START + "nn.Dense(2.5, 3)\n", "b.py": START + "nn.Dense(2, 'x')\n"})
    log = 'Traceback (most recent call last):\n  File "b.py", line 4, in <module>\n    nn.Dense(2, "x")\nTypeError: x\n'
    findings = msfix.check([tmp_path], msfix.Settings(log=log)).findings
    assert [each.location.path.name for each in findings] == ["b.py", "a.py"]


def test_a_decorators_wrapper_is_not_taken_for_the_initialiser():
    text = """\
import elsewhere
def checked(function):
    def wrapper(*args, **kwargs):
        return elsewhere.call(function.__name__, args)
    return wrapper
class Net(nn.Cell):
    @checked
    def __init__(self):
        super().__init__()
    def construct(self, x):
        return x
Net()
"""
    assert run_rules(START + text).rules == []
