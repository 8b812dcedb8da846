"""Gitee's API v5."""

from __future__ import annotations

from msfix.bot.forges.base import Forge, Json, Query, State
from msfix.bot.http import ForgeError
from msfix.bot.stored import read_marker

GENERIC_LOGIN = "oauth2"


class Gitee(Forge):
    name = "gitee"
    hosts = ("gitee.com",)
    api_path = "/api/v5"

    def git_user(self) -> str:
        return account_login(self)

    def _query(self, branch: str, state: State) -> Query:
        return {"state": state, "head": branch, "per_page": 100}

    def _is_from(self, item: Json, branch: str) -> bool:
        if "repo" in item["head"]:
            return super()._is_from(item, branch)
        # Gitee's own client does not promise `head.repo`. Without it, only the marker tells a fork's request from ours.
        return item["head"]["ref"] == branch and read_marker(item.get("body") or "") is not None


def account_login(forge: Forge) -> str:
    """The login of the token's owner, or the generic name for a token that may not read its own profile."""
    try:
        account = forge.client.call("GET", "/user")
    except ForgeError as error:
        if error.status not in (401, 403, 404):
            raise
        account = None
    return str(account["login"]) if isinstance(account, dict) and "login" in account else GENERIC_LOGIN
