"""Pure arithmetic on dimensions and shapes."""
