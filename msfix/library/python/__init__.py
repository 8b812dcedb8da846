"""Python's built-ins, its standard library, and config files."""
