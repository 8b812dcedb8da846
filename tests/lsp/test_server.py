"""The language server, through a protocol client and through Neovim."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import environment, run, write_files
from tests.lsp.client import Client

NET = """\
from mindspore import nn


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.name = "😀"; self.head = nn.Dense(12, 3)

    def construct(self, x):
        x = x * 2
        return self.head(x)
"""
TRAIN = "from mindspore import ops\nfrom net import Net\nNet()(ops.ones((2, 16)))\n"
RULE = """\
from pathlib import Path
from msfix.codemod import Diagnostic, rule
print("loading")
Path(__file__).with_name("ran").touch()
@rule(apis="nn.Dense")
def no_dense(event, trace):
    return Diagnostic(event.site, "no", "warning") if event.constructs else None
"""


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path.resolve(), {".git/HEAD": "", "net.py": NET, "train.py": TRAIN})


@pytest.fixture
def start(project):
    clients = []

    def opened(**options):
        clients.append(Client(project, **options))
        clients[-1].type(project / "net.py", NET)
        return clients[-1]

    yield opened
    assert [client.close() for client in clients] == [0] * len(clients)


def applied(text, edits):
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    units = "\n".encode("utf-16-le").join(lines)

    def offset(at):
        return sum(len(line) + 2 for line in lines[: at["line"]]) + 2 * at["character"]

    for edit in reversed(edits):
        start, end = (offset(edit["range"][side]) for side in ("start", "end"))
        units = units[:start] + edit["newText"].encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le")


@pytest.mark.parametrize(("encodings", "column"), [(None, 47), (["utf-8"], 49), (["utf-32"], 46)])
def test_a_diagnostic_has_the_clients_columns_and_its_trace(project, start, encodings, column):
    ((found,),) = start(encodings=encodings).published(project / "net.py")
    assert (found["code"], found["range"]["start"]) == ("dense-in-features", {"line": 6, "character": column})
    first = found["relatedInformation"][0]
    assert (first["location"]["uri"], first["message"]) == ((project / "train.py").as_uri(), "input (2, 16) float32")


def test_hints_and_hovers_show_the_shape(project, start):
    client = start()
    (hint,) = client.about("inlayHint", project / "net.py")
    assert (hint["label"], hint["position"]) == ("(2, 16) float32", {"line": 9, "character": 17})
    hover = client.about("hover", project / "net.py", position={"line": 9, "character": 8})["contents"]
    assert hover["kind"] == "plaintext" and "train.py:3  input (2, 16)" in hover["value"]


def test_a_hover_says_why_a_shape_is_unknown(project, start):
    client, text = start(), "import numpy as np\nfrom mindspore import nn\ny = nn.Dense(4, 2)(load())\n"
    client.type(project / "other.py", text)
    hover = client.about("hover", project / "other.py", position={"line": 2, "character": 0})["contents"]["value"]
    assert hover.startswith("(..., 2)") and "load" in hover


def test_actions_fix_and_suppress_without_touching_the_disk(project, start):
    client, path = start(), project / "net.py"
    texts = {title: applied(NET, edits) for title, edits in client.actions(path).items()}
    assert texts == {
        "msfix: in_channels = 16": NET.replace("12", "16"),
        "msfix: suppress dense-in-features here": NET.replace("12, 3)", "12, 3)  # msfix: ignore[dense-in-features]"),
        "msfix: fix all": NET.replace("12", "16"),
    }
    assert list(client.actions(path, only=["source.fixAll"])) == ["msfix: fix all"]
    for text in texts.values():
        client.type(path, text)
        assert client.published(path)[-1] == []
    assert sorted(each.name for each in project.iterdir()) == [".git", "net.py", "train.py"] and path.read_text() == NET


def test_an_unsafe_fix_is_marked_and_left_out_of_fix_all(project, start):
    client = start()
    client.type(project / "net.py", NET.replace("self.head(x)", "self.haed(x)"))
    assert [title for title in client.actions(project / "net.py") if "suppress" not in title] == [
        "msfix (unsafe): use head"
    ]


def test_it_follows_other_buffers_files_and_settings(project, start):
    client, path = start(), project / "net.py"
    client.type(project / "train.py", TRAIN.replace("16", "12"))
    assert client.published(path)[-1] == []
    client.tell("textDocument/didClose", textDocument={"uri": (project / "train.py").as_uri()})
    assert len(client.published(path)[-1]) == 1
    assert run(project, "--write-baseline", "known.txt").returncode == 0
    write_files(project, {"msfix.toml": 'baseline = "known.txt"'})
    client.tell("workspace/didChangeWatchedFiles", changes=[{"uri": (project / "msfix.toml").as_uri(), "type": 1}])
    assert client.published(path)[-1] == []


def test_half_typed_code_keeps_the_last_results_and_gets_no_edits(project, start):
    client, path = start(), project / "net.py"
    before = client.published(path)
    client.type(path, "def (\n" + NET)
    assert client.published(path) == before and client.actions(path) == {}


def test_only_the_last_of_a_burst_of_edits_matters(project, start):
    client, path = start(), project / "net.py"
    for width in range(100, 140):
        client.type(path, NET.replace("12", str(width)))
    published = client.published(path)
    assert len(published) < 20 and "139 features" in published[-1][0]["message"]


def test_bad_settings_are_shown_once(project, start):
    write_files(project, {"msfix.toml": "zzz = 1"})
    client = start()
    client.published(project / "net.py")
    client.type(project / "net.py", NET + "\n")
    assert client.published(project / "net.py") == []
    assert ["zzz" in each["params"]["message"] for each in client.notifications] == [True]


@pytest.mark.parametrize("is_allowed", [False, True])
def test_plugins_run_only_if_the_editor_allows_them(project, start, tmp_path_factory, is_allowed):
    files = {"team.py": RULE, "team-1.dist-info/entry_points.txt": "[msfix.codemods]\nteam = team\n"}
    site = write_files(tmp_path_factory.mktemp("site"), files)
    client = start(options={"allowPlugins": is_allowed}, PYTHONPATH=str(site))
    codes = {each["code"] for each in client.published(project / "net.py")[-1]}
    assert ("no-dense" in codes) == (site / "ran").exists() == is_allowed


def test_the_command_does_not_import_the_server(project):
    code = "import sys, msfix.cli, msfix.api; msfix.check(['.']); sys.exit('pygls' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=project).returncode == 0


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_the_manuals_set_up_works_in_neovim(project, tmp_path_factory):
    manual = (Path(__file__).parents[2] / "docs/editors.md").read_text(encoding="utf-8")
    script = (
        manual.partition("```lua\n")[2].partition("```")[0]
        + """
        vim.cmd("filetype on")
        vim.cmd("edit net.py")
        vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
        local found = vim.diagnostic.get(0)[1]
        vim.lsp.buf.code_action({ context = { only = { "source.fixAll" }, diagnostics = {} }, apply = true })
        vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end)
        io.stdout:write(vim.json.encode({ found.code, found.col, vim.fn.getline(7) }))
    """
    )
    home = write_files(tmp_path_factory.mktemp("home"), {"test.lua": script})
    command = ["nvim", "--clean", "--headless", "-l", home / "test.lua"]
    done = subprocess.run(command, cwd=project, env=environment(HOME=str(home)), capture_output=True, timeout=180)
    line = NET.split("\n")[6]
    assert json.loads(done.stdout) == ["dense-in-features", line.encode().index(b"12"), line.replace("12", "16")]
