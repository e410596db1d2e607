"""Kalooki 51, whose engine plays European kalooki too. docs/kalooki51.md gives the rules."""
