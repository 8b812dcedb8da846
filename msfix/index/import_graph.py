"""Which files import which, from their text alone. It only decides what is analysed together, so it errs wide.

It cannot use syntax trees: it splits the work before the workers parse it, and must see into files that do not parse.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msfix.catalogue.lookup import MODULES
from msfix.source.file import InvalidFile
from msfix.source.kept import made_from
from msfix.source.workspace import Workspace

_NAMES = r"(\([^)]*\)|(?:[^\r\n#;\\]|\\\r?\n)*)"
_IMPORT = re.compile(rf"import\b[ \t]*{_NAMES}")
_FROM = re.compile(r"(?:^|[\s;:\ufeff])from[ \t]*([.\w]+)[ \t]*(?:\\\r?\n[ \t]*)?$")
_TENSOR_MODULES = re.compile(
    r"nn\b|ops\b|mint\b|Tensor\b|tensor\(|Dataset\(|mindspore(?:\.numpy| import (?:\*|.*numpy))|ms\.numpy"
)
_DOTTED = re.compile(r"[\w.]+")
_QUOTED = re.compile(r"""["']\.?([A-Za-z_][\w.]*)["']""")


class _Facts(NamedTuple):
    size: int
    names: set[str]
    uses_mindspore: bool
    uses_tensors: bool
    has_main: bool
    edits_path: bool


def _facts(_: str, code: bytes) -> _Facts:
    text = code.decode(errors="replace")
    names = {*imported_names(text), *(_QUOTED.findall(text) if "import_module" in text else ())}
    uses_mindspore = "mindspore" in text or "nn.Cell" in text
    uses_tensors = uses_mindspore and _TENSOR_MODULES.search(text) is not None
    return _Facts(len(code), names, uses_mindspore, uses_tensors, "__main__" in text, "sys.path" in text)


class ImportGraph:
    """Grows from the files that it is asked about."""

    def __init__(self, workspace: Workspace, known: Iterable[str]) -> None:
        self.workspace = workspace
        self.imports: dict[str, set[str]] = {}
        self.uses_mindspore: set[str] = set()
        self.uses_tensors: set[str] = set()
        self.sizes: dict[str, int] = {}
        self.has_main: set[str] = set()
        self.unscanned: list[str] = []  # too large or damaged, so they may import anything
        self._by_name: dict[str, list[str]] = {}
        self._resolved: dict[tuple[str, str], list[str]] = {}
        for path in known:
            stem = path.removesuffix(".py").removesuffix(os.sep + "__init__")
            self._by_name.setdefault(os.path.basename(stem), []).append(stem)

    def add(self, paths: Iterable[str]) -> None:
        pending = list(paths)
        while pending:
            path = pending.pop()
            if path not in self.imports:
                self.imports[path] = found = self._scan(path)
                pending += found

    def importers(self, targets: Iterable[str]) -> set[str]:
        """The targets, and every file that imports one of them through any number of others."""
        reverse: dict[str, list[str]] = {}
        for path, imported in self.imports.items():
            for other in imported:
                reverse.setdefault(other, []).append(path)
        found, pending = set(), list(targets)
        while pending:
            path = pending.pop()
            if path not in found:
                found.add(path)
                pending += reverse.get(path, ())
        return found

    def text(self, path: str) -> str:
        return self._code(path).decode(errors="replace")

    def _code(self, path: str) -> bytes:
        raw = self.workspace.read(path)
        if raw is not None and not path.endswith(".ipynb"):
            return raw
        with suppress(InvalidFile):
            if source := self.workspace.source(path):
                return source.text.encode(errors="replace")
        self.unscanned += [path] * (path not in self.unscanned)
        return b""

    def _scan(self, path: str) -> set[str]:
        facts = made_from(path, self._code(path), _facts)
        self.sizes[path] = facts.size
        self.uses_mindspore.update([path] * facts.uses_mindspore)
        self.uses_tensors.update([path] * facts.uses_tensors)
        self.has_main.update([path] * facts.has_main)
        return {file for name in facts.names for file in self.resolve(name, path, loosely=facts.edits_path)} - {path}

    def resolve(self, name: str, importer: str, *, loosely: bool) -> list[str]:
        """The project's files on the way to an imported name."""
        dotted, folder = name.lstrip("."), os.path.dirname(importer)
        if dotted != name:
            for _ in range(len(name) - len(dotted) - 1):
                folder = os.path.dirname(folder)
            return self._chain(folder, dotted)
        first = dotted.partition(".")[0]
        if first in MODULES:
            return []
        key = (folder, dotted)
        if key not in self._resolved:
            base = self.workspace.import_base(dotted, "", importer_folder=folder)
            self._resolved[key] = [] if base is None else self._chain(base, dotted)
        return self._resolved[key] or (self._nearest(dotted, importer) if loosely else [])

    def _chain(self, folder: str, dotted: str) -> list[str]:
        parts = dotted.split(".")
        found = (self.workspace.find(folder, ".".join(parts[:end])) for end in range(1, len(parts) + 1))
        return [path for path in found if path and path.endswith(".py") and self.workspace.contains(path)]

    def _nearest(self, dotted: str, importer: str) -> list[str]:
        """What an edit of `sys.path` most likely makes the name mean."""
        ending = os.sep + dotted.replace(".", os.sep)
        stems = [stem for stem in self._by_name.get(dotted.rpartition(".")[2], ()) if stem.endswith(ending)]
        if not stems:
            return []
        best = max(stems, key=lambda stem: len(os.path.commonpath([stem, importer])))
        return self._chain(best.removesuffix(ending) or os.sep, dotted)


def imported_names(text: str) -> Iterator[str]:
    for match in _IMPORT.finditer(text):
        start = match.start()
        before = text[max(text.rfind("\n", 0, max(start - 80, 0)), start - 300, 0) : start]
        names = _DOTTED.findall(match[1])[:200]
        if origin := _FROM.search(before, max(before.find("from") - 1, 0)) if "from" in before else None:
            module = origin[1]
            yield module
            if module.partition(".")[0] not in MODULES:
                yield from (module + "." * (module[-1] != ".") + name for name in names)
        elif before[-1:] in ("", " ", "\t", "\n", "\r", ";", ":", "\ufeff", "\f"):
            yield from names
