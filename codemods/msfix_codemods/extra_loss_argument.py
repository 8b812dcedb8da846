from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.codemod import (
    Argument,
    Diagnostic,
    Event,
    Proposal,
    Tensor,
    Trace,
    can_be_dropped,
    is_always_none,
    is_loss,
    is_visible_at,
    remove_arguments,
    rule,
    set_argument,
)
from msfix_codemods._common import called, detail, message_of
from msfix_codemods._unread_parameter import unread_parameter

_REMOVED_OPTIONS = ("is_grad",)
_PLAIN_DATA = (bool, int, float, str)


@rule(faults="arity keyword", roles="loss cell")
def extra_loss_argument(event: Event, trace: Trace) -> Diagnostic | None:
    """A loss is given an argument that it does not take, or never uses.

    The default fix drops a surplus argument that is `None` wherever it was seen, a removed option (`is_grad`), or an
    optional weight that can only ever be `None`.

    The unsafe fixes move a weight to the constructor that takes it, drop another surplus value that is not a tensor,
    or remove a parameter that the project's own loss never reads. That last is a finding only if all the callers are
    direct and in view.

    A tensor that carries data, such as a mask, is never dropped: decide how the loss should use it.

    ```python
    probs, truth = Tensor(np.full((2, 3), 0.5, np.float32)), Tensor(np.ones((2, 3), np.float32))
    nn.BCELoss()(probs, truth, None)
    ```

    becomes

    ```python
    probs, truth = Tensor(np.full((2, 3), 0.5, np.float32)), Tensor(np.ones((2, 3), np.float32))
    nn.BCELoss()(probs, truth)
    ```
    """
    if not event.direct:
        return None
    if event.fault is None:
        return unread_parameter(event, trace) if event.role == "cell" else _idle_weight(event, trace)
    keys = _surplus(event) if event.failed in ("arity", "keyword") and is_loss(event) else []
    if not keys:
        return None
    is_data = any(type(event.argument(key).value) is Tensor for key in keys)
    notes = ("a tensor that carries data is never dropped; decide how the loss should use it",) * is_data
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event, trace, keys), notes=notes)


def _surplus(event: Event) -> list[int | str]:
    keywords, accepts = detail(event, "keywords"), detail(event, "accepts")
    if isinstance(keywords, tuple):
        if event.made is None and event.role == "loss":
            return [word for word in keywords if word in _REMOVED_OPTIONS]
        return [word for word in keywords if not isinstance(event.argument(word).value, _PLAIN_DATA)]
    if isinstance(accepts, int) and accepts >= 0 and not event.constructs:
        return list(range(accepts + event.offset, len(event.args)))
    return []


def _fixes(event: Event, trace: Trace, keys: list[int | str]) -> Iterator[Proposal]:
    arguments = [event.argument(key) for key in keys]
    sites = [argument.site for argument in arguments if argument.site and can_be_dropped(argument.site, trace)]
    if len(sites) != len(keys):
        return
    edits = remove_arguments(event.site, [site.node for site in sites])
    description = (
        f"drop {', '.join(site.text if isinstance(key, int) else key for key, site in zip(keys, sites, strict=True))}"
    )
    peers = [peer for peer in trace.at(event) if peer.fault and (peer.root.kind != "class" or event.root.alone)]
    values = [peer.argument(key).value for peer in peers for key in keys if key not in _REMOVED_OPTIONS]
    if all(value is None for value in values):
        yield Proposal(description, edits)
    elif all(value is None or isinstance(value, _PLAIN_DATA) or getattr(value, "is_count", False) for value in values):
        yield Proposal(description, edits, unsafe=True)
    elif len(keys) == 1 and event.made is not None and _belongs_in_constructor(event, keys[0], arguments[0], trace):
        moved = set_argument(event.made.site, "weight", sites[0].text)
        yield Proposal(f"give {sites[0].text} to the constructor, as its weight", edits + moved, unsafe=True)


def _belongs_in_constructor(call: Event, key: int | str, weight: Argument, trace: Trace) -> bool:
    made, logits, value = call.made, call.argument(0).value, weight.value
    assert made is not None and weight.site is not None
    takes_one = made.parameters is not None and "weight" in made.parameters.names and not made.argument("weight").given
    weights, scores = (x.shape or () if type(x) is Tensor else () for x in (value, logits))
    # One number for each class, and not for each sample.
    is_weight = key == "weight" or (len(weights) == 1 and len(scores) > 1 and weights[0] == scores[1] != scores[0])
    is_only_call = len({other.node for other in trace.calls_of(made)}) == 1
    return takes_one and is_weight and is_only_call and is_visible_at(weight.site, made.site, trace)


def _idle_weight(event: Event, trace: Trace) -> Diagnostic | None:
    weight, call = event.argument("weight"), event.node
    if weight.site is None or weight.value is not None or not isinstance(call, ast.Call):
        return None
    # Dropping it must not move a later argument, and the call must run without it.
    is_droppable = weight.site.node not in call.args[:-1] and event.parameters and "weight" in event.parameters.defaults
    if not is_droppable or event.api == "ops.BCEWithLogitsLoss" or not is_always_none(weight.site, trace):
        return None
    if any(other.argument("weight").value is not None for other in trace.at(event) if not other.root.alone):
        return None
    site = weight.site
    return Diagnostic(
        event.site,
        f"the weight given to {called(event)} can only ever be None",
        "warning",
        lambda: [Proposal(f"drop {site.text}", remove_arguments(event.site, [site.node]))],
        holds_for_any_input=True,
        traced=False,
    )
