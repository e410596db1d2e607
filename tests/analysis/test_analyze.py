"""The values of moves, against a count over every deal and against the rules."""

import itertools
import random

import numpy as np
import pytest

import agents
from agents.analysis.judge import Judge
from rummy_env import Game, InvalidInput, Setup
from rummy_env.lowlevel import States
from tests.support.analysis import PACK, TINY, load, played, value_of, with_deck
from tests.support.games import BUILT_IN
from tests.support.hidden import cards_in_sight, every_card, permuted


def true_values(hand, upcard, judge):
    """Before any move, all orders of the unseen cards are equally likely."""
    unseen = [card for card in PACK if card not in (*hand, upcard)]
    games = [
        with_deck([*hand, *order[:2], upcard, *order[2:]])
        for order in itertools.permutations(unseen)
        if order[0] < order[1]
    ]
    moves = games[0].legal_actions()
    return games[0], {a: np.mean([value_of(game, a, judge, 0) for game in games]) for a in moves}


@pytest.mark.parametrize("name", ["ppo", "greedy"])
def test_the_intervals_cover_the_true_values_on_tiny_gin(name):
    judge, misses, errors = load(name), [], []
    for hand, upcard in [(("4c", "3d"), "Ac"), (("2c", "4d"), "3c")]:
        game, truth = true_values(hand, upcard, judge)
        for seed in range(75):
            found = agents.analyze(game.view(), judge, worlds=128, seed=seed)
            own = truth[found.actions[found.moves.index(found.judge_move)]]
            for at, action in enumerate(found.actions):
                low, high = found.intervals[at]
                misses.append(not low - 1e-9 <= truth[action] <= high + 1e-9)
                errors.append(found.values[at] - truth[action])
                if found.moves[at] != found.judge_move:
                    low, high = found.gain_intervals[at]
                    misses.append(not low - 1e-9 <= truth[action] - own <= high + 1e-9)
    assert 0.015 < np.mean(misses) < 0.09
    assert abs(np.mean(errors)) < 4 * np.std(errors) / np.sqrt(len(errors) / 2)


def about_to_go_gin(**options):
    """Every card of the opponent's is known, and its deadwood is 38."""
    theirs = "Kc Kd Ks 2h 4d 6s 8c 7d Ah Tc"
    hands = ["4h 5h 6h 7h 9c 9d 9s 2s 3s Qd", theirs]
    game = Game.from_position("gin", hands=hands, stock="As", known=["", theirs], **options)
    game.play("draw stock")
    return game


@pytest.mark.parametrize("judge", ["ppo", "expert"])
def test_a_move_that_ends_the_hand_is_worth_its_score(judge):
    game = about_to_go_gin()
    found = agents.analyze(game.view(), judge, worlds=16)
    assert sorted(found.actions) == game.legal_actions()
    assert found.values == sorted(found.values, reverse=True)
    at = found.moves.index("knock Qd")
    assert found.values[at] == 25 + 38 and found.intervals[at] == (63, 63)
    assert "knock Qd" in str(found) and "+63.0" in str(found)


@pytest.mark.parametrize("judge", ["ppo", "expert"])
def test_a_move_that_wins_the_match_is_certain_and_its_points_leave_out_the_bonuses(judge):
    view = about_to_go_gin(episode="match", totals=[60, 90]).view()
    found = agents.analyze(view, judge, unit="match", worlds=16)
    assert found.values[found.moves.index("knock Qd")] == 1 > found.values[-1] >= 0
    assert all(0 <= low <= high <= 1 for low, high in found.intervals)
    found = agents.analyze(view, judge, worlds=16)
    assert found.values[found.moves.index("knock Qd")] == 63


def test_a_model_of_the_match_is_not_used_for_another_target_score():
    """A lead of 90 nearly wins a match to 100, and is far from decisive in one to 500."""
    view = about_to_go_gin(episode="match", totals=[90, 0], target_score=500).view()
    found = agents.analyze(view, "ppo", unit="match", worlds=16, other_rules=True)
    assert 0.3 < np.mean(found.values) < 0.9


def test_a_seat_that_is_out_of_a_european_match_cannot_win_it():
    setup = Setup("kalooki", preset="european", players=4, episode="match")
    judge, states = Judge(setup, "ppo", unit="match"), States.undealt(setup, 1, 0)
    states.deal(states.all_rows)
    states.match["eliminated"] = 0b1100
    views = states.look(states.all_rows)
    shares = judge.rollouts(np.random.default_rng(0)).payoff(views, views)
    assert not judge.plays_to_match_end and shares.tolist() == [[0.5, 0.5, 0, 0]]


@pytest.mark.exhaustive_beyond("gin", "canasta")
@pytest.mark.parametrize("variant", BUILT_IN)
def test_every_game_is_analyzed_from_the_view_alone(variant):
    name, preset = BUILT_IN[variant]
    game, player = Game(name, seed=1, preset=preset), agents.load("greedy", name, seed=0)
    while len(game.moves) < 5 or len(game.legal_actions()) < 2:
        game.step(player.choose(game.view()))
    seen = cards_in_sight(game, game.to_move) | set(itertools.chain(*game.view().known))
    unseen = set(every_card(game)) - seen - {"3h", "3d"}
    other = permuted(game, unseen, random.Random(0))
    assert other.hand(game.to_move - 1 & 1) != game.hand(game.to_move - 1 & 1)
    found = agents.analyze(game.view(), worlds=4)
    assert found == agents.analyze(other.view(), worlds=4) and found.judge == "ppo"
    assert found != agents.analyze(game.view(), worlds=4, seed=1)
    for move in found.moves:
        game.clone().play(move)


def test_threads_change_no_value(monkeypatch):
    monkeypatch.setattr("agents.analysis.judge._ROLLOUTS_AT_ONCE", 16)
    found = []
    for count in (1, 3):
        monkeypatch.setattr("agents.analysis.judge.cores", lambda count=count: count)
        found.append(agents.analyze(Game("gin", seed=0).view(), worlds=40))
    assert found[0] == found[1]


def test_any_agent_without_memory_can_judge_and_a_search_stands_for_its_rollouts():
    view = Game("gin", seed=0, **TINY).view()
    assert agents.analyze(view, lambda view: view.legal_actions()[-1], worlds=4).moves
    assert agents.analyze(view, "search", worlds=4) == agents.analyze(view, "expert", worlds=4)


class Remembers:
    def choose(self, view):
        return view.legal_actions()[0]

    def episode_ended(self, view):
        pass


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"judge": Remembers()}, "cannot be the judge"),
        ({"judge": agents.TextAgent(str)}, "cannot be the judge"),
        ({"judge": "ppo:temperature=1"}, "no temperature"),
        ({"unit": "match"}, "single hand has no match"),
        ({"worlds": 1}, "worlds"),
    ],
)
def test_what_cannot_be_done_is_refused(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        agents.analyze(Game("gin", seed=0).view(), **arguments)


def test_a_seat_without_a_move_is_told_why():
    game = Game("gin", seed=0)
    with pytest.raises(InvalidInput, match=f"seat {game.to_move} is to move"):
        agents.analyze(game.view(1 - game.to_move))
    with pytest.raises(InvalidInput, match="game is over"):
        agents.analyze(played(game, ["greedy"]).view())
