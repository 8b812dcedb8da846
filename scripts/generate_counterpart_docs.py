"""Write docs/counterparts.md from the table of counterparts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from msfix.catalogue.counterparts import OLD_MINDSPORE, PYTORCH, Counterpart, rows

PAGE = Path(__file__).resolve().parent.parent / "docs" / "counterparts.md"
_INTRODUCTION = """\
# Counterparts

<!-- Written by scripts/generate_counterpart_docs.py. Edit msfix/catalogue/data/counterparts.txt. -->

What msfix writes when it [upgrades](upgrading.md) or [ports](porting.md). Paths are below `mindspore`. For PyTorch,
`ops` stands for both `torch` and `torch.nn.functional`. Each row's example is tested against
numbers recorded on MindSpore 2.0 or PyTorch 2.13.
"""
_CONVERSIONS = {
    "complement": "becomes 1 minus it", "float": "becomes a float", "int": "becomes an int", "named": "is named",
    "tuple": "becomes a tuple",
}  # fmt: skip
_ADAPTERS = {
    "attention": "its inputs are given by position, and the weights asked for where a pair is unpacked",
    "class_loss": "labels become int32",
    "convolution": "`pad_mode` is written out",
    "einsum": "a small function is added",
    "extremum": "its three forms are told apart",
    "filled": "the dtype is written out",
    "frozen_parameters": "a loop also gets the frozen ones",
    "initialisers": "the bias starts at zero",
    "native_transform": "a PIL image is made an array first",
    "pair": "`values` and `indices` are taken by position",
    "pooling": "`pad_mode` is written out",
    "python_compose": "a small class is added where the result would not be a tuple",
    "resize_cell": "`align_corners` moves to the constructor",
    "resize_operator": "the size moves to the call",
    "size": "becomes `shape`",
    "stand_in": "a small function or class is added",
    "stored": "the result is stored in the tensor",
    "tensor_of": "the dtype is written out; sizes give zeros",
    "to_device": "the device is dropped",
    "training_step": "see [`training-step`](rules.md#training-step)",
    "upsampling": "the scale becomes a float",
    "where_absent": "only where the release lacks it",
}


def _changes(row: Counterpart) -> Iterator[str]:
    for each in row.parameters if not row.new.startswith("=") else ():
        if each.is_dropped:
            yield f"`{each.old}{'=' * bool(each.default)}{each.default}` goes"
        elif each.gathers:
            yield "sizes go in a tuple" * (row.adapter != "loose_sizes")
        else:
            yield f"`{each.old}` → `{each.new}`" * (each.new != each.old)
            yield f"`{each.old}` {_CONVERSIONS[each.conversion]}" if each.conversion else ""
            yield f"`{each.new}` defaults to `{each.default.strip('{}')}`" * bool(each.default)
    yield _ADAPTERS.get(row.adapter, "")
    yield f"**unsafe**: {row.doubt}" * bool(row.doubt)


def _table(origin: str) -> str:
    lines = ["| Old | New | Changes |", "|---|---|---|"]
    for row in (row for row in rows() if row.origin == origin):
        new = re.sub("[<>{}]", "", row.new.lstrip("="))
        lines.append(f"| `{row.old}` | {f'`{new}`' * bool(new)} | {'; '.join(filter(None, _changes(row)))} |")
    return "\n".join(lines)


def page() -> str:
    return f"{_INTRODUCTION}\n## Older MindSpore\n\n{_table(OLD_MINDSPORE)}\n\n## PyTorch\n\n{_table(PYTORCH)}\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
