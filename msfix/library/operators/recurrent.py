"""LSTM, GRU and RNN, over whole sequences and one step at a time."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.stored import Stored, declared_size
from msfix.library.registry import layer
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, differ, mul, show, show_shape
from msfix.shapes.faults import Fault, SequenceShape, SequenceWidth
from msfix.shapes.ranks import accept, either
from msfix.shapes.tensor import Tensor, tensor


def _both_ways(size: Dim, bidirectional: Value) -> Dim:
    if not isinstance(bidirectional, bool):
        return Unknown()
    return mul(size, 2) if bidirectional else size


def _batch(arrived: Dim, state: Value, axis: int) -> Dim:
    """A batch of one, in the input or the state, may be broadcast to the other."""
    if state is None or isinstance(arrived, int) and arrived != 1:
        return arrived
    held = state.axis(axis) if isinstance(state, Tensor) else Unknown()
    if held == 1:
        return arrived
    return held if arrived == 1 or isinstance(held, int) else either(arrived, held)


def with_width(x: Value, declared: Dim, result: Value) -> Value:
    """`result`, if `x` has the declared number of features."""
    if differ(arrived := tensor(x).axis(-1), declared):
        message = f"the layer takes {show(declared)} features, but {show(arrived)} arrive"
        raise SequenceWidth(message, result, arrived=arrived, declared=declared)
    return result


@layer("nn.RNN", role="recurrent")
class Recurrent(Stored):
    gates = 1

    def __init__(
        self,
        input_size: Value,
        hidden_size: Value,
        num_layers: Value = 1,
        has_bias: Value = True,
        batch_first: Value = False,
        dropout: Value = 0.0,
        bidirectional: Value = False,
        dtype: Value = None,
        *,
        nonlinearity: Value = None,
    ) -> None:
        self.input_size = declared_size(input_size)
        self.hidden_size = declared_size(hidden_size)
        self.num_layers = declared_size(num_layers)
        self.batch_first, self.bidirectional = batch_first, bidirectional
        self.width = _both_ways(self.hidden_size, bidirectional)
        self.depth = _both_ways(self.num_layers, bidirectional)

    def __call__(self, x: Value, hx: Value = None, seq_length: Value = None) -> Value:
        try:
            first, second, _ = accept(tensor(x), (3,)).tail
        except Fault as fault:
            fault.result = Tensor(tail=(self.width,)), self._state(Unknown())
            raise
        batch: Dim
        if self.batch_first is True:
            first = batch = self._batch(first, hx)
        elif self.batch_first is False:
            second = batch = self._batch(second, hx)
        else:
            batch = Unknown()
            state = None if hx is None else Unknown()
            first, second = self._batch(first, state), self._batch(second, state)
        result = with_width(x, self.input_size, (Tensor((first, second, self.width)), self._state(batch)))
        for held in hx if type(hx) is tuple else (hx,):
            if isinstance(held, Tensor) and held.shape and len(held.shape) == 3 and self._refuses(held, batch):
                needed = show_shape((self.depth, batch, self.hidden_size))
                raise SequenceShape(f"the state must be {needed}, but is {show_shape(held.shape)}", result)
        return result

    def _refuses(self, state: Tensor, batch: Dim) -> bool:
        """A batch of 1 may be broadcast."""
        depth, rows, width = state.tail
        has_other_batch = differ(rows, batch) and 1 not in (rows, batch)
        return has_other_batch or differ(depth, self.depth) or differ(width, self.hidden_size)

    def attributes(self) -> dict[str, Value]:
        rows = mul(self.gates, self.hidden_size)
        weights = {"weight_ih_l0": self.input_size, "weight_hh_l0": self.hidden_size}
        return {
            **{name: getattr(self, name) for name in ("hidden_size", "num_layers", "batch_first", "bidirectional")},
            **{name: Tensor((rows, size), "float") for name, size in weights.items()},
        }

    def _batch(self, arrived: Dim, hx: Value) -> Dim:
        return _batch(arrived, hx, -2)

    def _state(self, batch: Dim) -> Value:
        return Tensor((self.depth, batch, self.hidden_size))


@layer("nn.GRU", role="recurrent")
class Gru(Recurrent):
    gates = 3


@layer("nn.LSTM", role="recurrent")
class Lstm(Recurrent):
    gates = 4

    def _batch(self, arrived: Dim, hx: Value) -> Dim:
        return arrived

    def _state(self, batch: Dim) -> Value:
        return super()._state(batch), super()._state(batch)


@layer("nn.GRUCell nn.RNNCell", role="recurrent")
class Step(Stored):
    def __init__(self, input_size: Value, hidden_size: Value, *_: Value, **__: Value) -> None:
        self.input_size = declared_size(input_size)
        self.hidden_size = declared_size(hidden_size)

    def __call__(self, x: Value, hx: Value) -> Value:
        x = tensor(x)
        if x.shape is not None and len(x.shape) != 2:
            return self._state(Tensor(tail=(self.hidden_size,)))
        return with_width(x, self.input_size, self._state(Tensor((_batch(x.ranked(2)[0], hx, 0), self.hidden_size))))

    def _state(self, hidden: Tensor) -> Value:
        return hidden

    def attributes(self) -> dict[str, Value]:
        return {"input_size": self.input_size, "hidden_size": self.hidden_size}


@layer("nn.LSTMCell", role="recurrent")
class LstmStep(Step):
    def __call__(self, x: Value, hx: Value) -> Value:
        return super().__call__(x, Unknown())

    def _state(self, hidden: Tensor) -> Value:
        return hidden, hidden.like()


@layer("ops.LSTM", role="recurrent")
def lstm_primitive(
    input_size: Value,
    hidden_size: Value,
    num_layers: Value,
    has_bias: Value,
    bidirectional: Value,
    dropout: Value,
    proj_size: Value = 0,
) -> Callable[..., Value]:
    width = _both_ways(as_dim(hidden_size), bidirectional) if proj_size == 0 else Unknown()

    def forward(x: Value, h: Value, c: Value, w: Value) -> Value:
        """The last two results are workspaces."""
        steps, batch, _ = tensor(x).ranked(3)
        return Tensor((steps, batch, width)), tensor(h).like(), tensor(c).like(), Tensor(), Tensor()

    return forward


@layer("ops.DynamicRNN", role="recurrent")
def dynamic_rnn(*_: Value, **__: Value) -> Callable[..., Value]:
    def forward(x: Value, w: Value, b: Value, seq_length: Value, init_h: Value, init_c: Value) -> Value:
        shape = (*tensor(x).ranked(3)[:2], tensor(init_h).axis(-1))
        return tuple(Tensor(shape) for _ in range(8))

    return forward


@layer("ops.DynamicGRUV2", role="recurrent")
def dynamic_gru(
    direction: Value = None,
    cell_depth: Value = 1,
    keep_prob: Value = 1.0,
    cell_clip: Value = None,
    num_proj: Value = 0,
    *_: Value,
    **__: Value,
) -> Callable[..., Value]:
    def forward(
        x: Value,
        weight_input: Value,
        weight_hidden: Value,
        bias_input: Value,
        bias_hidden: Value,
        seq_length: Value,
        init_h: Value,
    ) -> Value:
        leading = tensor(x).ranked(3)[:2]
        hidden = tensor(weight_hidden).axis(0)
        output = Tensor((*leading, hidden if num_proj == 0 else Unknown()))
        return output, *(Tensor((*leading, hidden)) for _ in range(5))

    return forward
