"""A throwaway Gitea on loopback."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.bot.support import Pull

_NOBODY = 65534
_SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[mailer]
ENABLED = false
[federation]
ENABLED = false
[actions]
ENABLED = false
"""


def eventually(attempt, seconds=90):
    """Gitea starts, and checks whether a request can be merged, in the background."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Gitea:
    def __init__(self, origin, tokens):
        self.origin = origin
        self.tokens = tokens
        self.serial = itertools.count()

    def call(self, method, path, data=None, user="owner"):
        request = urllib.request.Request(
            f"{self.origin}/api{path}",
            None if data is None else json.dumps(data).encode(),
            {"Authorization": f"token {self.tokens[user]}", "Content-Type": "application/json"},
            method=method,
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            text = reply.read().decode()
            return json.loads(text) if text and "json" in reply.headers.get("Content-Type", "") else text


@contextmanager
def running_gitea(program, parent):
    with tempfile.TemporaryDirectory(prefix="gitea-", dir=parent) as home:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        settings = Path(home, "custom/conf/app.ini")
        settings.parent.mkdir(parents=True)
        settings.write_text(_SETTINGS.format(port=port))
        how = {"cwd": home, "env": {"GITEA_WORK_DIR": home, "HOME": home, "PATH": os.environ["PATH"]}}
        if os.geteuid() == 0:
            # Gitea must not run as root, and another user may be unable to reach where it is installed.
            program = shutil.copy(program, home)
            for path in (home, *Path(home).rglob("*")):
                os.chown(path, _NOBODY, _NOBODY)
            how.update(user=_NOBODY, group=_NOBODY, extra_groups=[])

        def run(words):
            done = subprocess.run([program, *words.split()], capture_output=True, text=True, **how)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        def token(user, name, scopes):
            words = f"admin user generate-access-token --username {user} --token-name {name} --scopes {scopes} --raw"
            return run(words).split()[-1]

        run("migrate")
        for user in ("owner", "stranger"):
            account = f"--username {user} --email {user}@example.invalid"
            run(f"admin user create {account} --password not-a-secret --must-change-password=false")
        tokens = {
            "owner": token("owner", "all", "all"),
            "stranger": token("stranger", "all", "all"),
            "bot": token("owner", "bot", "write:repository"),
            "reader": token("owner", "reader", "read:repository"),
        }
        with open(Path(home, "web.log"), "wb") as log:
            server = subprocess.Popen([program, "web"], stdout=log, stderr=log, **how)
        try:
            gitea = Gitea(f"http://127.0.0.1:{port}", tokens)
            eventually(lambda: gitea.call("GET", "/healthz"))
            yield gitea
        finally:
            server.terminate()
            server.wait(60)


class GiteaRepository:
    """A new repository, with the methods of `FakeForge` that stand for what people do and see."""

    name = "gitea"
    options = ["--forge", "gitea"]

    def __init__(self, gitea, private=False):
        self.gitea = gitea
        self.token = gitea.tokens["bot"]
        self._name = f"net{next(gitea.serial)}"
        self._api = f"/v1/repos/owner/{self._name}"
        gitea.call("POST", "/v1/user/repos", {"name": self._name, "private": private})
        self.clone_url = f"{gitea.origin}/owner/{self._name}.git"
        self.push_url = self.clone_url.replace("://", f"://owner:{gitea.tokens['owner']}@")

    def wait_until_ready(self):
        """Until Gitea has digested the first push, the repository counts as empty and its requests give 404."""
        eventually(self.pulls, 20)

    def pulls(self):
        found = []
        for page in itertools.count(1):
            items = self.gitea.call("GET", f"{self._api}/pulls?state=all&page={page}")
            if not items:
                return sorted(found)
            found += [
                Pull(item["number"], "merged" if item["merged"] else item["state"], item["title"], item["body"])
                for item in items
                if item["user"]["login"] == "owner"
            ]

    def render(self, markdown):
        words = {"Text": markdown, "Mode": "comment", "Context": f"/owner/{self._name}"}
        return self.gitea.call("POST", f"{self._api}/markdown", words)

    def state(self, number):
        return self.gitea.call("GET", f"{self._api}/pulls/{number}")["state"]

    def close(self, number):
        self.edit(number, state="closed")

    def edit(self, number, **words):
        self.gitea.call("PATCH", f"{self._api}/pulls/{number}", words)

    def merge(self, number):
        eventually(lambda: self.gitea.call("POST", f"{self._api}/pulls/{number}/merge", {"Do": "merge"}))

    def open_from_fork(self, branch, body):
        fork = f"/v1/repos/stranger/{self._name}"
        try:
            self.gitea.call("GET", fork)
        except urllib.error.HTTPError:
            eventually(lambda: self.gitea.call("POST", f"{self._api}/forks", {}, "stranger"))
            file = {"content": "eA==", "new_branch": branch}
            self.gitea.call("POST", f"{fork}/contents/theirs.txt", file, "stranger")
        pull = {"title": "Theirs", "head": f"stranger:{branch}", "base": "main", "body": body}
        return self.gitea.call("POST", f"{self._api}/pulls", pull, "stranger")["number"]
