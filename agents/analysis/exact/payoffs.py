"""The engine scores each pair of hands once, for all the showdowns below a root."""

import itertools

import numpy as np

from agents.analysis.exact.branching import upcards
from agents.players.solved.hands import hand_indices, hidden_cards
from agents.players.solved.symmetry import swapped_actions, swapped_cards
from rummy_env.cards import board_of, cards_in
from rummy_env.jit import Array
from rummy_env.lowlevel import States, spec_of

_CHUNK_PAIRS = 65_536


def deck_of(root: States) -> int:
    """Return all the cards that are in play."""
    return int(hidden_cards(root.records)[0]) | 1 << int(upcards(root)[0])


class PayoffTable:
    """The table has a row for each hand that is ever shown, and a column for every hand."""

    def __init__(self, root: States) -> None:
        self._deck = deck_of(root)
        hands = itertools.combinations(cards_in(self._deck), root.setup.rules.hand_size)
        self._hands = np.sort(np.fromiter(map(board_of, hands), np.int64))
        self._rows: dict[int, int] = {}
        self._examples: list[tuple[int, int, int]] = []
        """Each row has its hand, a hand that can show it, and the action that does so."""

    def rows(self, hands: Array, moves: Array) -> Array:
        """Return the row of the hand that each move shows."""
        shown, firsts, places = np.unique(hands & ~moves["lost"], True, True)
        for hand, first in zip(shown.tolist(), firsts.tolist(), strict=True):
            if self._rows.setdefault(hand, len(self._rows)) == len(self._examples):
                self._examples.append((hand, hands[first], moves["action"][first]))
        return np.array([self._rows[hand] for hand in shown.tolist()], np.int64)[places]

    def columns(self, hands: Array) -> Array:
        return hand_indices(hands, np.full(len(hands), self._deck))

    def score(self, roots: States, swaps: Array) -> tuple[Array, Array]:
        """Return the showing seat's rewards under the first root. Also return whether each root
        has the same rewards once its two suits in `swaps` are exchanged."""
        examples = np.array(self._examples, np.int64).reshape(-1, 3)
        table = np.zeros((len(examples), len(self._hands)), np.float32)
        is_same = np.ones(len(swaps), bool)
        for first in range(0, table.size, _CHUNK_PAIRS):
            pairs = np.arange(first, min(first + _CHUNK_PAIRS, table.size))
            rows, columns = np.divmod(pairs, len(self._hands))
            is_possible = examples[rows, 0] & self._hands[columns] == 0
            rows, columns = rows[is_possible], columns[is_possible]
            showdowns = (examples[rows, 1], examples[rows, 2], self._hands[columns])
            rewards = [_rewards(roots, root, swap, *showdowns) for root, swap in enumerate(swaps)]
            table[rows, columns] = rewards[0]
            is_same &= np.equal(rewards, rewards[0]).all(axis=1)
        return table, is_same


def _rewards(
    roots: States, root: int, swap: Array, hands: Array, actions: Array, defenders: Array
) -> Array:
    """A score depends only on the two hands and the first up-card, so the root can give it."""
    one, other = swap.tolist()
    states, mover = roots.take(np.full(len(hands), root)), int(roots.to_move[root])
    states.records["hands"][:, mover] = swapped_cards(hands, one, other)
    states.records["hands"][:, 1 - mover] = swapped_cards(defenders, one, other)
    actions = swapped_actions(spec_of(roots.setup))[one, other, actions]
    return states.advance(states.all_rows, actions).rewards[:, mover]
