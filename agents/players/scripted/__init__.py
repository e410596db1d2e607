"""The scripted baselines: compiled, and reading only the View. Get them with `agents.load`."""
