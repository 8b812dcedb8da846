"""A way to repair a finding."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from msfix.edits.splices import Edit


@dataclass(frozen=True)
class Proposal:
    """One way to repair a finding. It is offered only if the re-check passes."""

    description: str
    edits: Sequence[Edit]
    unsafe: bool = False
    notes: tuple[str, ...] = ()
    claims: tuple[Hashable, ...] = ()
    """Two proposals that claim one thing, such as a new name, are made in different passes."""
