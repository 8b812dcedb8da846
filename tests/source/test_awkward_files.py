"""Files as people save them give the same findings, and the same fix with every other byte kept."""

import json
import re
import subprocess

import pytest

from tests.cli.programs import notebook
from tests.command import findings, run, write_files
from tests.programs import run_main

HEAD = "import numpy as np\nfrom mindspore import Tensor, nn\n\n"
NET = """
class Net({base}):
    def __init__(self):
        super().__init__()
        self.head = {dense}({width}, 3)

    def construct(self, x):
        x = x.view(x.shape[0], -1)
        return self.head(x)


out = Net()(Tensor(np.ones((2, 4, 2, 2), np.float32)))
"""
PROGRAMS = {
    "size": HEAD + "head = nn.Dense(3 * 4, 3)\nout = head(Tensor(np.ones((2, 16), np.float32)))\n",
    "flatten": HEAD + NET.format(base="nn.Cell", dense="nn.Dense", width=12),
    "flatten-import": "import numpy as np\nfrom mindspore import Tensor\nfrom mindspore.nn import Cell, Dense\n\n"
    + NET.format(base="Cell", dense="Dense", width=16),
    "added-argument": HEAD + "conv = nn.Conv2d(3, 8, 3, padding=1)\n",
    "added-argument-line": HEAD + "conv = nn.Conv2d(\n    3,\n    8,\n    3,\n    padding=1,\n)\n",
    "removed-argument": HEAD + "loss = nn.SoftmaxCrossEntropyWithLogits(is_grad=False, sparse=True)\n",
    "removed-argument-line": HEAD
    + "loss = nn.SoftmaxCrossEntropyWithLogits(\n    is_grad=False,\n    sparse=True,\n)\n",
    "loss-wrapper": HEAD
    + """
def main():
    loss = nn.SoftmaxCrossEntropyWithLogits()
    step = nn.WithLossCell(nn.Dense(4, 5), loss)
    out = step(Tensor(np.ones((2, 3, 4), np.float32)), Tensor(np.ones((2, 3, 5), np.float32)))


main()
""",
}
RULES = {
    "size": ["dense-in-features"],
    "flatten": ["dense-in-features", "view-before-dense"],
    "flatten-import": ["view-before-dense"],
    "added-argument": ["conv-padding-mode"],
    "added-argument-line": ["conv-padding-mode"],
    "removed-argument": ["extra-loss-argument"],
    "removed-argument-line": ["extra-loss-argument"],
    "loss-wrapper": ["logits-rank"],
}
EDITED_LINE = r"(?m)^( *)(?=head = |self\.head = |x = x\.view|x = self\.flatten|conv = |loss = nn|step = )"


def indented(unit):
    return lambda text: re.sub(r"(?m)^(?:    )+", lambda match: unit * (len(match[0]) // 4), text).encode()


def after_text(words):
    return lambda text: re.sub(EDITED_LINE + r"(?!self)", rf'\1print("{words}"); ', text)


# Each form commutes with fixing: the saved program must become the plain program's fix, saved in the same way.
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "bom-crlf-tabs": lambda text: b"\xef\xbb\xbf" + indented("\t")(text).replace(b"\n", b"\r\n"),
    "tabs": indented("\t"),
    "two-spaces": indented("  "),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
    "form-feeds": lambda text: text.replace("import numpy as np\n", "import numpy as np\n\f\n# a\fb\n\f").encode(),
    "unicode-line-separators": lambda text: ("# a\u2028b\x85c\x1cd\n" + text).encode(),
    "trailing-spaces": lambda text: re.sub(r"(?m)^(import numpy.*|out = .*|main\(\))$", r"\1 \t", text).encode(),
    "chinese-and-emoji": lambda text: after_text("形状🙂")(text).encode(),
    "gbk": lambda text: ("# -*- coding: gbk -*-\r\n" + after_text("乗形状")(text).replace("\n", "\r\n")).encode("gbk"),
    "latin-1": lambda text: ("# coding: latin-1\n" + after_text("größe")(text)).encode("latin-1"),
}


def fixed_by_patch(folder, files, **variables):
    """Each file's rules, and its bytes after `git apply`. Fixing in place must give the same, and be final."""
    patched, direct = (write_files(folder / name, files) for name in ("patched", "direct"))
    for each in (patched, direct):
        subprocess.run(["git", "init", "--quiet"], cwd=each, check=True)
    patch = run(patched, "--dry-run", **variables).stdout
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], cwd=patched, input=patch, check=True)
    done = run(direct, "--output-format", "json", **variables)
    assert done.returncode in (0, 1), done.stderr
    assert run(direct, "--dry-run", **variables).stdout == b""
    found = json.loads(done.stdout)["findings"]
    after = {name: (patched / name).read_bytes() for name in files}
    assert after == {name: (direct / name).read_bytes() for name in files}
    return {name: (sorted(each["rule"] for each in found if each["path"] == name), after[name]) for name in files}


def mixed_ends(text):
    return "".join(line + ("\r\n", "\n")[at % 2] for at, line in enumerate(text.splitlines())).encode()


def commented(text):
    """A comment after every bracket and comma of the lines that get edited."""
    numbers = iter(range(1000))

    def spread(line):
        return re.sub(r"[(,]", lambda match: f"{match[0]}  # 注{next(numbers)}, (x)\n{' ' * 12}", line[0])

    return re.sub(EDITED_LINE + r".*\)$", spread, text).encode()


def one_line_bodies(text):
    def joined(match):
        return ": " + "; ".join(line.strip() for line in match[1].splitlines()) + "\n"

    return re.sub(r"(?<=\)):\n((?: +(?!def )\S.*\n)+)", joined, text).encode()


LOOSE_FORMS = {"plain": str.encode, "mixed": mixed_ends, "comments": commented, "one-line": one_line_bodies}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    forms = {**FORMS, **LOOSE_FORMS}
    files = {f"{form}/{kind}/main.py": save(text) for form, save in forms.items() for kind, text in PROGRAMS.items()}
    fixed = fixed_by_patch(tmp_path_factory.mktemp("forms"), files)
    return {tuple(name.split("/")[:2]): result for name, result in fixed.items()}


@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize("form", FORMS)
def test_the_fix_is_the_plain_fix_in_the_same_form(results, form, kind):
    assert results[form, kind] == (RULES[kind], FORMS[form](results["plain", kind][1].decode()))


@pytest.mark.parametrize("kind", PROGRAMS)
def test_mixed_line_ends_stay_with_their_lines(results, kind):
    rules, after = results["mixed", kind]
    assert (rules, after.replace(b"\r\n", b"\n")) == results["plain", kind]
    kept = after.splitlines()
    remaining = iter(after.splitlines(True))
    assert all(line in remaining for line in mixed_ends(PROGRAMS[kind]).splitlines(True) if line.rstrip() in kept)


@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize("form", ["plain", "comments", "one-line"])
def test_the_fixed_program_keeps_its_comments_and_runs(results, tmp_path, form, kind):
    before, (rules, after) = LOOSE_FORMS[form](PROGRAMS[kind]), results[form, kind]
    assert rules == RULES[kind] and after != before
    assert sorted(re.findall(b"#.*", after)) == sorted(re.findall(b"#.*", before))
    done = run_main(write_files(tmp_path, {"main.py": after}))
    assert done.passed, done.stdout


@pytest.mark.parametrize(
    "variables",
    [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "gbk"}],
    ids=["utf-8", "ascii-locale", "gbk-console"],
)
def test_paths_and_locales(results, tmp_path, variables):
    save = FORMS["chinese-and-emoji"]
    names = {f"我的 项目/{kind} 网络.py": kind for kind in PROGRAMS}
    fixed = fixed_by_patch(tmp_path, {name: save(PROGRAMS[kind]) for name, kind in names.items()}, **variables)
    assert all(fixed[name][1] == results["chinese-and-emoji", kind][1] for name, kind in names.items())


def test_columns_count_characters(tmp_path):
    text = after_text("形状🙂")(PROGRAMS["size"])
    (finding,) = findings(write_files(tmp_path, {"main.py": text}))
    assert text.splitlines()[finding["line"] - 1][finding["column"] - 1 :].startswith(("nn.Dense(", "3 * 4"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (("print('形状')\n" + PROGRAMS["size"]).encode("gbk"), "coding: gbk"),
        (PROGRAMS["size"].encode("utf-16"), "save it as UTF-8"),
        ((PROGRAMS["size"] + "lazy lazy import os\n").encode(), "if the syntax is newer"),
    ],
    ids=["gbk-without-a-coding-line", "utf-16", "unknown-syntax"],
)
def test_an_unreadable_file_is_left_alone_with_the_cause(tmp_path, content, cause):
    done = run(write_files(tmp_path, {"main.py": content}), "--output-format", "concise")
    assert done.returncode == 1 and "invalid-file" in done.stderr.decode() and cause in done.stderr.decode()
    assert (tmp_path / "main.py").read_bytes() == content


NOTEBOOK_FORMS = {
    "crlf": FORMS["crlf"],
    "bom": FORMS["bom"],
    "no-final-newline": FORMS["no-final-newline"],
    "escaped-with-tabs": lambda text: json.dumps(json.loads(text), indent="\t").encode(),
    "minified": lambda text: json.dumps(json.loads(text), separators=(",", ":"), ensure_ascii=False).encode(),
    "crlf-in-cells": lambda text: text.replace("\\n", "\\r\\n").encode(),
}


def test_notebooks(results, tmp_path):
    names = {f"{form} {kind}.ipynb": (save, kind) for form, save in NOTEBOOK_FORMS.items() for kind in PROGRAMS}
    cell = after_text("形状🙂")
    fixed = fixed_by_patch(
        tmp_path, {name: save(notebook(cell(PROGRAMS[kind]))) for name, (save, kind) in names.items()}
    )
    for name, (save, kind) in names.items():
        assert fixed[name] == (RULES[kind], save(notebook(results["chinese-and-emoji", kind][1].decode()))), name


CONFIG = "# 配置\nname: 网络\ndata:\n    width: 16  # 宽度\n"
CONFIGS = {
    "crlf": CONFIG.replace("\n", "\r\n").encode(),
    "cr": CONFIG.replace("\n", "\r").encode(),
    "mixed": mixed_ends(CONFIG),
    "bom": CONFIG.encode("utf-8-sig"),
    "gbk": CONFIG.encode("gbk"),
    "utf-16": CONFIG.encode("utf-16"),
    "emoji": CONFIG.replace("网络", "🙂").encode(),
    "no-final-newline": CONFIG.rstrip().encode(),
    "markers": f"%YAML 1.1\n---\n{CONFIG}...\n".encode(),
    "flow": b"{data: {width: 0x10}, day: 2024-01-02}",
    "merged": b"base: &base {width: 16}\ndata:\n  <<: *base\n",
}


def test_configs(tmp_path):
    program = PROGRAMS["size"].replace("(2, 16)", "(2, yaml.safe_load(open('配置 1.yaml'))['data']['width'])")
    files = {f"{form}/main.py": "import yaml\n" + program for form in CONFIGS}
    files.update({f"{form}/配置 1.yaml": content for form, content in CONFIGS.items()})
    fixed = fixed_by_patch(tmp_path, files)
    for form, content in CONFIGS.items():
        rules, after = fixed[f"{form}/main.py"]
        assert rules == ["dense-in-features"], form
        assert eval(re.search(rb"Dense\((.*), 3\)", after)[1]) == 16
        assert fixed[f"{form}/配置 1.yaml"] == ([], content)
