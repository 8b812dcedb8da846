"""Dimensions: an integer, or an unknown that may be a product of other unknowns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from types import EllipsisType
from typing import Any, TypeAlias, TypeGuard

from msfix.shapes.compact import compact


class Abstract:
    """A value that is not one of Python's own: an unknown, a tensor, a data type, or an object of the program."""

    __slots__ = ()


Constant: TypeAlias = "None | bool | int | float | str | bytes | range | EllipsisType"
Value: TypeAlias = "Constant | slice | tuple[Value, ...] | Abstract"
"""Anything the analysed program can hold."""


@compact
class Unknown(Abstract):
    """A value that the analysis cannot name. Its identity counts: two reads of one unknown are equal.

    The class attributes are defaults, which keeps the creation of the many plain unknowns cheap.
    """

    why: Any = None  # a reason in words, or the (file, node) at which knowledge ended
    name: str | None = None  # the parameter that it stands for
    coefficient: int = 1
    factors: tuple[Unknown, ...] = ()  # if it is a number, it is coefficient * product(factors)
    place: int = 0  # among the factors of a product
    reach: tuple[Any, ...] = ()  # known mutable objects that it may be, or be a part of
    by_install: bool = False  # it depends on what is installed, such as the version of MindSpore
    is_file_check: bool = False  # it tells whether a file exists, which rules no shape in or out
    is_count: bool = False  # it is an element of a range
    used_as_tensor: bool = False  # MindSpore was handed it, or what one of its methods gave
    read_from: Unknown | None = None  # of a method: its receiver
    as_tensor: Any = None  # what has been learned of its shape, if it is a tensor

    def derive(self) -> Unknown:
        """Something read or computed from this value."""
        derived = Unknown()
        derived.why = self.why
        if self.reach:
            derived.reach = self.reach
        if self.by_install:
            derived.by_install = True
        return derived

    def __repr__(self) -> str:
        return show(self)


class Traced(int):
    """An integer that remembers where it came from.

    `origin` is ("literal", node), ("computed", call node), ("option", flag), ("config", token),
    ("numpy", the number, 1), or (operator, left, right).
    """

    origin: tuple[Any, ...]


Dim: TypeAlias = int | Unknown
Shape: TypeAlias = tuple[Dim, ...]
_PLACES = count(1)


def unknown(why: Any) -> Unknown:
    value = Unknown()
    value.why = why
    return value


def is_blank(value: Value) -> bool:
    """Whether nothing at all is known of it."""
    return type(value) is Unknown and not (
        value.reach or value.factors or value.by_install or value.as_tensor or value.name
    )


def traced(number: int, *origin: Any) -> Traced:
    value = Traced(number)
    value.origin = origin
    return value


def is_numpy_integer(value: Value, depth: int = 0) -> bool:
    """Or computed from one. MindSpore's layers refuse it as a size."""
    if type(value) is not Traced or depth > 6:
        return False
    return value.origin[0] == "numpy" or any(is_numpy_integer(part, depth + 1) for part in value.origin[1:])


def is_int(value: Value) -> TypeGuard[int]:
    kind = type(value)
    return kind is int or kind is Traced


def are_ints(values: Sequence[Value]) -> TypeGuard[Sequence[int]]:
    return all(map(is_int, values))


def as_dim(value: Value) -> Dim:
    """The value as a size. Anything but an integer or an unknown becomes a new unknown."""
    return value if is_int(value) or isinstance(value, Unknown) else Unknown()


def computed(result: int, operator: str, left: int, right: int) -> int:
    """The result of integer arithmetic, traced if an operand is."""
    return traced(result, operator, left, right) if type(left) is Traced or type(right) is Traced else result


def monomial(dim: Dim) -> tuple[int, tuple[Unknown, ...]]:
    if isinstance(dim, int):
        return dim, ()
    return dim.coefficient, dim.factors or (dim,)


def _place(factor: Unknown) -> int:
    """By first use, since an order by address would differ between runs."""
    factor.place = factor.place or next(_PLACES)
    return factor.place


def _from_monomial(coefficient: int, factors: tuple[Unknown, ...]) -> Dim:
    if not factors or coefficient == 0:
        return coefficient
    if coefficient == 1 and len(factors) == 1:
        return factors[0]
    result = factors[0].derive()
    if len(factors) <= 12 and abs(coefficient) < 1 << 62:
        result.coefficient, result.factors = coefficient, tuple(sorted(factors, key=_place))
    return result


def same(a: Dim, b: Dim) -> bool:
    """Provably equal."""
    if isinstance(a, int):
        return a == b
    if a is b:
        return True
    # A lone unknown is never stored as a product.
    return bool(a.factors) and not isinstance(b, int) and a.factors == b.factors and a.coefficient == b.coefficient


def differ(a: Dim, b: Dim) -> bool:
    """Provably different, given that sizes are positive."""
    if isinstance(a, int):
        return isinstance(b, int) and a != b
    (ca, fa), (cb, fb) = monomial(a), monomial(b)
    return fa == fb and ca != cb


def mul(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return traced(a * b, "*", a, b) if type(a) is Traced or type(b) is Traced else a * b
    (ca, fa), (cb, fb) = monomial(a), monomial(b)
    return _from_monomial(ca * cb, fa + fb)


def product(dims: Iterable[Dim]) -> Dim:
    total: Dim | None = None
    for dim in dims:
        total = dim if total is None else mul(total, dim)
    return 1 if total is None else total


def add(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return computed(a + b, "+", a, b)
    if a == 0 or b == 0:
        return b if a == 0 else a
    (ca, fa), (cb, fb) = monomial(a), monomial(b)
    return _from_monomial(ca + cb, fa) if fa == fb else _blurred(a, b)


def sub(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return computed(a - b, "-", a, b)
    return a if b == 0 else _blurred(a, b)


def exact_div(a: Dim, b: Dim) -> Dim | None:
    """a / b if that is provably whole, else None."""
    if isinstance(a, int) and isinstance(b, int):
        return computed(a // b, "//", a, b) if b and a % b == 0 else None
    (ca, fa), (cb, fb) = monomial(a), monomial(b)
    rest = list(fa)
    for factor in fb:
        if factor not in rest:
            return None
        rest.remove(factor)
    return _from_monomial(ca // cb, tuple(rest)) if cb and ca % cb == 0 else None


def floor_div(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return computed(a // b, "//", a, b) if b else Unknown()
    quotient = exact_div(a, b)
    return _blurred(a, b) if quotient is None else quotient


def _blurred(a: Dim, b: Dim) -> Unknown:
    return a.derive() if isinstance(a, Unknown) else b.derive() if isinstance(b, Unknown) else Unknown()


def show(dim: Dim) -> str:
    if isinstance(dim, int):
        return str(int(dim))
    coefficient, factors = monomial(dim)
    names = sorted(factor.name or "?" for factor in factors)
    if "?" in names:
        return "?" if coefficient == 1 else f"{int(coefficient)}*?"
    return "*".join(names if coefficient == 1 else [str(int(coefficient)), *names])


def show_shape(shape: Iterable[Dim]) -> str:
    parts = [show(dim) for dim in shape]
    return f"({parts[0]},)" if len(parts) == 1 else f"({', '.join(parts)})"
