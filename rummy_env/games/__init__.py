"""The games, a folder each. `core/registry.py` lists them."""
