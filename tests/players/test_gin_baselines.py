import pytest

import agents
from rummy_env import Game

RIVAL = "Ad 3d 5d 7d Jd Kd 2s 4s 6s 8s"
TWO_MELDS = "4h 5h 6h 9c 9d 9h"
THREE_MELDS = f"{TWO_MELDS} Js Qs Ks"


def position(hand, discard="Qd", stock="", **options):
    return Game.from_position("gin", hands=[hand, RIVAL], discard=discard, stock=stock, **options)


def move_of(name, game, seed=0):
    return game.action_name(agents.load(name, "gin", seed=seed).choose(game.view()))


def after_drawing(hand, card, **options):
    game = position(hand, stock=card, **options)
    game.play("draw stock")
    return game


@pytest.mark.parametrize("name", ["greedy", "patient"])
@pytest.mark.parametrize(
    ("upcard", "move"),
    [("7h", "draw discard"), ("9s", "draw discard"), ("Ac", "draw stock"), ("8h", "draw stock")],
)
def test_simple_players_take_the_upcard_only_into_a_meld(name, upcard, move):
    assert move_of(name, position(f"{TWO_MELDS} Kc Qh Ts 2c", upcard)) == move


def test_greedy_discards_to_the_least_deadwood_with_ties_at_random():
    game = after_drawing(f"{TWO_MELDS} Kc Qh 8c 2c", "Ts")
    moves = {move_of("greedy", game, seed) for seed in range(40)}
    assert moves == {"discard Kc", "discard Qh", "discard Ts"}


def test_greedy_knocks_at_once_and_patient_waits():
    game = after_drawing(f"{THREE_MELDS} 3c", "Tc")
    assert move_of("greedy", game) == "knock Tc"
    assert move_of("patient", game) == "discard Tc"


@pytest.mark.parametrize("name", ["greedy", "patient", "expert"])
def test_everyone_takes_gin_and_big_gin(name):
    assert move_of(name, after_drawing(f"{THREE_MELDS} 3c", "7h")) == "knock 3c"
    assert move_of(name, after_drawing(f"{THREE_MELDS} 7h", "3h")) == "knock"
    assert move_of(name, after_drawing(f"{THREE_MELDS} 7h", "3h", preset="eaai")) in {
        "knock 3h",
        "knock 7h",
    }


def test_expert_does_not_feed_a_known_pair():
    hands = [f"{TWO_MELDS} Qh Tc 7c 2c", "Qs 3d 5d 7d Jd Kd 2s 4s 6s 8s"]
    game = Game.from_position("gin", hands=hands, discard="Qd", stock="As", to_move=1)
    for move in ["draw discard", "discard 3d", "draw stock"]:
        game.play(move)
    assert move_of("expert", game) != "discard Qh"


def test_patient_wins_the_published_share_against_greedy():
    # 67.5% under the EAAI challenge's referee, itself within about 2 points.
    result, _ = agents.evaluate("gin", ["patient", "greedy"], matches=4000, preset="eaai")
    assert result.win_rate == pytest.approx(0.675, abs=0.03)


@pytest.mark.parametrize("name", ["greedy", "patient", "expert"])
def test_two_melds_of_three_are_big_gin_though_no_discard_gives_gin(name):
    hands = ["Ac 2c 3c 9d 9h", "5s 7s 9c Js Kd"]
    game = Game.from_position("gin", hands=hands, stock="9s", hand_size=5)
    game.play("draw stock")
    assert game.action_name(agents.load(name, "gin").choose(game.view())) == "knock"
