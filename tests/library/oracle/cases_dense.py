"""Dense layers, embeddings, recurrent layers and attention."""

from tests.library.oracle.axes import call, cases_into, operand

CASES = {}
cases = cases_into(CASES)

WITHOUT_CPU_KERNEL = """mint.nn.Embedding ops.embedding mint.nn.functional.embedding ops.DynamicRNN
    ops.DynamicGRUV2 ops.flash_attention_score"""
NOT_COMPARED = dict.fromkeys(WITHOUT_CPU_KERNEL.split(), "no CPU kernel")
NOT_COMPARED["ops.FlashAttentionScore"] = "the primitive behind ops.flash_attention_score, which has no CPU kernel"


def near(dice, size):
    return dice.pick(size, size, size, size + 1, 1)


@cases("nn.Dense nn.Linear mint.nn.Linear nn.DenseBnAct")
def dense(dice, name):
    shape = dice.pick((2, 3), dice.shape(0))
    options = [()]
    if "Dense" in name:
        options += [("has_bias=False",), ("activation='relu'",), ("activation=nn.Tanh()",), ("activation=nn.GLU()",)]
        options += [("activation='glu'",), ("activation=nn.Flatten()",)]
    return call(name, shape, init=(near(dice, (shape or (1,))[-1]), 4, *dice.pick(*options)))


@cases("ops.Dense ops.dense mint.nn.functional.linear")
def linear(dice, name):
    shape = dice.shape()
    rows = dice.pick((5,), (5,), ())
    return call(name, shape, operand(name, (*rows, near(dice, shape[-1]))), dice.pick(None, operand(name, rows)))


@cases("nn.Embedding nn.EmbeddingLookup")
def embedding_cell(dice, name):
    return call(name, operand(name, dice.pick((2, 3), dice.shape(0)), "i"), init=(7, dice.pick(5, 1)))


@cases("ops.EmbeddingLookup")
def embedding_lookup(dice, name):
    return call(name, dice.pick((7, 5), (7,), (7, 5, 2)), operand(name, dice.shape(), "i"), 0)


@cases("nn.GRU nn.RNN nn.LSTM")
def recurrent(dice, name):
    layers, first, both = dice.pick(1, 2), dice.pick(False, True), dice.pick(False, True)
    batch, width = dice.pick(2, 1), near(dice, 3)
    shape = (batch, 4, width) if first else (4, batch, width)
    state = operand(name, (near(dice, layers * (1 + both)), dice.pick(batch, batch, 2, 1), near(dice, 5)))
    given = dice.pick((), (f"({state}, {state})" if name == "nn.LSTM" else state,))
    shape = dice.pick(shape[1:], (2, *shape)) if dice.rarely() else shape
    return call(name, shape, *given, init=(3, 5, layers, f"batch_first={first}", f"bidirectional={both}"))


@cases("nn.GRUCell nn.RNNCell nn.LSTMCell")
def recurrent_step(dice, name):
    shape = dice.pick((2, 3), (1, 3), (3,), (4, 2, 3), (2, 4))
    state = operand(name, dice.pick((2, 5), (1, 5), (5,), (4, 2, 5)))
    return call(name, shape, f"({state}, {state})" if name == "nn.LSTMCell" else state, init=(3, 5))


@cases("ops.LSTM")
def lstm_primitive(dice, name):
    ways, batch = dice.pick(1, 2), dice.pick(2, 1)
    state, weight = operand(name, (ways, batch, 5)), operand(name, (ways * 4 * 5 * (3 + 5 + 2), 1, 1))
    return call(name, (4, batch, 3), state, state, weight, init=(3, 5, 1, True, ways == 2, 0.0)) + "[:3]"


def sequence(length, batch, first, width=4):
    return (length, width) if batch is None else (batch, length, width) if first else (length, batch, width)


def padding_mask(dice, keyword, length):
    shape = dice.pick(None, None, (2, length), (length, 2), (1, length))
    return (f"{keyword}=Tensor(np.zeros({shape}, bool))",) if shape else ()


@cases("nn.MultiheadAttention")
def attention(dice, name):
    batch, first = dice.pick(2, 1, None), dice.pick(False, True)
    key = operand(name, sequence(5, batch, first))
    init = (4, 2, f"batch_first={first}", *dice.pick((), ("add_bias_kv=True",), ("add_zero_attn=True",)))
    options = dice.pick((), ("need_weights=False",), ("average_attn_weights=False",))
    options += padding_mask(dice, "key_padding_mask", 5)
    return call(name, sequence(3, batch, first, near(dice, 4)), key, key, *options, init=init)


@cases("nn.TransformerEncoderLayer nn.TransformerDecoderLayer nn.TransformerEncoder nn.TransformerDecoder")
@cases("nn.Transformer")
def transformer(dice, name):
    batch, first = dice.pick(2, 1, None), dice.pick(False, True)
    init = (4, 2, *((1, 1) if name == "nn.Transformer" else ()), 8, f"batch_first={first}")
    if name.endswith("coder"):
        init = (
            f"{name}Layer(4, 2, 8, batch_first={first})",
            1,
            dice.pick(None, "nn.LayerNorm((4,))", "nn.Dense(4, 2)"),
        )
    is_encoder = "Encoder" in name
    other = padding_mask(dice, "src_key_padding_mask", 3) if is_encoder else (operand(name, sequence(5, batch, first)),)
    return call(name, sequence(3, batch, first, near(dice, 4)), *other, init=init)
