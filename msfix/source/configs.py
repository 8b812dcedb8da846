"""Parsing YAML and JSON configs, with nothing constructed but plain data."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from msfix.source.workspace import Workspace

MAX_CONFIG_BYTES = 1 << 20
MAX_VALUES = 50_000
MAX_NESTING = 50


def load_config(workspace: Workspace, path: str, language: str) -> list[Any] | None:
    """The file's documents, or None if it cannot be read or is too large."""
    key = (path, language)
    if key not in workspace.data:
        raw = workspace.read(path)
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
    return documents if documents is not None and (language != "json" or _is_small(documents)) else None


def _yaml_documents(text: str) -> list[Any] | None:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        return list(yaml.load_all(text, loader)) if _is_small_yaml(yaml.parse(text, loader)) else None
    except (yaml.YAMLError, LookupError, AttributeError):  # PyYAML raises the last two for a value unlike its tag
        return None


def _is_small_yaml(events: Iterable[Any]) -> bool:
    """Counted as if every alias were written out, and before loading, which recurses in C and multiplies merges."""
    import yaml

    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    seen = 0
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            seen += sizes.get(event.anchor, MAX_VALUES + 1)  # one that is still open is a cycle
        elif isinstance(event, yaml.ScalarEvent):
            # A number in base 60, such as 1:30:00, takes quadratic time to load.
            sizes[event.anchor] = 1 + event.value.count(":") ** 2 // 1000
            seen += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            sizes.pop(event.anchor, None)
            opened.append((event.anchor, seen))
            seen += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = seen - before
        if seen > MAX_VALUES or len(opened) > MAX_NESTING:
            return False
    return True


def _is_small(documents: list[Any]) -> bool:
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
