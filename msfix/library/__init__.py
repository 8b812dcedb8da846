"""What MindSpore, NumPy, config loaders and the standard library do to abstract values."""
