"""Signatures that MindSpore 2 no longer has."""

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
