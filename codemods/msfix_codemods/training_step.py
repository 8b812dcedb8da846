from __future__ import annotations

from msfix.codemod import Event, Trace, dialects, rule


@rule(scan=dialects.training_steps)
def training_step(event: Event, trace: Trace) -> None:
    """A network is trained with PyTorch's `zero_grad()`, `backward()` and `step()`.

    MindSpore differentiates a function. The unsafe fix moves the lines that work out the loss into one, which also
    returns what later lines read, and gives its gradients to the optimizer. Where gradients are accumulated, read, or
    shared by several optimizers, it keeps them in each parameter's `grad`. Where there is no fix, the finding says why
    and shows the pattern to write.

    ```python
    net = nn.Dense(2, 1)
    optimizer = nn.SGD(net.trainable_params())
    optimizer.zero_grad()
    loss = net(ops.ones((3, 2))).sum()
    loss.backward()
    optimizer.step()
    loss.item()
    ```

    becomes

    ```python
    net = nn.Dense(2, 1)
    optimizer = nn.SGD(net.trainable_params())

    def forward_fn():
        loss = net(ops.ones((3, 2))).sum()
        return loss

    grad_fn = ms.value_and_grad(forward_fn, None, optimizer.parameters)
    loss, grads = grad_fn()
    optimizer(grads)
    loss.item()
    ```
    """
