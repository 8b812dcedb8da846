"""Rules, the repair loop, the re-check and the workers."""
