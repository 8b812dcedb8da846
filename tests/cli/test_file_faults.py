"""A hostile file system, through the installed command: nothing is lost, and no file is half written."""

import os
import resource
import signal
import subprocess

import pytest

from tests.cli.programs import BROKEN, FEED, NET, REPAIRED
from tests.command import MSFIX, environment, run, write_files

TWO = {"a.py": BROKEN, "b.py": BROKEN}
SABOTAGE = """\
import errno, os, signal

real, calls = os.{function}, []

def sabotaged(*arguments):
    calls.append(arguments)
    if len(calls) == {call}:
        {action}
    return real(*arguments)

os.{function} = sabotaged
"""


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path / "project", TWO)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def run_sabotaged(project, **how):
    hook = write_files(project.parent / "hook", {"sitecustomize.py": SABOTAGE.format(**how)})
    return run(project, "--no-cache", PYTHONPATH=str(hook))


def test_link_loops_are_passed_over_unless_named(project):
    links = {"self.py": "self.py", "ping": "pong", "pong": "ping", "here": ".", "up": "..", "gone.py": "nowhere.py"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    imports = "import self, gone, ping.x, here.here.here.b\n"
    write_files(project, {"a.py": BROKEN + imports})
    done = run(project)
    assert done.returncode == 0 and b"\n2 files: " in done.stderr
    assert [(project / name).read_text() for name in TWO] == [REPAIRED + imports, REPAIRED]
    named = run(project, "self.py")
    assert named.returncode == 2 and named.stderr.startswith(b"msfix: error: cannot read self.py: ")


@pytest.mark.parametrize(
    ("link", "target", "module"), [("net.py", "../shared/net.py", "net"), ("lib", "../shared", "lib.net")]
)
def test_a_link_out_of_the_named_paths_is_never_written_through(tmp_path, link, target, module):
    script = f"from {module} import Net\n{FEED}"
    write_files(tmp_path, {".git/HEAD": "", "shared/net.py": NET, "src/train.py": script})
    (tmp_path / "src" / link).symlink_to(target)
    done = run(tmp_path, "--unsafe-fixes", "src")
    assert done.returncode in (0, 1) and (tmp_path / "shared/net.py").read_text() == NET
    # The fix exists, so only the link held it back.
    assert run(tmp_path, "src", f"src/{link}").returncode == 0
    assert "Dense(16" in (tmp_path / "shared/net.py").read_text() and (tmp_path / "src" / link).is_symlink()


def test_a_read_only_file_stops_every_write_until_it_is_excluded(project):
    (project / "b.py").chmod(0o444)
    done = run(project)
    assert done.stderr.endswith(b"msfix: error: cannot write b.py: it is read-only; no file was changed\n")
    assert (done.returncode, contents(project)) == (2, TWO)
    assert run(project, "--dry-run").stdout.count(b"+++ ") == 2
    assert run(project, "--exclude", "b.py").returncode == 0
    assert contents(project) == {"a.py": REPAIRED, "b.py": BROKEN}


def test_a_disk_that_fills_at_the_second_file(project):
    done = run_sabotaged(project, function="fsync", call=3, action="raise OSError(errno.ENOSPC, 'No space left')")
    assert done.stderr.endswith(b"cannot write b.py: No space left; no file was changed\n")
    assert (done.returncode, contents(project)) == (2, TWO)


def test_a_write_that_the_system_cuts_short(project):
    before = contents(write_files(project, {"b.py": BROKEN + "# padding\n" * 1000}))
    done = subprocess.run(
        [MSFIX],
        cwd=project,
        capture_output=True,
        env=environment(PYTHONDONTWRITEBYTECODE="1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert done.stderr.endswith(b"cannot write b.py: File too large; no file was changed\n")
    assert (done.returncode, contents(project)) == (2, before)


@pytest.mark.parametrize(("function", "first"), [("fsync", BROKEN), ("replace", REPAIRED)], ids=["staging", "landing"])
def test_after_a_kill_in_mid_write_the_files_are_whole_and_the_next_run_finishes(project, function, first):
    done = run_sabotaged(project, function=function, call=2, action="os.kill(os.getpid(), signal.SIGKILL)")
    assert done.returncode == -signal.SIGKILL
    assert [(project / name).read_text() for name in TWO] == [first, BROKEN]
    assert run(project).returncode == 0
    assert [(project / name).read_text() for name in TWO] == [REPAIRED, REPAIRED]


def test_a_pipe_closed_on_both_streams_keeps_the_fixes_and_the_status(project):
    reader, writer = os.pipe()
    os.close(reader)
    for arguments, status in [(["--dry-run"], 1), (["--output-format", "json"], 0)]:
        done = subprocess.run([MSFIX, *arguments], cwd=project, stdout=writer, stderr=writer, env=environment())
        assert done.returncode == status
    os.close(writer)
    assert contents(project) == dict.fromkeys(TWO, REPAIRED)


@pytest.mark.parametrize(
    "locale",
    [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}],
    ids=["utf-8", "ascii"],
)
def test_spaces_and_chinese_in_paths_and_configs(tmp_path, locale):
    feed = FEED.replace("16", 'yaml.safe_load(open("config.yaml", encoding="utf-8"))["宽度"]')
    files = {
        "train.py": f"import yaml\nfrom src.net import Net\n{feed}",
        "config.yaml": "# 设置\n宽度: 16\n",
        "msfix.toml": '# 设置\nexclude = ["旧 版/"]\n',
        ".gitignore": "输出/\n",
        "src/net.py": "# 网络\n" + NET,
        **dict.fromkeys(["我的 脚本.py", "旧 版/a.py", "输出/a.py"], BROKEN),
    }
    project = write_files(tmp_path / "我的 项目", files)
    done = run(project, project, **locale)
    assert done.returncode == 0, done.stderr
    changed = {name for name, text in files.items() if (project / name).read_text(encoding="utf-8") != text}
    assert changed == {"src/net.py", "我的 脚本.py"}


def test_a_name_that_is_not_utf_8_in_every_format(tmp_path):
    (path,) = write_files(tmp_path, {os.fsdecode("网络.py".encode("gbk")): BROKEN}).iterdir()
    for name in ("full", "json", "sarif", "github", "gitlab"):
        assert run(tmp_path, "--dry-run", "--output-format", name).returncode == 1
    assert run(tmp_path).returncode == 0 and path.read_text() == REPAIRED
