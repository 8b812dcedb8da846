"""Write docs/rules.md from the rules' docstrings."""

from __future__ import annotations

from pathlib import Path

import msfix

PAGE = Path(__file__).resolve().parent.parent / "docs" / "rules.md"
PRELUDE = """\
import numpy as np
import mindspore as ms
import mindspore.dataset as ds
from mindspore import Tensor, nn, ops
"""
_INTRODUCTION = f"""\
# Rules

<!-- Written by scripts/generate_rule_docs.py. Edit the docstrings in codemods/msfix_codemods. -->

A finding is an **error** when the call is proven to raise, and otherwise a **warning**. One fault gives one finding,
from the most specific rule.

A **default** fix provably keeps behaviour, or repairs a proven crash in the one evident way. An **unsafe** fix picks
among possible intents, and needs `--unsafe-fixes`. Either is offered only if it passes the
[re-check](architecture.md#the-re-check). `msfix --explain RULE` prints a rule's section. The examples assume:

```python
{PRELUDE}```
"""


def page() -> str:
    rules = sorted(msfix.rules(), key=lambda rule: rule.name)
    table = "".join(f"| [`{rule.name}`](#{rule.name}) | {rule.summary} |\n" for rule in rules)
    sections = "".join(f"\n## {rule.name}\n\n{rule.doc}\n" for rule in rules)
    return f"{_INTRODUCTION}\n| Rule | Finds |\n|---|---|\n{table}{sections}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
