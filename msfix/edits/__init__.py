"""Splices of source text, proposals, patches and safe writes. Nothing here knows a trace."""
