"""What each MindSpore release has, as generated tables, and the release that a project targets."""
