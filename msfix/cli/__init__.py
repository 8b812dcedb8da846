"""The `msfix` command."""

from msfix.cli.entry import command, main

__all__ = ["command", "main"]
