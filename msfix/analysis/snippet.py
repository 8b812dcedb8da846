"""What the analysis makes of one piece of code, for testing shape functions."""

from __future__ import annotations

import ast
import os
from pathlib import Path
from typing import NamedTuple

import msfix.interpreter.language  # noqa: F401
from msfix.analysis.proofs import judge
from msfix.catalogue.versions import TARGET, Version
from msfix.domain.events import Root
from msfix.interpreter import dispatch
from msfix.interpreter.machine import Machine
from msfix.interpreter.modules import frame_of, new_module
from msfix.library.outside import Outside
from msfix.library.shape_calls import plain
from msfix.shapes.dims import Value
from msfix.shapes.faults import Fault
from msfix.source.file import SourceFile
from msfix.source.workspace import Workspace


class Outcome(NamedTuple):
    value: Value
    """Of the last line, which must be an expression."""
    apis: set[str]
    faults: list[Fault]


def evaluate(text: str, version: Version | None = None) -> Outcome:
    path = os.path.abspath("snippet.py")
    source, root = SourceFile(Path(path), text.encode()), Root("script", path, "")
    machine = Machine(Workspace(os.path.dirname(path)), Outside(), root, detailed=True)
    machine.steps = 100_000
    frame = frame_of(new_module(machine, path, "__main__", source))
    *statements, last = source.tree.body
    assert isinstance(last, ast.Expr)
    token = TARGET.set(version)
    try:
        dispatch.execute(frame, statements)
        value = plain(dispatch.evaluate(frame, last.value))
    finally:
        TARGET.reset(token)
    judge(root)
    return Outcome(value, {event.api for event in root.events}, [e.fault for e in root.events if e.fault and e.proven])
