"""Packed sequences. MindSpore's recurrent layers take the padded batch, and its lengths beside it."""

from __future__ import annotations

import ast

from msfix.edits.calls import CallEdit, rewritten
from msfix.edits.splices import CannotEdit
from msfix.fixes.translate.rewrite import Rewrite
from msfix.fixes.translate.stand_ins import use_stand_in
from msfix.index.bindings import api_of
from msfix.index.flows import origins, parent_of, uses_of_value
from msfix.index.project import Index
from msfix.source.site import Site

_PACKED = '''class PackedSequence:
    """Keeps a padded batch with its lengths, for a recurrent layer to run on."""

    def __init__(self, input, lengths, batch_first=False, enforce_sorted=True):
        self.lengths = [int(each) for each in lengths]
        self.padded = (input.swapaxes(0, 1) if batch_first else input)[: max(self.lengths)]

    def through(self, layer, state=None):
        padded = self.padded.swapaxes(0, 1) if layer.batch_first else self.padded
        output, state = layer(padded, state, <Tensor>(self.lengths, <int32>))
        return type(self)(output, self.lengths, layer.batch_first), state

    def unpack(self, batch_first=False, total_length=None):
        padded = self.padded
        if total_length is not None and total_length > len(padded):
            padded = <ops.cat>([padded, padded.new_zeros((total_length - len(padded), *padded.shape[1:]))])
        return (padded.swapaxes(0, 1) if batch_first else padded), <Tensor>(self.lengths)'''


def pack(rewrite: Rewrite) -> None:
    """`layer(packed, state)` becomes `packed.through(layer, state)`."""
    made, index = rewrite.call, rewrite.trace.index
    uses = [each for each in uses_of_value(made, index) if _is_run(each, index)] if made else []
    later = [each for each in uses if made and each.source is made.source and each.node.lineno >= made.node.lineno]
    if not later:
        raise CannotEdit("no recurrent layer is seen to take its result")
    use = min(later, key=lambda each: each.node.lineno)
    call = parent_of(use)
    first, *others = CallEdit(call).slots
    state = [piece for each in others for piece in (", ", each.value_span)]
    layer = Site(call.source, call.node.func).text
    rewrite.changes.edits += rewritten(call, [first.span, f".through({layer}", *state, ")"])
    use_stand_in(rewrite, _PACKED)


def _is_run(use: Site, index: Index) -> bool:
    call = parent_of(use).node
    if type(call) is not ast.Call or call.args[:1] != [use.node]:
        return False
    layers = origins(Site(use.source, call.func), index)
    return all(each and api_of(each) in ("nn.LSTM()", "nn.GRU()", "nn.RNN()") for each in layers)
