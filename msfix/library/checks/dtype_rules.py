"""The dtypes that no table gives: of conversions, of what only moves elements, and of NumPy on a 64-bit system."""

from __future__ import annotations

import ast

from msfix.domain.events import Event
from msfix.domain.scopes import External
from msfix.library.checks.tokens import dtype_name
from msfix.library.registry import DType
from msfix.shapes.dims import Value, is_int
from msfix.shapes.tensor import Tensor, kind_of_dtype

CONVERSIONS = frozenset({"ms.Tensor", "ms.tensor", "ms.Parameter", "ms.from_numpy", "Tensor.from_numpy"})
_CASTS = frozenset({"Tensor.astype", "Tensor.to", "Tensor.type", "ops.cast", "ops.Cast"})
_COPIES = frozenset(
    """Tensor.__getitem__ Tensor.asnumpy Tensor.numpy Tensor.copy Tensor.clone Tensor.contiguous Tensor.value
    Tensor.init_data ops.stop_gradient""".split()  # noqa: SIM905
)
_MOVES = ("reshape", "flatten", "permute")
_NUMPY_FLOATS = frozenset(
    """zeros ones empty eye identity linspace rand randn random random_sample standard_normal uniform normal
    exponential lognormal laplace gumbel beta""".split()  # noqa: SIM905
)
_NUMPY_COPIES = frozenset(
    """array asarray asanyarray ascontiguousarray copy zeros_like ones_like empty_like full_like __getitem__ tile repeat
    pad flip roll take squeeze expand_dims __neg__ __abs__ abs max min amax amin""".split()  # noqa: SIM905
)
_NUMPY_KEEPS_FLOATS = frozenset("sin cos tan tanh exp log sqrt square mean sum std var dot matmul __matmul__".split())  # noqa: SIM905
_NUMPY_ARITHMETIC = frozenset({"__add__", "__sub__", "__mul__", "__truediv__", "__pow__"})
_TRANSFORMS_KEEP = frozenset(
    """Resize CenterCrop RandomCrop RandomResizedCrop RandomHorizontalFlip RandomVerticalFlip HorizontalFlip
    VerticalFlip HWC2CHW Pad""".split()  # noqa: SIM905
)
_TRANSFORMS_GIVE = {"Rescale": "float32", "Normalize": "float32", "Decode": "uint8", "RandomCropDecodeResize": "uint8"}


def of_data(value: Value, floats: str) -> str | None:
    """Of an array, a number or nested sequences. `floats` is what Python's floats become."""
    if type(value) is Tensor:
        return value.dtype_name
    if type(value) is not tuple:
        return (
            "int64"
            if is_int(value) or type(value) is range
            else {"bool": "bool", "float": floats}.get(type(value).__name__)
        )
    names = {of_data(item, floats) for item in value}
    if floats == "float32" and "float64" in names:
        return None  # MindSpore narrows a list of NumPy's doubles
    return (
        names.pop()
        if len(names) == 1
        else floats
        if names == {"int64", floats} and Tensor not in map(type, value)
        else None
    )


def _first(event: Event) -> str | None:
    return event.args[0].dtype_name if event.args and type(event.args[0]) is Tensor else None


def in_mindspore(event: Event) -> str | None:
    api = event.api
    if api in CONVERSIONS:
        data, dtype = event.argument(0).value, None if api == "ms.Parameter" else event.argument("dtype").value
        if dtype is not None:
            return dtype_name(dtype)
        return None if api == "ms.Parameter" and type(data) is not Tensor else of_data(data, "float32")
    if api in _CASTS:
        wanted = event.argument(1).value
        return dtype_name(wanted) if type(wanted) is not External else None
    if api.startswith("dataset."):
        return _after_transform(event)
    asked = [value for value in (*event.args, *event.kwargs.values()) if type(value) is DType]
    if asked:
        return asked[0].name if event.role == "placeholder" and not asked[0].is_numpy else None
    is_own = bool(event.args) and type(event.args[0]) is Tensor and not (event.args[0].numpy and api.startswith("mnp"))
    return _first(event) if is_own and (event.role in _MOVES or api in _COPIES) else None


def _after_transform(event: Event) -> str | None:
    name, made = event.api.rpartition(".")[2], event.made
    if made is not None and name in ("TypeCast", "ToTensor"):
        given = (*made.args, *made.kwargs.values())
        return dtype_name(given[0]) if given else "float32"
    if ".py_transforms" in event.api:
        return None
    return _first(event) if name in _TRANSFORMS_KEEP else _TRANSFORMS_GIVE.get(name)


def in_numpy(event: Event) -> str | None:
    name, args = event.api.rpartition(".")[2], event.args
    dtype = event.argument("dtype").value if "dtype" in event.parameters.names else event.kwargs.get("dtype")
    if dtype is not None:
        return dtype_name(dtype)
    if any(type(value) in (DType, External) for value in args):
        return None
    if name in _NUMPY_FLOATS:
        return "float64" if name != "linspace" or Tensor not in map(type, args) else None
    if name in ("randint", "integers"):
        return "int64"
    if name in ("arange", "full"):
        return of_data(tuple(args) if name == "arange" else event.argument(1).value, "float64")
    if name in _NUMPY_ARITHMETIC:
        return _promoted(event, name)
    if args and (event.role in (*_MOVES, "concat") or name in _NUMPY_COPIES):
        return of_data(args[0], "float64")
    names = {x.dtype_name for x in args if type(x) is Tensor}
    if (
        name in _NUMPY_KEEPS_FLOATS
        and len(names) == 1
        and (name not in ("dot", "matmul", "__matmul__") or len(event.inputs) == 2)
    ):
        return _first(event) if "float" in (_first(event) or "") else None
    return None


def _promoted(event: Event, name: str) -> str | None:
    """Only where NumPy 1, which looks at a scalar's value, and NumPy 2 agree."""
    if type(event.node) is ast.AugAssign:
        return _first(event) if event.args and getattr(event.args[0], "tail", ()) else None
    arrays = {x.dtype_name for x in event.args if type(x) is Tensor and x.tail}
    every = {of_data(value, "float64") for value in event.args}
    if None in every or "bool" in every:
        return None
    scalars = [x for x in event.args if type(x) is Tensor and not x.tail]
    names = {each for each in (arrays if arrays and not scalars else every) if each}
    if "float64" in names and (not scalars or arrays <= {"float64"}):
        return "float64"
    if len(names) != 1:
        return None
    only = names.pop()
    if kind_of_dtype(only) == "float":
        return only
    return "float64" if name == "__truediv__" or "float64" in every else only if only == "int64" else None
