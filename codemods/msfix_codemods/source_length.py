from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    add_length,
    rule,
)
from msfix_codemods._common import detail, message_of


@rule(faults="source-length")
def source_length(event: Event, trace: Trace) -> Diagnostic:
    """The source of a `GeneratorDataset` has `__getitem__` but no `__len__`.

    The unsafe fix gives it the length of what `__getitem__` indexes.

    ```python
    class Rows:
        rows = [np.ones(3)]

        def __getitem__(self, at):
            return self.rows[at]

    list(ds.GeneratorDataset(Rows(), ["data"]).create_tuple_iterator())
    ```

    becomes

    ```python
    class Rows:
        rows = [np.ones(3)]

        def __getitem__(self, at):
            return self.rows[at]

        def __len__(self):
            return len(self.rows)

    list(ds.GeneratorDataset(Rows(), ["data"]).create_tuple_iterator())
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: add_length(detail(event, "getter")))
