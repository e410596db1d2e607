"""The two games called kalooki. docs/kalooki.md gives the rules as played.

This folder holds the Jamaican game. The European one is kalooki 51 with other numbers.
"""
