from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Tensor, Trace, dialects, one_slip_from, rename_keyword, rule
from msfix_codemods._common import detail, message_of

_SAME_MEANING = {
    "in_features": ("in_channels",),
    "out_features": ("out_channels",),
    "in_channels": ("in_features",),
    "out_channels": ("out_features",),
    "groups": ("group",),
    "group": ("groups",),
    "bias": ("has_bias",),
    "has_bias": ("bias",),
    "dim": ("axis",),
    "axis": ("dim",),
    "keepdim": ("keep_dims", "keepdims"),
    "keepdims": ("keep_dims", "keepdim"),
    "keep_dims": ("keepdims", "keepdim"),
    "eps": ("epsilon",),
    "num_embeddings": ("vocab_size",),
    "embedding_dim": ("embedding_size",),
    "negative_slope": ("alpha",),
    "lr": ("learning_rate",),
}


@rule(faults="keyword", fallback=True)
def unknown_keyword(event: Event, trace: Trace) -> Diagnostic:
    """A call passes a keyword that the callee does not have.

    The default fix renames PyTorch's spellings of the same meaning, such as `in_features`, `bias`, `groups` and `dim`.
    It does so only if that repairs every keyword of the call, and only for MindSpore's own APIs. A keyword that
    is one slip from exactly one that exists gets that as an unsafe fix.

    ```python
    nn.Dense(in_features=4, out_features=2, bias=False)
    ```

    becomes

    ```python
    nn.Dense(in_channels=4, out_channels=2, has_bias=False)
    ```
    """
    return Diagnostic(
        event.site, message_of(event), fixes=lambda: _all_fixes(event, trace), notes=lambda: _notes(event, trace)
    )


def _names(event: Event, kind: str) -> tuple[str, ...]:
    names = detail(event, kind)
    return names if isinstance(names, tuple) else ()


def _all_fixes(event: Event, trace: Trace) -> list[Proposal]:
    return sorted([*_fixes(event), *dialects.counterpart_fixes(event, trace)], key=lambda each: each.unsafe)


def _fixes(event: Event) -> Iterator[Proposal]:
    free = [name for name in _names(event, "portable") if name not in event.kwargs]
    renames = {
        old: next((new for new in _SAME_MEANING.get(old, ()) if new in free), "") for old in _names(event, "keywords")
    }
    is_flag = type(event.kwargs.get("bias")) is not Tensor
    if all(renames.values()) and is_flag and len(set(renames.values())) == len(renames):
        edits = [edit for old, new in renames.items() for edit in rename_keyword(event.site, old, new)]
        yield Proposal(", ".join(f"{old} -> {new}" for old, new in renames.items()), edits)
    elif len(renames) == 1:
        (old,) = renames
        if meant := one_slip_from(old, (name for name in _names(event, "accepted") if name not in event.kwargs)):
            yield Proposal(f"{old} -> {meant}", rename_keyword(event.site, old, meant), unsafe=True)


def _notes(event: Event, trace: Trace) -> Iterator[str]:
    if not _all_fixes(event, trace) and (accepted := _names(event, "accepted")):
        yield f"it takes {', '.join(accepted)}"
