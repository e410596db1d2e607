"""A hand as its scorer groups it."""

import random

import pytest

from rummy_env import Game, Setup
from rummy_env.display.words import by_rank, by_suit
from tests.oracles.cards import DECK
from tests.oracles.wild_melds import crowded_hand, without
from tests.support.games import ONE_DECK, whole_pack
from tests.support.guided import each_variant
from tests.support.options import crowded_game, random_game
from tests.support.scored import checked_hand

HANDS = 16


def crowded_view(name, rng):
    """Seat 0's view of a hand that is rich in wild cards, twins and melds that overlap."""
    if name == "gin":
        return crowded_game(name, rng).view(0)
    dealt = random_game(name, rng, episode="hand").view(0)
    setup, size = dealt.setup, min(len(dealt.hand), 13)
    unused, wild, facts = whole_pack(setup), getattr(dealt, "wild_rank", None), {}
    if name == "indian":
        facts["wild"] = dealt.set_aside
        unused.remove(dealt.set_aside)
    if name == "canasta":
        unused = [card for card in unused if card not in ("3d", "3h")]
    hands = [crowded_hand(rng, unused, size, wild)]
    rng.shuffle(unused)
    hands += [[unused.pop() for _ in range(size)] for _ in range(setup.players - 1)]
    return Game.from_position(setup.game, hands=hands, turn=0, **setup.options | facts).view(0)


@each_variant("gin", "rummy")
def test_crowded_hands_are_in_their_best_melds(name):
    hands = [checked_hand(crowded_view(name, random.Random(seed))) for seed in range(HANDS)]
    assert sum(bool(hand.melds) for hand in hands) > HANDS / 4


def view_holding(name, cards, **options):
    """The other seats hold as many of the cards that are left."""
    cards = cards.split()
    players = Setup(name).players
    spare = without(DECK * (1 if name in (*ONE_DECK, "rummy500") else 2), set(cards) - {"Jk"})
    spare = [card for card in spare if card not in (*cards, "3d", "3h", options.get("wild"))]
    size = len(cards) if name in ("gin", "indian", "three_thirteen") else 1
    others = [spare[seat * size : (seat + 1) * size] for seat in range(players - 1)]
    return Game.from_position(name, hands=[cards, *others], **options).view(0)


# fmt: off
EXAMPLES = [
    ("gin", {}, "7c 7d 7h 8h 9h Ac 2c 3c 4c Ks", "Ac 2c 3c 4c, 7h 8h 9h", 24),
    ("rummy", {"ace_mode": "high_low"}, "Ah 2h 3h Qh Kh", "Qh Kh Ah", 5),
    ("rummy", {"ace_mode": "high_low"}, "Ah 2h 3h 4h Qh Kh", "2h 3h 4h, Qh Kh Ah", 0),
    ("rummy", {"ace_mode": "high_low"}, "Ah 2h 3h Jh Qh Kh", "Ah 2h 3h, Jh Qh Kh", 0),
    ("rummy", {"ace_mode": "wrap"}, "Ah 2h 3h Qh Kh", "Qh Kh Ah 2h 3h", 0),
    ("rummy500", {}, "4s 6s Jk 9d", "4s Jk 6s", 9),
    ("rummy500", {}, "3s 4s 5s 6s 7s 8s 9s", "3s 4s 5s 6s 7s 8s 9s", 0),
    ("rummy500", {"ace_mode": "wrap"}, "Ks 2s Jk 9d", "Ks Jk 2s", 9),
    ("kalooki51", {}, "Kd Ad Jk 5c", "Jk Kd Ad", 5),
    ("kalooki51", {"max_jokers_per_meld": 1}, "5c 5d Jk Jk", "5c 5d Jk", 25),
    ("kalooki", {"deals": [2]}, "4h 5h 6h 7h 7c 7d Jk 9s 9s 9c",
     "4h 5h 6h 7h, 9c 9s 9s, 7c 7d Jk", 0),
    ("kalooki", {"deals": [1]}, "4h 5h 6h 7h", "", 22),
    ("three_thirteen", {}, "4h 6h 5c Kd 9s", "4h 5c 6h", 19),
    ("three_thirteen", {}, "3c 3d 3h", "3h 3d 3c", 0),
    ("indian", {"wild": "2c"}, "4h 4c 4d 6s 7s Jk 9c 9d 9h Kc Kd Qh As", "", 92),
    ("indian", {"wild": "2c"}, "4h 4c 4d Qs Ks As 9c 9d 9h Kc Kd Qh 6s", "Qs Ks As", 75),
    ("indian", {"wild": "Kc", "num_decks": 3}, "5s 6s 7s Kd Kd Kd Kh Kh Kh Ks Ks Ks Jk",
     "5s 6s 7s, Jk Ks Ks Ks Kh Kh Kh Kd Kd Kd", 0),
    ("canasta", {}, "Kc Kd Ks 2c Jk 3c 3c 3s 9d 9h", "Kc Kd Ks", 105),
]
# fmt: on


@pytest.mark.parametrize(("name", "options", "cards", "melds", "deadwood"), EXAMPLES)
def test_examples(name, options, cards, melds, deadwood):
    hand = checked_hand(view_holding(name, cards, **options))
    assert hand.deadwood == deadwood
    assert ", ".join(map(" ".join, hand.melds)) == melds


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("rummy", {"hand_size": 25, "ace_mode": "high_low"}, 25),
        ("rummy500", {"players": 5}, 70),
        ("rummy500", {"players": 5, "ace_mode": "wrap"}, 90),
        ("kalooki", {"num_decks": 4, "num_jokers": 10, "max_calls": 50, "deals": [7]}, 110),
    ],
)
def test_a_huge_hand_is_grouped_too(name, options, size):
    setup = Setup(name, **options)
    for seed in range(3):
        cards = random.Random(seed).sample(whole_pack(setup), size + setup.players - 1)
        hands = [cards[:size], *([card] for card in cards[size:])]
        hand = checked_hand(Game.from_position(name, hands=hands, **options).view(0))
        assert len(hand.loose) < size * 2 / 3


def test_loose_cards_are_held_by_rank_or_by_suit():
    cards, wilds = ["Jk", "Kh", "7s", "Ac", "4d", "2h", "9c"], {"4d", "Jk"}
    assert " ".join(by_rank(cards, False, wilds)) == "Ac 2h 7s 9c Kh 4d Jk"
    assert " ".join(by_rank(cards, True, wilds)) == "2h 7s 9c Kh Ac 4d Jk"
    assert " ".join(by_suit(by_rank(cards, False, wilds), wilds)) == "Ac 9c 7s 2h Kh 4d Jk"
