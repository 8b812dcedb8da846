from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import message_of


@rule(faults="dataset")
def dataset_pipeline(event: Event, trace: Trace) -> Diagnostic:
    """A data pipeline fails when it is read.

    The column names do not match the values or the columns, one stage feeds two others, or a transform gets the wrong
    layout or type. A pipeline that nothing reads draws no finding. There is no fix.

    ```python
    list(ds.GeneratorDataset([(np.ones(3), 0)], ["data"]).create_tuple_iterator())
    ```
    """
    site = event.made.site if event.made is not None and event.made.node is not None else event.site
    return Diagnostic(site, message_of(event))
