import os
import random
import subprocess
import time
from pathlib import Path

import pytest

from msfix.errors import MsfixError
from msfix.settings import Settings
from msfix.source.discovery import discover, project_top
from tests.command import write_files


def tree(folder, *names):
    return write_files(folder, dict.fromkeys(names, ""))


def found(folder, *paths, exclude=(), root=None):
    files = discover([folder / path for path in paths or ["."]], Settings(exclude=exclude, root=root or folder))
    return [file.relative_to(folder).as_posix() for file in files]


def test_files_are_sorted_absolute_and_unique(tmp_path, monkeypatch):
    monkeypatch.chdir(tree(tmp_path, "b.py", "a/模型 1.ipynb", "a/notes.txt", "folder.py/c.py"))
    files = discover([Path("b.py"), Path("."), Path("a/../a")], Settings())
    assert files == [tmp_path / name for name in ("a/模型 1.ipynb", "b.py", "folder.py/c.py")]


def test_what_is_named_is_taken(tmp_path):
    write_files(tree(tmp_path, ".git/HEAD", "script", "old/a.py", "build/b.py"), {".gitignore": "old\n"})
    assert found(tmp_path, "script", "old", "build", exclude=("script", "old")) == ["build/b.py", "old/a.py", "script"]


def test_generated_folders_are_skipped_but_packages_of_the_same_name_are_not(tmp_path):
    tree(tmp_path, "any/pyvenv.cfg", "any/a.py", "ms/conda-meta/history", "ms/a.py", ".git/a.py", "build/lib/a.py")
    tree(tmp_path, "src/.ipynb_checkpoints/a.ipynb", "src/__pycache__/a.py", "src/dist/__init__.py", "env/maze.py")
    assert found(tmp_path) == ["env/maze.py", "src/dist/__init__.py"]


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        (("old",), ["a.py", "src/a.py"]),
        (("/old/",), ["a.py", "src/a.py", "src/old/a.py"]),
        (("./old",), ["a.py", "src/a.py", "src/old/a.py"]),
        (("src/*.py",), ["a.py", "old/a.py", "src/old/a.py"]),
        (("*.py", "!src/**/a.py"), ["src/a.py", "src/old/a.py"]),
    ],
)
def test_exclude(tmp_path, exclude, left):
    assert found(tree(tmp_path, "a.py", "old/a.py", "src/a.py", "src/old/a.py"), exclude=exclude) == left


def test_exclude_is_relative_to_its_root_wherever_the_walk_starts(tmp_path):
    tree(tmp_path, "p[1]/src/a.py", "p[1]/src/b.py", "p[1]/src/c.py", "src/a.py", "src/b.py")
    options = {"exclude": ("src/a.py", "b.py"), "root": tmp_path / "p[1]"}
    assert found(tmp_path, "p[1]/src", **options) == ["p[1]/src/c.py"]
    assert found(tmp_path, **options) == ["p[1]/src/c.py", "src/a.py"]
    assert found(tmp_path, "src", **options) == ["src/a.py"]


def test_gitignores_count_from_the_repository_root_down(tmp_path):
    tree(tmp_path, "repo/.git/HEAD", "repo/src/a.py", "repo/src/b.py", "repo/src/sub/.git", "repo/src/sub/b.py")
    write_files(tmp_path, {".gitignore": "*.py\n", "repo/.gitignore": "\ufeffb.py\r\n"})
    assert found(tmp_path, "repo/src") == ["repo/src/a.py", "repo/src/sub/b.py"]


PATTERNS = [
    *("a", "b/", "/a", "a/b", "a/*", "a/**", "a/**/", "**/b", "a/**/x.py", "*/x.py", "**", "*", "*/", "/*", "/"),
    *("*.py", "x.py/", "/x.py", "?.py", "[xy].py", "[!x].py", "[^x].py", "[a-x].py", "x**y", "x.py  ", "# x.py", ""),
    *("\\#.py", "#.py", "\\!.py", "\\[x].py", "c\\ ", "c ", "层.py", "[", "b/**/b/**/y.py"),
]


def test_gitignore_agrees_with_git(tmp_path):
    folders = ["", "a/", "b/", "c /", "a/a/", "a/b/", "b/a/b/"]
    names = ["x.py", "y.py", "#.py", "!.py", "[x].py", "层层.py"]
    tree(tmp_path, *(folder + name for folder in folders for name in names))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    chance = random.Random(0)
    for _ in range(150):
        ignores = {
            f"{folder}.gitignore": "\n".join(chance.choice(["", "", "!"]) + p for p in chance.sample(PATTERNS, 3))
            for folder in ("", "a/", "b/a/")
        }
        write_files(tmp_path, ignores)
        command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
        listed = os.fsdecode(subprocess.check_output(command, cwd=tmp_path)).split("\0")
        assert set(found(tmp_path)) == {name for name in listed if name.endswith(".py")}, ignores


def test_a_pattern_cannot_take_exponential_time(tmp_path):
    name = "/".join(["a"] * 30 + ["a" * 200 + ".py"])
    write_files(tree(tmp_path, name), {".gitignore": "*a" * 30 + "b\n" + "**/a/" * 25 + "b\n"})
    assert found(tmp_path) == [name]


def test_links_loops_and_special_files(tmp_path):
    source = tree(tmp_path, "src/real.py", "outside/other.py") / "src"
    links = {"alias.py": "real.py", "out.py": "../outside/other.py", "out": "../outside", "up": ".", "gone.py": "x"}
    for name, target in {**links, "loop.py": "loop.py", "null.py": os.devnull}.items():
        (source / name).symlink_to(target)
    os.mkfifo(source / "pipe.py")
    os.mkfifo(source / ".gitignore")
    assert found(tmp_path, "src", "src/pipe.py") == ["src/real.py"]
    assert found(tmp_path, "src/alias.py", "src/out") == ["outside/other.py", "src/real.py"]


@pytest.mark.parametrize(("name", "cause"), [("nope", "No such file"), ("loop", "symbolic links")])
def test_a_path_that_is_not_there(tmp_path, name, cause):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(MsfixError, match=f"cannot read .*{name}: .*{cause}"):
        found(tmp_path, name)


def test_ten_thousand_files(tmp_path):
    tree(tmp_path, *(f"p{number // 100}/m{number // 10}/f{number}.py" for number in range(10_000)))
    write_files(tmp_path, {".gitignore": "".join(f"*.x{number}\nout{number}/\n" for number in range(100))})
    start = time.process_time()
    assert len(discover([tmp_path], Settings())) == 10_000
    assert time.process_time() - start < 3


def test_project_top(tmp_path):
    tree(tmp_path, "repo/.git", "repo/a/b/c/net.py", "x/y/z/src/net.py")
    assert project_top(tmp_path / "repo/a/b/c/net.py") == project_top(tmp_path / "repo") == tmp_path / "repo"
    for named in ("src", "src/net.py", "src/unsaved.py"):
        assert project_top(tmp_path / "x/y/z" / named) == tmp_path / "x/y"
