"""The kinds of fault that no shape function raises."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from msfix.catalogue.versions import Version
from msfix.domain.events import Event
from msfix.shapes.faults import Basis, Fault
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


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

    def __init__(self, message: str, *, name: str, present: tuple[str, ...], initialiser: Site | None = None) -> None:
        super().__init__(message)
        self.name = name
        self.present = present
        self.initialiser = initialiser  # a method that was evidently meant to be `__init__`


class RemovedApi(Fault):
    kind = "removed-api"
    depends_on = Basis.VERSION

    def __init__(self, message: str, *, exists_in: tuple[Version, ...], suggestion: str | None) -> None:
        super().__init__(message)
        self.exists_in = exists_in
        self.suggestion = suggestion


class NoMethod(Fault):
    """PyTorch has it."""

    kind = "no-method"
    depends_on = Basis.SHAPE | Basis.VERSION

    def __init__(self, message: str, *, name: str) -> None:
        super().__init__(message)
        self.name = name


class BadArgument(Fault):
    """`call` is given the argument. That is a layer's constructor, even if it fails only when the layer is called."""

    kind = "argument"

    def __init__(
        self,
        message: str,
        *,
        call: Event,
        key: int | str,
        reason: str,
        accepted: frozenset[str] = frozenset(),
        choices: tuple[str, ...] = (),
        is_late: bool = False,
    ) -> None:
        super().__init__(message)
        self.call = call
        self.key = key
        self.reason = reason
        self.accepted = accepted
        self.choices = choices
        self.is_late = is_late
        value, site, _ = call.argument(key)
        if site is not None and reason != "axis" and _is_spelled_out(site.node, reason):
            self.depends_on = Basis.CALLEE if not is_late else Basis.SHAPE
        elif value is None or value == "":
            self.depends_on = Basis.SHAPE | Basis.OPTIONS
        elif reason in ("zero", "minus-one", "negative", "other-word", "str", "bool"):
            self.depends_on = Basis.SHAPE | Basis.PROCESS  # a default that real callers replace


def _is_spelled_out(node: ast.expr, reason: str) -> bool:
    if type(node) is ast.BinOp:
        return type(node.op) is ast.Div and reason == "large-float"
    parts = (type(part) for part in ast.walk(node))
    return all(kind in (ast.Constant, ast.UnaryOp, ast.USub, ast.Tuple, ast.List, ast.Load) for kind in parts)


class DtypeRefused(Fault):
    """With `operand` as `wanted`, the call would work. `key` is the argument that holds it."""

    kind = "dtype"

    def __init__(
        self,
        message: str,
        *,
        key: int | str | None,
        operand: Tensor | None,
        wanted: str | None,
        is_about_precision: bool,
    ) -> None:
        super().__init__(message)
        self.key = key
        self.operand = operand
        self.wanted = wanted
        if is_about_precision:
            self.depends_on = Basis.SHAPE | Basis.PRECISION | Basis.PROCESS


class NoKernel(Fault):
    kind = "no-kernel"
    depends_on = Basis.SHAPE | Basis.PRECISION | Basis.PROCESS


class NotCallable(Fault):
    """`what` is "dtype", "module" or "attribute"."""

    kind = "not-callable"

    def __init__(self, message: str, *, what: str) -> None:
        super().__init__(message)
        self.what = what
        self.depends_on = Basis.SHAPE if what == "attribute" else Basis.CALLEE


class WrongCount(Fault):
    """A tuple is unpacked into another number of names, or used as one tensor."""

    kind = "tuple"


class AmbiguousTruth(Fault):
    kind = "condition"


class NoReturn(Fault):
    kind = "no-return"

    def __init__(self, message: str, *, call: Event) -> None:
        super().__init__(message)
        self.call = call


class NoConstruct(Fault):
    """`method` is what was evidently meant for it."""

    kind = "no-construct"
    depends_on = Basis.CALLEE

    def __init__(self, message: str, *, method: Site | None) -> None:
        super().__init__(message)
        self.method = method


class BaseNotInitialised(Fault):
    kind = "base-init"
    depends_on = Basis.ATTRIBUTES


class BadParameters(Fault):
    """`problem` is "cell", "method", "parameter", "tensor", "item", "empty" or "names"."""

    kind = "optimizer"

    def __init__(self, message: str, *, problem: str, cells: Sequence[Event] = ()) -> None:
        super().__init__(message)
        self.problem = problem
        self.cells = cells  # the calls that list their parameters
        if problem in ("empty", "names"):
            self.depends_on = Basis.SHAPE | Basis.PROCESS


class NotCompiled(Fault):
    kind = "graph"


class CheckpointMismatch(Fault):
    kind = "checkpoint"
    depends_on = Basis.SHAPE | Basis.PROCESS


class SeedShape(Fault):
    kind = "gradient-seed"


class NoLength(Fault):
    kind = "source-length"
    depends_on = Basis.CALLEE

    def __init__(self, message: str, *, getter: Site) -> None:
        super().__init__(message)
        self.getter = getter
