"""Finding, decoding and locating source files."""
