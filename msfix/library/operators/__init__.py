"""Shape functions, a module per family. Every module here is loaded automatically."""
