"""GitLab's API v4."""

from __future__ import annotations

from urllib.parse import quote, urlsplit

from msfix.bot.forges.base import Forge, Json, Query, Request, State, still_draft
from msfix.bot.remote import Remote
from msfix.bot.token import Token


class GitLab(Forge):
    name = "gitlab"
    hosts = ("gitlab.com",)
    api_path = "/api/v4"
    locks = True

    @classmethod
    def repository_at(cls, remote: Remote, api_url: str) -> str:
        """Groups nest, so only the API's address can tell an installation's sub-path from a group."""
        sub_path = urlsplit(api_url).path.removesuffix(cls.api_path).strip("/")
        return remote.path.removeprefix(f"{sub_path}/") if remote.is_http else remote.path

    @classmethod
    def git_url(cls, url: str) -> str:
        return url.removesuffix(".git") + ".git"

    @classmethod
    def headers(cls, token: Token) -> dict[str, str]:
        return {"PRIVATE-TOKEN": token.secret}

    def update(self, request: Request, title: str, body: str) -> None:
        self.client.call("PUT", self._member(request), data={"title": still_draft(request, title), "description": body})

    def close(self, request: Request, body: str) -> None:
        self.client.call("PUT", self._member(request), data={"description": body, "state_event": "close"})

    @property
    def _collection(self) -> str:
        return f"/projects/{quote(self.repository, safe='')}/merge_requests"

    def _query(self, branch: str, state: State) -> Query:
        return {"state": "opened" if state == "open" else state, "source_branch": branch, "per_page": 100}

    def _creation(self, branch: str, base: str, title: str, body: str) -> dict[str, str]:
        return {"source_branch": branch, "target_branch": base, "title": title, "description": body}

    def _number(self, item: Json) -> int:
        return int(item["iid"])

    def _is_from(self, item: Json, branch: str) -> bool:
        return bool(item["source_branch"] == branch and item["source_project_id"] == item["target_project_id"])

    def _read(self, item: Json) -> Request:
        return Request(
            number=self._number(item),
            url=self._address(item),
            title=item["title"],
            body=item.get("description") or "",
            base=item["target_branch"],
            head_commit=item.get("sha") or "",
            merged=item["state"] == "merged",
        )
