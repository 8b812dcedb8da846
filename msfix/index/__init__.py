"""What the syntax of a project says, by resolved name."""
