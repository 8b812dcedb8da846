"""Losses and decoders that align two sequences."""

from __future__ import annotations

from msfix.library.operators.losses import reduced
from msfix.library.registry import function, stateless
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor, tensor


@function("ops.ctc_greedy_decoder")
@stateless("ops.CTCGreedyDecoder")
def greedy_decoder(inputs: Value, sequence_length: Value, merge_repeated: Value = True) -> tuple[Tensor, ...]:
    batch, decoded = tensor(inputs).ranked(3)[1], Unknown()
    return Tensor((decoded, 2), "int"), Tensor((decoded,), "int"), Tensor((2,), "int"), Tensor((batch, 1), "float")


@stateless("ops.CTCLossV2")
def ctc_loss(log_probs: Value, targets: Value, input_lengths: Value, target_lengths: Value) -> tuple[Tensor, Tensor]:
    """The width of the table of alignments depends on the backend."""
    steps, batch, _ = tensor(log_probs).ranked(3)
    return Tensor((batch,), "float"), Tensor((batch, steps, Unknown()), "float")


@function("ops.ctc_loss")
def reduced_ctc_loss(
    log_probs: Value,
    targets: Value,
    input_lengths: Value,
    target_lengths: Value,
    blank: Value = 0,
    reduction: Value = "mean",
    zero_infinity: Value = False,
) -> tuple[Tensor, Tensor]:
    each, alignments = ctc_loss(log_probs, targets, input_lengths, target_lengths)
    return reduced(each, reduction), alignments


@stateless("ops.NoRepeatNGram")
def no_repeat_ngram(state_seq: Value, log_probs: Value) -> Tensor:
    return tensor(log_probs).like()
