"""Keeping each project's report between runs, with all that the disk answered while it was made."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msfix import results
from msfix.analysis.project import Project
from msfix.results import Report, TypedShape
from msfix.source.workspace import Workspace

MAX_BYTES = 256 << 20
_SUFFIX = ".report"
_QUESTIONS = ("read", "listing", "checkpoint", "resolved", "_target")

Answers = dict[tuple[str, str], str]


def digest(answer: object) -> str:
    plain = sorted(answer.items()) if isinstance(answer, dict) else answer
    return hashlib.blake2b(
        b"=" + answer if isinstance(answer, bytes) else ascii(plain).encode(), digest_size=16
    ).hexdigest()


def code_digest(plugins: Iterable[Path], packages: Iterable[str]) -> str:
    """Of Python, msfix and the plugins. Installed code is told by its files' sizes and times, which is quicker."""
    modules = [sys.modules[name] for name in ("msfix", *packages)]
    places = (place for module in modules for place in getattr(module, "__path__", [module.__file__ or ""]))
    return digest([sys.version, [sorted(_stamps(place)) for place in places], [each.read_bytes() for each in plugins]])


def _stamps(path: str) -> Iterator[tuple[str, int, int]]:
    if not os.path.isdir(path):
        yield path, (status := os.stat(path)).st_size, status.st_mtime_ns
    elif not path.endswith("__pycache__"):
        yield from (stamp for name in os.listdir(path) for stamp in _stamps(os.path.join(path, name)))


class Entry:
    """The place of one project's report. A file that is damaged, or cannot be used, counts as absent."""

    def __init__(self, folder: Path, project: Project, context: object) -> None:
        self._file = folder / (digest([project._replace(buffers={}), context]) + _SUFFIX)
        self._answers: Answers = {}

    def witness(self, question: str, path: str, answer: object) -> None:
        found = digest(answer)
        if self._answers.setdefault((question, path), found) != found:
            self._answers[question, path] = "changed during the run"

    def load(self, workspace: Workspace) -> Report | None:
        with suppress(OSError, ValueError, TypeError, LookupError, RecursionError, zlib.error):
            answers, report = json.loads(zlib.decompress(self._file.read_bytes()))
            if all(name in _QUESTIONS and digest(getattr(workspace, name)(path)) == old for name, path, old in answers):
                os.utime(self._file)
                found = _decoded(report)
                return found if isinstance(found, Report) else None
        return None

    def store(self, report: Report) -> None:
        """In one rename, so that another run sees all of it or none."""
        answers = [[*question, answer] for question, answer in self._answers.items()]
        draft = self._file.with_suffix(f".{os.getpid()}{_SUFFIX}")
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(zlib.compress(json.dumps([answers, _encoded(report)]).encode(), 1))
            draft.replace(self._file)


def prune(folder: Path) -> None:
    """Down to `MAX_BYTES`, keeping the reports that were used last."""
    with suppress(OSError):
        files = [
            (each.stat().st_mtime, each.stat().st_size, each.path) for each in os.scandir(folder) if _is_ours(each.name)
        ]
        total = 0
        for _, size, path in sorted(files, reverse=True):
            total += max(size, 4096)
            if total > MAX_BYTES:
                os.unlink(path)


def _is_ours(name: str) -> bool:
    return name.endswith(_SUFFIX) and len(name.partition(".")[0]) == 32


def _encoded(value: Any) -> Any:
    """As `[kind, *parts]`."""
    if isinstance(value, TypedShape):
        return ["shape", str(value), value.dtype]
    if isinstance(value, Path | bytes):
        return ["path", str(value)] if isinstance(value, Path) else ["bytes", value.decode("latin-1")]
    if dataclasses.is_dataclass(value):
        return [type(value).__name__, *(_encoded(getattr(value, each.name)) for each in dataclasses.fields(value))]
    return [type(value).__name__, *map(_encoded, value)] if isinstance(value, tuple) else value


def _decoded(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, parts = value[0], list(map(_decoded, value[1:]))
    if kind == "shape":
        shape = TypedShape(parts[0])
        shape.dtype = parts[1]
        return shape
    if kind in ("path", "bytes", "tuple"):
        return Path(*parts) if kind == "path" else bytes(parts[0], "latin-1") if kind == "bytes" else tuple(parts)
    cls: Any = vars(results)[kind]
    if dataclasses.is_dataclass(cls) and isinstance(cls, type):
        return cls(**dict(zip((each.name for each in dataclasses.fields(cls)), parts, strict=True)))
    if not issubclass(cls, tuple):
        raise ValueError(kind)
    return cls(*parts)
