from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Site, Trace, dotted, quoted, replace, rule, set_argument
from msfix_codemods._common import message_of


@rule(faults="conv-padding")
def conv_padding_mode(event: Event, trace: Trace) -> Diagnostic:
    """A convolution is given `padding` without `pad_mode="pad"`.

    MindSpore's `pad_mode` defaults to `"same"`, which rejects any padding. The default fix adds the mode. It is unsafe
    when another mode is spelled out, or when the same call also makes layers without padding, whose shapes would
    change. PyTorch's convolutions also have a bias, which `--from-pytorch` restores.

    ```python
    nn.Conv2d(3, 8, 3, padding=1)
    ```

    becomes

    ```python
    nn.Conv2d(3, 8, 3, pad_mode="pad", padding=1)
    ```
    """
    note = "if PyTorch's layer was meant, it has a bias too: see --from-pytorch"
    notes = () if event.argument("has_bias").given or event.argument("pad_mode").given else (note,)
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event, trace), notes=notes)


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    mode, text = event.argument("pad_mode"), quoted(event.site.source, "pad", event.node)
    if not mode.given and (caller := _forwarding_caller(event)) is not None:
        yield Proposal(f"add pad_mode={text}", set_argument(caller, "pad_mode", text, before="padding"))
    elif not mode.given:
        unpadded = [other for other in trace.at(event) if other.argument("padding").value == 0]
        changes_others = any(other.argument("kernel_size").value not in (1, (1, 1)) for other in unpadded)
        yield Proposal(
            f"add pad_mode={text}", set_argument(event.site, "pad_mode", text, before="padding"), changes_others
        )
    elif mode.site is not None and mode.site.text.strip("'\"") == mode.value:
        yield Proposal(f"use pad_mode={text}", replace(mode.site, text), unsafe=True)


def _forwarding_caller(event: Event) -> Site | None:
    """The call that spells `padding=`, when that reaches the layer through a helper's own `**kwargs`."""
    call, function = event.frame.call, event.frame.function
    if function is None:
        return None
    rest = function.node.args.kwarg
    spreads = [dotted(item.value) for item in event.node.keywords if item.arg is None]
    if call is None or not call.direct or rest is None or spreads != [rest.arg] or event.argument("padding").site:
        return None
    spelled = [item.arg for item in getattr(call.node, "keywords", ())]
    is_only_use = sum(getattr(node, "id", None) == rest.arg for node in ast.walk(function.node)) == 1
    return Site(call.frame.source, call.node) if "padding" in spelled and is_only_use else None
