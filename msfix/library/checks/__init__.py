"""What MindSpore refuses apart from shapes: argument values, dtypes, and misused Cells, optimizers and graphs."""
