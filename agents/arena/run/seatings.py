"""This module is about to go: import from `schedule`."""

from agents.arena.run.schedule import Seating, seatings_of

__all__ = ["Seating", "seatings_of"]
