"""This module is about to go: import from `names`."""

from agents.players.names import WEIGHTS, newest_versions, pinned, weights_folder

__all__ = ["WEIGHTS", "newest_versions", "pinned", "weights_folder"]
