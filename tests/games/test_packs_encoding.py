"""Check the observations of games with several packs against their documented meanings."""

import random

import numpy as np
import pytest

import agents
from rummy_env import Game, Setup
from tests.oracles import packs_observation as oracle
from tests.oracles.observation import squash
from tests.support.sweeps import quick_and_full

# A short match is played under each set of options.
MATCHES = {
    "rummy500": [
        {"max_hands": 5, "joker_swap": True, "target_score": 2000},
        {"players": 5, "ace_mode": "wrap", "joker_swap": True, "card_values": "simple"},
        {"players": 3, "top_discard_must_meld": True, "deep_card_use": "new_meld_only"},
    ],
    "three_thirteen": [
        {"players": 3, "max_hands": 5, "jokers_per_deck": 2, "final_layoff": True},
        {"players": 4, "first_round": 8, "max_hands": 1, "wild_penalty": 15},
        {"first_round": 4, "num_decks": 2, "ace_mode": "high_low", "auto_go_out": False},
    ],
    "indian": [
        {"match_format": "deals", "num_deals": 2, "allow_drop": False},
        {"players": 6, "wild_cards": "none", "max_turns": 60},
        {"players": 3, "match_format": "pool", "pool_limit": 41, "max_hands": 4},
        {"players": 4, "allow_wrong_declare": True, "num_decks": 3},
    ],
    "kalooki51": [
        {"players": 3, "elimination_score": 30, "num_jokers": 4, "max_hands": 3},
        {"players": 4, "num_deals": 2, "opening_needs_pure_run": True, "discard_draw": "must_use"},
        {"max_turns": 3, "max_hands": 4},
    ],
    "european": [
        {"elimination_score": 30, "num_jokers": 4, "max_hands": 3},
        {"players": 5, "num_deals": 2, "opening_points": 90},
        {"players": 2, "max_turns": 3, "max_hands": 4},
    ],
    "kalooki": [
        {"deals": [2, 3]},
        {"players": 5, "deals": [4, 7], "tack_both_ends": True},
        {"players": 3, "deals": [1], "max_turns": 3, "max_hands": 4},
    ],
    "canasta": [
        {"max_hands": 3},
        {"players": 2, "wild_limit": "three_and_minority", "take_with_wild": False},
        {"take_onto_canasta": False, "wild_limit": "free_after_canasta", "must_discard_last": True},
    ],
}
# What the rules of a game rule out.
ALWAYS_BLANK = {
    "rummy500": {"rebuilds", "eliminated", "jokers_owed"},
    "three_thirteen": {"eliminated"},
    "kalooki": {"eliminated", "jokers_owed"},
    "canasta": {"rebuilds", "eliminated"},
}
# Nobody melds, so the stock runs out.
STALLED = {"max_hands": 1, "max_turns": 200}
STALLING = ("draw stock", "discard", "call", "pass", "allow")
# These are checked in hand-made positions alone.
ESTIMATES = {"dig_gain", "dig_burden", "dig_relief", "short_of_opening"}


def variant(name):
    return {"game": "kalooki", "preset": name} if name == "european" else {"game": name}


def positions(name, share, is_full):
    """Yield a sample of the positions of seeded matches, each with a seat, to move or not."""
    stalled = STALLED | ({"auto_go_out": False} if name == "three_thirteen" else {})
    matches = [stalled, *MATCHES[name], *MATCHES[name]] if is_full else MATCHES[name][:2]
    for seed, options in enumerate(matches):
        game = Game(**variant(name), seed=seed, episode="match", **{"max_hands": 2} | options)
        greedy = agents.load("greedy", game.setup.game, seed=seed)
        memory, rng, sampler = oracle.Memory(name, game), random.Random(seed), random.Random(seed)
        while not game.is_over:
            legal = game.legal_actions()
            if options is stalled:
                idle = [action for action in legal if game.setup.actions[action].kind in STALLING]
                memory.step(rng.choice(idle or legal))
            else:
                memory.step(greedy.choose(game.view()) if rng.random() < 0.8 else rng.choice(legal))
            is_rare = game.is_over or memory.pending or memory.jokers_owed
            if is_rare or sampler.random() < share * (3 if memory.owed else 1):
                seat = sampler.choice([game.to_move, sampler.choice(memory.seats)])
                yield oracle.blocks_for(memory, game.view(seat))


def blocks_of(view):
    observation = view.observation
    return {name: observation[part] for name, part in view.setup.layout.items()}


def assert_blocks(view, blocks, expected):
    """Check the blocks, and return the names of those that are not blank."""
    wrong = {}
    for name, numbers in expected.items():
        assert len(numbers) == len(blocks[name]), name
        for at in np.flatnonzero(abs(blocks[name] - np.array(numbers, float)) > 1e-6):
            wrong[f"{name}[{at}]"] = f"{blocks[name][at]:.3f}, not {numbers[at]:.3f}"
    assert not wrong, f"{wrong}\n{view.setup}\n{view}"
    return {name for name, numbers in expected.items() if any(numbers) and blocks[name].any()}


@pytest.mark.parametrize("name", MATCHES)
@quick_and_full
def test_planes(name, is_full):
    exercised = set()
    for seat in positions(name, 0.25, is_full):
        exercised |= assert_blocks(seat.view, blocks_of(seat.view), seat.planes())
    planes = Setup(**variant(name), observation="planes").layout
    exercised |= {"owed", "places"} if name == "kalooki" else set()  # Rare: see the next test.
    assert not is_full or set(planes) - exercised == ALWAYS_BLANK.get(name, set())


def test_kalooki_planes_while_a_place_is_chosen():
    table = [(0, "2h 3h 4h 5h"), (0, "2c 3c 4c 5c"), (0, "2s 3s 4s 5s")]
    table += [(1, "5h Jk 7h 8h"), (1, "7c 8c 9c Tc"), (1, "7s 8s 9s Ts")]
    blank = {"turn": 0, "passed": [""] * 3, "calls": [0] * 3}  # As the oracle's memory begins.
    hands = ["6h Kd", "2d", "3d"]
    game = Game.from_position("kalooki", hands=hands, table=table, deals=[4], **blank)
    memory, names = oracle.Memory("kalooki", game), [action.name for action in game.setup.actions]
    for move in ("draw stock", "layoff 6h run"):
        memory.step(names.index(move))
    for view in map(game.view, range(3)):
        expected = oracle.blocks_for(memory, view).planes()
        assert {"known", "owed", "places"} <= assert_blocks(view, blocks_of(view), expected)


@pytest.mark.parametrize("name", MATCHES)
@quick_and_full
def test_features(name, is_full):
    exercised = set()
    for seat in positions(name, 0.12, is_full):
        blocks = blocks_of(seat.view)
        exercised |= assert_blocks(seat.view, blocks, seat.features(blocks))
    planes = Setup(**variant(name), observation="planes").layout
    blank = set(Setup(**variant(name)).layout) - exercised - ESTIMATES
    assert not is_full or blank == set(planes)


def blocks_after(name, hand, moves=(), others=("2c 5s",), seat=0, **position):
    game = Game.from_position(**variant(name), hands=[hand, *others], **position)
    for move in moves:
        game.play(move)
    return blocks_of(game.view(seat))


def plane(blocks, name, number=0):
    """Return the cards that are not 0."""
    numbers = blocks[name].reshape(-1, len(oracle.CARDS))[number].tolist()
    return pytest.approx({card: x for card, x in zip(oracle.CARDS, numbers, strict=True) if x})


def ones(cards):
    return dict.fromkeys(cards.split(), 1)


def costs(cards):
    return {card: squash(cost, 20) for card, cost in cards.items()}


@pytest.mark.parametrize("name", ["rummy500", "kalooki51", "european"])
def test_cost_is_the_value_of_what_cannot_be_melded(name):
    blocks = blocks_after(name, "7h 8h 9h 4c 4d Kc 2d", discard="4s")
    assert [plane(blocks, "melded", number) for number in range(3)] == [
        ones("4c 4d 4s"),
        ones("7h 8h 9h"),
        ones("Kc 2d"),
    ]
    left = {"7h": 29, "8h": 28, "9h": 27, "4c": 20, "4d": 20, "4s": 20, "Kc": 2, "2d": 10}
    assert plane(blocks, "cost_left") == costs(left)
    numbers = [blocks[k].item() for k in ("cost", "best_cost", "upcard_saves", "upcard_melds")]
    assert numbers == pytest.approx([squash(20, 20), squash(2, 20), squash(18, 8), 1])


@pytest.mark.parametrize(
    ("name", "hand", "owner", "options", "cost"),
    [
        ("rummy500", "Tc Jc 5d", 1, {}, 5),
        ("rummy500", "Tc Jc 5d", 1, {"layoff_requires_meld": True}, 25),
        ("rummy500", "Kh Kd Jk 5d", 1, {}, 5),
        ("kalooki51", "Tc Jc 5d", 1, {}, 25),
        ("kalooki51", "Tc Jc 5d", 0, {}, 5),
        ("kalooki51", "Ah 2h 3h 5d", 1, {}, 5),
        ("european", "Ah 2h 3h 5d", 1, {}, 21),
        ("european", "Jk 5d", 0, {}, 5),
        ("kalooki", "Tc Jc 5d As", 0, {"deals": [4], "others": ["2c", "2d"]}, 20),
    ],
)
def test_cost_beside_a_table(name, hand, owner, options, cost):
    table = [(owner, "6c 7c 8c 9c")]
    if name == "kalooki":
        table += [(owner, "2h 3h 4h 5h"), (owner, "8d 9d Td Jd")]
    blocks = blocks_after(name, hand, table=table, discard="Qs", **options)
    assert blocks["cost"].item() == pytest.approx(squash(cost, 20))


def test_rummy500_weighs_each_dig():
    blocks = blocks_after("rummy500", "7h 8h Kc", discard="Qs 9h 4d")
    assert plane(blocks, "diggable") == ones("9h 4d")
    assert plane(blocks, "dig_gain") == costs({"9h": 7 + 8 + 9})
    assert plane(blocks, "dig_burden") == costs({"4d": 4})
    assert plane(blocks, "dig_relief") == costs({"9h": 7 + 8 - 4})


@pytest.mark.parametrize(("name", "short"), [("kalooki51", 51 - 36), ("european", 40 - 36)])
def test_short_of_opening(name, short):
    blocks = blocks_after(name, "7h 8h 9h 4c 4d 4s Kc", discard="Th")
    assert blocks["short_of_opening"].item() == pytest.approx(squash(short, 20))


def test_kalooki_costs_more_the_further_a_hand_is_from_its_contract():
    fours = ["5h 6h 7h 8h", "5h 6h 7h Jk", "5h 6h 7h Qs", "5h 6h Td Qs"]
    position = {"deals": [2], "others": ["2c", "2d"], "discard": "3d"}
    hands = [f"Kc Kc Kd 9c 9d 9s {four}" for four in fours]
    found = [blocks_after("kalooki", hand, **position)["cost"].item() for hand in hands]
    assert found[0] == 0
    assert found == sorted(set(found))


def test_indian_cost_is_the_count_and_more_for_each_missing_sequence():
    def cost(cards):
        position = {"others": ["Ad Ah As 2d 2d 3d 3d Jd Jd Jh Js Ts Ts"], "wild": "7s"}
        hand = f"Kc Kd Kh 9c 9d 9s {cards}"
        return blocks_after("indian", hand, discard="6d", **position)["cost"].item()

    assert cost("2h 3h 4h 5h 4s 7c 6s") == 0
    assert cost("2h 3h 4h Qd 4s 7c 6s") == pytest.approx(squash(10, 20))
    # Every card of these two is in a meld. One has a single sequence, the other no pure one.
    assert 0 < cost("2h 3h 4h 5h Qc Qd Qs") < cost("2h 3h Jk 5h 4s 7c 6s")


@pytest.mark.parametrize(
    ("name", "position", "block", "expected"),
    [
        ("kalooki51", {}, "points_due", [0]),
        ("kalooki51", {"moves": ["draw stock"]}, "points_due", [squash(51, 20)]),
        ("kalooki51", {"moves": ["draw stock", "meld Kc Kd Kh"]}, "opened", [0, 0]),
        (
            "kalooki",
            {"deals": [1], "others": ["2c", "2d"], "moves": ["draw stock"]},
            "contract_due",
            [3 / 4, 0],
        ),
        ("canasta", {"moves": ["draw stock"]}, "points_due", [squash(50, 100)]),
    ],
)
def test_an_opening_that_is_not_yet_made(name, position, block, expected):
    blocks = blocks_after(name, "Kc Kd Kh 9c 9d 9s 4c 6d", discard="Qs", **position)
    assert blocks[block].tolist() == pytest.approx(expected)


def test_kalooki51_outs_include_a_twin_that_makes_a_set_of_loose_cards():
    blocks = blocks_after("kalooki51", "7h 8h 9h 7c 7d", discard="2s")
    assert plane(blocks, "melded", 2) == ones("7c 7d 2s")
    assert blocks["outs"][oracle.CARDS.index("7h")] == pytest.approx(squash(5, 4))


def test_indian_next_seat_is_one_that_is_still_in_the_hand():
    hands = [" ".join(rank + suit for rank in "A23456789TJQK") for suit in "cdh"]
    moves = ["drop", "draw discard", "discard 2h"]
    position = {"others": hands[1:], "to_move": 1, "discard": "9s", "wild": "7s"}
    blocks = blocks_after("indian", hands[0], moves, **position)
    assert plane(blocks, "wanted_near") == {"9c": squash(1, 1)}


def test_canasta_feeds_surely_counts_no_wild_card():
    moves = ["draw discard", "meld Kc Kd", "discard 5s"]
    position = {"others": ["Kc Kd 5s 6s"], "to_move": 1, "table": [(1, "Ac Ad Ah")]}
    blocks = blocks_after("canasta", "9c 4d", moves, discard="9h 2c Kh", **position)
    assert blocks["feeds_surely"][oracle.KINDS.index("9")] == 0


def test_canasta_feeds_no_canasta_that_may_not_take_the_pile():
    position = {"table": [(1, "Kc Kc Kd Kd Kh Kh 2s")], "take_onto_canasta": False}
    blocks = blocks_after("canasta", "Ks 4d", discard="9h", **position)
    assert blocks["feeds_surely"][oracle.KINDS.index("K")] == 0


def test_three_thirteen_wild_card_that_melds_with_nothing_is_loose():
    blocks = blocks_after("three_thirteen", "5d 2s 9c", others=["Kc Qd 7h"], discard="3h")
    assert blocks["loose_count"].item() == pytest.approx(squash(4, 4))
    assert blocks["upcard_melds"].item() == 0
    assert plane(blocks, "melded", 2) == ones("5d 2s 9c 3h")


def test_three_thirteen_wild_card_is_no_nearer_for_being_refused():
    position = {"others": ["Kc Qd 7s"], "to_move": 1, "discard": "3h"}
    blocks = blocks_after("three_thirteen", "4h 3h 9c", ["draw stock"], num_decks=2, **position)
    assert plane(blocks, "held_near", 1) == {}
    assert plane(blocks, "refused_near", 1) == {}


def test_rummy500_has_no_digs_once_it_is_over():
    pile = [card for card in oracle.DECK if card not in ("7h", "8h", "Kc", "2c", "5s")]
    blocks = blocks_after("rummy500", "7h 8h Kc", ["stop"], discard=pile, jokers_per_deck=0)
    assert plane(blocks, "diggable") == {}


def test_rummy500_wraps_within_a_suit():
    blocks = blocks_after("rummy500", "2d Kd Ah", discard="8s", ace_mode="wrap")
    assert plane(blocks, "held_near", 2) == {"2d": squash(1, 1), "Kd": squash(1, 1)}
