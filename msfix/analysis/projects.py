"""Splitting the named files into projects, which share no imports and so are analysed apart."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msfix.analysis.hints import Hint
from msfix.analysis.parts import parts_of
from msfix.analysis.project import Project
from msfix.index.import_graph import ImportGraph
from msfix.source.discovery import is_source_name, project_top
from msfix.source.workspace import Workspace


def find_projects(
    paths: Sequence[Path], files: Sequence[Path], buffers: Mapping[str, bytes], hints: Sequence[Hint]
) -> list[Project]:
    """`files` are what `paths` stand for."""
    by_top: dict[str, list[str]] = {}
    tops: dict[str, str] = {}  # a hook names thousands of files in a few folders
    for path in map(os.path.realpath, paths):
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        tops[folder] = tops.get(folder) or str(project_top(Path(path)))
        by_top.setdefault(tops[folder], []).append(path)
    remaining = [str(file) for file in files]
    projects = []
    for top in sorted(by_top, key=len):
        workspace = Workspace(top, buffers)
        named = [file for file in remaining if workspace.contains(file)]
        remaining = [file for file in remaining if not workspace.contains(file)]
        starts = [path for others in by_top.values() for path in others if workspace.contains(path)]
        if named:
            projects += _split(
                workspace, starts, named, buffers, [hint for hint in hints if workspace.contains(hint.path)]
            )
    return projects


def _beside_and_above(workspace: Workspace, starts: list[str]) -> list[str]:
    folders = {folder for path in starts if path != workspace.top for folder in workspace.ancestors(path)}
    listed = (
        (folder, name) for folder in folders for name, is_folder in workspace.listing(folder).items() if not is_folder
    )
    found = (os.path.join(folder, name) for folder, name in listed if is_source_name(name))
    return sorted(path for path in found if not os.path.islink(path))


def _split(
    workspace: Workspace, starts: list[str], named: list[str], buffers: Mapping[str, bytes], hints: list[Hint]
) -> list[Project]:
    is_named = set(named)
    nearby = [path for path in _beside_and_above(workspace, starts) if path not in is_named]
    graph = ImportGraph(workspace, named + nearby)
    graph.add([*named, *nearby, *(hint.path for hint in hints)])
    relevant = graph.importers(graph.uses_mindspore)
    computing = graph.importers(graph.uses_tensors)
    evidence = graph.importers(named).intersection(nearby) & relevant
    imported = {path for found in graph.imports.values() for path in found}

    def is_script(path: str) -> bool:
        stands_alone = path not in imported and not workspace.is_package(os.path.dirname(path))
        return path in graph.has_main or stands_alone or path.endswith(".ipynb")

    projects = []
    for members in _components(graph, [*named, *sorted(evidence), *(hint.path for hint in hints)]):
        own = tuple(path for path in members if path in is_named)
        users = [path for path in members if path in relevant and (path in is_named or path in evidence)]
        if own:
            scripts = tuple(filter(is_script, users))
            projects.append(
                Project(
                    workspace.top,
                    own,
                    tuple(path for path in users if path in is_named),
                    scripts,
                    tuple(path for path in scripts if path not in computing),
                    tuple(path for path in users if path in evidence and not is_script(path)),
                    tuple(members),
                    tuple(path for path in graph.unscanned if _is_beside_or_above(path, own)),
                    tuple(hint for hint in hints if hint.path in members),
                    buffers,
                )
            )
    return [part for project in projects for part in parts_of(project, graph)]


def _components(graph: ImportGraph, starts: list[str]) -> list[list[str]]:
    """Groups of files that imports connect, counting only what `starts` reach."""
    links: dict[str, set[str]] = {}
    pending = list(starts)
    expanded = set()
    while pending:
        path = pending.pop()
        if path not in expanded:
            expanded.add(path)
            links.setdefault(path, set()).update(graph.imports[path])
            for other in graph.imports[path]:
                links.setdefault(other, set()).add(path)
                pending.append(other)
    groups = []
    for start in starts:
        members, pending = [], [start]
        while pending:
            path = pending.pop()
            if path in links:
                members.append(path)
                pending += links.pop(path)
        if members:
            groups.append(sorted(members))
    return groups


def _is_beside_or_above(path: str, files: Sequence[str]) -> bool:
    return any(file.startswith(os.path.join(os.path.dirname(path), "")) for file in files)
