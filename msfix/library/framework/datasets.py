"""Data pipelines: what one row of each column looks like after every stage."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from msfix.catalogue import lookup
from msfix.domain.faults import NoLength
from msfix.domain.scopes import Class, External, Function
from msfix.domain.values import MISSING, SPREAD, Bound, Choice, DictValue, Instance, ListValue, is_exact
from msfix.interpreter import containers
from msfix.interpreter.joins import join, join_all
from msfix.interpreter.machine import Call, make_event
from msfix.interpreter.recording import fail
from msfix.interpreter.signals import Raised
from msfix.library.checks.dtype_rules import of_data
from msfix.library.framework.pipelines import Columns, Pipeline, consume, new_dataset, operands, pipeline_of, stage
from msfix.library.operators.conversion import operand
from msfix.library.registry import special
from msfix.library.shape_calls import plain
from msfix.shapes.dims import Dim, Shape, Unknown, Value, as_dim, is_int, unknown
from msfix.shapes.faults import Undecided, UnfitData
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


def _array(call: Call, label: str, shape: Shape | None, dtype: str | None, *made_from: Value) -> Tensor:
    x = Tensor(shape, numpy=True).typed(dtype)
    x.source = event = make_event(label, call.frame, call.node, made_from, {}, False)
    event.result = x
    return x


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
    if isinstance(x, Unknown):
        return x.derive()
    return _retyped(x if type(value) is Tensor else x.typed(of_data(plain(value), "float64")), numpy=True)


def _retyped(x: Tensor, *, numpy: bool) -> Tensor:
    fresh = containers.fresh(x)
    result = fresh if type(fresh) is Tensor and fresh is not x else x.like(x.dtype)
    result.numpy, result.source, result.dtype_name = numpy, x.source, x.dtype_name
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
    pipeline = consume(call, data)
    return tuple(_columns_of_row(pipeline).values()) if pipeline.complete else None


def _source(api: str, shape: Shape, *labels: str) -> None:
    @special(f"dataset.{api}")
    def source(call: Call) -> Value:
        columns = {"image": _array(call, api, shape, "uint8")}
        return new_dataset(call, {**columns, **{name: _array(call, api, (), "uint32") for name in labels}})


for _api in ("MnistDataset", "FashionMnistDataset", "KMnistDataset"):
    _source(_api, (28, 28, 1), "label")
_source("Cifar10Dataset", (32, 32, 3), "label")
_source("Cifar100Dataset", (32, 32, 3), "coarse_label", "fine_label")


@special("dataset.ImageFolderDataset")
def _image_folder(call: Call) -> Value:
    decode = call.get(7, "decode", False)
    shape = None if type(decode) is not bool else (Unknown(), Unknown(), 3) if decode else (Unknown(),)
    label = _array(call, "ImageFolderDataset", (), "int32")
    return new_dataset(call, {"image": _array(call, "ImageFolderDataset", shape, "uint8"), "label": label})


@special("dataset.MindDataset")
def _records(call: Call) -> Value:
    names = _names(call.get(1, "columns_list"))
    return new_dataset(call, {name: unknown("it is read from a data file") for name in names or ()}, bool(names))


def _refuse(call: Call, message: str) -> Instance:
    """Nothing is known of the stage's columns, so that later stages add no findings."""
    fail(call, "dataset.Dataset", UnfitData(message))
    return new_dataset(call, {}, complete=False)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _refuse_absent(call: Call, pipeline: Pipeline, wanted: list[str] | None) -> Instance | None:
    absent = [name for name in wanted or () if name not in pipeline.columns]
    if not absent or not pipeline.complete:
        return None
    return _refuse(call, f"the dataset has no column {absent[0]!r}, only {', '.join(map(repr, pipeline.columns))}")


def _check_length(call: Call, source: Instance) -> None:
    members = {name: value for base in source.mro[::-1] for name, value in getattr(base, "attrs", {}).items()}
    is_plain = all(type(base) is Class for base in source.mro) and not getattr(source.cls, "has_metaclass", True)
    getter = members.get("__getitem__")
    if (
        is_plain
        and type(getter) is Function
        and members.keys().isdisjoint(("__len__", "__iter__", "__next__", "__call__"))
    ):
        message = f"{source.cls.name} has `__getitem__`, so GeneratorDataset needs its `__len__` too"
        fail(call, "dataset.GeneratorDataset", NoLength(message, getter=Site(getter.frame.source, getter.node)))


def _split_row(call: Call, row: Value, names: list[str] | None) -> Instance:
    if names is None:
        return new_dataset(call, {}, complete=False)
    if type(row) is not tuple:
        row = (row,) if type(row) is Tensor and (len(names) == 1 or (row.shape and row.numpy)) else ()
    if row and len(row) != len(names):
        return _refuse(
            call,
            f"the source gives {_counted(len(row), 'value')} a row, for {_counted(len(names), 'column name')}",
        )
    if len(row) != len(names):
        return new_dataset(call, {name: unknown("the dataset's source is not known") for name in names})
    return new_dataset(call, {name: _as_column(value) for name, value in zip(names, row, strict=True)})


@stage("dataset.GeneratorDataset")
def _generator(call: Call) -> Value:
    source = call.get(0, "source")
    if type(source) in (Function, Bound):
        source = call.invoke(source)
    elif type(source) is Instance:
        _check_length(call, source)
    return _split_row(call, containers.any_element(call.frame, source), _names(call.get(1, "column_names")))


@stage("dataset.NumpySlicesDataset")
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
        if type(step) is External and step.name.startswith("dataset.") and lookup.is_class(step.name):
            _refuse(call, f"{step.name} is given as a class; call it to make the transform")
            return None
        if values is None or type(step) in (Unknown, Class) or step is None:
            values = None
            continue
        result = call.invoke(step, *(map(_as_pil, values) if is_pil and not api else values))
        if isinstance(result, Unknown) and len(values) > 1:
            values = None
        else:
            values = result if type(result) is tuple else (result,)
    return values


@stage("data.Dataset.map")
def _map(call: Call) -> Value:
    pipeline = pipeline_of(call.args[0])
    given, renamed = call.get(2, "input_columns"), call.get(3, "output_columns")
    inputs = list(pipeline.columns)[:1] if given is None and pipeline.complete else _names(given)
    outputs = inputs if renamed is None else _names(renamed)
    if not inputs or not outputs:
        return new_dataset(call, {}, complete=False)
    if refused := _refuse_absent(call, pipeline, inputs):
        return refused
    values = [_columns_of_row(pipeline, numpy=True).get(name) or Unknown() for name in inputs]
    results = transformed(call, call.get(1, "operations"), values)
    if results and len(results) != len(outputs) and all(getattr(x, "shape", None) is not None for x in results):
        return _refuse(
            call, f"the operations give {_counted(len(results), 'value')} for {_counted(len(outputs), 'output column')}"
        )
    if results is None or len(results) != len(outputs):
        results = [unknown("a `map` function is not known") for _ in outputs]
    made = {name: _as_column(value) for name, value in zip(outputs, results, strict=True)}
    if len(inputs) == len(outputs):
        places = dict(zip(inputs, outputs, strict=True))
        kept = {places.get(name, name): value for name, value in pipeline.columns.items()}
        result = new_dataset(call, {**kept, **made}, pipeline.complete)
    else:
        rest = {name: value for name, value in pipeline.columns.items() if name not in inputs}
        result = new_dataset(call, {**made, **rest}, pipeline.complete)
    order = call.kwargs.get("column_order")
    return result if order is None else _projected(call, result.model, order)


@stage("data.Dataset.batch")
def _batch(call: Call) -> Value:
    _run_on_any_rows(call)
    pipeline = pipeline_of(call.args[0])
    if len(call.args) > 4 or call.loose or any(call.kwargs.get(key) for key in ("per_batch_map", "pad_info")):
        keeps_names = call.kwargs.keys().isdisjoint(("output_columns", "column_order")) and len(call.args) <= 4
        vague: Columns = {name: unknown("`batch` is given a function") for name in pipeline.columns if keeps_names}
        return new_dataset(call, vague, pipeline.complete and keeps_names and not call.loose)
    size = call.get(1, "batch_size")
    if call.get(2, "drop_remainder", False) is not True or not is_int(size):
        size = unknown("the last batch may be smaller")
        size.name = "batch"
    return new_dataset(
        call, {name: _batched(call, x, as_dim(size)) for name, x in pipeline.columns.items()}, pipeline.complete
    )


def _run_on_any_rows(call: Call) -> None:
    """The functions of a stage whose results are not followed, for what else they change."""
    for given in (*call.args[1:], *call.kwargs.values()):
        if type(given) in (Function, Bound) or (type(given) is Instance and type(given.cls) is Class):
            with call.machine.perhaps(), suppress(Raised):
                call.invoke(given, SPREAD)


def _batched(call: Call, x: Value, size: Dim) -> Value:
    if type(x) is not Tensor:
        return x
    result = _array(call, "batch", None if x.shape is None else (size, *x.shape), x.dtype_name, x)
    result.tail, result.dtype = result.tail or x.tail, x.dtype
    return result


def _projected(call: Call, pipeline: Pipeline, wanted: Value) -> Instance:
    names = _names(wanted)
    columns: Columns = {name: pipeline.columns.get(name) or Unknown() for name in names or ()}
    return _refuse_absent(call, pipeline, names) or new_dataset(call, columns, bool(names))


@stage("data.Dataset.project")
def _project(call: Call) -> Value:
    return _projected(call, pipeline_of(call.args[0]), call.get(1, "columns"))


@stage("data.Dataset.rename")
def _rename(call: Call) -> Value:
    pipeline, old, new = (
        pipeline_of(call.args[0]),
        _names(call.get(1, "input_columns")),
        _names(call.get(2, "output_columns")),
    )
    if not old or not new or len(old) != len(new):
        return new_dataset(call, {}, complete=False)
    places = dict(zip(old, new, strict=True))
    columns = {places.get(name, name): x for name, x in pipeline.columns.items()}
    return _refuse_absent(call, pipeline, old) or new_dataset(call, columns, pipeline.complete)


@stage("data.Dataset.shuffle data.Dataset.repeat data.Dataset.take data.Dataset.skip data.Dataset.filter")
def _same_rows(call: Call) -> Value:
    _run_on_any_rows(call)
    pipeline = pipeline_of(call.args[0])
    return new_dataset(call, pipeline.columns, pipeline.complete)


@special("data.Dataset.split")
def _split(call: Call) -> Value:
    sizes = containers.items_of(call.frame, call.get(1, "sizes"))
    return Unknown() if sizes is None else tuple(_same_rows(call) for _ in sizes)  # each is a copy


@stage("data.Dataset.concat data.Dataset.__add__")
def _concat(call: Call) -> Value:
    first, second = pipeline_of(call.args[0]), pipeline_of(call.get(1, "datasets"))
    columns = {name: join(call.frame, x, second.columns.get(name) or Unknown()) for name, x in first.columns.items()}
    return new_dataset(call, columns, first.complete)


@stage("data.Dataset.zip dataset.zip")
def _zip(call: Call) -> Value:
    pipelines = list(map(pipeline_of, operands(call)))
    names = [name for pipeline in pipelines for name in pipeline.columns]
    if len(set(names)) < len(names):
        return _refuse(call, f"two of the zipped datasets have a column {max(names, key=names.count)!r}")
    columns = {name: x for pipeline in pipelines for name, x in pipeline.columns.items()}
    return new_dataset(call, columns, not call.loose and all(pipeline.complete for pipeline in pipelines))


@special("data.Dataset.create_tuple_iterator data.Dataset.__iter__")
def _tuples(call: Call) -> Value:
    pipeline, wanted = consume(call, call.args[0]), call.get(1, "columns")
    if wanted is not None:
        pipeline = _projected(call, pipeline, wanted).model
    row = tuple(_columns_of_row(pipeline, numpy=call.get(3, "output_numpy", False)).values())
    return containers.list_of(call.frame, row if pipeline.complete else MISSING)


@special("data.Dataset.create_dict_iterator")
def _dicts(call: Call) -> Value:
    pipeline = consume(call, call.args[0])
    columns = _columns_of_row(pipeline, numpy=call.get(2, "output_numpy", False))
    row = call.machine.heap.new_dict(dict(columns.items()))
    row.open = not pipeline.complete
    return containers.list_of(call.frame, row)
