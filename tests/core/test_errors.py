"""A mistake gets one line that names the valid choices."""

import pytest

import rummy_env
from rummy_env import Batch, Game, IllegalMove, InvalidInput, RummyEnv, RummyVectorEnv, Setup
from tests.support.games import GAMES

TEN = "4h 5h 6h 9c 9d 9h Js Qs Ks 3c"
OTHER_TEN = "7h 8h 9s Ts 2c 2d 2s Kd 7c 4c"
DOORS = [Setup, Game, rummy_env.env, RummyEnv, RummyVectorEnv, lambda g, **o: Batch(g, 1, **o)]


def message(error, function, *args, **options):
    with pytest.raises(error) as caught:
        function(*args, **options)
    assert isinstance(caught.value, ValueError) and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("door", DOORS)
def test_a_wrong_game(door):
    assert message(InvalidInput, door, "poker").endswith(f"'poker'; choose from {', '.join(GAMES)}")


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("name", GAMES)
def test_a_wrong_option(door, name):
    for options, words in [
        ({"preset": "vegas"}, ["'vegas'", *Setup(name).presets]),
        ({"max_truns": 5}, ["'max_truns'", "max_turns", "players"]),
        ({"episode": "round"}, ["hand, match"]),
        ({"reward": 1}, ["points, win"]),
        ({"observation": "pixels"}, ["features, planes"]),
        ({"players": 9}, ["players cannot be 9", "choose from"]),
        ({"first_dealer": 7}, [f"0 to {Setup(name).players - 1}, random"]),
        ({"max_turns": 0}, ["1 to 30000"]),
    ]:
        text = message(InvalidInput, door, name, **options)
        assert [word for word in words if word not in text] == []


@pytest.mark.parametrize(
    ("name", "options", "choices"),
    [
        ("gin", {"knock_limit": 11}, "0 to 10, upcard"),
        ("gin", {"knock_limit": True}, "0 to 10, upcard"),
        ("gin", {"gin_bonus": 2.5}, "0 to 10000"),
        ("gin", {"gin_bonus": None}, "0 to 10000"),
        ("gin", {"wall_knock": "maybe"}, "true, false"),
        ("gin", {"next_dealer": "left"}, "winner, loser, alternate"),
        ("rummy", {"ace_value": 10}, "1, 11, 15"),
        ("rummy", {"ace_mode": ["low"]}, "low, high_low, wrap"),
        ("rummy", {"max_melds_per_turn": 2}, "1, unlimited"),
        ("rummy", {"preset": "online", "players": 5}, "2 to 4"),
        ("rummy", {"hand_size": 26}, "1 to 25"),
        ("rummy", {"num_deals": 201}, "1 to 200"),
        ("rummy500", {"hand_size": 27}, "1 to 26"),
        ("rummy500", {"low_ace_value": 2}, "1, 5, 15"),
        ("three_thirteen", {"first_round": 5, "last_round": 4}, "1 to 4"),
        ("kalooki51", {"players": 5}, "2 to 4"),
        ("kalooki", {"players": 2}, "3, 4, 5, 6"),
        ("kalooki", {"deals": [1, 10]}, "1 to 9"),
        ("canasta", {"players": 3}, "2, 4"),
    ],
)
def test_a_wrong_value(name, options, choices):
    assert f"choose from {choices}" in message(InvalidInput, Setup, name, **options)


def test_values_may_be_text():
    typed = Setup("GIN", knock_limit=" 5", wall_knock="True", max_turns="none")
    assert typed == Setup("gin", knock_limit=5, wall_knock=True, max_turns=None) != Setup("gin")


@pytest.mark.parametrize(
    ("door", "options", "words"),
    [
        (rummy_env.env, {"render_mode": "3d"}, "ansi, human"),
        (rummy_env.env, {"illegal": "ignore"}, "raise, forfeit"),
        (RummyEnv, {"illegal": "ignore"}, "raise, forfeit"),
        (RummyEnv, {"opponent": "greedy"}, "agents.load"),
        (RummyVectorEnv, {"autoreset_mode": "never"}, "NextStep, SameStep, Disabled"),
        (RummyVectorEnv, {"num_envs": 0}, "from 1 to 10000000"),
        (Batch, {"size": 0}, "from 1 to 10000000"),
        (Game, {"seed": -1}, "seed must be a whole number"),
        (Game, {"seed": "seven"}, "seed must be a whole number"),
    ],
)
def test_a_wrong_argument(door, options, words):
    assert words in message(InvalidInput, door, "gin", **options)


@pytest.mark.parametrize(
    ("name", "position", "words"),
    [
        ("rummy", {"hands": ["1x", "2c"]}, "'1x'; write a rank (A 2 3 4 5 6 7 8 9 T J Q K"),
        ("rummy", {"hands": ["Jk", "2c"]}, "unknown card"),
        ("rummy", {"hands": "2c 3c"}, "a list with each seat's cards"),
        ("rummy", {"hands": [7, "2c"]}, "as in '7h 8h 9h'"),
        ("rummy", {"hands": ["", "2c"]}, "1 to 10 cards"),
        ("rummy", {"players": 3}, "3 players need 3 hands"),
        ("rummy", {"discard": "4h"}, "4h more than once"),
        ("rummy", {"to_move": 2}, "from 0 to 1"),
        ("rummy", {"table": [(0, "Qd Kd Ad")]}, "Qd Kd Ad is no meld"),
        ("rummy", {"table": [(2, "3d 4d 5d")]}, "from 0 to 1"),
        ("rummy", {"table": ["3d 4d 5d"]}, "(owner, cards)"),
        ("rummy", {"table": None}, "(owner, cards)"),
        ("rummy", {"table": iter([(0, "3d 4d 5d")])}, "a list of (owner, cards)"),
        ("rummy500", {"hands": ["Jk Jk Jk", "2c"]}, "names Jk 3 times, but there are 2"),
        ("rummy500", {"table": [(0, "Qd Jk 2d")]}, "is no meld"),
        ("three_thirteen", {"hands": [TEN, "2c 3d 4d"]}, "all hands must have 10 cards"),
        ("indian", {}, "13 cards, but seat 0 has 10"),
        ("kalooki51", {"totals": [151, 0], "episode": "match"}, "below the limit of 151"),
        ("canasta", {"hands": ["3h", "4c"]}, "never holds a red three"),
        ("canasta", {"table": [(0, "5c 2h Jk")]}, "is no meld"),
        ("gin", {"hands": [TEN, "2c"]}, "10 cards, but seat 1 has 1"),
        ("gin", {"table": [(0, "3d 4d 5d")]}, "no melds on the table"),
        ("gin", {"totals": [1, 2]}, "episode='match'"),
        ("gin", {"totals": [100, 2], "episode": "match"}, "below the target_score of 100"),
    ],
)
def test_a_wrong_position(name, position, words):
    position = {"hands": [TEN, OTHER_TEN]} | position
    assert words in message(InvalidInput, Game.from_position, name, **position)


@pytest.mark.parametrize(
    ("name", "move", "words"),
    [
        ("gin", "fold", "choose from draw stock, draw discard, discard 7h, pass, knock 7h, knock"),
        ("gin", "discard 1x", "unknown card '1x'"),
        ("gin", "draw stock", "a card has been drawn"),
        ("gin", "discard Ac", "Ac is not in the hand"),
        ("gin", "discard Qd", "taken from the pile this turn"),
        ("gin", "knock 4h", "24 deadwood, limit 10"),
        ("gin", "knock", "all 11 cards in melds"),
        ("rummy", "", "discard 7h, meld 7h 8h 9h, layoff Th 0, borrow 9h 9c 9d"),
        ("rummy", "meld 4h 5h", "is no meld"),
        ("rummy", "meld 9c 9c 9d", "is no meld"),
        ("rummy", "layoff 9d 1", "no meld 1; choose from 0"),
        ("rummy", "layoff 3c 0", "next, not 3c"),
        ("rummy", "layoff 9d 0", "a meld of your own first"),
        ("rummy", "borrow 8d", "name the table card"),
    ],
)
def test_a_wrong_move(name, move, words):
    table = [(1, "5d 6d 7d 8d")] if name == "rummy" else []
    game = Game.from_position(name, hands=[TEN, OTHER_TEN], discard="Qd", table=table)
    game.play("draw discard")
    assert words in message(IllegalMove, game.play, move)


@pytest.mark.parametrize("seat", [-1, 2, "0"])
def test_a_wrong_seat(seat):
    assert "from 0 to 1" in message(InvalidInput, Game("gin").view, seat)
