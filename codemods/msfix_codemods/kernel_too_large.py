from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Trace, quoted, remove_arguments, replace, rule, set_argument
from msfix_codemods._common import called, message_of


@rule(faults="kernel-too-large")
def kernel_too_large(event: Event, trace: Trace) -> Diagnostic:
    """The window of a convolution or pool is larger than its input.

    The input may be too small, or there may be too many strides before this layer. For a convolution, the unsafe fix
    pads it with `pad_mode="same"`.

    ```python
    conv = nn.Conv2d(1, 4, 9, pad_mode="valid")
    conv(Tensor(np.ones((1, 1, 6, 40), np.float32)))
    ```

    becomes

    ```python
    conv = nn.Conv2d(1, 4, 9, pad_mode="same")
    conv(Tensor(np.ones((1, 1, 6, 40), np.float32)))
    ```
    """
    note = "use a larger input, a smaller window, or fewer strides before it"
    return Diagnostic(event.site, f"{called(event)}: {message_of(event)}", fixes=lambda: _fixes(event), notes=(note,))


def _fixes(event: Event) -> Iterator[Proposal]:
    made = event.made
    if event.role != "conv" or made is None or not made.api.startswith("nn."):
        return
    mode, padding = made.argument("pad_mode").site, made.argument("padding")
    text = quoted(made.site.source, "same", made.node)
    edits = replace(mode, text) if mode else set_argument(made.site, "pad_mode", text)
    if padding.site is not None and padding.value != 0:
        is_keyword = "padding" in made.kwargs
        edits += remove_arguments(made.site, [padding.site.node]) if is_keyword else replace(padding.site, "0")
    yield Proposal(f"use pad_mode={text}", edits, unsafe=True)
