"""Agents against each other on duplicate deals."""

from agents.arena.entrants import Entrant, enter
from agents.arena.finished import Difference
from agents.arena.mixed_table import Table
from agents.arena.results import Result
from agents.arena.schedule import MOST_EPISODES, setup_for
from agents.arena.standings import Standing, Tournament
from agents.arena.tournaments import duel, evaluate, evaluate_table, tournament

__all__ = [
    "MOST_EPISODES",
    "Difference",
    "Entrant",
    "Result",
    "Standing",
    "Table",
    "Tournament",
    "duel",
    "enter",
    "evaluate",
    "evaluate_table",
    "setup_for",
    "tournament",
]
