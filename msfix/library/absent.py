"""Names that no MindSpore 2 has, and what to write instead.

Absence from 2.0 and 2.10 is not enough when the release is unknown, because one between them may have had the name.
"""

_FROM_PYTORCH = {
    "nn.Module": "nn.Cell",
    "nn.ModuleDict": "nn.CellDict",
    "nn.ModuleList": "nn.CellList",
    "nn.Sequential": "nn.SequentialCell",
}

NEVER_IN_2 = frozenset(_FROM_PYTORCH)

SUCCESSORS = {**_FROM_PYTORCH}
