"""Data sets of agents' decisions."""

from agents.apps.dataset.writing import USUAL_HANDS, write_dataset

__all__ = ["USUAL_HANDS", "write_dataset"]
