"""Other ways in which a project's scripts are run: its other configs, its shell scripts, an option's choices."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

from msfix.analysis.worlds import Seed
from msfix.domain.events import Root
from msfix.source.configs import load_config
from msfix.source.workspace import Workspace

MAX_VARIANTS = 40


def variants_of(script: Root, workspace: Workspace) -> list[Seed]:
    files = list(workspace.files_below(os.path.dirname(script.path)))
    name = os.path.basename(script.path)
    runs: list[tuple[tuple[str, ...], tuple[tuple[str, str], ...]]] = []
    for config in dict.fromkeys(script.configs):
        runs += [((), ((config, other),)) for other in files if other != config and _is_alike(workspace, config, other)]
    for path in files:
        if path.endswith(".sh"):
            runs += [(argv, ()) for argv in _command_lines(workspace.read(path) or b"", name)]
    runs += [((flag, str(choice)), ()) for flag, choices in script.choices.items() for choice in choices]
    unique = list(dict.fromkeys(runs))[:MAX_VARIANTS]
    return [Seed("variant", script.path, str(number), *run) for number, run in enumerate(unique)]


def _is_alike(workspace: Workspace, config: str, other: str) -> bool:
    """Whether the file could be read in the config's place: they share most of their keys."""
    language = "json" if config.endswith(".json") else "yaml"
    if not other.endswith((".json",) if language == "json" else (".yaml", ".yml")):
        return False
    loaded = (load_config(workspace, path, language) for path in (config, other))
    firsts: list[Any] = [each[0] if isinstance(each, list) and each else None for each in loaded]
    if not all(isinstance(first, dict) for first in firsts):
        return False
    return 2 * len(firsts[0].keys() & firsts[1].keys()) >= min(map(len, firsts))


def _command_lines(shell_script: bytes, name: str) -> Iterator[tuple[str, ...]]:
    text = re.sub(r"\\\r?\n", " ", shell_script.decode(errors="replace"))
    values = dict(re.findall(r"""^\s*(?:export\s+)?(\w+)=["']?([\w./-]+)["']?\s*$""", text, re.MULTILINE))
    for match in re.finditer(rf"""[\s/"']{re.escape(name)}["']?[ \t]+([^\n>|&;#]*)""", text):
        line = re.sub(r"\$\{?(\w+)\}?", lambda variable: values.get(variable[1], variable[0]), match[1])
        try:
            words = tuple(shlex.split(line))
        except ValueError:
            continue
        if words:
            yield words
