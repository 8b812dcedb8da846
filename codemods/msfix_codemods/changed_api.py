from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, dialects, rule


@rule(apis="Tensor.__truediv__", scan=dialects.changed_calls)
def changed_api(event: Event, trace: Trace) -> Diagnostic | None:
    """A call that an older MindSpore took is refused by the target version, or means something else there.

    What raises is an error, such as `x.repeat(n, axis=1)` or a number as the first operand of `Less`. With
    `--upgrade-from`, what runs with another meaning is a warning, and the fix keeps the old one: `x.max(1)`,
    `x.repeat(n, 1)` and, as unsafe fixes, `/` on integers and the default initialisers of Dense and convolutions.

    ```python
    rows = ds.NumpySlicesDataset([1, 2], shuffle=False).create_dict_iterator()
    rows.get_next()
    ```

    becomes

    ```python
    rows = ds.NumpySlicesDataset([1, 2], shuffle=False).create_dict_iterator()
    next(rows)
    ```
    """
    return dialects.changed_division(event, trace)
