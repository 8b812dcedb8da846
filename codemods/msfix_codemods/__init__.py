"""The built-in rules. Each module here is found and loaded like a plugin."""
