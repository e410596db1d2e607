"""Agents against each other on duplicate deals."""

from agents.arena.entrants import Entrant, enter
from agents.arena.results import Result
from agents.arena.schedule import MOST_EPISODES, setup_for
from agents.arena.standings import Standing, Tournament
from agents.arena.tournaments import duel, evaluate, tournament

__all__ = [
    "MOST_EPISODES",
    "Entrant",
    "Result",
    "Standing",
    "Tournament",
    "duel",
    "enter",
    "evaluate",
    "setup_for",
    "tournament",
]
