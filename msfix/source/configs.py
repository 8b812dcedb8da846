"""Parsing YAML and JSON configs, with nothing constructed but plain data."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from msfix.source.workspace import Workspace

MAX_CONFIG_BYTES = 1 << 20
MAX_VALUES = 50_000
MAX_NESTING = 50


class UnreadConfig(NamedTuple):
    reason: str


_TOO_MUCH = UnreadConfig(
    f"it is past the limit of {MAX_VALUES:,} values in {MAX_NESTING} levels; give sizes with --input"
)


def load_config(workspace: Workspace, path: str, language: str) -> list[Any] | UnreadConfig:
    """The file's documents."""
    key = (path, language)
    if key not in workspace.data:
        raw = workspace.read(path)
        workspace.data[key] = (
            UnreadConfig("it is missing, or no regular file") if raw is None else _parse(raw, language)
        )
    return workspace.data[key]  # type: ignore[return-value]


def _parse(raw: bytes, language: str) -> list[Any] | UnreadConfig:
    if len(raw) > MAX_CONFIG_BYTES:
        return UnreadConfig(f"it is larger than the limit of {MAX_CONFIG_BYTES >> 20} MiB; give sizes with --input")
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("gb18030", "replace")
    try:
        if language != "json":
            return _yaml_documents(text)
        documents = [json.loads(text)]
    except (ValueError, RecursionError, OverflowError) as error:
        return UnreadConfig(f"it is not valid {language.upper()}: {error!s:.80}")
    return documents if _is_small(documents) else _TOO_MUCH


def _yaml_documents(text: str) -> list[Any] | UnreadConfig:
    import yaml

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    # A value with any other tag is unknown, and nothing is constructed for it.
    loader.add_multi_constructor("", lambda *_: NotImplemented)
    try:
        return list(yaml.load_all(text, loader)) if _is_small_yaml(yaml.parse(text, loader)) else _TOO_MUCH
    except (yaml.YAMLError, LookupError, AttributeError) as error:  # the last two for a value unlike its tag
        mark = getattr(error, "problem_mark", None)
        return UnreadConfig("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else ""))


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
