"""GitCode and AtomGit, API v5."""

from __future__ import annotations

from functools import cached_property

from msfix.bot.forges.base import Forge, Query, Request, State
from msfix.bot.forges.gitee import GENERIC_LOGIN, account_login
from msfix.bot.http import ForgeError
from msfix.bot.remote import Remote


class GitCode(Forge):
    name = "gitcode"
    hosts = ("gitcode.com", "atomgit.com")
    api_path = "/api/v5"
    locks = True

    @classmethod
    def api_url(cls, remote: Remote) -> str:
        return f"https://api.{remote.host}{cls.api_path}" if remote.host in cls.hosts else super().api_url(remote)

    def git_user(self) -> str:
        return self._login

    @cached_property
    def _login(self) -> str:
        return account_login(self)

    def close(self, request: Request, body: str) -> None:
        super().close(request, body)
        # The reply to an update need not show the state.
        with self._expecting("a request"):
            state = self.client.call("GET", self._member(request))["state"]
        if state in ("open", "opened"):
            raise ForgeError(f"the forge accepted the call to close {request.url}, but it is still open")

    def _query(self, branch: str, state: State) -> Query:
        # There is no filter on the head, and 50 calls a minute cannot list all that a large project has closed.
        own: Query = {"author": self._login} if state == "closed" and self._login != GENERIC_LOGIN else {}
        return {"state": state, "per_page": 100, **own}
