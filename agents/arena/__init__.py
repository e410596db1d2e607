"""The arena plays agents against each other on duplicate deals."""

from agents.arena.results.mixed_table import Table
from agents.arena.results.model import Difference, Result, Standing
from agents.arena.results.round_robin import Tournament
from agents.arena.run.schedule import MAX_EPISODES, setup_for
from agents.arena.tournaments import duel, evaluate, evaluate_table, tournament
from agents.players.entrants import Entrant, enter

__all__ = [
    "MAX_EPISODES",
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
