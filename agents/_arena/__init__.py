"""Agents against each other on duplicate deals."""

from agents._arena.entrants import Entrant, enter
from agents._arena.results import Result
from agents._arena.schedule import MOST_EPISODES, setup_for
from agents._arena.standings import Standing, Tournament
from agents._arena.tournaments import duel, evaluate, tournament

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
