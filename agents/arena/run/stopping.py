"""This module is about to go: import from `scheduler`."""

from agents.arena.run.scheduler import MEASURES, Precision

__all__ = ["MEASURES", "Precision"]
