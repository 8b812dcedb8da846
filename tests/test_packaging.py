"""msfix as a user installs it: outside the checkout, in a fresh environment, without MindSpore."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.command import write_files

ROOT = Path(__file__).parent.parent
PACKAGES = {"msfix": "msfix", "msfix_codemods": "codemods/msfix_codemods"}
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")

NET = """\
import numpy as np
from mindspore import Tensor, nn


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)
        self.head = nn.Dense(8 * 28 * 28, 10)

    def construct(self, x):
        x = self.conv(x)
        return self.head(x.view(x.shape[0], -1))


Net()(Tensor(np.ones((2, 3, 32, 32), np.float32)))
"""


def call(*command, status=0, cwd=None, stdin=b"", **variables):
    # Git's own variables are set when the tests run from a hook, and would point at the checkout.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, input=stdin, env=inherited | variables, capture_output=True, timeout=600)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed, so that what git ignores is missing as it would be from a clone."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("msfix", "codemods"):
        shutil.copytree(ROOT / name, copy / name)
    for file in filter(Path.is_file, ROOT.glob("*")):
        if file.name != ".git":
            shutil.copy(file, copy)
    call("git", "init", cwd=copy)
    call("git", "add", ".", cwd=copy)
    options = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    call("git", *options, "commit", "-m", "Test", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, repository)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=["wheel", "git"])
def scripts(request, repository, wheel, tmp_path_factory):
    """The scripts folder of an environment that holds msfix and a user's own `codemods` package."""
    venv = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    source = wheel if request.param == "wheel" else f"git+{repository.as_uri()}"
    call(*PIP, "--python", venv / "bin/python", "install", "--no-compile", source)
    (site,) = venv.glob("lib/*/site-packages")
    assert not (site / "codemods").exists() and not (site / "mindspore").exists()
    write_files(site, {"codemods/__init__.py": "raise SystemExit('the wrong codemods')"})
    return venv / "bin"


def test_the_wheel_holds_both_packages_with_their_data_and_nothing_else(repository, wheel):
    expected = {
        f"{package}/{file.relative_to(repository / folder).as_posix()}"
        for package, folder in PACKAGES.items()
        for file in (repository / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert "msfix/py.typed" in expected


@pytest.mark.parametrize("on_python_path", [False, True])
def test_the_main_job(scripts, tmp_path, on_python_path):
    write_files(tmp_path, {"src/net.py": NET, "codemods/__init__.py": "raise SystemExit('the wrong codemods')"})
    variables = {"PYTHONPATH": str(tmp_path)} if on_python_path else {}
    patch = call(scripts / "msfix", "--dry-run", "src", status=1, cwd=tmp_path, **variables)
    call("git", "apply", cwd=tmp_path, stdin=patch)
    fixed = (tmp_path / "src/net.py").read_text()
    assert "nn.Dense(8 * 32 * 32, 10)" in fixed and "nn.Flatten()" in fixed
    assert call(scripts / "msfix", "--dry-run", "src", cwd=tmp_path, **variables) == b""


def test_the_bot_and_the_server_are_installed(scripts, tmp_path):
    assert b"--forge" in call(scripts / "msfix-bot", "--help", cwd=tmp_path)
    assert b"language server" in call(scripts / "msfix-lsp", "--help", cwd=tmp_path)
