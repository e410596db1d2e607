"""Two games are called kalooki. docs/kalooki.md gives their rules as played.

This folder holds the Jamaican game. The European one is kalooki 51 with other numbers.
"""
