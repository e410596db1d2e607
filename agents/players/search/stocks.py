"""Rollouts that begin with different moves can still draw the same cards in the same turns.

A turn that takes the up-card leaves its stock card for the next seat, and from then on each seat
draws what another would have drawn. To move that card to the bottom biases nothing, since nobody
has seen it. It takes much of the luck out of the difference between two moves.
"""

import numpy as np

from rummy_env.jit import Array
from rummy_env.lowlevel import States


class Stocks:
    """This keeps the stocks of some games in step, as if each turn drew exactly one card."""

    def __init__(self, games: States, is_secret: Array) -> None:
        """`is_secret` says of each game whether nobody knows the order of its stock."""
        play = games.records["public"]["play"]
        self._cards, self._is_secret = games.records["stock"], is_secret.copy()
        self._sizes, self._turns = play["stock_size"], play["turn"]
        self._last_sizes, self._last_turns = self._sizes.astype(int), self._turns.astype(int)

    def keep_in_step(self, rows: Array) -> None:
        """Call this after each move in these games."""
        rows = rows[(self._turns[rows] != self._last_turns[rows]) & self._is_secret[rows]]
        sizes, turns = self._sizes[rows].astype(int), self._turns[rows]
        drawn = self._last_sizes[rows] - sizes
        undrawn = turns - self._last_turns[rows] - drawn
        self._last_sizes[rows], self._last_turns[rows] = sizes, turns
        # A new stock may be the discard pile turned over, whose order all have seen.
        self._is_secret[rows] = is_secret = (drawn >= 0) & (sizes > 0)
        if (is_cut := is_secret & (undrawn != 0)).any():
            rows, sizes = rows[is_cut], sizes[is_cut, None]
            heights = np.arange(sizes.max())
            sources = np.where(heights < sizes, (heights - undrawn[is_cut, None]) % sizes, heights)
            self._cards[rows, : len(heights)] = self._cards[rows[:, None], sources]
