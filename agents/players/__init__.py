"""This package holds all the agents: baselines, networks, search, and users' own."""
