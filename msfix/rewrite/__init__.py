"""Edits, diffs and safe writes."""
