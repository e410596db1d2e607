"""The scripted baselines are compiled, and read only the View. Get them with `agents.load`."""
