"""This module replays episodes, and keeps the state before each move."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rummy_env.jit import Array
from rummy_env.lowlevel import States, last_points

_MOVES_AT_ONCE = 2048


class Replayed(NamedTuple):
    """Each array has a row for each state of some episodes, in the order of play. An episode's last
    row is the state after its last move."""

    states: States
    actions: Array
    """This is the move that was made there, or -1 in an episode's last row."""
    episodes: Array
    hand_starts: Array
    """This is the row at which the state's hand began."""
    points: Array
    """If the move ended a hand, this has each seat's zero-sum points, without a match's bonuses."""
    ends_hand: Array

    @property
    def moves(self) -> Array:
        """Return the rows at which a move was made."""
        return np.flatnonzero(self.actions >= 0)


def replay(starts: States, actions: Sequence[Sequence[int] | Array]) -> Replayed:
    """Make each episode's moves, which must be legal. `starts` does not change."""
    lengths = np.array([len(own) for own in actions])
    firsts, episodes = np.cumsum(lengths + 1) - lengths - 1, starts.all_rows.repeat(lengths + 1)
    moves = np.concatenate([np.append(own, -1) for own in actions]).astype(np.int64)
    games, states = starts.copy(), starts.take(episodes)
    points, ends_hand = np.zeros((len(moves), starts.setup.players)), np.zeros(len(moves), bool)
    for step in range(lengths.max()):
        live = np.flatnonzero(lengths > step)
        rows = firsts[live] + step
        ends_hand[rows] = has_ended = games.advance(live, moves[rows]).reasons != 0
        if has_ended.any():
            points[rows[has_ended]] = last_points(games.look(live[has_ended]), with_bonuses=False)
        states.put(rows + 1, games.take(live))
    begins_hand = np.roll(ends_hand | (moves < 0), 1)
    hand_starts = np.maximum.accumulate(begins_hand * np.arange(len(moves)))
    return Replayed(states, moves, episodes, hand_starts, points, ends_hand)


def in_groups(lengths: Sequence[int]) -> list[Array]:
    """Split episodes with so many moves into groups that take a few seconds to judge."""
    groups = np.cumsum(np.array(lengths) + 1) // _MOVES_AT_ONCE
    return np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(groups)) + 1)
