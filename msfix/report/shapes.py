"""Tables of shapes: a finding's trace, and the output of `--shapes`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msfix.report.terminal import Look
from msfix.results import Step

if TYPE_CHECKING:
    from msfix.results import Network


def table(steps: Sequence[Step], look: Look) -> list[str]:
    """A line for each step, in aligned columns."""
    rows = [
        (step.label, look.place(step.location, column=False), f"{step.shape} {step.dtype}".rstrip()) for step in steps
    ]
    widths = [max(map(look.width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for step, row in zip(steps, rows, strict=True):
        label, place, shape = (text + " " * (width - look.width(text)) for text, width in zip(row, widths, strict=True))
        cells = look.safe(label), look.paint(place, "faint"), look.safe(shape), look.paint(step.note, "warning")
        lines.append("  ".join(cells).rstrip())
    return lines


def render(networks: Sequence[Network], look: Look) -> str:
    return "\n".join(
        f"{look.paint(network.name, 'strong')}  {look.paint(f'({network.root})', 'faint')}\n"
        + "".join(f"  {line}\n" for line in table(network.steps, look) or ["no layer was reached"])
        for network in networks
    )
