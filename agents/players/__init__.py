"""Everything that can take a seat: baselines, networks, search, and users' own agents."""
