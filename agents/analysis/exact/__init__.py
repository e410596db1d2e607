"""The exact best response, on rules small enough to walk whole."""
