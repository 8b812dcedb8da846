import os
import shutil
import socket
import tempfile

import pytest

from tests.bot.fake_forges import FAKES, Server
from tests.bot.real_gitea import GiteaRepository, running_gitea
from tests.bot.support import BROKEN, Project

# Read before any test changes it: Gitea outlives the test that starts it.
SYSTEM_TEMPORARY_FOLDER = tempfile.gettempdir()


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "MSFIX_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "TMPDIR"))
    yield
    assert not list((tmp_path / "TMPDIR").glob("msfix-bot-*")), "a worktree was left behind"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def checked(host, *arguments, **keywords):
        if host != "127.0.0.1":
            pytest.fail(f"a test tried to reach {host}")
        return look_up(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", checked)


@pytest.fixture(scope="session")
def gitea():
    program = shutil.which("gitea")
    if program is None:
        pytest.skip("gitea is not on PATH (conda-forge has it)")
    with running_gitea(program, SYSTEM_TEMPORARY_FOLDER) as server:
        yield server


@pytest.fixture
def forge(request, tmp_path):
    """A stand-in for GitHub, unless the test names its forges."""
    name = getattr(request, "param", "github")
    if name == "gitea":
        yield GiteaRepository(request.getfixturevalue("gitea"))
        return
    fake = FAKES[name](tmp_path / "forge")
    yield fake
    fake.stop()


@pytest.fixture
def elsewhere():
    """A server that must never hear from the bot."""
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def project(forge, tmp_path, monkeypatch, capfd):
    return Project(forge, tmp_path, monkeypatch, capfd, {"net.py": BROKEN})
