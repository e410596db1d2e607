"""This package holds the engine's Python classes: `Setup`, `Game`, `Batch`, `View` and `Agent`."""
