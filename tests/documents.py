"""The pages under docs/, so that tests run the very examples that people read."""

import re
from pathlib import Path


def page(name):
    return (Path(__file__).parent.parent / "docs" / name).read_text(encoding="utf-8")


def examples(name):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page(name))


def unmentioned(name, words):
    """The words that appear in no code span of the page."""
    spans = " ".join(re.findall(r"`([^`\n]+)`", page(name)))
    return sorted(set(words) - set(re.findall(r"[\w-]+", spans)))
