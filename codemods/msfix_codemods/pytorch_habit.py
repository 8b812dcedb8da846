from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, dialects, rule


@rule(faults="no-method", scan=dialects.pytorch_calls)
def pytorch_habit(event: Event, trace: Trace) -> Diagnostic | None:
    """A method of PyTorch is called on a Cell or tensor, or with `--from-pytorch`, a call lacks PyTorch's meaning.

    The default fix writes the counterpart of `eval()`, `parameters()`, `detach()`, `cpu()` and others. `--from-pytorch`
    also restores what runs but differs, such as a convolution's bias, a pool's stride, Dropout's first argument,
    changes in place, and the training mode that a module starts in. Files that import `torch` are left alone.

    ```python
    nn.Dense(4, 2).eval()
    ```

    becomes

    ```python
    nn.Dense(4, 2).set_train(False)
    ```
    """
    return dialects.pytorch_method(event, trace)
