"""Parsing YAML and JSON configs, with nothing constructed but plain data."""

from __future__ import annotations

import json
from typing import Any

from msfix.source.workspace import Workspace, read_bytes

MAX_CONFIG_BYTES = 1 << 20
MAX_VALUES = 50_000
MAX_NESTING = 50


def load_config(workspace: Workspace, path: str, language: str) -> list[Any] | None:
    """The file's documents, or None if it cannot be read or is too large."""
    key = (path, language)
    if key not in workspace.data:
        raw = read_bytes(path)
        workspace.data[key] = None if raw is None or len(raw) > MAX_CONFIG_BYTES else _parse(raw, language)
    return workspace.data[key]  # type: ignore[return-value]


def _parse(raw: bytes, language: str) -> list[Any] | None:
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("gb18030", "replace")
    try:
        documents = [json.loads(text)] if language == "json" else _yaml_documents(text)
    except (ValueError, RecursionError, OverflowError):
        return None
    return documents if documents is not None and _is_small(documents) else None


def _yaml_documents(text: str) -> list[Any] | None:
    import yaml

    # The C parser recurses without a limit, and merge keys multiply while they load.
    if text.count("[") + text.count("{") + text.count("- ") > 5000 or text.count("<<") > 12:
        return None
    try:
        return list(yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.YAMLError:
        return None


def _is_small(documents: list[Any]) -> bool:
    """Counted as if every alias were written out."""
    level, seen = documents, 0
    for _ in range(MAX_NESTING):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        seen += sum(map(len, containers))
        if seen > MAX_VALUES:
            return False
        if not containers:
            return True
        level = [item for container in containers for item in container]
    return False
