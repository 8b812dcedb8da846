"""The kinds of fault that hold whatever the shapes are."""

from __future__ import annotations

from collections.abc import Sequence

from msfix.catalogue.versions import Version
from msfix.shapes.faults import Basis, Fault


class WrongArity(Fault):
    kind = "arity"
    depends_on = Basis.CALLEE

    def __init__(self, message: str, *, given: int, accepts: int | None = None, missing: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.given = given
        self.accepts = accepts
        self.missing = missing


class UnknownKeyword(Fault):
    kind = "keyword"
    depends_on = Basis.CALLEE

    def __init__(
        self, message: str, *, keywords: tuple[str, ...], accepted: tuple[str, ...], portable: tuple[str, ...] = ()
    ) -> None:
        super().__init__(message)
        self.keywords = keywords
        self.accepted = accepted
        self.portable = portable  # those of `accepted` that are still free, on every release that may be the target


class SizeCalled(Fault):
    kind = "size-call"
    depends_on = Basis.RECEIVER


class MissingAttribute(Fault):
    kind = "missing-attribute"
    depends_on = Basis.ATTRIBUTES

    def __init__(self, message: str, *, name: str, present: tuple[str, ...]) -> None:
        super().__init__(message)
        self.name = name
        self.present = present


class RemovedApi(Fault):
    kind = "removed-api"
    depends_on = Basis.VERSION

    def __init__(self, message: str, *, exists_in: tuple[Version, ...], suggestion: str | None) -> None:
        super().__init__(message)
        self.exists_in = exists_in
        self.suggestion = suggestion
