"""These helpers play as a person does: by picking cards and taking what a guide offers."""

import pytest

from rummy_env import Game
from rummy_env.core.game import game_at_hand_end
from rummy_env.display.guide import guide_for
from tests.support.games import VARIANTS
from tests.support.sweeps import quick_for

GIN_HANDS = ["Ac 2c 3c 7d 7h 7s 9s Ts Js 4d", "Kc Kd Qc Qd Jc Jd 9c 9d 8c 8d"]


def guide_of(game, seat=None):
    return guide_for(game.view(seat))


def position(name, *moves, **facts):
    game = Game.from_position(name, **facts)
    for move in moves:
        game.play(move)
    return game


def labels(offers):
    return [offer.label for offer in offers]


def after_offer(game, offer):
    trial = game.clone()
    for move in offer.moves:
        trial.play(move)
    return trial


def witnessed(game, action, seat):
    """Make a move, and return it as a step for `narrate`."""
    before = game.clone()
    game.step(action)
    is_last = game.view().hands_played > before.view().hands_played
    return (
        before.view(seat),
        action,
        (game_at_hand_end(before, action) if is_last else game).view(seat),
    )


def each_variant(*by_default, among=VARIANTS):
    """Run a test on these games by default, and on the others among the exhaustive tests."""
    return pytest.mark.parametrize("name", quick_for(by_default, among))
