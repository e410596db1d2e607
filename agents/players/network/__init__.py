"""Trained networks as players. They run on numpy alone; `agents.training` makes them."""
