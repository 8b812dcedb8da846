"""Attention and the Transformer Cells."""

from __future__ import annotations

from collections.abc import Callable

from msfix.domain.scopes import External
from msfix.domain.values import Instance
from msfix.library.operators.recurrent import with_width
from msfix.library.operators.stored import Stored, declared_size, keeps_shape
from msfix.library.registry import function, layer
from msfix.shapes.dims import Dim, Unknown, Value, add, as_dim, differ, floor_div, is_int, show_shape
from msfix.shapes.faults import SequenceShape, SequenceWidth, Undecided
from msfix.shapes.ranks import best_known, with_trailing
from msfix.shapes.tensor import Tensor, tensor


def _sequence(value: Value, width: Dim) -> Tensor:
    """The result of a layer that keeps the shape of a sequence, and requires this width."""
    x = tensor(value)
    result = x.like() if x.tail and x.tail[-1] == width else x.with_last(best_known(width, x.axis(-1)))
    return tensor(with_width(x, width, result))


def _check_padding(mask: Value, keys: Value, batch_first: Value, result: Value) -> None:
    given, shape = getattr(mask, "shape", None), tensor(keys).shape
    if given and shape and (len(given), len(shape)) == (2, 3) and isinstance(batch_first, bool):
        needed = shape[:2] if batch_first else (shape[1], shape[0])
        if any(map(differ, given, needed)):
            message = f"the padding mask must be {show_shape(needed)}, but is {show_shape(given)}"
            raise SequenceShape(f"{message}; `batch_first` is {batch_first}", result)


@layer("nn.MultiheadAttention")
class MultiheadAttention(Stored):
    def __init__(
        self,
        embed_dim: Value,
        num_heads: Value,
        dropout: Value = 0.0,
        has_bias: Value = True,
        add_bias_kv: Value = False,
        add_zero_attn: Value = False,
        kdim: Value = None,
        vdim: Value = None,
        batch_first: Value = False,
        dtype: Value = None,
    ) -> None:
        self.embed_dim = declared_size(embed_dim)
        self.num_heads = declared_size(num_heads)
        self.batch_first = batch_first
        flags = (add_bias_kv, add_zero_attn)
        self.extra_keys: Dim = flags.count(True) if all(isinstance(flag, bool) for flag in flags) else Unknown()

    def __call__(
        self,
        query: Value,
        key: Value,
        value: Value,
        key_padding_mask: Value = None,
        need_weights: Value = True,
        attn_mask: Value = None,
        average_attn_weights: Value = True,
    ) -> tuple[Tensor, ...]:
        if not isinstance(need_weights, bool):
            raise Undecided
        weights = (self._weights(tensor(query), tensor(key), average_attn_weights),) * need_weights
        try:
            result = _sequence(query, self.embed_dim), *weights
        except SequenceWidth as fault:
            fault.result = fault.result, *weights
            raise
        _check_padding(key_padding_mask, key, self.batch_first, result)
        return result

    def attributes(self) -> dict[str, Value]:
        stored = {name: getattr(self, name) for name in ("embed_dim", "num_heads", "batch_first")}
        return {**stored, "head_dim": floor_div(self.embed_dim, self.num_heads)}

    def _weights(self, query: Tensor, key: Tensor, averaged: Value) -> Tensor:
        if query.shape is None or len(query.shape) not in (2, 3) or not isinstance(averaged, bool):
            return Tensor()
        heads = () if averaged else (self.num_heads,)
        if len(query.shape) == 2:
            return Tensor((*heads, query.shape[0], add(key.axis(0), self.extra_keys)))
        if not isinstance(self.batch_first, bool):
            return Tensor()
        time = 1 if self.batch_first else 0
        return Tensor((query.shape[1 - time], *heads, query.shape[time], add(key.axis(time), self.extra_keys)))


@layer("nn.TransformerEncoderLayer")
def encoder_layer(
    d_model: Value,
    nhead: Value = None,
    dim_feedforward: Value = 2048,
    dropout: Value = 0.1,
    activation: Value = "relu",
    layer_norm_eps: Value = 1e-5,
    batch_first: Value = False,
    *_: Value,
    **__: Value,
) -> Callable[..., Tensor]:
    width = as_dim(d_model)

    def forward(src: Value, src_mask: Value = None, src_key_padding_mask: Value = None) -> Tensor:
        result = _sequence(src, width)
        _check_padding(src_key_padding_mask, src, batch_first, result)
        return result

    return forward


@layer("nn.TransformerDecoderLayer")
def decoder_layer(d_model: Value, *_: Value, **__: Value) -> Callable[..., Tensor]:
    width = as_dim(d_model)
    return lambda tgt, *_, **__: _sequence(tgt, width)


def _repeated(given: Value, count: Value) -> Callable[..., Tensor] | None:
    """The shape function of the built-in layer that a stack is made of."""
    is_built_in = type(given) is Instance and type(given.cls) is External and given.cls.name.endswith("coderLayer")
    return getattr(given, "model", None) if is_built_in and is_int(count) and count > 0 else None


@layer("nn.TransformerEncoder")
def encoder(encoder_layer: Value, num_layers: Value, norm: Value = None) -> Callable[..., Tensor]:
    def forward(src: Value, src_mask: Value = None, src_key_padding_mask: Value = None) -> Tensor:
        result = first(src, src_mask, src_key_padding_mask) if first else tensor(src).like()
        return result if keeps_shape(norm) else Tensor()

    first = _repeated(encoder_layer, num_layers)
    return forward


@layer("nn.TransformerDecoder")
def decoder(decoder_layer: Value, num_layers: Value, norm: Value = None) -> Callable[..., Tensor]:
    first = _repeated(decoder_layer, num_layers) or (lambda tgt: tensor(tgt).like())
    return lambda tgt, *_, **__: first(tgt) if keeps_shape(norm) else Tensor()


@layer("nn.Transformer")
def transformer(
    d_model: Value = 512,
    nhead: Value = 8,
    num_encoder_layers: Value = 6,
    num_decoder_layers: Value = 6,
    dim_feedforward: Value = 2048,
    dropout: Value = 0.1,
    activation: Value = "relu",
    custom_encoder: Value = None,
    custom_decoder: Value = None,
    *_: Value,
    **__: Value,
) -> Callable[..., Tensor]:
    if custom_decoder is not None:
        raise Undecided
    width = as_dim(d_model)
    return lambda src, tgt, *_, **__: _sequence(tgt, width)


@function("ops.flash_attention_score")
def flash_attention(query: Value, key: Value, value: Value, *_: Value, **__: Value) -> Tensor:
    """In every layout the last axis is the head size, or a multiple of it, and the values may have their own."""
    if tensor(key).axis(-1) == tensor(value).axis(-1):
        return tensor(query).like()
    return with_trailing(tensor(query), (Unknown(),))


@layer("ops.FlashAttentionScore")
def flash_attention_primitive(*_: Value, **__: Value) -> Callable[..., Value]:
    """The first three results are the softmax's statistics."""
    return lambda query, key, value, *_, **__: (Tensor(), Tensor(), Tensor(), flash_attention(query, key, value))
