"""Each game has a folder here, and `core/registry.py` lists them."""
