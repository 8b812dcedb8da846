"""The parts of MindSpore that hold or call other things: Cells, training wrappers and data pipelines."""
