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


def referee_games(make_game, count, is_position):
    seen = Counter()
    for seed in range(count):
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
@quick_and_full
def test_dealt_hands_and_matches(name, is_full):
    seen = referee_games(lambda rng: random_game(name, rng), 100 if is_full else 45, False)
    assert not too_rare(seen, DEALT[name].split(", "), minimum=1)


@pytest.mark.parametrize(("name", "count"), [("gin", 700), ("rummy", 200)])
@quick_and_full
def test_crowded_positions(name, count, is_full):
    seen = referee_games(lambda rng: crowded_game(name, rng), count if is_full else 100, True)
    assert not is_full or not too_rare(seen, CROWDED[name].split(", "), minimum=1)
