"""Test traditional rummy's worked examples, and what each option does."""

import pytest

from rummy_env import Game, Setup
from tests.oracles.cards import DECK
from tests.support.hidden import stock_of
from tests.support.tables import is_legal, played, table

ONLINE = {"preset": "online"}
PRESETS = ("online", "classic")
TABLE = {
    "players": (2, 2),
    "hand_size": (10, 10),
    "max_melds_per_turn": (1, "unlimited"),
    "layoff_requires_meld": (False, True),
    "allow_borrow": (True, False),
    "borrow_counts_as_meld": (False, False),
    "rummy_multiplier": (1, 2),
    "ace_mode": ("low", "low"),
    "ace_value": (1, 1),
    "must_discard_last": (False, False),
    "allow_discard_taken": (False, False),
    "stock_passes": (2, 2),
    "recycle": ("shuffle", "shuffle"),
    "detect_stalemate": (True, True),
    "stalemate_scoring": (None, None),
    "max_turns": (500, 500),
    "next_dealer": ("winner_if_two", "winner_if_two"),
    "target_score": (100, 100),
    "num_deals": (None, None),
}


def drawn(hand, *melds, others=("Jc",), owner=1, **options):
    """Seat 0 has just drawn the last card of `hand` from the stock."""
    *held, last = hand.split()
    table = [(owner, meld) for meld in melds]
    game = Game.from_position("rummy", hands=[held, *others], stock=last, table=table, **options)
    return played(game, "draw stock")


@pytest.mark.parametrize("column", range(len(PRESETS)), ids=PRESETS)
def test_preset_values(column):
    options = Setup("rummy", preset=PRESETS[column]).options
    assert {rule: options[rule] for rule in TABLE} == {r: row[column] for r, row in TABLE.items()}


def test_hand_sizes():
    def size(**options):
        return len(Game("rummy", seed=0, **options).hand(0))

    assert [size(players=n) for n in range(2, 7)] == [10, 7, 7, 6, 6]
    assert [size(players=n, **ONLINE) for n in range(2, 5)] == [10, 10, 10]
    assert size(hand_size=25) == 25


def test_overlapping_melds():
    game = drawn("7c 7d 7h 8h 9h", **ONLINE)
    assert not is_legal(played(game.clone(), "meld 7c 7d 7h"), "meld 7h 8h 9h")
    game.play("meld 7h 8h 9h")
    assert not is_legal(game, "meld 7c 7d 7h")
    assert not is_legal(game, "borrow 7h 7c 7d")


def test_lay_offs_chain():
    game = drawn("2c 7c 8c Kd", "3c 4c 5c 6c", **ONLINE)
    assert not is_legal(game, "layoff 8c 0")
    played(game, "layoff 7c 0", "layoff 8c 0", "layoff 2c 0", "discard Kd")
    assert (game.end_reason, game.points, game.winners) == ("out", [10, 0], [0])


def test_classic_asks_for_a_meld_of_one_s_own():
    game = drawn("2c 7c 8c Kd Kh Ks", "3c 4c 5c 6c")
    assert not any(is_legal(game, f"layoff {card} 0") for card in ("2c", "7c", "8c"))
    assert is_legal(played(game, "meld Kd Kh Ks"), "layoff 7c 0")


def test_the_player_chooses_where_a_card_goes():
    game = drawn("7h 2c", "4h 5h 6h", "7c 7d 7s", "8h 9h Th", **ONLINE)
    for number in range(3):
        melds = table(played(game.clone(), f"layoff 7h {number}"))
        assert ["7h" in meld for meld in melds] == [n == number for n in range(3)]


@pytest.mark.parametrize(
    ("mode", "high", "round_the_corner"),
    [("low", False, False), ("high_low", True, False), ("wrap", True, True)],
)
def test_aces(mode, high, round_the_corner):
    options = {"ace_mode": mode, **ONLINE}
    assert is_legal(drawn("As 2d", "Js Qs Ks", **options), "layoff As 0") == high
    game = played(drawn("As Ks", "2s 3s 4s", **options), "layoff As 0")
    assert is_legal(game, "layoff Ks 0") == round_the_corner
    game = drawn("Qh Kh Ah 2h 3h", **options)
    runs = ["Ah 2h 3h", "Qh Kh Ah", "Kh Ah 2h"]
    assert [is_legal(game, f"meld {run}") for run in runs] == [True, high, round_the_corner]


@pytest.mark.parametrize("mode", ["low", "high_low", "wrap"])
def test_a_whole_suit_is_one_run(mode):
    suit = " ".join(DECK[-13:])
    game = played(drawn(f"{suit} 2d", hand_size=13, ace_mode=mode), f"meld {suit}")
    assert (table(game), game.hand(0)) == ([suit], ["2d"])


def test_borrowing():
    game = played(drawn("9c 9s 6c 6d", "6h 7h 8h 9h", **ONLINE), "borrow 9h 9c 9s")
    assert table(game) == ["6h 7h 8h", "9c 9h 9s"]
    assert not is_legal(game, "borrow 6h 6c 6d")
    assert not is_legal(drawn("6c 6d", "3h 4h 5h 6h 7h 8h 9h", **ONLINE), "borrow 6h 6c 6d")
    assert not is_legal(drawn("9c 9s", "6h 7h 8h 9h", owner=0), "borrow 9h 9c 9s")


def test_lay_off_then_borrow_goes_out_with_no_discard():
    game = played(drawn("9h 6c 6d", "6h 7h 8h", **ONLINE), "layoff 9h 0", "borrow 6h 6c 6d")
    assert (game.is_over, game.winners) == (True, [0])


@pytest.mark.parametrize("counts", [False, True])
def test_borrow_counts_as_meld(counts):
    start = "9c 9s 5h 2c 2d 2s Kd", "6h 7h 8h 9h"
    options = {"borrow_counts_as_meld": counts, **ONLINE}
    game = played(drawn(*start, **options), "borrow 9h 9c 9s")
    assert is_legal(game, "meld 2c 2d 2s") != counts
    game = drawn(*start, layoff_requires_meld=True, **options)
    assert is_legal(game, "borrow 9h 9c 9s") == counts
    if counts:
        assert is_legal(played(game, "borrow 9h 9c 9s"), "layoff 5h 0")


def test_melds_per_turn():
    hand = "4c 4d 4s Td Jd Qd 2h"
    assert played(drawn(hand), "meld 4c 4d 4s", "meld Td Jd Qd", "discard 2h").winners == [0]
    assert not is_legal(played(drawn(hand, **ONLINE), "meld 4c 4d 4s"), "meld Td Jd Qd")


@pytest.mark.parametrize(
    ("melds", "options", "reason", "score"),
    [
        (["2c 3c 4c"], {}, "out", 50),
        ([], {}, "rummy", 100),
        ([], ONLINE, "out", 50),
        ([], {"rummy_multiplier": 3}, "rummy", 150),
        (["2c 3c 4c"], {"ace_value": 11}, "out", 60),
        (["2c 3c 4c"], {"ace_value": 15}, "out", 64),
    ],
)
def test_going_out_scores_every_other_card(melds, options, reason, score):
    game = drawn("9c 9d 9h", *melds, owner=0, others=["As 5d Kc", "8c 8d 8s Th"], **options)
    assert game.play("meld 9c 9d 9h") == [score, -score / 2, -score / 2]
    assert (game.end_reason, game.points) == (reason, [score, 0, 0])


def test_an_earlier_lay_off_spoils_going_rummy():
    game = Game.from_position(
        "rummy",
        hands=["5c 9c 9d", "Jc"],
        stock="Kd Kh 9h",
        table=[(1, "2c 3c 4c")],
        layoff_requires_meld=False,
    )
    played(game, "draw stock", "layoff 5c 0", "discard Kd", "draw stock", "discard Kh")
    assert played(game, "draw stock", "meld 9c 9d 9h").points == [10, 0]


def test_the_card_just_taken():
    def took(**options):
        game = Game.from_position("rummy", hands=["5c 5d 5s", "Jc"], discard="Kh", **options)
        return played(game, "draw discard")

    assert not is_legal(took(), "discard Kh")
    assert is_legal(took(allow_discard_taken=True), "discard Kh")
    assert played(took(), "meld 5c 5d 5s", "discard Kh").winners == [0]


def test_must_discard_last():
    game = drawn("5c 5d 5h 5s", must_discard_last=True)
    assert not is_legal(game, "meld 5c 5d 5h 5s")
    assert not is_legal(played(game, "meld 5c 5d 5h"), "layoff 5s 0")
    assert played(game, "discard 5s").winners == [0]


@pytest.mark.parametrize(
    ("options", "reason"), [({}, "stalemate"), (ONLINE, None), ({"detect_stalemate": False}, None)]
)
def test_nobody_can_finish(options, reason):
    melds = "2c 2d 2h 2s", "9c 9d 9h 9s", "Kc Kd Kh Ks", "3h 4h 5h 6h 7h 8h"
    assert played(drawn("5c Td", *melds, **options), "discard Td").end_reason == reason


@pytest.mark.parametrize(
    ("second", "scoring", "points", "winners"),
    [("9s", "none", [0, 0, 0], []), ("9s", "lowest_hand", [13, 0, 0], [0]),
     ("4s", "lowest_hand", [0, 0, 0], [])],
)  # fmt: skip
def test_stalemate_scoring(second, scoring, points, winners):
    game = drawn("Ac 3d Kd", others=[second, "Qh 2c"], stalemate_scoring=scoring, max_turns=1)
    game.play("discard Kd")
    assert (game.end_reason, game.points, game.winners) == ("max_turns", points, winners)


def run_out_of_stock(**options):
    pile = [card for card in DECK if card not in ("2c", "5d", "Jc", "Kd")]
    game = Game.from_position("rummy", hands=["2c 5d", "Jc"], discard=pile, stock="Kd", **options)
    return played(game, "draw stock", "discard Kd"), pile


def test_recycling():
    game, pile = run_out_of_stock(recycle="flip")
    assert (stock_of(game), game.view().discard_pile) == (pile, ["Kd"])
    game, pile = run_out_of_stock()
    assert stock_of(game) not in (pile, pile[::-1])
    assert (sorted(stock_of(game)), game.view().discard_pile) == (sorted(pile), ["Kd"])


@pytest.mark.parametrize("passes", [1, 2, 3])
def test_stock_passes(passes):
    game, pile = run_out_of_stock(stock_passes=passes)
    while not game.is_over:
        played(game, "draw stock")
        played(game, f"discard {game.view().hand[0]}")
    assert (game.end_reason, game.view().turn) == ("stock", passes * len(pile))


@pytest.mark.parametrize(
    ("others", "mover_wins", "rule", "dealer"),
    [
        (["Jc"], True, "winner_if_two", 0),
        (["Jc"], False, "winner_if_two", 1),
        (["Jc"], False, "left", 0),
        (["Jc", "Jd"], False, "winner_if_two", 0),
    ],
)
def test_next_dealer(others, mover_wins, rule, dealer):
    game = drawn("9c 9d 9h", others=others, episode="match", next_dealer=rule, max_turns=1)
    game.play("meld 9c 9d 9h" if mover_wins else "discard 9c")
    assert (game.view().dealer, game.to_move) == (dealer, dealer + 1 if dealer == 0 else 0)


@pytest.mark.parametrize(
    ("options", "winners"),
    [
        ({"totals": [79, 0]}, []),
        ({"totals": [80, 99]}, [0]),
        ({"target_score": 20}, [0]),
        ({"target_score": 20, "num_deals": 2}, []),
        ({"totals": [0, 21], "num_deals": 1}, [1]),
        ({"totals": [0, 20], "num_deals": 1}, [0, 1]),
    ],
)
def test_the_end_of_a_match(options, winners):
    game = played(drawn("9c 9d 9h", episode="match", **options), "meld 9c 9d 9h")
    assert (game.points, game.is_over, game.winners) == ([20, 0], bool(winners), winners)
