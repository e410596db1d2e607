"""Check the engine against the plain oracles, through seeded play with random options."""

import random
from collections import Counter

import pytest

from tests.support.options import crowded_game, random_game
from tests.support.players import choose, random_style
from tests.support.referee import Referee
from tests.support.sweeps import quick_and_full
from tests.support.tables import too_rare

DEALT = {
    "gin": "knock, undercut, gin, wall, max_turns, max_takes, lay-off, match, truncated, bonuses",
    "rummy": "out, rummy, stock, stalemate, max_turns, meld, layoff, borrow, long meld, shuffle, "
    "reordered, flip, lowest hand, match, truncated, shared win",
}
CROWDED = {
    "gin": "knock, undercut, tie, gin, big_gin, lay-off, wall, wall knock, repetition",
    "rummy": "out, rummy, stock, stalemate, borrow, long meld, long borrow, shuffle, flip",
}
TIED_SEED = 677
"""This is the first seed whose crowded position of gin ends in a tie."""


def referee_games(make_game, seeds, is_position):
    seen = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        game = make_game(rng)
        referee, styles = Referee(game, is_position), [random_style(rng) for _ in range(2)]
        try:
            while not game.is_over:
                referee.step(choose(game.view(), styles[game.to_move % 2], rng))
        except AssertionError as error:
            error.add_note(f"seed {seed}, {game.setup}\n{game}")
            raise
        seen += referee.seen
    return seen


@pytest.mark.parametrize("name", DEALT)
def test_dealt_hands_and_matches(name):
    seen = referee_games(lambda rng: random_game(name, rng), range(45), False)
    assert not too_rare(seen, DEALT[name].split(", "), minimum=1)


@pytest.mark.parametrize("name", CROWDED)
@quick_and_full
def test_crowded_positions(name, is_full):
    seeds = [*range(200), TIED_SEED] if is_full else range(100)
    seen = referee_games(lambda rng: crowded_game(name, rng), seeds, True)
    assert not is_full or not too_rare(seen, CROWDED[name].split(", "), minimum=1)
