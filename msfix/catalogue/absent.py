"""Names that no MindSpore 2 has, what to write instead, and signatures that it no longer has.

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

# Read from the source of 1.6.0, not run: these took calls that 2.0 and 2.10 both refuse.
CHANGED_SINCE_1_6 = frozenset({
    "Tensor.clip", "Tensor.max", "Tensor.min", "Tensor.swapaxes", "communication.create_group",
    "dataset.BatchDataset", "dataset.Dataset.batch", "dataset.Dataset.map", "dataset.GetOffloadModel",
    "dataset.MapDataset", "dataset.audio.FrequencyMasking", "dataset.vision.py_transforms.not_random", "mnp.arccos",
    "ms.Model.build", "ms.RowTensor", "ms.SparseTensor", "ms.ms_function", "ms.vjp", "nn.BatchNorm3d",
    "nn.CrossEntropyLoss", "nn.Transformer", "nn.TransformerDecoder", "nn.TransformerDecoderLayer",
    "nn.TransformerEncoder", "nn.TransformerEncoderLayer", "ops.Im2Col", "ops.NonZero", "ops.Range", "ops.SearchSorted",
    "ops.dot", "ops.masked_fill", "ops.multinomial", "ops.narrow", "ops.scalar_to_tensor", "ops.sequence_mask",
})  # fmt: skip
