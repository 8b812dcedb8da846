"""GitHub, Enterprise Cloud and Enterprise Server."""

from __future__ import annotations

from msfix.bot.forges.base import Forge, Query, State
from msfix.bot.remote import Remote


class GitHub(Forge):
    name = "github"
    hosts = ("github.com", ".ghe.com")
    api_path = "/api/v3"

    @classmethod
    def api_url(cls, remote: Remote) -> str:
        if remote.host == "github.com" or remote.host.endswith(".ghe.com"):
            return f"https://api.{remote.host}"
        return super().api_url(remote)

    def git_user(self) -> str:
        return "x-access-token"

    def _query(self, branch: str, state: State) -> Query:
        owner = self.repository.split("/")[0]
        return {"state": state, "head": f"{owner}:{branch}", "per_page": 100}
