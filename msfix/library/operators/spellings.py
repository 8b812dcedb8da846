"""A short way to write many canonical names."""

from __future__ import annotations


def within(namespace: str, *names: str) -> str:
    """`within("ops", "sin cos")` is "ops.sin ops.cos"."""
    return " ".join([f"{namespace}.{name}" for name in " ".join(names).split()])
