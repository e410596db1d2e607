"""Slow, plain statements of the rules. They import nothing from the package they check."""
