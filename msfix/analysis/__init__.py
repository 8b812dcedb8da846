"""Projects, the roots that are run in them, the trace that these give, and what counts as a proof."""
