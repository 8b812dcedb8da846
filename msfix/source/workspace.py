"""The files that one analysis can see, and how imports resolve among them. Paths are absolute strings."""

from __future__ import annotations

import copy
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msfix.source.checkpoints import Shapes, read_shapes
from msfix.source.file import MAX_FILE_BYTES, InvalidFile, SourceFile
from msfix.source.kept import made_from

MAX_NOTEBOOK_BYTES = 256 << 20
MAX_FOLDERS = 200


class Workspace:
    """Every read of the user's files goes through one. `buffers`, an editor's unsaved text, stand in for the disk."""

    def __init__(self, top: str, buffers: Mapping[str, bytes] | None = None) -> None:
        self.top = top
        self.buffers = buffers or {}
        self.data: dict[object, object] = {}  # parsed configs, shared between versions
        self.only_modules: frozenset[str] | None = None  # if set, an import of any other finds nothing known in it
        self._edited: dict[str, SourceFile] = {}
        self._read: dict[str, SourceFile | None] = {}
        self._buffer_names = {os.path.basename(path) for path in self.buffers}
        self._listings: dict[str, dict[str, bool]] = {}
        self._found: dict[tuple[object, ...], Any] = {}  # how names resolved
        self.witness: Callable[[str, str, object], None] = lambda method, path, answer: None
        """It is told all that the disk answers, which a cached result depends on."""

    def with_sources(self, sources: Mapping[str, SourceFile]) -> Workspace:
        """The same files, but for these edited versions."""
        other = copy.copy(self)
        other._edited = {**self._edited, **sources}
        return other

    def read(self, path: str) -> bytes | None:
        """None unless it is a regular file of reasonable size."""
        raw = self._bytes_of(path)
        self.witness("read", path, raw)
        return raw

    def _bytes_of(self, path: str) -> bytes | None:
        # Resolving every folder of every file would take longer than reading it.
        may_be_buffer = self.buffers and (os.path.basename(path) in self._buffer_names or os.path.islink(path))
        if may_be_buffer and (real := os.path.realpath(path)) in self.buffers:
            return self.buffers[real]
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size > size_limit(path):
                return None
            with open(path, "rb", buffering=0) as stream:
                return stream.read()
        except (OSError, ValueError):
            return None

    def checkpoint(self, path: str) -> Shapes:
        """The names and shapes in a checkpoint of the project. Empty if there is none to read."""
        key = ("checkpoint", path)
        if key not in self._found:
            self._found[key] = {}
            if os.path.isfile(path) and self.contains(os.path.realpath(path)):
                with suppress(OSError), open(path, "rb") as stream:
                    self._found[key] = read_shapes(stream, path)
            self.witness("checkpoint", path, self._found[key])
        return self._found[key]  # type: ignore[no-any-return]

    def parses(self, path: str) -> bool:
        """Whether all the code of a Python file or notebook can be read."""
        source = self.source(path)
        try:
            return source is not None and bool(source.tree) and not getattr(source, "cell_errors", None)
        except InvalidFile:
            return False

    def source(self, path: str) -> SourceFile | None:
        if path in self._edited:
            return self._edited[path]
        if path not in self._read:
            raw = self.read(path)
            self._read[path] = None if raw is None else made_from(path, raw, _opened)
        return self._read[path]

    def contains(self, path: str) -> bool:
        return path == self.top or path.startswith(self.top.rstrip(os.sep) + os.sep)

    def listing(self, folder: str) -> dict[str, bool]:
        """Name -> whether it is a folder."""
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    names = {
                        entry.name: os.path.isdir(entry) if entry.is_symlink() else entry.is_dir() for entry in entries
                    }
            except (OSError, ValueError):
                names = {}
            names.update({os.path.basename(path): False for path in self.buffers if os.path.dirname(path) == folder})
            self._listings[folder] = names
            self.witness("listing", folder, names)
        return self._listings[folder]

    def resolved(self, path: str) -> str:
        """Through any links."""
        real = os.path.realpath(path)
        self.witness("resolved", path, real)
        return real

    def _target(self, path: str) -> str:
        """A link's target, or else the path itself."""
        target = os.path.realpath(path) if os.path.islink(path) else path
        self.witness("_target", path, target)
        return target

    def files_below(self, top: str) -> Iterator[str]:
        """Nearest first, in at most `MAX_FOLDERS` folders."""
        folders = [top]
        for folder in folders:
            for name, is_folder in sorted(self.listing(folder).items()):
                path = os.path.join(folder, name)
                if not is_folder:
                    yield path
                elif len(folders) < MAX_FOLDERS and not name.startswith(".") and not os.path.islink(path):
                    folders.append(path)

    def find(self, folder: str, dotted: str) -> str | None:
        """The module file, `__init__.py` or namespace folder that a dotted name means below `folder`."""
        key = (folder, dotted)
        if key not in self._found:
            self._found[key] = self._find(folder, dotted)
        return self._found[key]  # type: ignore[no-any-return]

    def chain(self, folder: str, dotted: str) -> list[tuple[str, str]]:
        """The name and path of each package on the way to a module, and its own. Empty if it does not exist."""
        key = ("chain", folder, dotted)
        if key not in self._found:
            parts = dotted.split(".") if self.find(folder, dotted) is not None else []
            names = (".".join(parts[: end + 1]) for end in range(len(parts)))
            self._found[key] = [(name, path) for name in names if (path := self.find(folder, name)) is not None]
        return self._found[key]  # type: ignore[no-any-return]

    def base_on_path(self, dotted: str, importer: str, working_folder: str, sys_path: tuple[str, ...]) -> str | None:
        """`import_base`, for a `sys.path` whose entries may be relative or lead outside."""
        key = (dotted, importer, working_folder, sys_path)
        if key not in self._found:
            search = (os.path.normpath(os.path.join(working_folder, folder)) for folder in sys_path)
            self._found[key] = self.import_base(dotted, importer, list(filter(self.contains, search)))
        return self._found[key]  # type: ignore[no-any-return]

    def _find(self, folder: str, dotted: str) -> str | None:
        if not dotted:
            return os.path.join(folder, "__init__.py") if self.is_package(folder) else folder
        name, _, rest = dotted.partition(".")
        names = self.listing(folder)
        inner = os.path.join(folder, name)
        if not rest and name + ".py" in names and not (names.get(name) and self.is_package(inner)):
            return self._target(inner + ".py")
        return self.find(self._target(inner), rest) if names.get(name) else None

    def is_package(self, folder: str) -> bool:
        return "__init__.py" in self.listing(folder)

    def ancestors(self, path: str) -> list[str]:
        """The folders above a file, nearest first, up to the top."""
        key = (folder := os.path.dirname(path),)
        if key not in self._found:
            is_last = folder == self.top or not self.contains(folder) or os.path.dirname(folder) == folder
            self._found[key] = [folder] if is_last else [folder, *self.ancestors(folder)]
        return list(self._found[key])

    def import_base(
        self, dotted: str, importer: str, search: Sequence[str] = (), importer_folder: str = ""
    ) -> str | None:
        """The folder from which an absolute import resolves.

        After `search` (sys.path) come the importer's ancestors, since projects are run from their own root.
        """
        folders = self.ancestors(importer or os.path.join(importer_folder, ""))
        if self.is_package(folders[0]):
            folders.append(folders.pop(0))
        first = dotted.partition(".")[0]
        starts, matches = (first, first + ".py"), {}
        for folder in (*search, *folders):
            is_candidate = not self.listing(folder).keys().isdisjoint(starts)
            if is_candidate and (found := self.find(folder, dotted)) not in (None, importer):
                matches[folder] = found
        if not matches:
            return None
        modules = [folder for folder, found in matches.items() if found and found.endswith(".py")]
        if len(modules) > 1 and importer and modules[0] not in search:
            # Which one is meant depends on where it is run from, unless the importer is part of that very package.
            return next((folder for folder in modules if importer.startswith(os.path.join(folder, first, ""))), None)
        return next(iter(modules or matches))


def size_limit(path: str) -> int:
    """Most of a notebook is its plots."""
    return MAX_NOTEBOOK_BYTES if path.endswith(".ipynb") else MAX_FILE_BYTES


def package_folder(module_path: str) -> str | None:
    """The folder that holds a module's submodules, if it can have any."""
    if not module_path.endswith((".py", ".ipynb")):
        return module_path
    folder, name = os.path.split(module_path)
    return folder if name == "__init__.py" else None


def open_source(path: Path, raw: bytes) -> SourceFile:
    if path.suffix == ".ipynb":
        from msfix.source.notebook import Notebook

        return Notebook(path, raw)
    return SourceFile(path, raw)


def _opened(path: str, raw: bytes) -> SourceFile:
    return open_source(Path(path), raw)
