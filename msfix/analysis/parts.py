"""Cutting a very large project into parts, which fit in memory and can run at the same time.

A library is connected mostly through the `__init__.py` files that pass on its names. A part follows only the names that
its files ask for, so it holds a small share of the library. The cut depends on the files alone, not on the cores.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

from msfix.analysis.project import Project
from msfix.index.import_graph import ImportGraph
from msfix.index.needs import Needs
from msfix.index.project import Elsewhere

WHOLE_BYTES = 8 << 20
"""About 200,000 lines. Up to this much named code, a project stays whole."""
PART_BYTES = 2 << 20
SCRIPT_BYTES = 2 * PART_BYTES
"""What the scripts of other folders may add to a part whose code they run."""


def parts_of(project: Project, graph: ImportGraph) -> list[Project]:
    if _size(project.named, graph) <= WHOLE_BYTES:
        return [project]
    needs = Needs(graph, project.files)
    starts = dict.fromkeys([*(hint.path for hint in project.hints), *project.scripts])
    reached = {path: needs.closure([path]) for path in starts}
    return [_part(project, named, reached, needs, graph) for named in _groups(project.named, graph)]


def _size(paths: Iterable[str], graph: ImportGraph) -> int:
    return sum(map(graph.sizes.__getitem__, paths))


def _groups(paths: Iterable[str], graph: ImportGraph) -> Iterator[list[str]]:
    """A folder's files stay together, unless they are too many for one part."""
    group: list[str] = []
    size = 0
    for _, members in groupby(sorted(paths, key=os.path.split), os.path.dirname):
        folder = list(members)
        for unit in [folder] if _size(folder, graph) <= PART_BYTES else ([path] for path in folder):
            if group and size + _size(unit, graph) > PART_BYTES:
                yield sorted(group)
                group, size = [], 0
            group += unit
            size += _size(unit, graph)
    yield sorted(group)


def _part(whole: Project, named: list[str], reached: dict[str, set[str]], needs: Needs, graph: ImportGraph) -> Project:
    own, hinted = set(named), {hint.path for hint in whole.hints}
    files = needs.closure([*named, *needs.patchers])
    starts, allowance = own.intersection(reached), SCRIPT_BYTES
    for path in sorted(reached.keys() - own, key=lambda path: (len(reached[path]), path)):
        if not own.isdisjoint(reached[path]) and (_size(reached[path] - files, graph) <= allowance or path in hinted):
            allowance -= _size(reached[path] - files, graph)
            files |= reached[path]
            starts.add(path)
    others = set(whole.files) - own - starts
    return whole._replace(
        named=tuple(named),
        analysed=tuple(path for path in whole.analysed if path in own),
        scripts=tuple(path for path in whole.scripts if path in starts),
        neighbours=(),
        files=tuple(sorted(needs.with_packages(files))),
        hints=tuple(hint for hint in whole.hints if hint.path in starts),
        elsewhere=Elsewhere(tuple(sorted(own & needs.closure(others))), needs.bases_of(others, defined_in=own)),
    )
