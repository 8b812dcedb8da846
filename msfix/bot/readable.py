"""Finds the files that have stopped parsing, since a fix that rests on one vanishes without having been made."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path

from msfix.bot.worktree import Worktree
from msfix.source.configs import MAX_CONFIG_BYTES
from msfix.source.discovery import SUFFIXES
from msfix.source.file import InvalidFile
from msfix.source.workspace import open_source

_CONFIG_SUFFIXES = (".yaml", ".yml", ".json")


def newly_unreadable(worktree: Worktree) -> Iterator[str]:
    """Since the bot's last commit, anywhere in the repository: shapes also come from outside the named paths."""
    for name, is_new in worktree.changed_since_tip():
        path = worktree.root / name
        if not os.path.isfile(path):
            continue
        # A new file that only looks like a config may be a template.
        is_config = name.endswith(_CONFIG_SUFFIXES) and not is_new and path.stat().st_size <= MAX_CONFIG_BYTES
        is_broken = (is_config or name.endswith(SUFFIXES)) and not _parses(path, path.read_bytes())
        if is_broken and (is_new or _parses(path, worktree.content_before_tip(name))):
            yield name


def _parses(path: Path, raw: bytes) -> bool:
    import yaml

    try:
        if path.suffix == ".json":
            json.loads(raw)
        elif path.suffix in _CONFIG_SUFFIXES:
            # Only the syntax: no alias is expanded, and comments in any encoding pass.
            list(yaml.parse(raw.decode("utf-8-sig", "replace"), yaml.SafeLoader))
        else:
            source = open_source(path, raw)
            return source.tree is not None and not getattr(source, "cell_errors", ())
    except (InvalidFile, ValueError, RecursionError, yaml.YAMLError):
        return False
    return True
