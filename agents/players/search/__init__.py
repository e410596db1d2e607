"""These agents search over sampled worlds, in any game."""
