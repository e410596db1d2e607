"""This package trains the network of a belief on the play of several agents."""
