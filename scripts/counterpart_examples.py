"""The examples of the table of counterparts as programs, and their results as plain numbers.

It needs only NumPy, because it also runs under PyTorch and under MindSpore 2.0.
"""

from __future__ import annotations

from typing import Any

import numpy as np

_DATA = """
x = ms.Tensor(np.sin(np.arange(96, dtype=np.float32) * 0.9).reshape(2, 3, 4, 4))
m = ms.Tensor(np.cos(np.arange(6, dtype=np.float32) * 2).reshape(2, 3))
"""

_OLD_MINDSPORE = f"""import io
import numpy as np
import mindspore as ms
from mindspore import dataset, nn, ops
from PIL import Image
{_DATA}
labels = ms.Tensor([2, 0], ms.int32)
pixels = (np.arange(8 * 9 * 3) * 37 % 256).astype(np.uint8).reshape(8, 9, 3)
picture, stream = Image.fromarray(pixels), io.BytesIO()
picture.save(stream, "PNG")
encoded = np.frombuffer(stream.getvalue(), np.uint8)
"""

_PYTORCH = f"""import numpy as np
import mindspore as ms
from mindspore import nn, ops
from counterpart_examples import numbers, with_weights
{_DATA}
labels = ms.LongTensor([2, 0])
"""

# Each is added to the examples that name it.
_HELPERS = {
    "run(": "def run(layer, *inputs):\n    return with_weights(layer)(*inputs)\n",
    "fit": "fitted = nn.Linear(3, 2)\nwith_weights(fitted)\n",
    "weight": "weight = nn.Linear(400, 200).weight\n",
    "spread(": "def spread(w):\n    return [round(float(f(numbers(w))), 2) for f in (np.mean, np.std)]\n",
    "fit(": """def fit(optimizer):
    for _ in range(3):
        optimizer.zero_grad()
        loss = (fitted(m) ** 2).sum()
        loss.backward()
        optimizer.step()
    return fitted(m)
""",
    "stepped(": """def stepped(layer, inputs):
    optimizer = ms.optim.SGD(with_weights(layer).parameters(), lr=0.1)
    optimizer.zero_grad()
    loss = (layer(inputs) ** 2).sum()
    loss.backward()
    optimizer.step()
    return layer(inputs)
""",
    "scaled(": """def scaled(scaler):
    layer = nn.Linear(3, 2)
    optimizer = ms.optim.SGD(with_weights(layer).parameters(), lr=0.1)
    for _ in range(2):
        loss = (layer(m) ** 2).sum()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    return layer(m)
""",
    "trained(": """def trained():
    layer = nn.Linear(3, 2)
    optimizer = nn.SGD(with_weights(layer).parameters(), lr=0.1)
    for _ in range(3):
        out = layer(m)
        loss = (out**2).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return [loss, out]
""",
    "in_phases(": """def in_phases():
    layer, seen = nn.Linear(3, 2), []
    optimizer = ms.optim.SGD(with_weights(layer).parameters(), lr=0.1)
    for phase in ["train", "val"] * 2:
        optimizer.zero_grad()
        with ms.set_grad_enabled(phase == "train"):
            out = layer(m)
            loss = -out[range(2), [1, 0]].exp().sum()
            if phase == "train":
                loss.backward()
                norm = nn.utils.clip_grad_norm_(layer.parameters(), 0.5)
                optimizer.step()
        seen += [loss, out, norm]
    return seen
""",
    "accumulated(": """def accumulated():
    layer = nn.Linear(3, 2)
    optimizer = ms.optim.SGD(with_weights(layer).parameters(), lr=0.1)
    for at in range(4):
        loss = (layer(m * at) ** 2).sum()
        loss.backward()
        seen = layer.weight.grad * 1
        if at % 2:
            nn.utils.clip_grad_value_(layer.parameters(), 2.0)
            optimizer.step()
            optimizer.zero_grad()
    return [layer(m), seen]
""",
    "by_hand(": """def by_hand():
    layer = nn.Linear(3, 2)
    with_weights(layer)
    for _ in range(3):
        loss = (layer(m) ** 2).sum()
        layer.zero_grad()
        loss.backward()
        with ms.no_grad():
            for each in layer.parameters():
                each -= 0.1 * each.grad
    return layer(m)
""",
    "lone_parameters(": """def lone_parameters():
    slope = ms.ones(3, requires_grad=True)
    shift = ms.tensor(0.5, requires_grad=True)
    for _ in range(3):
        loss = ((m * slope + shift) ** 2).mean()
        loss.backward()
        with ms.no_grad():
            slope -= 0.1 * slope.grad
            shift.sub_(0.1 * shift.grad)
        slope.grad.zero_()
    return [slope, shift]
""",
    "two_optimizers(": """def two_optimizers():
    encoder, decoder = with_weights(nn.Linear(3, 2)), with_weights(nn.Linear(2, 3))
    first = ms.optim.SGD(encoder.parameters(), lr=0.1)
    second = ms.optim.SGD(decoder.parameters(), lr=0.2)
    for _ in range(3):
        first.zero_grad()
        second.zero_grad()
        loss = ((decoder(encoder(m)) - m) ** 2).sum()
        loss.backward()
        nn.utils.clip_grad_norm_(encoder.parameters(), 0.1)
        first.step()
        second.step()
    return decoder(encoder(m))
""",
    "adversarial(": """def adversarial():
    maker = with_weights(nn.Sequential(nn.Linear(3, 3, False), nn.BatchNorm1d(3)))
    critic = with_weights(nn.Linear(3, 1))
    rng = np.random.RandomState(0)
    of_maker = ms.optim.SGD(maker.parameters(), lr=0.1)
    of_critic = ms.optim.SGD(critic.parameters(), lr=0.1)
    for _ in range(3):
        critic.zero_grad()
        label = ms.ones(2, 1)
        on_real = ((critic(m) - label) ** 2).sum()
        on_real.backward()
        fake = maker(m * rng.rand())
        label.fill_(0.0)
        on_fake = ((critic(fake.detach()) - label) ** 2).sum()
        on_fake.backward()
        of_critic.step()
        maker.zero_grad()
        label.fill_(1.0)
        fooled = ((critic(fake) - label) ** 2).sum()
        fooled.backward()
        of_maker.step()
    return [on_real, on_fake, fooled, maker[1].running_mean]
""",
    "scheduled(": """def scheduled(make):
    schedule = make(ms.optim.SGD(nn.Linear(3, 2).parameters(), lr=1.0))
    return [(schedule.step(), float(schedule.get_last_lr()[0]))[1] for _ in range(4)]
""",
}


def program(origin: str, example: str) -> str:
    """It leaves the example's value in `result`."""
    *statements, value = example.split("; ")
    helpers = [text for word, text in _HELPERS.items() if word in example] if origin == "pytorch" else []
    header = _PYTORCH if origin == "pytorch" else _OLD_MINDSPORE
    return "\n".join([header, *helpers, *statements, f"result = {value}\n"])


def numbers(value: Any) -> list[float]:
    """Flat, with each array's shape before its elements."""
    if isinstance(value, (list, tuple)):
        return [number for item in value for number in numbers(item)]
    plain = value.asnumpy() if hasattr(value, "asnumpy") else value.detach() if hasattr(value, "detach") else value
    array = np.asarray(plain, np.float64)
    return array.ravel().tolist() if array.size > 1000 else [*array.shape, *array.ravel().tolist()]


def with_weights(layer: Any) -> Any:
    """Values that depend only on each parameter's size, in either framework."""
    is_mindspores = hasattr(layer, "trainable_params")
    for each in layer.trainable_params() if is_mindspores else layer.parameters():
        values = 0.3 * np.sin(0.7 * np.arange(np.prod(each.shape)) + 0.3).reshape(each.shape).astype(np.float32)
        if is_mindspores:
            import mindspore

            each.set_data(mindspore.Tensor(values))
        else:
            each.data.copy_(each.new_tensor(values))
    return layer
