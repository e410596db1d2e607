"""The Python side of the engine: what a game declares, and `Setup`, `Game`, `Batch` and `View`."""
