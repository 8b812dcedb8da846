"""How a shape function says "this raises" or "I cannot tell". Each kind of fault is declared once, here or in
`domain/faults.py`, with what it depends on.
"""

from __future__ import annotations

from enum import Flag, auto
from typing import Any, ClassVar

from msfix.shapes.dims import Dim, Shape, Value


class Undecided(Exception):
    """Too little is known, or the call is invalid in a way that no rule reports. The result is unknown."""


class Basis(Flag):
    """What a fault depends on. `analysis/proofs.py` decides from this alone where a fault is a proof."""

    NOTHING = 0
    SHAPE = auto()
    """The shapes, dtypes or other values that reach the call."""
    VALUE = auto()
    """The values of the arguments that `Fault.arguments` names."""
    CALLEE = auto()
    """Which function or class is called."""
    RECEIVER = auto()
    """That the object before the dot is a MindSpore tensor."""
    ATTRIBUTES = auto()
    """Which attributes other code gives an object."""
    VERSION = auto()
    PRECISION = auto()
    """That nothing casts the network's floats, as `to_float` and AMP do."""
    OPTIONS = auto()
    """That an option keeps an empty default, which its users most likely replace."""
    PROCESS = auto()
    """All that the program did before, which only a script shows."""


class Fault(Exception):
    """A call raises on MindSpore.

    `result` is what the analysis goes on with: the output that the author evidently meant, as far as that is known.
    """

    kind: ClassVar[str]
    depends_on = Basis.SHAPE
    arguments: ClassVar[tuple[str, ...]] = ()
    awaits_iteration = False  # it is in a pipeline that nothing has read from yet
    logged = False  # its sizes come from `--from-log`

    def __init__(self, message: str, result: Value = None) -> None:
        super().__init__(message)
        self.message = message
        self.result = result

    @property
    def details(self) -> dict[str, Any]:
        """The fields of this kind, which docs/codemods.md lists."""
        return {name: value for name, value in vars(self).items() if name not in ("message", "result")}

    @property
    def needs_shapes(self) -> bool:
        return Basis.SHAPE in self.depends_on


class _WrongSize(Fault):
    def __init__(self, message: str, result: Value, *, arrived: Dim | Shape, declared: Dim | Shape) -> None:
        super().__init__(message, result)
        self.arrived = arrived
        self.declared = declared


class DenseWidth(_WrongSize):
    kind = "dense-width"


class ConvChannels(_WrongSize):
    kind = "conv-channels"


class NormFeatures(_WrongSize):
    kind = "norm-features"


class SequenceWidth(_WrongSize):
    kind = "sequence-width"


class SequenceShape(Fault):
    """Of a state or a mask."""

    kind = "sequence-shape"


class WrongRank(Fault):
    kind = "rank"

    def __init__(self, message: str, result: Value, *, arrived: int, expected: tuple[int, ...]) -> None:
        super().__init__(message, result)
        self.arrived = arrived
        self.expected = expected


class MatmulInner(Fault):
    kind = "matmul-inner"

    def __init__(self, message: str, result: Value, *, left: Dim, right: Dim) -> None:
        super().__init__(message, result)
        self.left = left
        self.right = right


class ReshapeSize(Fault):
    kind = "reshape-size"

    def __init__(self, message: str, result: Value, *, target: Shape) -> None:
        super().__init__(message, result)
        self.target = target


class NoBroadcast(Fault):
    kind = "broadcast"


class ConcatShape(Fault):
    kind = "concat"


class KernelTooLarge(Fault):
    kind = "kernel-too-large"


class LogitsRank(Fault):
    kind = "logits-rank"


class LossShape(Fault):
    kind = "loss-shape"


class ConvPadding(Fault):
    kind = "conv-padding"
    depends_on = Basis.CALLEE | Basis.VALUE
    arguments = ("pad_mode", "padding")


class BadPaddings(Fault):
    kind = "paddings"


class BadIndex(Fault):
    kind = "index"


class UnfitData(Fault):
    kind = "dataset"
