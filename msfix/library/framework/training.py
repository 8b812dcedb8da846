"""What calls a network on the user's behalf: loss wrappers, `Model`, gradients, `jit` and `export`."""

from __future__ import annotations

from collections.abc import Sequence

from msfix.domain.events import Event, producer
from msfix.domain.faults import SeedShape, WrongArity
from msfix.domain.scopes import Class, Function
from msfix.domain.values import ANY_KEYWORD, SPREAD, Bound, Choice, Instance, part_of
from msfix.interpreter import attributes
from msfix.interpreter.escape import run_escaped
from msfix.interpreter.machine import Call, call_value
from msfix.interpreter.recording import fail, note_recast
from msfix.library.externals import external
from msfix.library.framework import cells, datasets, layers
from msfix.library.framework.layers import receiver
from msfix.library.framework.modes import set_mode
from msfix.library.registry import special
from msfix.library.shape_calls import plain
from msfix.shapes.dims import Unknown, Value, is_int
from msfix.shapes.tensor import Tensor

_TRAINERS = (
    "nn.TrainOneStepCell",
    "nn.TrainOneStepWithLossScaleCell",
    "boost.BoostTrainOneStepCell",
    "boost.BoostTrainOneStepWithLossScaleCell",
)


def _read(call: Call, name: str) -> Value:
    return attributes.load_attribute(call.frame, None, call.args[0], name)


def _run(call: Call, network: Value, inputs: Sequence[Value]) -> Value:
    """An unknown network is not taken to change anything, since only MindSpore can be calling it."""
    if type(network) is Unknown or network is None:
        return network.derive() if network else Unknown()
    return call_value(network, Call(call.frame, call.node, inputs, {}, False))


def _loss(call: Call, loss: Value, logits: Value, labels: Value, carrier: Event | None) -> Value:
    """`carrier` is the call that was handed the loss, which is where a fix can wrap it."""
    events = call.machine.root.events
    start = len(events)
    result = _run(call, loss, (logits, labels))
    for event in events[start:]:
        if event.callee is loss:
            event.carrier = carrier
    return result


@special("nn.WithLossCell.__init__")
def _with_loss(call: Call) -> None:
    backbone = call.get(1, "backbone")
    receiver(call).attrs.update(_backbone=backbone, backbone_network=backbone, _loss_fn=call.get(2, "loss_fn"))


@special("nn.WithLossCell.__call__")
def _run_with_loss(call: Call) -> Value:
    logits = _run(call, _read(call, "_backbone"), (call.get(1, "data"),))
    return _loss(call, _read(call, "_loss_fn"), logits, call.get(2, "label"), receiver(call).made)


@special("nn.WithEvalCell.__init__")
def _with_eval(call: Call) -> None:
    receiver(call).attrs.update(_network=call.get(1, "network"), _loss_fn=call.get(2, "loss_fn"))


@special("nn.WithEvalCell.__call__")
def _run_with_eval(call: Call) -> Value:
    logits, labels = _run(call, _read(call, "_network"), (call.get(1, "data"),)), call.get(2, "label")
    return _loss(call, _read(call, "_loss_fn"), logits, labels, receiver(call).made), logits, labels


@special(*(f"{name}.__init__" for name in _TRAINERS))
def _trainer(call: Call) -> None:
    receiver(call).attrs.update(network=call.get(1, "network"), optimizer=call.get(2, "optimizer"))


@special(*(f"{name}.__call__" for name in _TRAINERS))
def _train_step(call: Call) -> Value:
    loss = _run(call, _read(call, "network"), call.args[1:])
    made = receiver(call).made
    if made is None or made.api != "nn.TrainOneStepCell":
        return Unknown()
    return loss if len(made.args) < 4 and "return_grad" not in made.kwargs else Unknown()


@special("ms.build_train_network")
def _build_train_network(call: Call) -> Value:
    note_recast(call.machine)
    network, loss = call.get(0, "network"), call.get(2, "loss_fn")
    if isinstance(loss, Unknown):
        return part_of(network)
    if loss is not None:
        network = layers.construct(
            external("nn.WithLossCell", True), Call(call.frame, call.node, (network, loss), {}, False)
        )
    trainer = external("nn.TrainOneStepWithLossScaleCell", True)
    return layers.construct(trainer, Call(call.frame, call.node, (network, Unknown(), Unknown()), {}, False))


@special("ms.Model.__init__")
def _model(call: Call) -> None:
    if call.get(7, "amp_level", "O0") != "O0" or call.get(8, "boost_level", "O0") != "O0":
        note_recast(call.machine)
    receiver(call).attrs.update(
        _network=call.get(1, "network"), _loss_fn=call.get(2, "loss_fn"), _eval_network=call.get(5, "eval_network")
    )


def _feed(call: Call, data: Value, *, training: bool) -> Unknown:
    network, loss = _read(call, "_network"), _read(call, "_loss_fn")
    if not training and (evaluator := _read(call, "_eval_network")) is not None:
        network, loss = evaluator, None
    row = datasets.row_of(call, data)
    if row is not None and type(loss) is Instance and len(row) != 2:
        message = (
            f"Model gives its loss a (data, label) pair, but the dataset has {len(row)} column{'s' * (len(row) != 1)}"
        )
        fail(call, "ms.Model", WrongArity(message, accepts=2, given=len(row)))
        return Unknown()
    cells.run_overrides(call, network)
    set_mode(call, network, training)
    if loss is None or isinstance(loss, Unknown) and (row is None or len(row) != 2):
        _run(call, network, (SPREAD,) if row is None or loss is not None else row)
    elif type(loss) is Instance or type(loss) is Choice and None not in loss.options:
        image, label = row if row is not None and len(row) == 2 else (Unknown(), Unknown())
        _loss(call, loss, _run(call, network, (image,)), label, receiver(call).made)
    else:
        _run(call, network, (*(row or ())[:1], SPREAD))
    return Unknown()


def _feed_with_callbacks(call: Call, data: Value, callbacks: Value, *, training: bool) -> Value:
    network, state = _read(call, "_network"), call.machine.layers
    time = state.last_mode_time
    if callbacks is not None:
        run_escaped(call, [callbacks, part_of(network)])
    sets_modes = time != state.last_mode_time
    result = _feed(call, data, training=training)
    if sets_modes:
        set_mode(call, network, Unknown())
    return result


@special("ms.Model.train")
def _train(call: Call) -> Value:
    return _feed_with_callbacks(call, call.get(2, "train_dataset"), call.get(3, "callbacks"), training=True)


@special("ms.Model.fit")
def _fit(call: Call) -> Value:
    _feed_with_callbacks(call, call.get(2, "train_dataset"), call.get(5, "callbacks"), training=True)
    valid = call.get(3, "valid_dataset")
    return None if valid is None else _feed(call, valid, training=False)


@special("ms.Model.eval")
def _eval(call: Call) -> Value:
    return _feed_with_callbacks(call, call.get(1, "valid_dataset"), call.get(2, "callbacks"), training=False)


@special("ms.Model.predict")
def _predict(call: Call) -> Value:
    network = _read(call, "_network")
    cells.run_overrides(call, network)
    set_mode(call, network, False)
    return _run(call, network, call.args[1:])


@special("ms.export onnx.export")
def _export(call: Call) -> None:
    network, inputs = call.get(0, "net"), call.args[1:]
    if inputs and all(type(value) is not Instance for value in inputs):
        _run(call, network, inputs)
    elif call.args:
        _run(call, network, (SPREAD,))  # of a dataset it takes only some columns


@special("ms.jit_class ms.ms_class ms.lazy_inline ms.no_inline _extends.cell_attr_register ops.prim_attr_register")
@special("decorator.transparent")
def _transparent(call: Call) -> Value:
    """A decorator, with or without options, that changes no shape."""
    subject = call.get(0, "fn", call.kwargs.get("function"))
    return external("decorator.transparent") if subject is None else subject


@special("ms.jit ms.ms_function")
def _jit(call: Call) -> Value:
    call.machine.process.compiles = True
    subject = call.args[0] if len(call.args) == 1 and not call.kwargs and not call.direct else None
    if type(subject) is Function and subject.born > call.machine.heap.branch_start:  # not one of several decorators
        subject.runs_as = "graph"
    return _transparent(call) if call.args or call.kwargs else external("ms.jit", True)


@special("ms.constexpr ops.primitive._primexpr decorator.constexpr")
def _constexpr(call: Call) -> Value:
    subject = call.get(0, "fn")
    if call.get(1, "get_instance", True) is False:
        return Unknown()  # it then gives a class
    if type(subject) is Function:
        subject.runs_as = "python"
    return external("decorator.constexpr") if subject is None else subject


@special("ops.MultitypeFuncGraph.register")
def _overload(call: Call) -> Value:
    return external("decorator.transparent")


@special("amp.auto_mixed_precision amp.custom_mixed_precision")
def _same_network(call: Call) -> Value:
    note_recast(call.machine, call.get(0, "network"), "float16")
    return call.get(0, "network")


@special("ms._no_grad.__call__")
def _no_grad(call: Call) -> Value:
    return call.get(1)


@special("ms.recompute")
def _recompute(call: Call) -> Value:
    return call_value(call.get(0, "block"), Call(call.frame, call.node, call.args[1:], call.kwargs, False))


@special("ms.value_and_grad")
def _value_and_grad(call: Call) -> Value:
    return _gradient_function("gradient.with_value", call)


@special("ms.grad")
def _grad(call: Call) -> Value:
    return _gradient_function("gradient.alone", call)


@special("ops.GradOperation.__call__")
def _grad_operation(call: Call) -> Value:
    made = receiver(call).made
    if made is None:
        return Unknown()
    sens = made.args[2] if len(made.args) > 2 else made.kwargs.get("sens_param", False)
    if type(sens) is not bool or ANY_KEYWORD in made.kwargs:
        return external("gradient.of_unknown_inputs")
    return Bound(external("gradient.with_seed" if sens else "gradient.alone"), (call.get(1, "fn"),))


@special("gradient.with_seed")
def _run_with_seed(call: Call) -> Value:
    """A seed that is made from the loss fits, and its forward pass has been run already."""
    seed = call.args[-1]
    if type(seed) is Tensor and seed.shape and len(call.args) > 1 and not call.kwargs:
        _check_seed(call, _run(call, call.args[0], call.args[1:-1]), seed)
    return Unknown()


def _check_seed(call: Call, output: Value, seed: Tensor) -> None:
    if type(output) is not Tensor or not output.shape or not all(map(is_int, output.shape + seed.tail)):
        return
    # A graph does not compare them, so there it is the backward pass of the last layer that fails, if any does.
    shaper, process = producer(output, ()), call.machine.process
    is_compared = not process.compiles or (shaper is not None and shaper.role in ("dense", "matmul"))
    if output.shape != seed.shape and is_compared and (not process.compiles or len(seed.tail) == len(output.tail) == 2):
        fail(call, "ops.GradOperation", SeedShape(f"the gradient's seed is {seed}, but the output is {output}"))


@special("gradient.with_value")
def _run_with_value(call: Call) -> Value:
    return call_value(call.args[0], call.without_receiver()), Unknown()


@special("gradient.alone")
def _run_for_gradient(call: Call) -> Value:
    if type(call.args[0]) in (Instance, Function, Bound, Class):
        call_value(call.args[0], call.without_receiver())
    return Unknown()


@special("nn.LossBase.get_loss")
def _get_loss(call: Call) -> Value:
    made, each = receiver(call).made, call.get(1, "x")
    if made is None or made.api != "nn.LossBase" or ANY_KEYWORD in made.kwargs or len(call.args) + len(call.kwargs) > 2:
        return Tensor()
    reduction = made.args[0] if made.args else made.kwargs.get("reduction", "mean")
    if reduction == "none" and type(each) is Tensor:
        return each
    return Tensor((), "float") if reduction in ("mean", "sum") else Tensor()


@special("ops.clip_by_global_norm")
def _clipped(call: Call) -> Value:
    gradients = plain(call.get(0, "x"))
    return gradients if type(gradients) is tuple else Unknown()


@special("ms.set_seed")
def _inert(call: Call) -> Value:
    """Listed so that the commonest calls need no search among the operators."""
    return Unknown()


def _gradient_function(model: str, call: Call) -> Value:
    seeded = call.get(5, "sens_param", False)
    if type(seeded) is not bool:
        return Unknown()
    function = Bound(external(model), (call.get(0, "fn"),))
    return Bound(external("gradient.without_seed"), (function,)) if seeded else function


@special("gradient.without_seed")
def _run_without_seed(call: Call) -> Value:
    """With `sens_param`, the last argument is the gradient's seed, and does not reach the function."""
    function, *args = call.args
    kwargs = {name: value for name, value in call.kwargs.items() if name != "sens"}
    is_positional = "sens" not in call.kwargs and not call.loose
    return call_value(function, Call(call.frame, call.node, args[:-1] if is_positional else args, kwargs, False))
