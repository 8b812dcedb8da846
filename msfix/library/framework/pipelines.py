"""The stages of a data pipeline. They run, and so fail, only once something reads from it."""

from __future__ import annotations

from collections.abc import Callable

from msfix.domain.events import Event
from msfix.domain.scopes import callers
from msfix.domain.values import Instance
from msfix.interpreter.laziness import Reading, reading_of
from msfix.interpreter.machine import Call
from msfix.interpreter.recording import record_fault
from msfix.library.externals import external
from msfix.library.registry import special
from msfix.shapes.dims import Value
from msfix.shapes.faults import Fault, UnfitData

Columns = dict[str, Value]
_LAZY_FAULTS = ("dataset", "source-length")


class Pipeline:
    """Immutable. `complete` is False when there may be other columns, so that their order is not known."""

    def __init__(self, columns: Columns, complete: bool = True) -> None:
        self.columns = columns
        self.complete = complete
        self.reads: list[Reading] = []  # by the project's code in this stage and those before it
        self.redo: Callable[[], Value] | None = None
        self.inputs: list[Instance] = []
        self.faults: list[Fault] = []


def stage(name: str) -> Callable[[Callable[[Call], Value]], Callable[[Call], Value]]:
    """A stage is worked out again if what its code reads has changed by the time that it runs."""

    def register(compute: Callable[[Call], Value]) -> Callable[[Call], Value]:
        @special(name)
        def run(call: Call) -> Value:
            machine = call.machine
            start = len(machine.root.faults)
            with machine.repeatedly():
                result = compute(call)
            faults = [x.fault for x in machine.root.faults[start:] if x.fault and x.fault.kind in _LAZY_FAULTS]
            for fault in faults:
                fault.awaits_iteration = True
            pipeline = getattr(result, "model", None)
            if type(pipeline) is Pipeline:
                pipeline.inputs = [x for x in operands(call) if type(x) is Instance and type(x.model) is Pipeline]
                own = reading_of(call.frame, [*call.args, *call.kwargs.values()])
                pipeline.reads = [own, *(reading for x in pipeline.inputs for reading in x.model.reads)]
                pipeline.redo, pipeline.faults = lambda: run(call), faults
                if name.startswith("data."):  # and not a source, which only iterates over what it is given
                    _note_consumer(call, pipeline)
            return result

        return compute

    return register


def operands(call: Call) -> list[Value]:
    """The arguments, with the items of a tuple in its place."""
    given = (*call.args, *call.kwargs.values())
    return [x for each in given for x in (each if type(each) is tuple else (each,))]


def _note_consumer(call: Call, pipeline: Pipeline) -> None:
    machine = call.machine
    way = call.node, *(scope.call.node for scope in callers(call.frame) if scope.call)
    for at, source in enumerate(pipeline.inputs):
        if source.born > machine.heap.branch_start and call.node is not None:
            machine.layers.consumers.setdefault(source, {}).setdefault((way, at), call.event("dataset.Dataset"))


def new_dataset(call: Call, columns: Columns, complete: bool = True) -> Instance:
    return call.machine.heap.new_instance(external("data.Dataset"), Pipeline(columns, complete))


def pipeline_of(value: Value) -> Pipeline:
    if type(value) is Instance and type(value.model) is Pipeline:
        pipeline = value.model
        if pipeline.redo is not None and any(reading.is_outdated() for reading in pipeline.reads):
            value.model = getattr(pipeline.redo(), "model", pipeline)
        return value.model
    return Pipeline({}, complete=False)


def consume(call: Call, value: Value) -> Pipeline:
    """The pipeline, which runs now."""
    pipelines = [pipeline_of(value)]
    for pipeline in pipelines:
        for fault in pipeline.faults:
            fault.awaits_iteration = False
        for source in pipeline.inputs:
            consumers: list[Event] = list(call.machine.layers.consumers.get(source, {}).values())
            if len(consumers) > 1 and consumers[1].fault is None:
                where = f"line {consumers[0].node.lineno}"
                message = f"this dataset already feeds the stage in {where}, and a stage can feed only one other"
                record_fault(consumers[1], UnfitData(message))
            if type(source.model) is Pipeline and source.model not in pipelines:
                pipelines.append(source.model)
    return pipelines[0]
