"""Dry runs, writes, `--verify`, and choosing what to report, through the installed command."""

import json
import subprocess

import pytest

from tests.cli.programs import BROKEN, NEEDS_A_GUESS, NET, PROJECT, REPAIRED, notebook
from tests.command import findings, run, write_files

LOG = "ValueError: For 'MatMul' the input dimensions must be equal, but got 'x1_col': 16 and 'x2_row': 12.\n"
UNKNOWN_INPUT = BROKEN.replace("np.ones((2, 16), np.float32)", 'np.load("x.npy")')


def places(folder, *arguments):
    return [(finding["path"], finding["rule"]) for finding in findings(folder, *arguments)]


def test_dry_run_prints_only_a_patch_that_git_applies(tmp_path):
    write_files(tmp_path, {"我的 网络.py": BROKEN})
    done = run(tmp_path, "--dry-run")
    assert done.returncode == 1 and (tmp_path / "我的 网络.py").read_text() == BROKEN
    shown = done.stderr.decode()
    assert shown.startswith("error[dense-in-features]: ") and "--> 我的 网络.py:7:30\n" in shown and "(2, 16)" in shown
    assert "\n1 file: 1 Dense or loss site checked, 0 unknown.\n" in shown and "\x1b" not in shown
    assert done.stdout.startswith(b"--- a/")
    subprocess.run(["git", "apply"], cwd=tmp_path, input=done.stdout, check=True)
    assert (tmp_path / "我的 网络.py").read_text() == REPAIRED


def test_a_run_that_fixes_everything_exits_zero_and_the_next_is_clean(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    done = run(tmp_path)
    assert done.returncode == 0 and (tmp_path / "net.py").read_text() == REPAIRED
    assert b"+        self.head = nn.Dense(16, 3)" in done.stdout and b"checkpoint" in done.stderr
    again = run(tmp_path)
    assert (again.returncode, again.stdout) == (0, b"") and again.stderr.startswith(b"No findings.\n")


def test_unsafe_fixes_are_offered_but_not_made_unasked(tmp_path):
    write_files(tmp_path, {"conv.py": NEEDS_A_GUESS, "net.py": BROKEN})
    done = run(tmp_path)
    assert done.returncode == 1 and b"1 unsafe fix is available with --unsafe-fixes" in done.stderr
    assert b"error[kernel-too-large]" in done.stderr and (tmp_path / "conv.py").read_text() == NEEDS_A_GUESS
    assert run(tmp_path, "--exit-zero").returncode == 0
    assert run(tmp_path, "--unsafe-fixes").returncode == 0 and '"same"' in (tmp_path / "conv.py").read_text()


def test_a_file_that_does_not_parse_is_a_finding_and_the_rest_are_fixed(tmp_path):
    write_files(tmp_path, {"bad.py": "def (:\n", "net.py": BROKEN})
    done = run(tmp_path, "--output-format", "concise")
    assert done.returncode == 1 and done.stderr.startswith(b"bad.py:1:5: error invalid-file ")
    assert (tmp_path / "net.py").read_text() == REPAIRED


def test_a_failed_write_is_an_error_and_nothing_is_called_fixed(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN}).joinpath("net.py").chmod(0o444)
    done = run(tmp_path, "--output-format", "json", "--exit-zero")
    assert done.returncode == 2 and b"read-only" in done.stderr.splitlines()[-1]
    assert [finding["fixed"] for finding in json.loads(done.stdout)["findings"]] == [False]


def test_select_ignore_and_exclude(tmp_path):
    write_files(tmp_path, {"old/conv.py": NEEDS_A_GUESS, "net.py": BROKEN})
    dense, kernel = ("net.py", "dense-in-features"), ("old/conv.py", "kernel-too-large")
    assert places(tmp_path) == places(tmp_path, "--select", "kernel-too-large, dense-in-features") == [dense, kernel]
    assert places(tmp_path, "--select", "kernel-too-large") == [kernel]
    assert places(tmp_path, "--ignore", "kernel-too-large") == places(tmp_path, "--exclude", "./old/") == [dense]


def test_a_settings_file_steers_a_run_from_a_folder_below_it(tmp_path):
    settings = '[tool.msfix]\nunsafe-fixes = true\nexclude = ["src/old"]\n'
    write_files(tmp_path, {"pyproject.toml": settings, "src/conv.py": NEEDS_A_GUESS, "src/old/net.py": BROKEN})
    assert not run(tmp_path / "src", "--dry-run", "--no-unsafe-fixes").stdout
    assert run(tmp_path / "src").returncode == 0
    assert '"same"' in (tmp_path / "src/conv.py").read_text() and (tmp_path / "src/old/net.py").read_text() == BROKEN


def test_an_unknown_setting_is_an_error_with_a_suggestion(tmp_path):
    done = run(write_files(tmp_path, {"pyproject.toml": "[tool.msfix]\nexlude = []", "net.py": BROKEN}))
    assert done.stderr == b"msfix: error: pyproject.toml: unknown key `exlude`; did you mean `exclude`?\n"
    assert done.returncode == 2 and (tmp_path / "net.py").read_text() == BROKEN


def test_ignored_and_generated_files_are_skipped_unless_named(tmp_path):
    skipped = dict.fromkeys(["out/net.py", ".venv/net.py", "my-env/net.py", "build/lib/net.py"], BROKEN)
    write_files(tmp_path, {**skipped, ".gitignore": "out/\n", "my-env/pyvenv.cfg": "", "net.py": BROKEN})
    assert places(tmp_path) == [("net.py", "dense-in-features")]
    assert places(tmp_path, "out/net.py") == [("out/net.py", "dense-in-features")]


@pytest.mark.parametrize("setting", ['plugins = ["mark.py"]', 'verify = "touch ran"'])
def test_a_settings_file_cannot_run_code(tmp_path, setting):
    write_files(tmp_path, {"msfix.toml": setting, "mark.py": "open('ran', 'w')", "net.py": BROKEN})
    done = run(tmp_path)
    assert done.returncode == 2 and b"run code" in done.stderr and not (tmp_path / "ran").exists()


def on_the_line(comment):
    return BROKEN.replace("Dense(12, 3)", f"Dense(12, 3)  {comment}")


@pytest.mark.parametrize(
    ("source", "silenced"),
    [
        (on_the_line("# msfix: ignore"), True),
        (on_the_line("# msfix: ignore[dense-in-features]"), True),
        (on_the_line("# 分类层 # msfix: ignore[logits-rank, dense-in-features]"), True),
        ("# msfix: ignore-file\n" + BROKEN, True),
        (BROKEN + "    # msfix: ignore-file[dense-in-features]\n", True),
        (on_the_line("# msfix: ignore[logits-rank]"), False),
        (on_the_line('; self.tag = "# msfix: ignore"'), False),
        ("# msfix: ignore\n" + BROKEN, False),
        ("# msfix: ignore-file[logits-rank]\n" + BROKEN, False),
        ('"""\n# msfix: ignore-file\n"""\n' + BROKEN, False),
    ],
    ids=range(10),
)
def test_a_silenced_finding_is_neither_shown_nor_fixed(tmp_path, source, silenced):
    write_files(tmp_path, {"net.py": source})
    done = run(tmp_path)
    assert (b"dense-in-features" not in done.stderr) == silenced
    assert ((tmp_path / "net.py").read_text() == source) == silenced


def test_a_silenced_line_leaves_its_neighbours_to_be_fixed(tmp_path):
    silenced = on_the_line("# msfix: ignore[dense-in-features]")
    second = BROKEN.replace("Net", "Other")
    write_files(tmp_path, {"net.py": silenced + second, "a.ipynb": notebook("%pwd\n", silenced, second)})
    assert run(tmp_path).returncode == 0
    second = second.replace("Dense(12", "Dense(16")
    assert (tmp_path / "net.py").read_text() == silenced + second
    assert (tmp_path / "a.ipynb").read_text() == notebook("%pwd\n", silenced, second)


def test_verify_sees_the_fix_and_keeps_stdout_clean(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    done = run(tmp_path, "--verify", "grep 'Dense(16' net.py", "--output-format", "json")
    assert done.returncode == 0 and json.loads(done.stdout)["summary"]["written"]
    assert b"the command passed" in done.stderr and (tmp_path / "net.py").read_text() == REPAIRED


@pytest.mark.parametrize(
    ("command", "reason"),
    [("exit 3", b"exit status 3"), ("sleep 60", b"timed out"), ("kill -TERM $PPID; sleep 60", b"interrupted")],
)
def test_a_verify_that_does_not_pass_restores_every_file(tmp_path, command, reason):
    write_files(tmp_path, {"a.py": BROKEN, "b.py": BROKEN})
    done = run(tmp_path, "--verify", command, "--verify-timeout", "2")
    last = done.stderr.splitlines()[-1]
    assert (done.returncode, done.stdout) == (2, b"") and reason in last and b"every file was restored" in last
    assert b"Fixed" not in done.stderr and [path.read_text() for path in tmp_path.iterdir()] == [BROKEN, BROKEN]


def test_verify_is_not_run_with_nothing_to_write(tmp_path):
    write_files(tmp_path, {"net.py": REPAIRED})
    assert run(tmp_path, "--verify", "false").returncode == 0


def test_shapes_prints_layers_and_writes_nothing(tmp_path):
    write_files(tmp_path, {"net.py": BROKEN})
    done = run(tmp_path, "--shapes")
    assert done.returncode == 0 and b"Net" in done.stdout and b"(2, 16)" in done.stdout and b"(2, 3)" in done.stdout
    assert (tmp_path / "net.py").read_text() == BROKEN


def test_input_makes_an_unknown_site_known(tmp_path):
    write_files(tmp_path, {"src/net.py": NET})
    done = run(tmp_path, "src")
    assert done.returncode == 0 and b"0 Dense and loss sites checked, 1 unknown (--shapes says why)" in done.stderr
    assert places(tmp_path, "--input", "src.net:Net()=2,16", "src") == [("src/net.py", "dense-in-features")]
    assert b"--input" in run(tmp_path, "--shapes").stderr


def test_input_takes_several_shapes_and_unknown_sizes(tmp_path):
    write_files(tmp_path, {"net.py": NET.replace("(self, x)", "(self, mask, x)")})
    done = run(tmp_path, "--dry-run", "--input", "net:Net()=?,12;?,16")
    assert b"nn.Dense(16, 3)" in done.stdout and b"input  --input  (?, 16)\n" in done.stderr


def test_the_version_decides_what_is_removed(tmp_path):
    write_files(tmp_path, {"net.py": "from mindspore import ops\n\nops.ResizeBilinear((4, 4))\n"})
    old, new = (places(tmp_path, "--mindspore-version", version) for version in ("2.0", "2.10"))
    assert (old, new) == ([], [("net.py", "removed-api")])


@pytest.mark.parametrize(
    "log",
    [b"\xff\x00 epoch 1\r" + "损失\n".encode("gbk") + LOG.encode(), LOG.replace("\n", "\r\n").encode("utf-16")],
    ids=["noise", "utf-16"],
)
def test_a_log_is_read_from_stdin_or_a_file_in_any_encoding(tmp_path, log):
    write_files(tmp_path, {"net.py": UNKNOWN_INPUT, "crash.log": log})
    piped = run(tmp_path, "--dry-run", "--from-log", "-", stdin=log).stdout
    assert b"nn.Dense(16, 3)" in piped and piped == run(tmp_path, "--dry-run", "--from-log", "crash.log").stdout


def test_a_log_with_no_message_gets_an_answer(tmp_path):
    write_files(tmp_path, {"net.py": UNKNOWN_INPUT})
    done = run(tmp_path, "--from-log", "-", stdin=b"")
    assert done.stderr.startswith(b"msfix: note: ") and b"log" in done.stderr and not done.stdout


@pytest.mark.parametrize("encoding", ["ascii", "gbk", "latin-1"])
def test_the_locale_changes_messages_but_not_the_patch(tmp_path, encoding):
    write_files(tmp_path, {"网络.py": on_the_line("# 分类层 😀")})
    done = run(tmp_path, "--dry-run", PYTHONIOENCODING=encoding)
    assert done.stdout == run(tmp_path, "--dry-run").stdout
    assert "# 分类层 😀".encode(encoding, "backslashreplace") in done.stderr


def test_a_locale_that_cannot_spell_the_path(tmp_path):
    write_files(tmp_path, {"网络.py": on_the_line("# 分类层")})
    done = run(tmp_path, "--dry-run", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert done.returncode == 1 and done.stderr.isascii() and done.stdout == run(tmp_path, "--dry-run").stdout


def test_output_does_not_depend_on_jobs(tmp_path):
    write_files(tmp_path, {f"p{n}/{name}": text for n in range(4) for name, text in PROJECT.items()})
    alone, together = (run(tmp_path, "--dry-run", "--jobs", jobs) for jobs in (1, 2))
    assert (alone.stdout, alone.stderr) == (together.stdout, together.stderr) and b"Found 4 errors" in alone.stderr
