"""Loopback servers that speak git and the API of GitHub, GitLab, Gitee or GitCode, with each one's known traps."""

import base64
import json
import os
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, quote

from tests.bot.support import Pull, git

TOKEN = "s3cret-0123456789abcdef"


class Call(NamedTuple):
    method: str
    path: str
    headers: object


@dataclass
class Fault:
    """What to do instead of answering the next `times` calls that match."""

    method: str
    path: str
    status: int = 0
    """0 means no answer at all."""
    headers: dict = field(default_factory=dict)
    content: object = field(default_factory=lambda: {"message": "no"})
    times: int = 1
    take_effect: bool = False


class Server:
    """Records every call, and answers none."""

    def __init__(self):
        self.calls = []
        self.stopping = threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                owner.calls.append(Call(self.command, self.path, self.headers))
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if reply := owner.answer(self.command, self.path, self.headers, content):
                    status, headers, content = reply
                    content = content if isinstance(content, bytes) else json.dumps(content).encode()
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(content)}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_PATCH = do_PUT = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, method, target, headers, content):
        return 404, {}, {"message": "Not Found"}

    def stop(self):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()


class FakeForge(Server):
    token = TOKEN
    repository = "team/net"
    git_user = "oauth2"
    open_state = "open"
    default_state = "open"
    created_status = 201
    update_method = "PATCH"
    body_key = "body"
    body_limit = 65_536
    # Far below the real 100, so that a few requests make several pages.
    page_cap = 2

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.bare = folder / f"{self.repository}.git"
        self.bare.mkdir(parents=True)
        git(self.bare, "init", "--bare", "--initial-branch=main")
        self.clone_url = f"{self.origin}/{self.repository}.git"
        self.push_url = str(self.bare)
        self.options = ["--forge", self.name]
        self.faults = []
        self._pulls = []

    def wait_until_ready(self):
        """A stand-in knows of a push at once."""

    # What people do and see.

    def pulls(self):
        return [Pull(p["number"], p["state"], p["title"], p["body"]) for p in self._pulls if not p["fork"]]

    def close(self, number):
        self._pulls[number - 1]["state"] = "closed"

    def edit(self, number, **words):
        self._pulls[number - 1].update(words)

    def merge(self, number):
        git(self.bare, "update-ref", "refs/heads/main", self._pulls[number - 1]["head"])
        self._pulls[number - 1]["state"] = "merged"

    def open_from_fork(self, branch, body):
        return self.add(branch, body=body, fork=True)["number"]

    def state(self, number):
        return self._pulls[number - 1]["state"]

    def add(self, head, base="main", title="Something else", body="", fork=False, state="open"):
        pull = {"number": len(self._pulls) + 1, "head": head, "base": base, "fork": fork}
        pull |= {"title": title, "body": body, "state": state}
        self._pulls.append(pull)
        return pull

    def writes(self):
        return [c for c in self.calls if c.method != "GET" and "upload-pack" not in c.path]

    # HTTP.

    def answer(self, method, target, headers, content):
        fault = next((f for f in self.faults if f.times and f.method == method and f.path in target), None)
        if fault is None:
            return self._route(method, target, headers, content)
        fault.times -= 1
        if fault.take_effect:
            self._route(method, target, headers, content)
        if not fault.status:
            self.stopping.wait(30)
            return None
        return fault.status, fault.headers, fault.content

    def _route(self, method, target, headers, content):
        path, _, query = target.partition("?")
        if not path.startswith(self.api):
            return self._git(method, path, query, headers, content)
        if not self.authorised(headers):
            return 401, {}, {"message": "Bad credentials"}
        if content and headers["Content-Type"] != "application/json":
            return 415, {}, {"message": "not JSON"}
        data = json.loads(content or "{}")
        if len(data.get(self.body_key, "")) > self.body_limit or len(data.get("title", "")) > 255:
            return 422, {}, {"message": "too long"}
        path = path.removeprefix(self.api)
        member = next((p for p in self._pulls if path == f"{self.collection}/{p['number']}"), None)
        if (method, path) == ("GET", "/user"):
            return 200, {}, {"login": "robot"}
        if (method, path) == ("GET", self.collection):
            return 200, {}, self._list(dict(parse_qsl(query)))
        if (method, path) == ("POST", self.collection):
            return self._create(data)
        if member and method == "GET":
            return 200, {}, self.show(member)
        if member and method == self.update_method:
            member.update(title=data.get("title", member["title"]), body=data.get(self.body_key, member["body"]))
            if self.closes(data):
                member["state"] = "closed"
            return 200, {}, self.show_updated(member)
        return super().answer(method, target, headers, content)

    def _list(self, query):
        state = query.get("state", self.default_state)
        found = [p for p in reversed(self._pulls) if state in ("all", self.listed_state(p)) and self.passes(p, query)]
        size = min(int(query.get("per_page", 20)), self.page_cap)
        start = (int(query.get("page", 1)) - 1) * size
        return [self.show(pull) for pull in found[start : start + size]]

    def _create(self, data):
        head, base = self.branches(data)
        if not (self._commit(head) and self._commit(base)):
            return 404, {}, {"message": "no such branch"}
        if any((p["head"], p["base"], p["state"], p["fork"]) == (head, base, "open", False) for p in self._pulls):
            return self.duplicate
        return self.created_status, {}, self.show_created(self.add(head, base, data["title"], data[self.body_key]))

    def _commit(self, branch):
        ref = self.bare / "refs/heads" / branch
        return ref.read_text().strip() if ref.is_file() else None

    def _git(self, method, path, query, headers, content):
        wanted = "Basic " + base64.b64encode(f"{self.git_user}:{self.token}".encode()).decode()
        given = headers.get_all("Authorization", [])
        if given != [wanted] and (given or "receive-pack" in path + query):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "robot",
            "REQUEST_METHOD": method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=content, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200").split()[0]), headers, content

    # The dialect.

    @property
    def collection(self):
        return f"/repos/{self.repository}/pulls"

    def authorised(self, headers):
        return headers["Authorization"] == f"Bearer {self.token}"

    def listed_state(self, pull):
        return self.open_state if pull["state"] == "open" else pull["state"]

    def branches(self, data):
        return data["head"], data["base"]

    def closes(self, data):
        return data.get("state") == "closed"

    def show(self, pull):
        repository = "stranger/net" if pull["fork"] else self.repository
        return {
            "id": 9000 + pull["number"],
            "number": pull["number"],
            "html_url": f"{self.origin}/{self.repository}/pulls/{pull['number']}",
            "state": self.listed_state(pull),
            "title": pull["title"],
            "body": pull["body"] or None,
            "merged_at": "2026-01-01T00:00:00Z" if pull["state"] == "merged" else None,
            "head": {"ref": pull["head"], "sha": self._commit(pull["head"]), "repo": {"full_name": repository}},
            "base": {"ref": pull["base"]},
        }

    def show_created(self, pull):
        return self.show(pull)

    def show_updated(self, pull):
        return self.show(pull)


class GitHub(FakeForge):
    name = "github"
    api = "/api/v3"
    git_user = "x-access-token"
    duplicate = 422, {}, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists"}]}

    def listed_state(self, pull):
        return "open" if pull["state"] == "open" else "closed"

    def passes(self, pull, query):
        # A filter without an owner is ignored.
        label = f"{'stranger' if pull['fork'] else 'team'}:{pull['head']}"
        return ":" not in query.get("head", "") or query["head"] == label


class Gitee(FakeForge):
    name = "gitee"
    api = "/api/v5"
    git_user = "robot"
    duplicate = 400, {}, {"message": '已存在相同源分支、目标分支的 <a href="/pulls/1">Pull Request</a>'}

    def passes(self, pull, query):
        return query.get("head", pull["head"]).split(":")[-1] == pull["head"]


class GitCode(FakeForge):
    name = "gitcode"
    api = "/api/v5"
    git_user = "robot"
    default_state = "all"
    created_status = 200
    duplicate = 409, {}, {"error_code": 409, "error_code_name": "CONFLICT", "error_message": "conflict"}

    def passes(self, pull, query):
        return True

    def closes(self, data):
        return super().closes(data) and "title" in data

    def show_created(self, pull):
        reply = self.show(pull)
        reply.update(description=reply.pop("body"), state="opened")
        return reply

    def show_updated(self, pull):
        return {"title": pull["title"], "body": pull["body"]}


class GitLab(FakeForge):
    name = "gitlab"
    api = "/api/v4"
    repository = "team/vision/net"
    open_state = "opened"
    default_state = "all"
    update_method = "PUT"
    body_key = "description"
    body_limit = 1_000_000
    duplicate = 409, {}, {"message": ["Another open merge request already exists for this source branch: !1"]}

    @property
    def collection(self):
        return f"/projects/{quote(self.repository, safe='')}/merge_requests"

    def authorised(self, headers):
        return headers["PRIVATE-TOKEN"] == self.token

    def passes(self, pull, query):
        return query.get("source_branch", pull["head"]) == pull["head"]

    def branches(self, data):
        return data["source_branch"], data["target_branch"]

    def closes(self, data):
        return data.get("state_event") == "close"

    def show(self, pull):
        return {
            "id": 9000 + pull["number"],
            "iid": pull["number"],
            "web_url": f"{self.origin}/{self.repository}/-/merge_requests/{pull['number']}",
            "state": self.listed_state(pull),
            "title": pull["title"],
            "description": pull["body"] or None,
            "sha": self._commit(pull["head"]),
            "source_branch": pull["head"],
            "target_branch": pull["base"],
            "source_project_id": 8 if pull["fork"] else 7,
            "target_project_id": 7,
        }


FAKES = {fake.name: fake for fake in (GitHub, GitLab, Gitee, GitCode)}
