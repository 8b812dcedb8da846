"""The catalogue of names and signatures, by itself and against the installed MindSpore."""

import inspect
import re
import subprocess
import sys
import warnings
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest

from msfix.analysis.snippet import evaluate
from msfix.catalogue import lookup, release
from msfix.catalogue.absent import CHANGED_SINCE_1_6
from msfix.catalogue.versions import NEWEST, OLDEST, TARGET
from msfix.library.externals import all_apis
from msfix.library.signatures import check_call, check_invocation, removed

ROOT = Path(__file__).parents[2]
DATA = ROOT / "msfix" / "catalogue" / "data"
IMPORTS = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\nx = ops.ones((2, 3))\n"

# Calling these touches no file and no device setting, should a call that the catalogue refuses get through.
COMPUTING = ("nn", "ops", "mnp", "mint", "mint.nn", "mint.nn.functional", "dataset.vision", "dataset.transforms")
OTHER_SPELLINGS = {"axis", "dim", "keepdim", "keepdims", "keep_dims", "input", "x", "dtype", "size", "shape", "bias"}
DOES_NOT_BIND = re.compile(
    r"unexpected keyword|positional argument|keyword-only argument|multiple values|takes no|Failed calling"
    r"|missing a required argument|too many positional|\(position \d+\) must be|old MindSpore version"
)


@contextmanager
def targeting(version):
    token = TARGET.set(version)
    try:
        yield
    finally:
        TARGET.reset(token)


def faults(code, version=None):
    return [fault.kind for fault in evaluate(IMPORTS + code, version).faults]


@pytest.fixture(scope="module")
def mindspore():
    return pytest.importorskip("mindspore")


def members(namespace):
    """Canonical name and object of everything public in a namespace of the installed MindSpore."""
    path = {"ms": "mindspore", "mnp": "mindspore.numpy"}.get(namespace, f"mindspore.{namespace}")
    found = vars(import_module(path)).items()
    return [(lookup.member(namespace, name), value) for name, value in found if not name.startswith("_")]


def doubtful_calls(api, target):
    """Numbers of positional arguments and keywords, from every source that suggests one."""
    signatures = [each for version in (OLDEST, NEWEST) if (e := release.entry(version, api)) for each in e.call]
    words = {name for signature in signatures for name in signature.names} | OTHER_SPELLINGS
    words |= set(re.findall(r"^\s+(\w+) \(.*\):", inspect.getdoc(target) or "", re.MULTILINE))
    required = max((len(set(each.required) & set(each.positional)) for each in signatures), default=0)
    most = max((len(each.positional) for each in signatures), default=0)
    return [(count, ()) for count in range(most + 2)] + [(required, (word,)) for word in sorted(words)]


def wrongly_refused(callables, argument):
    wrong, refusals = [], 0
    for api, target in callables:
        for count, keywords in doubtful_calls(api, target):
            with targeting(NEWEST):
                if check_call(api, count, keywords) is None:
                    continue
            refusals += 1
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    target(*[argument] * count, **dict.fromkeys(keywords, argument))
                wrong.append((api, count, keywords, "runs"))
            except Exception as error:
                if not DOES_NOT_BIND.search(str(error)):
                    wrong.append((api, count, keywords, repr(error)[:120]))
    assert refusals > len(callables)
    return wrong


@pytest.mark.parametrize("namespace", COMPUTING)
def test_a_refused_call_does_not_bind_on_mindspore(mindspore, namespace):
    callables = [(api, value) for api, value in members(namespace) if callable(value) and not inspect.isabstract(value)]
    assert wrongly_refused(callables, mindspore.Tensor([1.0])) == []


def test_a_refused_method_call_does_not_bind_on_mindspore(mindspore):
    x = mindspore.Tensor([1.0])
    names = [name for name in dir(x) if lookup.kind(f"Tensor.{name}") == "method"]
    assert wrongly_refused([(f"Tensor.{name}", getattr(x, name)) for name in names], x) == []


def test_every_call_that_construct_takes_is_accepted(mindspore):
    cells = [(api, cls) for api, cls in members("nn") + members("mint.nn") if lookup.is_cell(api)]
    assert len(cells) > 200
    for api, cls in cells:
        _, *parameters = inspect.signature(cls.construct).parameters.values()
        named = [each for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        required = sum(each.default is each.empty for each in named)
        for count, keywords in [(required, ()), (len(named), ()), (0, tuple(each.name for each in named))]:
            for version in (NEWEST, None):
                with targeting(version):
                    assert check_invocation(api, count, keywords) is None


def test_every_input_that_a_primitive_declares_is_accepted(mindspore):
    measured = [(api, cls) for api, cls in members("ops") if (e := release.entry(NEWEST, api)) and e.invocation]
    assert len(measured) > 90
    for api, cls in measured:
        spec = inspect.getfullargspec(cls.__call__)
        most = len(spec.args) - 1
        for count in () if spec.varargs else (most - len(spec.defaults or ()), most):
            with targeting(NEWEST):
                assert check_invocation(api, count, ()) is None


@pytest.mark.parametrize("namespace", sorted(name for name in lookup.LISTED_IN_FULL if "_transforms" not in name))
def test_no_name_that_exists_is_called_removed(mindspore, namespace):
    found = members(namespace)
    assert found
    for version in (NEWEST, None):
        with targeting(version):
            assert [api for api, _ in found if removed(api)] == []


def test_layers_have_no_attribute_that_the_catalogue_lacks(mindspore):
    nn = mindspore.nn
    for layer in (nn.Dense(2, 3), nn.Conv2d(2, 3, 1), nn.BatchNorm2d(2), nn.Embedding(2, 3), nn.MSELoss(), nn.ReLU()):
        listed = lookup.cell_attributes() | lookup.attributes(f"nn.{type(layer).__name__}")
        assert {name for name in dir(layer) if not name.startswith("__")} - listed == set()


def test_the_data_is_what_the_script_writes(mindspore, tmp_path):
    script = ROOT / "scripts" / "generate_catalogue.py"
    command = [sys.executable, script, "--output", tmp_path, "--primitives", "BinaryCrossEntropy", "ReduceMean"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for name in ("2.10.tsv", "2.10-modules.tsv", "2.10-primitives.tsv"):
        written, kept = (set((folder / name).read_text().splitlines()) for folder in (tmp_path, DATA))
        assert sorted(row[:200] for row in written ^ kept) == []


@pytest.mark.parametrize("path", sorted(DATA.glob("*.tsv")), ids=lambda path: path.name)
def test_rows_are_sorted_for_bisection(path):
    rows = path.read_text().splitlines()
    assert rows and rows == sorted(rows)


def test_models_are_registered_under_names_that_code_resolves_to():
    names = [name for name, api in all_apis().items() if api.form != "special"]
    dotted = [name.rpartition(".") for name in names if name.startswith(("nn.", "ops.", "mint.", "mnp."))]
    assert [f"{owner}.{name}" for owner, _, name in dotted if lookup.member(owner, name) != f"{owner}.{name}"] == []


def test_the_lists_of_changes_name_real_apis():
    assert [api for api in CHANGED_SINCE_1_6 if not lookup.kind(api)] == []


@pytest.mark.parametrize(
    "code",
    [
        "import mindspore.nn.layer.basic\nmindspore.nn.layer.basic.Dense(2, 3)",
        "from mindspore.nn.loss.loss import _Loss\n_Loss()",
        "from mindspore._checkparam import Validator, Rel\nValidator.check_int(1, 1, Rel.EQ)",
        "from mindspore.nn.transformer.loss import CrossEntropyLoss\nCrossEntropyLoss(parallel_config=1)(x, x, x)",
        "from mindspore.parallel.nn import Transformer\nTransformer(encoder_layers=2)",
        "import mindspore.dataset.vision.c_transforms as C\nC.Resize(3)",
        "from mindspore.ops import operations as P\nP.TensorAdd()(x, x)",
        "from mindspore.train.serialization import export\nexport",
        "from mindspore.compression.quant import QuantizationAwareTraining\nQuantizationAwareTraining()",
        "nn.ResizeBilinear(), nn.Conv2dBnAct, ops.Pack, ms.ms_function",
    ],
)
@pytest.mark.parametrize("version", [None, (1, 6), (2, 3)])
def test_old_and_private_names_draw_nothing_without_a_measured_version(code, version):
    assert faults(code, version) == []


@pytest.mark.parametrize(
    ("code", "version", "expected"),
    [
        ("nn.ResizeBilinear()", NEWEST, ["removed-api"]),
        ("nn.ResizeBilinear()", OLDEST, []),
        ("ms.dataset.vision.c_transforms", NEWEST, ["removed-api"]),
        ("ms.dataset.vision.c_transforms.Resize(3)", OLDEST, []),
        ("ms.mint", OLDEST, ["removed-api"]),
        ("nn.Module", None, ["removed-api"]),
        ("nn.Dense(2, 3, dtype=ms.float32)", None, []),
        ("nn.Dense(2, 3, dtype=ms.float32)", OLDEST, ["keyword"]),
        ("nn.Dense(2, 3, bias=False)", None, ["keyword"]),
        ("nn.Dense(2, 3, bias=False)", (1, 6), ["keyword"]),
        ("nn.BatchNorm3d(2, data_format='NCDHW')", None, ["keyword"]),
        ("nn.BatchNorm3d(2, data_format='NCDHW')", (1, 6), []),
        ("nn.SoftmaxCrossEntropyWithLogits(is_grad=False)", None, ["keyword"]),
        ("nn.SoftmaxCrossEntropyWithLogits(is_grad=False)", (0, 7), []),
        ("ms.mint.randint(0, 5, size=(2,))", NEWEST, ["keyword"]),
        ("ms.mint.randint(0, 5, size=(2,))", (2, 5), []),
        ("ops.Add()(x)", None, ["arity"]),
        ("ops.Add()(x, x, x)", None, ["arity"]),
        ("ops.ReduceMean()(x)", None, []),
        ("ops.Round()(x, 0)", NEWEST, []),
        ("ops.BinaryCrossEntropy()(x, x, None)", None, []),
        ("nn.BCELoss()(x, x, None)", None, ["arity"]),
    ],
)
def test_the_version_decides(code, version, expected):
    assert faults(code, version) == expected


def test_details_of_the_faults():
    keyword = check_call("nn.Dense", 2, ("bias",)).details
    assert keyword["keywords"] == ("bias",)
    assert set(keyword["accepted"]) - set(keyword["portable"]) == {"dtype", "in_channels", "out_channels"}
    assert check_call("nn.Dense", 1, ()).details["missing"] == ("out_channels",)
    assert check_invocation("nn.MSELoss", 3, ()).details == {"accepts": 2, "given": 3, "missing": ()}
    assert removed("nn.Sequential").details == {"exists_in": (), "suggestion": "nn.SequentialCell"}
