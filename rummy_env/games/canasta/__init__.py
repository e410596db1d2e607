"""Canasta. docs/canasta.md gives the rules as played."""
