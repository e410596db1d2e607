"""The suite's bounds checks reach the cached entry points and the kernels that they call."""

import numpy as np
import pytest

from rummy_env import Game
from rummy_env.engine import drivers
from tests.support.games import GAMES

pytestmark = pytest.mark.parametrize("name", GAMES)


def test_in_an_entry_point(name):
    # A slice of a longer array, so that without the checks the write would still be harmless.
    records = Game(name)._states.records.take([0, 0])
    with pytest.raises(IndexError):
        drivers.deal(records[:1], np.array([1]))


def test_in_a_game_s_own_kernel(name):
    game = Game(name)
    row, seats = np.array([0]), np.array([game.to_move])
    masks = np.zeros(len(game.setup.actions), np.int8)[:1].reshape(1, 1)
    with pytest.raises(IndexError):
        drivers.look(game._states.records, row, seats, game.view()._views._records.copy(), masks)
