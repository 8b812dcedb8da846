"""What the bot needs from a forge, with the `/repos/OWNER/NAME/pulls` dialect that most of them speak."""

from __future__ import annotations

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, NamedTuple
from urllib.parse import quote

from msfix.bot.http import Client, ForgeError
from msfix.bot.remote import Remote
from msfix.bot.token import Token

Json = dict[str, Any]
Query = dict[str, str | int]
State = Literal["open", "closed"]


class Request(NamedTuple):
    """A pull or merge request."""

    number: int
    url: str
    title: str
    body: str
    base: str
    head_commit: str
    merged: bool


def still_draft(request: Request, title: str) -> str:
    """GitLab and Gitea keep a request's draft state in the start of its title."""
    prefix = re.match(r"(?i)\s*(?:(?:draft:|wip:|\[(?:draft|wip)\]|\(draft\))\s*)+", request.title)
    return f"{prefix[0].strip()} {title}" if prefix else title


class Forge(ABC):
    name: ClassVar[str]
    hosts: ClassVar[tuple[str, ...]]
    """Public hosts. A leading dot stands for any subdomain."""
    api_path: ClassVar[str]
    """Where an installation serves its API."""
    locks: ClassVar[bool] = False
    """An open request may be in a third state, `locked`, as during a merge."""

    def __init__(self, client: Client, repository: str) -> None:
        self.client = client
        self.repository = repository

    @classmethod
    def api_url(cls, remote: Remote) -> str:
        return remote.origin + cls.api_path

    @classmethod
    def repository_at(cls, remote: Remote, api_url: str) -> str:
        return "/".join(remote.path.split("/")[-2:])

    @classmethod
    def git_url(cls, url: str) -> str:
        """The spelling of an HTTP remote that the forge serves without a redirect."""
        return url

    @classmethod
    def headers(cls, token: Token) -> dict[str, str]:
        return {"Authorization": f"Bearer {token.secret}"}

    def git_user(self) -> str:
        """The user name that goes with the token as git's password."""
        return "oauth2"

    def find(self, branch: str, state: State) -> list[Request]:
        """Requests from this repository's own `branch`, newest first. Servers' filters are not relied on."""
        seen: dict[int, Json] = {}
        with self._expecting("a list of requests"):
            for query in self._queries(branch, state):
                seen |= self._listed(query)
            return [
                self._read(item)
                for _, item in sorted(seen.items(), reverse=True)
                if self._is_from(item, branch) and (item["state"] in ("open", "opened", "locked")) == (state == "open")
            ]

    def _listed(self, query: Query) -> dict[int, Json]:
        seen: dict[int, Json] = {}
        for page in itertools.count(1):
            reply = self.client.call("GET", self._collection, query={**query, "page": page})
            items = {self._number(item): item for item in reply}
            if items.keys() <= seen.keys():
                break
            seen |= items
        return seen

    def _queries(self, branch: str, state: State) -> list[Query]:
        locked = [{**self._query(branch, "closed"), "state": "locked"}] if self.locks and state == "open" else []
        return [self._query(branch, state), *locked]

    def create(self, branch: str, base: str, title: str, body: str) -> str:
        """Returns the new request's address."""
        reply = self.client.call("POST", self._collection, data=self._creation(branch, base, title, body))
        with self._expecting("the new request"):
            return self._address(reply)

    def update(self, request: Request, title: str, body: str) -> None:
        self.client.call("PATCH", self._member(request), data={"title": still_draft(request, title), "body": body})

    def close(self, request: Request, body: str) -> None:
        """Sets the body in the same call, so that no request is ever closed without saying by whom."""
        self.client.call("PATCH", self._member(request), data={"title": request.title, "body": body, "state": "closed"})

    @abstractmethod
    def _query(self, branch: str, state: State) -> Query: ...

    @property
    def _collection(self) -> str:
        return f"/repos/{quote(self.repository)}/pulls"

    def _member(self, request: Request) -> str:
        return f"{self._collection}/{request.number}"

    def _creation(self, branch: str, base: str, title: str, body: str) -> dict[str, str]:
        return {"title": title, "head": branch, "base": base, "body": body}

    def _number(self, item: Json) -> int:
        return int(item["number"])

    def _address(self, item: Json) -> str:
        return str(item.get("html_url") or item.get("web_url") or f"request {self._number(item)}")

    def _is_from(self, item: Json, branch: str) -> bool:
        return item["head"]["ref"] == branch and self._is_own(item)

    def _is_own(self, item: Json) -> bool:
        """A fork's branch can have the same name. A deleted fork leaves no repository at all."""
        head, base = (item[side].get("repo") or {} for side in ("head", "base"))
        if head.get("id") and base.get("id"):  # a repository may answer to several names
            return bool(head["id"] == base["id"])
        return str(head.get("full_name")).lower() in (self.repository.lower(), str(base.get("full_name", "")).lower())

    def _read(self, item: Json) -> Request:
        return Request(
            number=self._number(item),
            url=self._address(item),
            title=item["title"],
            body=item.get("body") or item.get("description") or "",
            base=item["base"]["ref"],
            head_commit=item["head"].get("sha") or "",
            merged=bool(item.get("merged_at")) or item["state"] == "merged",
        )

    @contextmanager
    def _expecting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ForgeError(f"the reply is not {what} as {self.name} sends it: check --forge and --api-url") from None
