"""Edits that need the trace."""
