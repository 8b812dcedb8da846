"""Hostile programs end quickly, in "unknown" or a clear refusal, and one file's trouble spares the rest."""

import json
import subprocess

import pytest

from tests.cli.programs import BROKEN, NEEDS_A_GUESS, REPAIRED
from tests.command import MSFIX, demo_files, environment, run, write_files

resource = pytest.importorskip("resource")

CPU_SECONDS = 40
MEMORY = 1 << 30
IMPORTS = "import os\nimport numpy as np\nimport yaml\nfrom mindspore import Tensor, nn, ops\n"
USE = "\nnn.Dense(4, 2)(Tensor(np.ones((2, 4), np.float32)))\n"
USE += "nn.Dense(4, 2)(x)\nnp.ones(x)\nprint(x == x, str(x), f'{x}')\n"
CELL = "class Net(nn.Cell):\n    def __init__(self):\n        super().__init__()\n        {}\n"
CELL += "    def construct(self, x):\n        {}\n"
DOUBLED = "x = (1, 2)\ny = (1, 2)\nfor _ in range(60):\n    x = (x, x)\n    y = (y, y)\n"
HOSTILE = {
    "huge-nested-list": "x = Tensor(np.array([[[[0] * 4] * 10000] * 10000] * 10000)).astype('float32')",
    "doubled-tuple": DOUBLED,
    "doubled-tuples-compared": DOUBLED + "z = x == y, x < y, x in [y], [x].index(y)",
    "doubled-tuple-as-key": DOUBLED + "z = {x: 1}[y], {x, y}",
    "doubled-tuple-as-argument": DOUBLED + "def f(a):\n    return a\nf(x), f(y), Tensor(x), ops.concat(x)",
    "doubled-tuples-joined": DOUBLED + "if os.path.exists('a'):\n    x = y",
    "endless-loop": "x = 0\nwhile True:\n    x += 1",
    "endless-growth": "x = [1]\nwhile True:\n    x = x + x",
    "loop-over-a-growing-list": "x = [1]\nfor item in x:\n    x.append(item)",
    "endless-generator": "def f():\n    while True:\n        yield 1\nx = list(f())",
    "endless-iterators": "import itertools as i\nx = list(i.count()), list(i.cycle([1])), list(i.repeat(1, 10**12))",
    "combinations": "import itertools\nx = list(itertools.product(range(1000), repeat=20))",
    "deep-recursion": "def f(n):\n    return f(n + 1)\nx = f(0)",
    "mutual-recursion": "def f(n):\n    return g(n) + g(n + 1)\ndef g(n):\n    return f(n) + f(n + 2)\nx = f(0)",
    "self-making-cell": CELL.format("self.a, self.b = Net(), Net()", "return self.a(self.b(x))") + "x = Net()(1)",
    "cell-that-calls-itself": CELL.format("self.a = self", "return self.a(x) + self(x)") + "x = Net()(1)",
    "power-tower": "x = 10**10**10",
    "big-numbers": "import math\nx = pow(10, 10**10), 1 << 10**12, math.factorial(10**9), round(5, -10**9), 2.0**1e9",
    "repeated-squaring": "x = 3\nfor _ in range(100):\n    x *= x",
    "huge-list": "x = [0] * 10**12",
    "huge-tuple": "x = 10**12 * (0,)",
    "long-range": "x = 0\nfor i in range(10**9):\n    x += i",
    "used-range": "r = range(10**9)\nx = list(r), sum(r), max(r), sorted(r), [i for i in r], [*r], set(r), 0.5 in r",
    "nested-ranges": "x = [[[i for i in range(999)] for j in range(999)] for k in range(999)]",
    "forty-ifs": "x = 0\n" + "".join(f"if os.path.exists('{i}'):\n    x += {2**i}\n" for i in range(40)),
    "forty-ifs-on-shapes": "x = ops.ones((2, 4))\n" + "if os.path.exists('a'):\n    x = ops.concat((x, x))\n" * 40,
    "long-expression": "x = " + " + ".join(["1"] * 10_000),
    "long-chain": "x = ops.ones((2, 4))" + ".abs()" * 900,
    "deep-brackets": "x = " + "(" * 5000 + "1" + ",)" * 5000,
    "growing-sys-path": "import sys\ndef f(n):\n    sys.path.insert(0, 'a')\n    import b\n"
    + "    return n and (f(n - 1), f(n - 1))\nx = f(13)",
    "huge-string": "x = 'a' * 10**12, b'a' * 10**12",
    "doubled-string": "x = 'ab'\nfor _ in range(60):\n    x = x + x",
    "doubled-f-string": "x = 'ab'\nfor _ in range(60):\n    x = f'{x}{x}'",
    "doubled-join": "x = 'ab'\nfor _ in range(60):\n    x = x.join([x, x])",
    "doubled-replace": "x = 'aa'\nfor _ in range(60):\n    x = x.replace('a', x)",
    "padded-string": "n = 10**11\nx = 'a'.ljust(n), 'a'.zfill(n), 'a'.center(n), '\\t'.expandtabs(2 * 10**9), bytes(n)",
    "wide-percent": "x = '%2000000000d' % 1, '%*d' % (2000000000, 1), '%.2000000000f' % 1.0",
    "wide-format": "x = '{:2000000000}'.format(1), f'{1:2000000000}', format(1, '2000000000')",
    "huge-shape": "x = Tensor(np.zeros((10**9, 10**9, 4), np.float32)).tile((10**9, 10**9, 1))",
    "huge-rank": "x = ops.ones((4,) * 19999)\nnp.ones(2).reshape((1,) * 10**9 + (2,))",
    "huge-split": "x = ops.ones((10**12, 4))\nops.split(x, 1), ops.unstack(x), list(x), x.chunk(10**12), x.tolist()",
    "many-layers": "x = nn.SequentialCell([nn.ReLU()] * 10**9), nn.LSTM(4, 4, 10**9)",
    "doubled-shape": "x = ops.ones((2, 4))\nfor _ in range(9000):\n    x = ops.concat((x, x))",
    "doubled-list": "import copy\nx = [1]\nfor _ in range(60):\n    x = [x, x]\ncopy.deepcopy(x), Tensor(x), os.f(x)",
    "deep-dict": "import copy\nx = {}\nfor _ in range(15000):\n    x = {'a': x}\ncopy.deepcopy(x), os.foo(x)",
    "cyclic-containers": "import copy\nx = [{}]\nx[0]['a'] = x\nx.append(x)\ncopy.deepcopy(x), Tensor(x), os.foo(x)",
    "diamond-classes": "class A0: pass\nclass B0: pass\n"
    + "".join(f"class A{i + 1}(A{i}, B{i}): pass\nclass B{i + 1}(A{i}, B{i}): pass\n" for i in range(60))
    + "x = A60().missing",
}
HOSTILE_YAML = {
    "aliases": "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
    "merges": "a0: &a0 {k: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60)),
    "wide-merges": "a0: &a0 {k: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [{f'*a{i},' * 50}]}}\n" for i in range(9)),
    "tagged-merges": "a0: &a0 {k: 1}\n"
    + "".join(f"a{i + 1}: &a{i + 1} {{!!merge m: [*a{i}, *a{i}]}}\n" for i in range(60)),
    "aliases-in-pairs": "a0: &a0 [1, 1]\nb: !!pairs\n" + "".join(f"- k: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
    "cycle": "a: &a [*a]",
    "deep-brackets": "a: " + "[" * 200_000,
    "deep-keys": "? " * 200_000 + "a",
    "bad-tags": "a: !!bool maybe",
    "bad-timestamp": "a: !!timestamp soon",
    "empty-integer": "a: !!int ''",
    "long-sexagesimal": "a: 1" + ":59" * 300_000,
    "python-tag": "a: !!python/object/apply:os.mkdir [effect]",
}
LOAD_YAML = "x = yaml.safe_load(open('config.yaml'))"


def _caps():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def capped(folder, files, *arguments):
    """The findings of a run under the caps, beside an ordinary broken file that must still be repaired."""
    write_files(folder, {**files, "ordinary.py": BROKEN})
    command = [MSFIX, "--output-format", "json", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, env=environment(), preexec_fn=_caps, timeout=600)
    assert done.returncode in (0, 1), (done.returncode, done.stderr.decode()[-500:])
    assert (folder / "ordinary.py").read_text() == REPAIRED
    return [finding for finding in json.loads(done.stdout)["findings"] if finding["path"] != "ordinary.py"]


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_program(tmp_path, name):
    text = IMPORTS + HOSTILE[name] + USE
    found = capped(tmp_path, {"main.py": text})
    assert [each["message"] for each in found if each["rule"] != "invalid-file"] == []
    assert not found or name in ("long-expression", "deep-brackets")
    assert (tmp_path / "main.py").read_text() == text


@pytest.mark.parametrize("name", HOSTILE_YAML)
def test_hostile_config(tmp_path, name):
    assert capped(tmp_path, {"main.py": IMPORTS + LOAD_YAML + USE, "config.yaml": HOSTILE_YAML[name]}) == []
    assert not (tmp_path / "effect").exists()


@pytest.mark.parametrize(
    "rest",
    [
        "base: &base {a: 1}\n" + "".join(f"stage{i}: {{<<: *base}}\n" for i in range(40)),
        "names:\n" + "- name\n" * 6000,
        "# <<<<<<<<<<<<<<<<<<<<<<<<<<<<<< model >>>\n",
    ],
    ids=["many-merges", "long-list", "arrows-in-a-comment"],
)
def test_a_large_harmless_config_is_still_evidence(tmp_path, rest):
    program = f"{IMPORTS}{LOAD_YAML}\nnn.Dense(4, 2)(ops.ones((2, x['width'])))\n"
    found = capped(tmp_path, {"main.py": program, "config.yaml": "width: 9\n" + rest})
    assert [each["rule"] for each in found] == ["dense-in-features"]


def test_import_cycles(tmp_path):
    files = {f"m{i}.py": f"{IMPORTS}from m{(i + 1) % 300} import *\nimport m{i}\nx = m{i}.x{USE}" for i in range(300)}
    assert capped(tmp_path, {**files, "main.py": f"{IMPORTS}from m0 import x{USE}"}) == []


@pytest.mark.parametrize("terms", [300, 2500, 10_000])
@pytest.mark.parametrize("operator", ["+", "*"])
def test_a_long_size_that_needs_a_fix(tmp_path, terms, operator):
    text = BROKEN.replace("Dense(12", "Dense(12" + f" {operator} 1" * terms)
    found = capped(tmp_path, {"main.py": text})
    after = (tmp_path / "main.py").read_text()
    if after != text:
        assert eval(after.partition("Dense(")[2].partition(",")[0]) == 16
    assert [each["rule"] for each in found] in (["dense-in-features"], ["invalid-file"], []), found
    assert found or terms > 300, "only a very long size may be unknown"


def test_a_long_argument_beside_an_added_one(tmp_path):
    found = capped(tmp_path, {"main.py": f"{IMPORTS}nn.Conv2d(3, 8{'+0' * 900}, 3, padding=1)\n"})
    assert [each["rule"] for each in found] == ["conv-padding-mode"]


def test_a_reshape_that_runs_thousands_of_times(tmp_path):
    body = "x = x.view(x.shape[0], -1)\n        return self.fc(x)"
    calls = "".join(f"net(ops.ones(({batch + 1}, 2, 2)))\n" for batch in range(8000))
    text = IMPORTS + CELL.format("self.fc = nn.Dense(4, 2)", body) + "net = Net()\n" + calls
    assert [each["rule"] for each in capped(tmp_path, {"main.py": text})] == ["view-before-dense"]


def test_analysed_code_has_no_effect(tmp_path):
    effects = (
        f"import os, pathlib, shutil, subprocess\nopen({str(tmp_path / 'written')!r}, 'w').write('x')\n"
        "pathlib.Path('touched').write_text('x')\nos.mkdir('made')\nos.system('touch spawned')\n"
        "subprocess.run(['touch', 'ran'])\nexec(\"os.mkdir('executed')\")\neval(\"os.mkdir('evaluated')\")\n"
        "__import__('helper')\nshutil.rmtree('kept')\nos.remove('kept/data.txt')\n"
    )
    shadows = ["helper", "yaml", "click", "libcst", "mindspore_helper", "sitecustomize", "conftest", "msfix_codemods"]
    files = {"main.py": IMPORTS + effects, "kept/data.txt": "data", **{f"{name}.py": effects for name in shadows}}
    files["team.egg-info/entry_points.txt"] = "[msfix.codemods]\nteam = helper\n"
    assert capped(tmp_path, files) == []
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert left == {*files, "ordinary.py", "kept", "team.egg-info"}


def many_projects(folder):
    files = {f"p{i}/{name}": text for i in range(3) for name, text in demo_files().items()}
    files.update({f"loose/{i}.py": [BROKEN, NEEDS_A_GUESS, REPAIRED, "def (:"][i % 4] for i in range(24)})
    return write_files(folder, files)


@pytest.mark.parametrize("output_format", ["full", "json"])
def test_two_jobs_print_what_one_does(tmp_path, output_format):
    many_projects(tmp_path)
    one, two = (run(tmp_path, "--dry-run", "--output-format", output_format, "--jobs", jobs) for jobs in (1, 2))
    assert (one.returncode, one.stdout, one.stderr) == (two.returncode, two.stdout, two.stderr)
    assert one.returncode == 1 and b"loose/20.py" in one.stdout and b"p2/" in one.stdout


TROUBLE = """\
import os
import signal

from msfix.codemod import rule


@rule(roles="dense")
def trouble(event, trace):
    if "# trouble" in event.site.source.text:
        {}
"""


@pytest.mark.parametrize(
    ("action", "jobs", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", 2, "the worker process died"),
        ("os._exit(0)", 2, "the worker process died"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("1 / 0", 2, "ZeroDivisionError"),
    ],
)
def test_trouble_in_one_file_is_named_and_the_rest_finish(tmp_path, action, jobs, message):
    files = {f"src/{i}.py": BROKEN for i in range(20)}
    write_files(tmp_path, {**files, "src/7x.py": REPAIRED + "# trouble\n", "plugin.py": TROUBLE.format(action)})
    done = run(tmp_path, "--plugin", "plugin.py", "--jobs", jobs, "src")
    errors = [line for line in done.stderr.decode().splitlines() if "internal error:" in line]
    assert done.returncode == 2 and len(errors) == 1
    assert "src/7x.py" in errors[0] and message in errors[0]
    assert {(tmp_path / name).read_text() for name in files} == {REPAIRED}


def test_a_crash_of_the_analysis_itself_is_named_and_the_rest_finish(tmp_path):
    plugin = "from msfix.library.registry import function\nfunction('np.faulty')(lambda: 1 / 0)\n"
    files = {"src/a.py": "import b\n" + BROKEN, "src/b.py": "", "src/c.py": f"import b\n{IMPORTS}np.faulty()\n"}
    write_files(tmp_path, {**files, "plugin.py": plugin})
    done = run(tmp_path, "--plugin", "plugin.py", "src")
    assert done.returncode == 2 and b"internal error: src/c.py: ZeroDivisionError" in done.stderr
    assert (tmp_path / "src/a.py").read_text() == "import b\n" + REPAIRED
