"""Which files a file needs, not counting all else that its packages pass on. Like imports, it is read from text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from msfix.index.import_graph import ImportGraph, imported_names

_DEFINED = re.compile(r"\n(?:(?: {0,4}class|def) +(\w+)|(\w+) *[:=])")
_CODE = re.compile(r"\n[ \t]*(?:class|def) ")
_BASES = re.compile(r"class \w+\(([^)]*)")
_OWNERS = "(?:mindspore|ms|nn|ops|mint|Tensor|Parameter|Cell)"
_PATCH = re.compile(rf"\n {{0,8}}(?:setattr\({_OWNERS}[.,]|{_OWNERS}\.[\w.]+ = )")


class Needs:
    def __init__(self, graph: ImportGraph, paths: Iterable[str]) -> None:
        self._graph = graph
        self._definers: dict[str, list[str]] = {}
        self._bases: dict[str, set[str]] = {}  # with all that is imported under another name
        self._needs: dict[str, set[str]] = {}
        self._packages: set[str] = set()  # the `__init__.py` files that only pass names on
        self.patchers: list[str] = []
        """The files that seem to change MindSpore itself, which any other may count on."""
        for path in paths:
            text = "\n" + graph.text(path)
            if os.path.basename(path) == "__init__.py" and not _CODE.search(text):
                self._packages.add(path)
            for name in {definition or variable for definition, variable in _DEFINED.findall(text)}:
                self._definers.setdefault(name, []).append(path)
            renamed = (before.rpartition(" ")[2] for before in text.split(" as ")[:-1])
            self._bases[path] = {*re.findall(r"\w+", " ".join(_BASES.findall(text))), *renamed}
            self.patchers += [path] * bool(_PATCH.search(text))

    def closure(self, paths: Iterable[str]) -> set[str]:
        found, pending = set(), list(paths)
        while pending:
            path = pending.pop()
            if path not in found:
                found.add(path)
                if path not in self._needs:
                    self._needs[path] = set() if path in self._packages else set(self._needed_by(path))
                pending += self._needs[path]
        return found

    def bases_of(self, paths: Iterable[str], *, defined_in: set[str]) -> tuple[str, ...]:
        names = {name for path in paths for name in self._bases[path]}
        return tuple(sorted(name for name in names if not defined_in.isdisjoint(self._definers.get(name, ()))))

    def with_packages(self, paths: set[str]) -> set[str]:
        folders = {folder for path in paths for folder in self._graph.workspace.ancestors(path)}
        return paths | (self._graph.imports.keys() & {os.path.join(folder, "__init__.py") for folder in folders})

    def _needed_by(self, path: str) -> Iterator[str]:
        text = self._graph.text(path)
        loosely = "sys.path" in text
        for name in set(imported_names(text)):
            module, _, word = name.rpartition(".")
            chain = self._graph.resolve(name, path, loosely=loosely)
            if not chain and "." in name:  # a name in a module, or in a package's `__init__.py`
                chain = self._graph.resolve(module if module.strip(".") else f"{module}.", path, loosely=loosely)
            if chain and chain[-1] in self._packages:
                folder = os.path.dirname(chain[-1])
                words = _words_used(word, text) if word == os.path.basename(folder) else [word]
                definers = (each for used in set(words) for each in self._definers.get(used, ()))
                yield from (each for each in definers if each.startswith(folder + os.sep))
            else:
                yield from chain[-1:]


def _words_used(package: str, text: str) -> list[str]:
    """The names that a file may take from a package which it imports as a whole."""
    if f"{package} import *" in text or f"import {package} as " in text or f".{package} as " in text:
        return re.findall(r"\w+", text)
    return re.findall(rf"{re.escape(package)}\.(\w+)", text)
