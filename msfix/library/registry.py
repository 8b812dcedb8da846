"""The table of modelled APIs, and the decorators that fill it.

Names are canonical: `nn.Dense`, `ops.Concat`, `ops.concat`, `mint.cat`, `mint.nn.functional.pad`, `ms.Tensor`,
`Tensor.view`, `Tensor.__add__`, `mnp.zeros` (mindspore.numpy), `np.zeros`, `ndarray.reshape`, `os.path.join`.

A shape function is plain Python over abstract values: constants, tuples (lists arrive as tuples), `Tensor`,
`DType` and `Unknown`, which any argument may be. It returns a new value, or raises `Fault` or `Undecided`.
Its own signature binds the call. A call that does not fit the signature gives an unknown result.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from msfix.shapes.dims import Abstract, Value
from msfix.shapes.faults import Undecided

Role = Literal[
    "dense", "conv", "pool", "norm", "embedding", "recurrent", "loss", "matmul", "reshape", "flatten", "permute",
    "concat", "reduce", "broadcast", "pointwise", "convert", "placeholder", "other",
]  # fmt: skip
"""What a call means to the rules, whatever its spelling.

`pointwise` keeps every element in place (activations, dropout). `convert` also keeps the values (casts, copies,
`Tensor(array)`). `placeholder` makes up data of a given shape (zeros, ones, random, arange).
"""

Handler = TypeVar("Handler", bound=Callable[..., Any])

_SYNONYMS = (
    ("x", "input", "input_x", "a", "tensor", "self"),
    ("y", "other", "input_y", "b", "mat2"),
    ("axis", "dim", "axes", "dims"),
    ("keepdims", "keep_dims", "keepdim"),
    ("shape", "size"),
    ("in_channels", "in_features"),
    ("out_channels", "out_features"),
    ("group", "groups"),
    ("has_bias", "bias"),
    ("stride", "strides"),
    ("logits", "input", "input_x"),
    ("labels", "target", "label"),
)


class DType(Abstract):
    """Such as `mindspore.float32` or `numpy.int64`. `kind` is "bool", "int", "float", "compound" or None."""

    __slots__ = ("is_numpy", "kind", "name")

    def __init__(self, name: str | None, kind: str | None, *, is_numpy: bool = False) -> None:
        self.name = name  # such as "float32"
        self.kind = kind
        self.is_numpy = is_numpy

    def __eq__(self, other: object) -> bool:
        """Whether the analysis knows the same of both, so that calls with either share a summary."""
        return type(other) is DType and (self.name, self.kind, self.is_numpy) == (
            other.name,
            other.kind,
            other.is_numpy,
        )

    def __hash__(self) -> int:
        return hash(self.name)


def is_compound_dtype(dtype: Value) -> bool:
    """NumPy's `(np.float32, 2)` and `"2f4"` add an axis, and several fields make each element a record."""
    is_spelled = isinstance(dtype, str) and (dtype.lstrip("<>=|")[:1] in "(123456789" or "," in dtype)
    return is_spelled or isinstance(dtype, tuple) or (isinstance(dtype, DType) and dtype.kind == "compound")


class Layer:
    """A Cell or primitive. `__init__` takes the constructor's arguments, and `__call__` the inputs."""

    def attribute(self, name: str) -> Value:
        """What `layer.name` reads."""
        raise Undecided

    def rebound(self, name: str, value: Value) -> Layer | None:
        """The layer after `layer.name = value`, or None if its shapes are then unknown. Never changes `self`."""
        return None if name in ("weight", "gamma", "embedding_table") else self


class Parameters:
    """The parameters of a shape function, and how a caller's keywords map to them."""

    __slots__ = (
        "_code",
        "_keywords_after",
        "counts",
        "defaults",
        "names",
        "positional",
        "required",
        "takes_args",
        "takes_kwargs",
    )

    def __init__(self, function: Callable[..., Any], skip: int = 0) -> None:
        self._code = code = function.__code__
        self.positional = code.co_varnames[skip : code.co_argcount]
        self.names = code.co_varnames[skip : code.co_argcount + code.co_kwonlyargcount]
        self.required = len(self.positional) - len(function.__defaults__ or ())
        self.defaults = dict(zip(self.positional[self.required :], function.__defaults__ or (), strict=False))
        self._keywords_after = [frozenset(self.names[count:]) for count in range(len(self.positional) + 1)]
        self.counts = frozenset(range(self.required, len(self.positional) + 1))  # of arguments that fit as they are
        self.takes_args = bool(code.co_flags & 0x04)
        self.takes_kwargs = bool(code.co_flags & 0x08)

    def name_for(self, keyword: str) -> str | None:
        if keyword in self.names:
            return keyword
        known = (name for group in _SYNONYMS if keyword in group for name in group if name in self.names)
        return next(known, keyword if self.takes_kwargs else None)

    def bind(self, count: int, keywords: dict[str, Value]) -> dict[str, Value]:
        """The keywords under this function's own names. Raises `Undecided` if the call does not fit."""
        if count > len(self.positional) and not self.takes_args:
            raise Undecided
        if count >= self.required and self._keywords_after[min(count, len(self.positional))].issuperset(keywords):
            return keywords
        bound = {}
        for keyword, value in keywords.items():
            name = keyword if keyword in self.names else self.name_for(keyword)
            if name is None or name in bound or name in self.positional[:count]:
                raise Undecided
            bound[name] = value
        if count < self.required and any(name not in bound for name in self.positional[count : self.required]):
            raise Undecided
        return bound


class Api:
    __slots__ = ("form", "handler", "is_numpy", "name", "needs_tensor", "role")

    def __init__(self, name: str, form: str, role: Role, handler: Callable[..., Any]) -> None:
        self.name = name
        self.form = form
        self.role = role
        self.handler = handler
        self.is_numpy = name.startswith(("np.", "ndarray."))
        self.needs_tensor = name.startswith(("ops.", "mint.")) and role not in ("convert", "placeholder")


APIS: dict[str, Api] = {}


def _register(form: str, names: tuple[str, ...], role: Role) -> Callable[[Handler], Handler]:
    def decorate(handler: Handler) -> Handler:
        for name in " ".join(names).split():
            if name in APIS:
                raise ValueError(f"{name} is modelled twice")
            APIS[name] = Api(name, form, role, handler)
        return handler

    return decorate


def function(*names: str, role: Role = "other") -> Callable[[Handler], Handler]:
    """Model functions and methods. A method gets its tensor first. One string may hold several names."""
    return _register("function", names, role)


def layer(*names: str, role: Role = "other") -> Callable[[Handler], Handler]:
    """Model Cell or primitive classes, by a `Layer` subclass or by a function that returns the forward function."""
    return _register("layer", names, role)


def stateless(*names: str, role: Role = "other") -> Callable[[Handler], Handler]:
    """Model Cell or primitive classes whose constructor arguments affect no shape, by their forward function."""
    return _register("stateless", names, role)


def special(*names: str) -> Callable[[Handler], Handler]:
    """Model an API that needs the interpreter, by a function of one `Call`."""
    return _register("special", names, "other")
