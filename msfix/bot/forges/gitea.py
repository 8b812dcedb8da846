"""Gitea."""

from __future__ import annotations

from msfix.bot.forges.base import Forge, Json, Query, State
from msfix.bot.remote import Remote


class Gitea(Forge):
    name = "gitea"
    hosts = ("gitea.com", "codeberg.org")
    api_path = "/api/v1"

    @classmethod
    def api_url(cls, remote: Remote) -> str:
        sub_path = remote.path.split("/")[:-2] if remote.is_http else []
        return "/".join([remote.origin, *sub_path]) + cls.api_path

    def _query(self, branch: str, state: State) -> Query:
        # There is no filter on the head.
        return {"state": state, "limit": 50}

    def _is_from(self, item: Json, branch: str) -> bool:
        # Once the branch is deleted, `ref` becomes refs/pull/N/head and only `label` keeps its name.
        return item["head"]["label"] == branch and self._is_own(item)
