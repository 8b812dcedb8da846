from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Site,
    Trace,
    rule,
    surround,
)
from msfix_codemods._common import message_of


@rule(faults="paddings")
def pad_sizes(event: Event, trace: Trace) -> Diagnostic:
    """The paddings do not fit the number of axes.

    `nn.Pad` takes a pair for every axis, the batch and the channels included. The unsafe fix leaves the first axes
    unpadded.

    ```python
    nn.Pad(((1, 1), (1, 1)))(Tensor(np.ones((2, 3, 4, 4), np.float32)))
    ```

    becomes

    ```python
    nn.Pad(((0, 0), (0, 0), (1, 1), (1, 1)))(Tensor(np.ones((2, 3, 4, 4), np.float32)))
    ```
    """
    site = event.made.argument("paddings").site if event.made else event.argument(1).site
    return Diagnostic(site or event.site, message_of(event), fixes=lambda: _fixes(event, site))


def _fixes(event: Event, site: Site | None) -> Iterator[Proposal]:
    pairs = getattr(site.node, "elts", ()) if site and event.made else ()
    missing = len(event.inputs[0].tail) - len(pairs)
    if site is not None and pairs and missing > 0:
        yield Proposal(
            "leave the first axes unpadded",
            surround(Site(site.source, pairs[0]), "(0, 0), " * missing, ""),
            unsafe=True,
        )
