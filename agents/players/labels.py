"""This module is about to go: import from `names` and `importing`."""

from agents.players.importing import label_of
from agents.players.names import short_label as short

__all__ = ["label_of", "short"]
