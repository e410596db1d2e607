"""The scripted baselines: compiled, and reading only the View. Get them with `agents.load`."""

__all__: list[str] = []
