"""Data pipelines: what one row of each column looks like after every stage."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msfix.domain.scopes import Class, External, Function
from msfix.domain.values import MISSING, Bound, Choice, DictValue, Instance, ListValue, is_exact
from msfix.interpreter import containers
from msfix.interpreter.joins import join, join_all
from msfix.interpreter.laziness import Reading, reading_of
from msfix.interpreter.machine import Call, make_event
from msfix.library.externals import external
from msfix.library.operators.conversion import operand
from msfix.library.registry import special
from msfix.library.shape_calls import plain
from msfix.shapes.dims import Dim, Shape, Unknown, Value, as_dim, is_int, unknown
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor

Columns = dict[str, Value]


class Pipeline:
    """Immutable. `complete` is False when there may be other columns, so that their order is not known."""

    def __init__(self, columns: Columns, complete: bool = True) -> None:
        self.columns = columns
        self.complete = complete
        self.reads: list[Reading] = []  # by the project's code in this stage and those before it
        self.redo: Callable[[], Value] | None = None


def _stage(name: str) -> Callable[[Callable[[Call], Value]], Callable[[Call], Value]]:
    """A pipeline runs when it is iterated. So a stage is worked out again if what its code reads has changed."""

    def register(compute: Callable[[Call], Value]) -> Callable[[Call], Value]:
        @special(name)
        def run(call: Call) -> Value:
            with call.machine.repeatedly():
                result = compute(call)
            pipeline, earlier = getattr(result, "model", None), [getattr(x, "model", None) for x in call.args]
            if type(pipeline) is Pipeline:
                own = reading_of(call.frame, [*call.args, *call.kwargs.values()])
                pipeline.reads = [own, *(x for each in earlier if type(each) is Pipeline for x in each.reads)]
                pipeline.redo = lambda: run(call)
            return result

        return compute

    return register


def _dataset(call: Call, columns: Columns, complete: bool = True) -> Instance:
    return call.machine.heap.new_instance(external("data.Dataset"), Pipeline(columns, complete))


def _array(call: Call, label: str, shape: Shape | None, dtype: str | None, *made_from: Value) -> Tensor:
    x = Tensor(shape, dtype, numpy=True)
    x.source = event = make_event(label, call.frame, call.node, made_from, {}, False)
    event.result = x
    return x


def _pipeline(value: Value) -> Pipeline:
    if type(value) is Instance and type(value.model) is Pipeline:
        pipeline = value.model
        if pipeline.redo is not None and any(reading.is_outdated() for reading in pipeline.reads):
            value.model = getattr(pipeline.redo(), "model", pipeline)
        return value.model
    return Pipeline({}, complete=False)


def _names(value: Value) -> list[str] | None:
    names = (value,) if type(value) is str else plain(value)
    if type(names) is not tuple:
        return None
    texts = [name for name in names if type(name) is str]
    return texts if len(texts) == len(names) else None


def _as_column(value: Value) -> Value:
    try:
        x = value if isinstance(value, Unknown) else operand(plain(value))
    except Undecided:
        return Unknown()
    return x.derive() if isinstance(x, Unknown) else _retyped(x, numpy=True)


def _retyped(x: Tensor, *, numpy: bool) -> Tensor:
    fresh = containers.fresh(x)
    result = fresh if type(fresh) is Tensor and fresh is not x else x.like(x.dtype)
    result.numpy, result.source = numpy, x.source
    return result


def _columns_of_row(pipeline: Pipeline, *, numpy: Value = False) -> Columns:
    if type(numpy) is not bool:
        return {name: Unknown() for name in pipeline.columns}
    row: Columns = {}
    for name, column in pipeline.columns.items():
        if type(column) is not Tensor:
            row[name] = column.derive() if isinstance(column, Unknown) else Unknown()
            continue
        row[name] = x = _retyped(column, numpy=numpy)
        # Every column of one row has the same number of samples.
        if x.shape and column.shape and getattr(column.shape[0], "name", None) == "batch":
            x.shape = x.tail = (column.shape[0], *x.shape[1:])
    return row


def row_of(call: Call, data: Value) -> tuple[Value, ...] | None:
    """What the framework feeds a network from a dataset, if the number of columns is known."""
    if type(data) is Choice:
        rows = [row_of(call, option) for option in data.options if option is not None]
        if not rows or any(row is None or len(row) != len(rows[0] or ()) for row in rows):
            return None
        return tuple(join_all(call.frame, column) for column in zip(*rows, strict=True))
    pipeline = _pipeline(data)
    return tuple(_columns_of_row(pipeline).values()) if pipeline.complete else None


def _source(api: str, shape: Shape, *labels: str) -> None:
    @special(f"dataset.{api}")
    def source(call: Call) -> Value:
        columns = {"image": _array(call, api, shape, "int")}
        return _dataset(call, {**columns, **{name: _array(call, api, (), "int") for name in labels}})


for _api in ("MnistDataset", "FashionMnistDataset", "KMnistDataset"):
    _source(_api, (28, 28, 1), "label")
_source("Cifar10Dataset", (32, 32, 3), "label")
_source("Cifar100Dataset", (32, 32, 3), "coarse_label", "fine_label")


@special("dataset.ImageFolderDataset")
def _image_folder(call: Call) -> Value:
    decode = call.get(7, "decode", False)
    shape = None if type(decode) is not bool else (Unknown(), Unknown(), 3) if decode else (Unknown(),)
    label = _array(call, "ImageFolderDataset", (), "int")
    return _dataset(call, {"image": _array(call, "ImageFolderDataset", shape, "int"), "label": label})


@special("dataset.MindDataset")
def _records(call: Call) -> Value:
    names = _names(call.get(1, "columns_list"))
    return _dataset(call, {name: unknown("it is read from a data file") for name in names or ()}, bool(names))


def _split_row(call: Call, row: Value, names: list[str] | None) -> Instance:
    if names is None:
        return _dataset(call, {}, complete=False)
    if type(row) is not tuple:
        row = (row,) if type(row) is Tensor and len(names) == 1 else ()
    if len(row) != len(names):
        return _dataset(call, {name: unknown("the dataset's source is not known") for name in names})
    return _dataset(call, {name: _as_column(value) for name, value in zip(names, row, strict=True)})


@_stage("dataset.GeneratorDataset")
def _generator(call: Call) -> Value:
    source = call.get(0, "source")
    if type(source) in (Function, Bound):
        source = call.invoke(source)
    return _split_row(call, containers.any_element(call.frame, source), _names(call.get(1, "column_names")))


@special("dataset.NumpySlicesDataset")
def _slices(call: Call) -> Value:
    data, given = call.get(0, "data"), call.get(1, "column_names")
    if type(data) is DictValue and is_exact(data):
        parts, names = tuple(data.items.values()), _names(tuple(data.items) if given is None else given)
    elif type(data) in (tuple, ListValue, Tensor):
        parts = data if type(data) is tuple else (data,)
        names = [f"column_{index}" for index in range(len(parts))] if given is None else _names(given)
    else:
        parts, names = (), _names(given)
    return _split_row(call, tuple(containers.any_element(call.frame, _as_column(part)) for part in parts), names)


def _vision_api(step: Value) -> str:
    """The name of a built-in vision transform. Empty for anything else."""
    if type(step) is not Instance or type(step.cls) is not External or step.made is None:
        return ""
    return step.cls.name if step.cls.name.startswith("dataset.vision.") else ""


def _may_give_pil(step: Value, api: str) -> bool:
    has_options = type(step) is Instance and step.made is not None and bool(step.made.args or step.made.kwargs)
    return api.endswith((".ToPIL", ".py_transforms.Decode")) or api.endswith(".Decode") and has_options


def _as_pil(value: Value) -> Value:
    """It has an array's shape, but `size` and the methods mean something else."""
    if type(value) is not Tensor:
        return value
    image = value.like(value.dtype)
    image.numpy = image.foreign = True
    return image


def transformed(call: Call, operations: Value, values: Sequence[Value] | None) -> Sequence[Value] | None:
    """The values after one operation or a list of them. None if their number is not known."""
    steps = containers.items_of(call.frame, operations) if type(operations) in (ListValue, tuple) else (operations,)
    if steps is None:
        return None
    is_pil = False
    for step in steps:
        api = _vision_api(step)
        if api:
            values = values or (Unknown(),)  # whatever came before, it gave one image
            is_pil = _may_give_pil(step, api) or is_pil and not api.endswith((".ToTensor", ".ToNumpy"))
        if values is None or type(step) in (Unknown, Class) or step is None:
            values = None
            continue
        result = call.invoke(step, *(map(_as_pil, values) if is_pil and not api else values))
        if isinstance(result, Unknown) and len(values) > 1:
            values = None
        else:
            values = result if type(result) is tuple else (result,)
    return values


@_stage("data.Dataset.map")
def _map(call: Call) -> Value:
    pipeline = _pipeline(call.args[0])
    given, renamed = call.get(2, "input_columns"), call.get(3, "output_columns")
    inputs = list(pipeline.columns)[:1] if given is None and pipeline.complete else _names(given)
    outputs = inputs if renamed is None else _names(renamed)
    if not inputs or not outputs:
        return _dataset(call, {}, complete=False)
    values = [_columns_of_row(pipeline, numpy=True).get(name) or Unknown() for name in inputs]
    results = transformed(call, call.get(1, "operations"), values)
    if results is None or len(results) != len(outputs):
        results = [unknown("a `map` function is not known") for _ in outputs]
    made = {name: _as_column(value) for name, value in zip(outputs, results, strict=True)}
    if len(inputs) == len(outputs):
        places = dict(zip(inputs, outputs, strict=True))
        kept = {places.get(name, name): value for name, value in pipeline.columns.items()}
        result = _dataset(call, {**kept, **made}, pipeline.complete)
    else:
        rest = {name: value for name, value in pipeline.columns.items() if name not in inputs}
        result = _dataset(call, {**made, **rest}, pipeline.complete)
    order = call.kwargs.get("column_order")
    return result if order is None else _projected(call, result.model, order)


@_stage("data.Dataset.batch")
def _batch(call: Call) -> Value:
    pipeline = _pipeline(call.args[0])
    if len(call.args) > 4 or call.loose or any(call.kwargs.get(key) for key in ("per_batch_map", "pad_info")):
        keeps_names = call.kwargs.keys().isdisjoint(("output_columns", "column_order")) and len(call.args) <= 4
        vague: Columns = {name: unknown("`batch` is given a function") for name in pipeline.columns if keeps_names}
        return _dataset(call, vague, pipeline.complete and keeps_names and not call.loose)
    size = call.get(1, "batch_size")
    if call.get(2, "drop_remainder", False) is not True or not is_int(size):
        size = unknown("the last batch may be smaller")
        size.name = "batch"
    return _dataset(
        call, {name: _batched(call, x, as_dim(size)) for name, x in pipeline.columns.items()}, pipeline.complete
    )


def _batched(call: Call, x: Value, size: Dim) -> Value:
    if type(x) is not Tensor:
        return x
    result = _array(call, "batch", None if x.shape is None else (size, *x.shape), x.dtype, x)
    result.tail = result.tail or x.tail
    return result


def _projected(call: Call, pipeline: Pipeline, wanted: Value) -> Instance:
    names = _names(wanted)
    return _dataset(call, {name: pipeline.columns.get(name) or Unknown() for name in names or ()}, bool(names))


@_stage("data.Dataset.project")
def _project(call: Call) -> Value:
    return _projected(call, _pipeline(call.args[0]), call.get(1, "columns"))


@_stage("data.Dataset.rename")
def _rename(call: Call) -> Value:
    pipeline, old, new = (
        _pipeline(call.args[0]),
        _names(call.get(1, "input_columns")),
        _names(call.get(2, "output_columns")),
    )
    if not old or not new or len(old) != len(new):
        return _dataset(call, {}, complete=False)
    places = dict(zip(old, new, strict=True))
    return _dataset(call, {places.get(name, name): x for name, x in pipeline.columns.items()}, pipeline.complete)


@special(*(f"data.Dataset.{name}" for name in ("shuffle", "repeat", "take", "skip", "filter")))
def _same_rows(call: Call) -> Value:
    return call.args[0]


@special("data.Dataset.split")
def _split(call: Call) -> Value:
    sizes = containers.items_of(call.frame, call.get(1, "sizes"))
    return Unknown() if sizes is None else (call.args[0],) * len(sizes)


@_stage("data.Dataset.concat data.Dataset.__add__")
def _concat(call: Call) -> Value:
    first, second = _pipeline(call.args[0]), _pipeline(call.get(1, "datasets"))
    columns = {name: join(call.frame, x, second.columns.get(name) or Unknown()) for name, x in first.columns.items()}
    return _dataset(call, columns, first.complete)


@special("data.Dataset.create_tuple_iterator data.Dataset.__iter__")
def _tuples(call: Call) -> Value:
    pipeline, wanted = _pipeline(call.args[0]), call.get(1, "columns")
    if wanted is not None:
        pipeline = _projected(call, pipeline, wanted).model
    row = tuple(_columns_of_row(pipeline, numpy=call.get(3, "output_numpy", False)).values())
    return containers.list_of(call.frame, row if pipeline.complete else MISSING)


@special("data.Dataset.create_dict_iterator")
def _dicts(call: Call) -> Value:
    pipeline = _pipeline(call.args[0])
    columns = _columns_of_row(pipeline, numpy=call.get(2, "output_numpy", False))
    row = call.machine.heap.new_dict(dict(columns.items()))
    row.open = not pipeline.complete
    return containers.list_of(call.frame, row)
