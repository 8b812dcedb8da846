"""The abstract tensor: a shape, and the event that made it."""

from __future__ import annotations

from typing import Any

from msfix.shapes.dims import Abstract, Dim, Shape, Unknown, Value, show, show_shape
from msfix.shapes.faults import Undecided


class Tensor(Abstract):
    """A MindSpore tensor or NumPy array.

    `shape` is None when the rank is unknown. `tail` is always the known trailing axes, so it is the whole
    shape when there is one. `dtype` is "bool", "int", "float", or None when not known, and `dtype_name` is exact, such
    as "float32". `foreign` means that it may be any library's tensor, so that no fault of its own methods is a proof.
    """

    __slots__ = ("_axes", "dtype", "dtype_name", "foreign", "numpy", "shape", "source", "tail")

    def __init__(self, shape: Shape | None = None, dtype: str | None = None, tail: Shape = (), numpy: bool = False):
        self.shape = shape
        self.tail = tail if shape is None else shape
        self.dtype = dtype
        self.dtype_name: str | None = None
        self.numpy = numpy
        self.foreign = False
        self.source: Any = None  # the event that made it, which is opaque here
        self._axes: dict[int, Dim] | None = None

    def like(self, dtype: str | None = None) -> Tensor:
        """A new tensor of the same shape, such as an elementwise operator gives."""
        result = Tensor(self.shape, dtype, self.tail)
        if self.shape is None:
            if self._axes is None:
                self._axes = {}
            result._axes = self._axes
        return result

    def typed(self, name: str | None) -> Tensor:
        """Give this tensor an exact dtype."""
        self.dtype_name = name
        if name is not None:
            self.dtype = kind_of_dtype(name)
        return self

    def with_last(self, size: Dim) -> Tensor:
        """A new tensor that differs in its last axis alone."""
        dims = (*self.tail[:-1], size)
        return Tensor(tail=dims) if self.shape is None else Tensor(dims)

    def axis(self, index: int) -> Dim:
        """The size of one axis, the same object at every read even when the rank is unknown."""
        if self.shape is not None:
            if not -len(self.shape) <= index < len(self.shape):
                raise Undecided
            return self.shape[index]
        if -len(self.tail) <= index < 0:
            return self.tail[index]
        if self._axes is None:
            self._axes = {}
        return self._axes.setdefault(index, Unknown())

    def ranked(self, rank: int) -> Shape:
        """The shape, for an operator that accepts this rank only. Check a known rank first."""
        if self.shape is not None and len(self.shape) == rank:
            return self.shape
        if self.shape is not None or len(self.tail) > rank:
            raise Undecided
        leading = rank - len(self.tail)
        # A size read earlier by its index from the front stays the same unknown.
        seen = self._axes or {}
        trailing = (seen.get(i, dim) if isinstance(dim, Unknown) else dim for i, dim in enumerate(self.tail, leading))
        return (*(self.axis(index) for index in range(leading)), *trailing)

    def __repr__(self) -> str:
        if self.shape is not None:
            return show_shape(self.shape)
        return f"(..., {', '.join(map(show, self.tail))})" if self.tail else "unknown"


def kind_of_dtype(name: str) -> str:
    return "float" if "float" in name else "int" if "int" in name else "bool"


def tensor(value: Value) -> Tensor:
    """The value as a tensor operand: a number is a scalar, and an unknown has an unknown shape."""
    if type(value) is Tensor:
        return value
    if isinstance(value, Unknown):
        if value.as_tensor is None:
            value.as_tensor = Tensor()
        return value.as_tensor  # type: ignore[no-any-return]
    if isinstance(value, int | float):
        return Tensor(())
    raise Undecided
