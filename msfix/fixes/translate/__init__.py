"""Fixes that translate another dialect, PyTorch's or an older MindSpore's, by the table of counterparts."""
