"""How a shape function says "this raises" or "I cannot tell"."""

from __future__ import annotations

from typing import Any

SHAPELESS = frozenset({"arity", "keyword", "conv-padding", "size-call", "missing-attribute", "removed-api"})
"""Kinds of fault that hold whatever the shapes are."""


class Undecided(Exception):
    """Too little is known, or the call is invalid in a way that no rule reports. The result is unknown."""


class Fault(Exception):
    """Proof that a call raises on MindSpore.

    `result` is what the analysis goes on with: the output that the author evidently meant, as far as that is
    known. `details` holds what a rule needs; docs/codemods.md lists it for each kind.
    """

    def __init__(self, kind: str, message: str, result: Any = None, **details: Any) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.result = result
        self.details = details
