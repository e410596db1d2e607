"""A view's text, which is all that a language model is told of the table."""

import contextlib
import random
import re
from itertools import pairwise

import pytest

from rummy_env import Game
from tests.support.games import BUILT_IN, short_match
from tests.support.guided import GIN_HANDS, each_variant, position
from tests.support.players import Style, choose

FOLLOWS_FROM_THE_REST = {
    *("face_up", "in_pile", "unplaced", "upcard", "table_runs", "fits_high", "fits_low"),
    *("borrowable", "sides", "old_ranks", "is_first_turn", "has_discarded", "discarder"),
    *("values", "meld_rules", "left_out", "decks", "jokers"),
}
"""From the cards and the rules that the text gives."""
NO_BEARING_ON_PLAY = {"result", "endings", "ending_turns", "bonuses", "winners", "status"}

RARE_RULES = {
    "gin": {"preset": "oklahoma", "max_takes": 40, "repetition_draws": True},
    "rummy": {"players": 4, "stock_passes": 3},
    "rummy500": {"joker_swap": True},
    "indian": {"players": 5, "match_format": "pool", "pool_limit": 90},
    "three_thirteen": {"players": 4},
    "kalooki51": {"players": 4, "num_deals": None, "max_turns": 70},
    "european": {"preset": "european"},
}


def views_in_play(name):
    options = short_match(name) | {"max_hands": 3} | RARE_RULES.get(name, {})
    variants = {"gin": {"allow_discard_taken": True}, "rummy": {"recycle": "flip"}}
    for seed, skill in enumerate([0.9, 0.5]):
        game = Game(
            BUILT_IN[name][0], seed=seed, **options | (variants.get(name, {}) if seed else {})
        )
        rng = random.Random(seed)
        while not game.is_over and len(game.moves) < 900:
            yield game.view()
            game.step(choose(game.view(), Style(skill=skill), rng))


@each_variant("gin", among=BUILT_IN)
def test_every_public_field_that_changes_in_play_is_in_the_text(name):
    """A field is told if the text changes when that field alone is set back by a move."""
    changed, told, views = set(), set(), list(views_in_play(name))
    for earlier, view in pairwise(views):
        for part in ("play", "match") if earlier.setup == view.setup else ():
            old, new = earlier._public[part], view._public[part]
            for field in set(old.dtype.names) - told - FOLLOWS_FROM_THE_REST - NO_BEARING_ON_PLAY:
                if old[field].tobytes() != new[field].tobytes():
                    changed.add(field)
                    mixed = type(view)(view._views._take([0]))
                    mixed._public[part][field] = old[field]
                    with contextlib.suppress(LookupError, StopIteration):  # It may make no sense.
                        told |= {field} if str(mixed) != str(view) else set()
    assert len(changed) > 12
    assert changed == told


def test_oklahoma_tells_a_doubled_stake_from_a_plain_one():
    texts = []
    for held, upcard in [("9d", "9s"), ("9s", "9d")]:
        hands = [f"Ac 2c 3c 7d 7h 7s Ts Js 4d {held}", "Kc Kd Qc Qd Jc Jd 5c 5d 8c 8d"]
        game = Game("gin", preset="oklahoma", first_dealer=1, decks=[" ".join([*hands, upcard])])
        game.play("draw discard")
        texts.append(str(game))
    assert "First up-card: 9s; the score is doubled" in texts[0]
    assert "First up-card: 9d; the score is not doubled" in texts[1]


@pytest.mark.parametrize("name", BUILT_IN)
def test_discards_are_told_in_the_order_in_which_they_were_made(name):
    game, rng, made = (
        Game(BUILT_IN[name][0], preset=BUILT_IN[name][1], seed=1),
        random.Random(0),
        [],
    )
    while game.view().turn < 12 and not game.is_over:
        view, action = game.view(), choose(game.view(), Style(), rng)
        if view.action_name(action).startswith("discard"):
            made.append((view.seat, view.action_name(action).split()[1], view.turn + 1))
        game.step(action)
    for seat in range(game.setup.players):
        own = {card: turn for mover, card, turn in made if mover == seat}
        (line,) = re.findall(f"Seat {seat} discarded, in order: (.*)", str(game))
        told = re.findall(r"(\w\w) \(turn (\d+)( or earlier)?\)", line)
        assert {card for card, _, _ in told} >= set(own) != set()
        assert [int(turn) for _, turn, _ in told] == sorted(int(turn) for _, turn, _ in told)
        for card, turn, doubt in told:
            assert card not in own or (own[card] <= int(turn) if doubt else own[card] == int(turn))


def test_the_duties_of_a_turn_are_told():
    game = position("gin", "draw discard", hands=GIN_HANDS, discard="Th")
    assert "Taken from the pile in this turn: Th" in str(game)
    game = position("rummy500", "draw Ks", hands=["Kc Kd 2s", "Qs"], discard="Ks 3d")
    assert "Before discarding, seat 0 must put Ks on the table" in str(game)
    hands = ["Kc Kd Kh 7s 8s 9s 4d", "Ks"]
    game = position("kalooki51", "draw stock", "meld Kc Kd Kh", hands=hands, stock="6c")
    assert "Before discarding, seat 0 must finish opening with 21 more points" in str(game)
    hands = ["9c 9d 2h Kc Kd 5s 6s", "4c 4d", "7c 7d", "8c 8d"]
    game = position("canasta", "draw discard", hands=hands, discard="Jc Qc 9h")
    assert "Seat 0 must add 2 natural cards to the nines\nSeat 0 needs 40 points" in str(game)
