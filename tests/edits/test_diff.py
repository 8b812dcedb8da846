import os
import random
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msfix.edits.alignment import differences
from msfix.edits.diff import patch
from msfix.results import Change
from tests.command import write_files


def applied(folder, files, *options):
    """Check that git turns each `name: (before, after)` into `after`, and return the patch."""
    write_files(folder, {name: before for name, (before, _) in files.items()})
    text = patch([Change((folder / name).resolve(), *versions) for name, versions in files.items()], folder)
    done = subprocess.run(["git", "apply", *options], cwd=folder, input=text, capture_output=True)
    assert done.returncode == 0, done.stderr
    for name, (_, after) in files.items():
        assert (folder / name).read_bytes() == after
    return text


def changed_lines(text):
    return sum(line.startswith((b"+", b"-")) for line in text.split(b"\n")[2:])


def test_the_patch_as_a_user_sees_it(tmp_path):
    before = b"".join(b"%d\n" % number for number in range(1, 21))
    after = before.replace(b"\n2\n", b"\ntwo\n").replace(b"\n15\n", b"\n15\nmore\n")
    assert applied(tmp_path, {"src/net.py": (before, after), "same.py": (b"x\n", b"x\n")}) == (
        b"--- a/src/net.py\n+++ b/src/net.py\n@@ -1,5 +1,5 @@\n 1\n-2\n+two\n 3\n 4\n 5\n"
        b"@@ -13,6 +13,7 @@\n 13\n 14\n 15\n+more\n 16\n 17\n 18\n"
    )


@pytest.mark.parametrize(
    "before",
    [
        b"a\r\nx = 54\r\nb\r\n",
        b"a\rx = 54\rb\r",
        b"a\r\nx = 54\nb\rc\n",
        b"a\nx = 54",
        b"x = 54\nb",
        b"\xef\xbb\xbfx = 54\n",
        "# coding: gbk\nx = 54  # 分类层\n".encode("gbk"),
        "\f\ns = '\u2028'\nx = 54 \t\n\n\n".encode(),
        b"-- a/x\n++ 54\n@@ -1 +1 @@\n\\ No newline\n",
    ],
)
def test_bytes_survive(tmp_path, before):
    applied(tmp_path, {"net.py": (before, before.replace(b"54", b"112"))})


@pytest.mark.parametrize(("before", "after"), [(b"", b"a\n"), (b"a\n", b""), (b"a", b"a\n"), (b"a\n", b"a")])
def test_ends_of_files(tmp_path, before, after):
    applied(tmp_path, {"net.py": (before, after)})


NAMES = [
    "my net.py",
    "模型/网 络.py",
    'say "x".py',
    "it's.py",
    "a\tb.py",
    "a\nb c.py",
    "a\\b.py",
    "-x.py",
    " x ",
    "a/b.py",
]


@pytest.mark.parametrize("place", ["outside", ".", "src", "a", "b/src", "子 目录/x"])
@pytest.mark.parametrize("repeats_folder", [False, True])
def test_names_from_any_folder(tmp_path, place, repeats_folder):
    if place != "outside":
        subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    names = [f"{place}/net.py", "src/x.py"] * repeats_folder + [*NAMES, os.fsdecode(b"\xb2\xe3.py")]
    applied(tmp_path / place, dict.fromkeys(names, (b"x = 1\n", b"x = 2\n")))


def test_a_file_outside_the_folder(tmp_path):
    (tmp_path / "here").mkdir()
    applied(tmp_path / "here", {"../net.py": (b"1\n", b"2\n")}, "--unsafe-paths")


def test_random_edits_apply(tmp_path):
    chance = random.Random(0)
    lines = [b"a\n", b"b\n", b"\n", b"c\r\n", b"d\r", b"e"]
    files = {}
    for number in range(200):
        old = chance.choices(lines, k=chance.randrange(60))
        new = [chance.choice([b"", line * 2, *lines]) if chance.random() < 0.1 else line for line in old]
        files[f"{number}.py"] = b"".join(old), b"".join(new)
    applied(tmp_path, files)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("abcd", max_size=12), st.text("abce", max_size=12))
def test_short_alignments_are_minimal(old, new):
    common = [0] * (len(new) + 1)
    for item in old:
        above, common = common, [0]
        for at, other in enumerate(new):
            common.append(above[at] + 1 if item == other else max(above[at + 1], common[at]))
    assert sum(each.old_end - each.old_start for each in differences(old, new)) == len(old) - common[-1]


@pytest.mark.parametrize("period", [3, 150, 20_000])
@pytest.mark.parametrize("replacement", [b"new\n", b"line 1\n"])
def test_thousands_of_edits_in_a_long_repetitive_file(tmp_path, period, replacement):
    old = [b"line %d\n" % (number % period) for number in range(20_000)]
    edited = set(random.Random(0).sample(range(20_000), 4000))
    new = [replacement if number in edited else line for number, line in enumerate(old)]
    start = time.process_time()
    text = applied(tmp_path, {"net.py": (b"".join(old), b"".join(new))})
    assert time.process_time() - start < 5
    # Two lines for each edit is the least. A bounded search may miss that by a little.
    assert changed_lines(text) <= 2.5 * len(edited)
