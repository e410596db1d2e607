"""Each way for a hand or a match to end, with the numbers that the rules pages give."""

from typing import NamedTuple

import pytest

from rummy_env import Game, Setup
from rummy_env.core.game import game_at_hand_end
from tests.oracles.wild_melds import without
from tests.support.games import BUILT_IN, whole_pack
from tests.support.scored import scorer_for, showdown_of, tallied


class Example(NamedTuple):
    name: str
    reason: str
    position: dict
    moves: str
    """If the hand is not over after them, everyone draws from the stock and discards."""
    headline: str
    lines: tuple = ()
    """For each seat, as in "Gin bonus 25; ..."."""


def idle_action(game):
    actions = {game.setup.actions[action].kind: action for action in game.legal_actions()}
    return next(actions[kind] for kind in ("pass", "draw stock", "discard") if kind in actions)


def end_of_hand(game, moves=""):
    """Plays `game` on, and returns the last look."""
    moves, hands = list(filter(None, moves.split(", "))), game.view().hands_played
    while game.view().hands_played == hands:
        before = game.clone()
        game.play(moves.pop(0)) if moves else game.step(idle_action(game))
    *first, last = (action for _, action in game.moves[len(before.moves) :])
    for action in first:
        before.step(action)
    return game_at_hand_end(before, last)


def at(*hands, **more):
    return {"hands": hands, **more}


def with_no_stock(name, *hands):
    pack = whole_pack(Setup(name))
    return at(*hands, discard=without(pack, " ".join(hands).split()))


KNOCKER = "4h 5h 6h 9c 9d 9s Jc Qc Kc 4s"
LOSER = "Ad 2d 3d 8c 8d 8s 7h 9h Kh 2s"  # 7h and 9h can be laid off.
CLOSE = "Ad 2d 3d 8c 8d 8s 7h 8h 9h 4c"
KNOCK = "draw stock, knock Ks"
FOURS = "4h 5h 6h 9c 9d 9s Jc Qc Kc Tc"
VALID = "Ah 2h 3h 4s 5s Jk 9c 9d 9h Qc Qd Qh Qs"
LONE_PURE = "Ac 2c 3c Kd Kh Ks Td Th Ts 8d 8h 8s 6d"
NO_PURE = "Ac Ad As Kd Kh Ks Td Th Ts 8d 8h 8s 6d"
DECLARE = "draw stock, declare 4d"
INDIAN = {"wild": "7c", "stock": "4d"}
OPENING = "Th Jh Qh Kh Ah"
CONTRACT = "draw stock, meld 5c 5d 5h, meld 7c 7d 7h, meld 9c 9d 9h, discard Ks"
KINGS = "Kc Kc Kd Kd Kh Kh Ks"
ONE_TURN = "The hand reached its limit of 1 turn."
VOID = "The deal was void, so nobody scored."

# fmt: off
EXAMPLES = [
    Example("gin", "knock", at(KNOCKER, LOSER, stock="Ks"), KNOCK,
            "You knocked with 4. Bob laid off 7♥ 9♥ and had 12 deadwood.",
            ("The defender's deadwood 12; Less own deadwood -4", "")),
    Example("gin", "undercut", at(KNOCKER, CLOSE, stock="Ks", discard="5s", preset="oklahoma"),
            KNOCK, "You knocked with 4. Bob undercut with 4.",
            ("", "The knocker's deadwood 4; Less own deadwood -4; Undercut bonus 25; "
                 "Doubled for a spade up-card 25")),
    Example("gin", "tie", at(KNOCKER, CLOSE, stock="Ks", undercut_on_tie=False), KNOCK,
            "You knocked with 4. Bob tied with 4, so nobody scored."),
    Example("gin", "gin", at(FOURS, LOSER, stock="Ks"), KNOCK,
            "You went gin. Bob had 28 deadwood.", ("The defender's deadwood 28; Gin bonus 25", "")),
    Example("gin", "big_gin", at(FOURS, LOSER, stock="3h"), "draw stock, knock",
            "You went big gin. Bob had 28 deadwood.",
            ("The defender's deadwood 28; Big gin bonus 31", "")),
    Example("gin", "wall", at(KNOCKER, LOSER), "", "The stock ran down to 2 cards. Nobody scored."),
    Example("gin", "max_turns", at(KNOCKER, LOSER, max_turns=1), "", f"{ONE_TURN} Nobody scored."),
    Example("gin", "repetition", at(KNOCKER, LOSER, discard="Ks", preset="open_spiel"),
            "draw discard, discard Ks, draw discard, discard Ks",
            "Both players took the up-card and put it straight back. Nobody scored."),
    Example("gin", "max_takes", at(KNOCKER, LOSER, max_takes=1), "draw discard",
            "The hand reached its limit of 1 pile draw. Nobody scored."),

    Example("rummy", "out", at("7h", "Kc Qc Jc", "As", table=[(0, "4h 5h 6h")], stock="Ks"),
            "draw stock, layoff 7h 0, discard Ks", "You went out.",
            ("Bob held 3 cards 30; Cy held 1 card 1", "", "")),
    Example("rummy", "rummy", at("4h 5h 6h", "Kc 2d", stock="Ks"),
            "draw stock, meld 4h 5h 6h, discard Ks", "You went rummy, with every card in one turn.",
            ("Bob held 2 cards 12; Times 2 for a rummy 12", "")),
    Example("rummy", "stock", at("4h 9c", "Kc 2d", stock_passes=1), "",
            "The stock ran out for the last time. Nobody scored."),
    Example("rummy", "stalemate", at("4h", "Kc", stock="4s", stalemate_scoring="lowest_hand"),
            "draw stock, discard 4s",
            "No card that was left could ever be played. You had the lowest hand, with 4.",
            ("Bob held 1 card 10; Less own hand -4", "")),
    Example("rummy", "max_turns",
            at("4h", "Kc", "9d", stock="4s", stalemate_scoring="lowest_hand", max_turns=1,
               detect_stalemate=False),
            "draw stock, discard 4s", f"{ONE_TURN} You had the lowest hand, with 4.",
            ("Bob held 1 card 10; Cy held 1 card 9; Less own hand, once for each rival -8",
             "", "")),

    Example("rummy500", "out", at("Ah 2h 3h", "Jk 5d", table=[(1, "Kc Kd Kh")], stock="9s"),
            "draw stock, meld Ah 2h 3h, discard 9s", "You went out. Bob scored the most.",
            ("Cards on the table 6", "Cards on the table 30; Cards left in hand -20")),
    Example("rummy500", "stop", with_no_stock("rummy500", "5c 5d", "Ts"), "stop",
            "You stopped, with the stock empty. The scores were level.",
            ("Cards on the table 0; Cards left in hand -10",) * 2),
    Example("rummy500", "max_turns", at("5c", "As", stock="9s", max_turns=1),
            "draw stock, discard 9s", f"{ONE_TURN} You scored the most.",
            ("Cards on the table 0; Cards left in hand -5",
             "Cards on the table 0; Cards left in hand -15")),

    Example("three_thirteen", "out", at("5h 6h 7h", "8h 3c Kd", stock="Ks Qs", final_layoff=True),
            "draw stock, discard Ks, draw stock, discard Qs", "You went out first in round 1.",
            ("Went out 0", "Laid off 8♥ 3♣ 0; Cards outside melds 10")),
    Example("three_thirteen", "max_turns", at("5h 6h 9c", "8h 3c Kd", stock="Ks", max_turns=1),
            "draw stock, discard Ks", f"{ONE_TURN} Nobody went out, so every hand was counted.",
            ("Cards outside melds 20", "Cards outside melds 21")),

    Example("indian", "declare",
            at(VALID, LONE_PURE, NO_PURE, num_decks=3, max_points=90, turn=3, **INDIAN),
            DECLARE, "You declared a valid hand.",
            ("Bob paid 90; Cy paid 90", "Cards outside the one pure sequence -90",
             "Every card, with no pure sequence -120; Capped at 90 30")),
    Example("indian", "declare", at(VALID, LONE_PURE, lone_pure_exempt=False, turn=2, **INDIAN),
            DECLARE, "You declared a valid hand.",
            ("Bob paid 80", "Every card, with no second sequence -105; Capped at 80 25")),
    Example("indian", "declare", at(VALID, VALID, valid_loser_points=2, **INDIAN),
            DECLARE, "You declared a valid hand.", ("Bob paid 2", "A valid hand too -2")),
    Example("indian", "last_left",
            at(NO_PURE, VALID, episode="match", match_format="pool", totals=[61, 0], turn=2,
               **INDIAN),
            "drop", "You dropped. Bob won as the last one left. You got knocked out of the match.",
            ("Middle drop 40", "Won the hand 0")),
    Example("indian", "last_left", at(NO_PURE, VALID, allow_wrong_declare=True, **INDIAN),
            DECLARE, "You declared wrongly. Bob won as the last one left.",
            ("Wrong declaration -80", "You paid 80")),
    Example("indian", "max_turns", at(NO_PURE, VALID, max_turns=1, **INDIAN), "",
            f"{ONE_TURN} It was void, so nobody paid."),

    Example("kalooki51", "out",
            at("9h", "Jk As", "2c", table=[(0, OPENING)], stock="Ks", episode="match",
               totals=[0, 115, 0]),
            "draw stock, layoff 9h 0, discard Ks",
            "You went out, and won a stake from each loser. Bob got knocked out of the match.",
            ("Went out 0", "Cards left in hand 36", "Cards left in hand 2")),
    Example("kalooki51", "kalooki",
            at(OPENING, "2c", stock="Ks", unopened_penalty=100, kalooki_multiplier=2),
            f"draw stock, meld {OPENING}, discard Ks",
            "You made a kalooki, all in one turn, and won 2 stakes from each loser.",
            ("Went out 0", "Never opened 100; Times 2 for a kalooki 100")),
    Example("kalooki51", "void", at("2c", "9d"), "", f"The stock ran out. {VOID}"),
    Example("kalooki51", "max_turns", at("2c", "9d", max_turns=1), "", f"{ONE_TURN} {VOID}"),

    Example("kalooki", "out",
            at("5s", "Jk As", "Ah", stock="Ks", deals=[1], max_calls=0,
               table=[(0, "5c 5d 5h"), (0, "7c 7d 7h"), (0, "9c 9d 9h")]),
            "draw stock, layoff 5s 0, discard Ks", "You went out.",
            ("Went out 0", "Cards left in hand 65", "Cards left in hand 1")),
    Example("kalooki", "bend", at("5c 5d 5h 7c 7d 7h 9c 9d 9h", "Kc", "2c", stock="Ks", deals=[1]),
            CONTRACT, "You bent the table: laid down and went out in one turn.",
            ("Went out 0", "Cards left in hand 10; Times 2 for a bend 10",
             "Cards left in hand 2; Times 2 for a bend 2")),
    Example("kalooki", "void", at("2c", "9d", "Kc"), "", f"The stock ran out. {VOID}"),
    Example("kalooki", "max_turns", at("2c", "9d", "Kc", max_turns=1), "", f"{ONE_TURN} {VOID}"),

    Example("canasta", "out",
            at("9s", "Jk", "Ac 4c", "5c", stock="6s", red_threes=["3h 3d", "", "3h 3d", ""],
               table=[(2, KINGS), (0, "9c 9c 9d 9d 9h 2c"), (1, "Ad Ah As")]),
            "draw stock, meld 9s, discard 6s", "You went out. You and Cy scored the most.",
            ("Natural canasta of kings 500; Mixed canasta of nines 300; 4 red threes 400; "
             "Doubled for all four 400; Going out 100; Cards melded 150; Cy held 2 cards -25",
             "Cards melded 60; Bob held 1 card -50; Di held 1 card -5") * 2),
    Example("canasta", "concealed",
            at(KINGS, "5c", stock="6s", red_threes=["", "3h"], draw_count=1, canastas_to_go_out=1),
            f"draw stock, meld {KINGS}, discard 6s", "You went out concealed. You scored the most.",
            ("Natural canasta of kings 500; Going out concealed 200; Cards melded 70",
             "1 red three, with no meld -100; Bob held 1 card -5")),
    Example("canasta", "stock", with_no_stock("canasta", "5c", "Ts"), "stop",
            "The stock ran out. You scored the most.",
            ("You held 1 card -5", "Bob held 1 card -10")),
    Example("canasta", "max_turns", at("5c", "Ts", stock="6s", draw_count=1, max_turns=1),
            "draw stock, discard 6s", f"{ONE_TURN} You scored the most.",
            ("You held 1 card -5", "Bob held 1 card -10")),
]
# fmt: on


def written(lines):
    return "; ".join(f"{line.words} {line.points}" for line in lines)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: "-".join(example[:2]))
def test_examples(example):
    frozen = end_of_hand(Game.from_position(example.name, **example.position), example.moves)
    headline, seats = showdown_of(frozen)
    assert (frozen.end_reason, headline) == (example.reason, example.headline)
    assert tuple(written(seat.lines) for seat in seats) == (example.lines or ("",) * len(seats))
    assert [sum(line.points for line in seat.lines) for seat in seats] == tallied(frozen)


def test_every_end_reason_has_an_example():
    reasons = {
        (name, reason) for name, _ in BUILT_IN.values() for reason in Setup(name).end_reasons
    }
    assert {example[:2] for example in EXAMPLES} == {pair for pair in reasons if pair[1]}


def test_a_knock_shows_the_layout_that_the_fewest_cards_extend():
    hands = ["3h 4h 5h 6h 6c 6d 6s Jc Qc Kc", "Ad 2d 3d 8c 8d 8s 7h 9h Kh 2s"]
    game = Game.from_position("gin", hands=hands, stock="As")
    knocker, defender = showdown_of(end_of_hand(game, "draw stock, knock As")).seats
    assert ["6c", "6d", "6h", "6s"] in knocker.hand.melds
    assert defender.hand.laid_off == []


def test_indian_s_first_drop_and_half_count():
    game = Game("indian", players=3, first_dealer=2, seed=0, max_points=75)
    assert written(showdown_of(end_of_hand(game, "drop, drop")).seats[0].lines) == "First drop -20"
    game = Game.from_position("indian", **at(VALID, NO_PURE, max_points=75, turn=0, **INDIAN))
    assert written(showdown_of(end_of_hand(game, DECLARE)).seats[1].lines) == (
        "Every card, with no pure sequence -120; Capped at 75 45; Halved, for having had no turn 38"
    )


def test_kalooki51_counts_the_third_void_deal_and_hides_the_first_two():
    game = Game("kalooki51", episode="match", max_turns=1, seed=0)
    showdowns = [showdown_of(end_of_hand(game)) for _ in range(3)]
    assert [showdown.seats[1].hand is None for showdown in showdowns] == [True, True, False]
    assert "3 void deals in a row, so every hand was counted" in showdowns[2].headline
    assert [seat.hand.deadwood for seat in showdowns[2].seats] == game.totals


def test_an_indian_seat_that_is_out_of_the_pool_has_no_part_in_the_next_hand():
    options = {"episode": "match", "match_format": "pool", "totals": [61, 0, 0], "num_decks": 3}
    game = Game.from_position(
        "indian", **at(NO_PURE, VALID, LONE_PURE, turn=3, **options, **INDIAN)
    )
    assert "You got knocked out" in showdown_of(end_of_hand(game, "drop, drop")).headline
    headline, seats = showdown_of(end_of_hand(game, "drop"))
    assert "You" not in headline
    assert written(seats[0].lines) == "Out of the match 0"


@pytest.mark.parametrize(
    ("totals", "hands_won", "lines"),
    [
        (
            [95, 30],
            [2, 1],
            ["Box bonus for 3 hands won 60; Game bonus 100", "Box bonus for 1 hand won 20"],
        ),
        ([95, 0], [2, 0], ["Box bonus for 3 hands won 60; Shutout bonus 200", ""]),
        ([0, 30], [0, 1], ["", ""]),
    ],
)
def test_gin_s_match_bonuses(totals, hands_won, lines):
    options = {"preset": "online", "episode": "match", "totals": totals, "hands_won": hands_won}
    game = Game.from_position("gin", **at(KNOCKER, LOSER, stock="Ks", **options))
    scorer = scorer_for(end_of_hand(game, KNOCK).view(1))
    bonuses = [scorer.match_lines(seat) for seat in range(2)]
    assert list(map(written, bonuses)) == lines
    for seat, total in enumerate(totals):
        added = game.points[seat] + sum(line.points for line in bonuses[seat])
        assert game.totals[seat] == total + added


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("gin", {"preset": "oklahoma"}, "first to 150 points"),
        ("gin", {"target_score": None}, "win the hand"),
        ("rummy", {"target_score": 70}, "first to 70 points"),
        ("rummy", {"num_deals": 4}, "highest total after 4 hands"),
        ("rummy500", {}, "sole leader with 500 points"),
        ("three_thirteen", {"last_round": 7}, "lowest total after round 7"),
        ("indian", {"match_format": "deals"}, "highest total after 2 hands"),
        ("indian", {"match_format": "pool"}, "paid 101 points is out"),
        ("kalooki51", {}, "above 150 is out"),
        ("kalooki51", {"num_deals": 1}, "lowest total after 1 deal "),
        ("kalooki", {"deals": [2, 5, 9]}, "lowest total after 3 deals"),
        ("canasta", {}, "5000 points"),
    ],
)
def test_goals(name, options, words):
    goal = scorer_for(Game(name, episode="match", **options).view()).goal()
    assert words in goal
    assert (goal == scorer_for(Game(name, **options).view()).goal()) == ("the hand" in words)
