"""A replay is one web page that shows a recorded game, and agents' opinions of each decision."""
