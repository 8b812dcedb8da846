"""Which files the named paths stand for, and where their project ends."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path

from msfix.errors import MsfixError
from msfix.settings import Settings, readings
from msfix.source.ignore import Ignores
from msfix.source.workspace import Workspace

SUFFIXES = (".py", ".ipynb")

_VERSION_CONTROL = {".bzr", ".git", ".hg", ".svn"}
_ENVIRONMENTS = {".direnv", ".eggs", ".nox", ".pyenv", ".tox", ".venv", "__pypackages__", "site-packages", "venv"}
_CACHES = {".cache", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__", "kernel_meta"}
_SKIPPED = _VERSION_CONTROL | _ENVIRONMENTS | _CACHES | {".ipynb_checkpoints", "node_modules"}
# Projects also give these names to packages of their own: `dist` for distributed training, say.
_SKIPPED_UNLESS_PACKAGE = {"_build", "build", "dist"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


def discover(paths: Sequence[Path], settings: Settings, buffers: Mapping[str, bytes] | None = None) -> list[Path]:
    """The Python files and notebooks under `paths`, resolved and sorted. What is named is never excluded."""
    found: set[str] = set()
    workspace = Workspace("", buffers)
    for path in paths:
        try:
            mode = path.stat().st_mode
            real = path.resolve()
            if stat.S_ISREG(mode):
                found.add(str(real))
            elif stat.S_ISDIR(mode):
                found.update(_walk(real, _excludes_in(real, settings), workspace))
        except OSError as error:
            raise MsfixError(f"cannot read {path}: {error.strerror}") from None
    return sorted(map(Path, found), key=attrgetter("parts"))


def is_source_name(name: str) -> bool:
    """macOS keeps a file's metadata in `._name` on drives and in archives."""
    return name.endswith(SUFFIXES) and not name.startswith("._")


def project_top(path: Path) -> Path:
    """The highest folder whose files count as evidence about `path`."""
    real = Path(os.path.realpath(path))
    folder = real if os.path.isdir(real) else real.parent
    return repository_root(folder) or folder.parent.parent


def repository_root(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def _walk(top: Path, excludes: Ignores, workspace: Workspace) -> Iterator[str]:
    """Links are not followed: a target within the named paths is met under its own name, and no other is ours."""
    pending = [(str(top), excludes, _gitignores_above(top, workspace))]
    while pending:
        folder, excludes, gitignores = pending.pop()
        named = folder == str(top)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            if named:
                raise
            continue
        if not named and _is_generated(os.path.basename(folder), entries):
            continue
        if ".git" in entries:
            gitignores = _repository_excludes(Path(folder), workspace)
        if ".gitignore" in entries:
            gitignores = gitignores.extended(_gitignore_lines(Path(folder), workspace))
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder:
                wanted = name not in _SKIPPED
            else:
                wanted = is_source_name(name) and entry.is_file(follow_symlinks=False)
            if not wanted or any(each.matches(name, is_folder=is_folder) for each in (excludes, gitignores)):
                continue
            if is_folder:
                pending.append((entry.path, excludes.inside(name), gitignores.inside(name)))
            else:
                yield entry.path


def _is_generated(name: str, entries: dict[str, os.DirEntry[str]]) -> bool:
    is_build = name in _SKIPPED_UNLESS_PACKAGE and "__init__.py" not in entries
    return is_build or any(mark in entries for mark in _ENVIRONMENT_MARKS)


def _excludes_in(folder: Path, settings: Settings) -> Ignores:
    root = (settings.root or Path()).resolve()
    # "./legacy" is how a shell completes a path. In .gitignore syntax it would match nothing.
    patterns = (pattern for given in settings.exclude for pattern in readings(_as_file_name(given)))
    lines = [line[1:] if line.startswith("./") else line for line in patterns]
    above = next((each for each in (root, *root.parents) if folder.is_relative_to(each)), Path(folder.anchor))
    if above == root:
        excludes = Ignores().extended(lines)
    else:
        way_down = "".join(f"/{_literal(name)}" for name in root.parts[len(above.parts) :])
        excludes = Ignores().extended(_moved(line, way_down) for line in lines)
    for name in folder.relative_to(above).parts:
        excludes = excludes.inside(name)
    return excludes


def _as_file_name(text: str) -> str:
    """A locale that cannot spell a name lists it as the escapes of its bytes, which are nearly always UTF-8."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return os.fsdecode(text.encode(errors="surrogateescape"))
    return text


def _literal(name: str) -> str:
    return "".join("\\" + character for character in name)


def _moved(line: str, way_down: str) -> str:
    """The pattern as seen from a higher folder. One that matches at any depth does so outside its root too."""
    body = line.removeprefix("!")
    if body.startswith("**/") or "/" not in body.rstrip("/"):
        return line
    return f"{'!' * (body != line)}{way_down}/{body}"


def _gitignores_above(folder: Path, workspace: Workspace) -> Ignores:
    above = repository_root(folder) or folder
    gitignores = _repository_excludes(above, workspace)
    for name in folder.relative_to(above).parts:
        gitignores = gitignores.extended(_gitignore_lines(above, workspace)).inside(name)
        above /= name
    return gitignores


def _repository_excludes(root: Path, workspace: Workspace) -> Ignores:
    return Ignores().extended(_gitignore_lines(root, workspace, ".git/info/exclude"))


def _gitignore_lines(folder: Path, workspace: Workspace, name: str = ".gitignore") -> list[str]:
    raw = workspace.read(str(folder / name)) or b""
    return os.fsdecode(raw.removeprefix(b"\xef\xbb\xbf")).split("\n")
