"""A review's losses, against the rules and against the true margin."""

import dataclasses
import itertools

import numpy as np
import pytest

import agents
from agents.analysis import reference
from rummy_env import Follower, Game, GameRecord, InvalidInput
from tests.support.analysis import PACK, TINY, load, played, value_of, with_deck
from tests.support.games import BUILT_IN, short_match


def hands(names, count, **options):
    return [played(Game("gin", seed=seed, **options), names) for seed in range(count)]


@pytest.mark.exhaustive_beyond("gin", "indian")
@pytest.mark.parametrize("variant", BUILT_IN)
def test_the_judge_loses_nothing_and_another_player_does(variant):
    name, preset = BUILT_IN[variant]
    game = played(Game(name, seed=3, preset=preset), ["ppo", "greedy"])
    own, other = (agents.review(game, seat, worlds=4, luck=False) for seat in (0, 1))
    assert own.decisions and not own.worst
    assert own.points_lost == 0 and own.points_lost_ci == (0, 0)
    for found, seat in [(own, 0), (other, 1)]:
        before = zip(GameRecord(game).steps(), game.moves, strict=False)
        unforced = [
            (step, state.action_name(action))
            for step, (state, (mover, action)) in enumerate(before)
            if mover == seat and len(state.legal_actions()) > 1
        ]
        assert [(each.step, each.move) for each in found.decisions] == unforced
    assert any(each.points_lost for each in other.decisions)
    assert all(each.move != each.judge_move for each in other.decisions if each.points_lost)


@pytest.mark.parametrize("judge", ["expert", "greedy", "random"])
def test_a_judge_that_breaks_ties_at_random_loses_nothing_either(judge):
    found = agents.review(hands([judge], 6), 0, judge, luck=False)
    assert len(found.decisions) > 30 and not any(each.points_lost for each in found.decisions)


def test_the_figures_add_up():
    games = hands(["greedy", "ppo"], 2, episode="match", target_score=50)
    found = agents.review(games, 0, worlds=4, luck=False, other_rules=True)
    total = sum(each.points_lost for each in found.decisions)
    assert found.hands == sum(game.view().hands_played for game in games) > 2
    assert found.points_lost == pytest.approx(total / found.hands)
    assert found.points_lost_per_decision == pytest.approx(total / len(found.decisions))
    kinds = found.by_kind.values()
    assert sum(kind.points_lost for kind in kinds) == pytest.approx(found.points_lost)
    assert sum(kind.decisions for kind in kinds) == len(found.decisions)
    assert set(found.by_kind) == {"draw", "discard", "knock"}


def test_a_missed_gin_is_the_worst_decision():
    hand = "4h 5h 6h 7h 9c 9d 9s 2s 3s Qd"
    game = Game.from_position("gin", hands=[hand, "Kc Kd Ks 2h 4d 6s 8c 7d Ah Tc"], stock="As")
    for move in ("draw stock", "discard 9c"):
        game.play(move)
    found = agents.review(game, 0, worlds=32)
    worst = found.worst[0]
    assert (worst.kind, worst.step, worst.move) == ("knock", 1, "discard 9c")
    assert worst.judge_move == "knock Qd" and worst.points_lost_ci[0] > 20
    assert found.luck is None  # The hand is not over.


def test_noise_does_not_pass_for_a_mistake(monkeypatch):
    """Hearts and clubs are alike in all that has been seen, and to `random`. So the two fours are
    worth the same, and any loss is noise."""
    rules = TINY | {"suits": 3, "knock_limit": 8}
    game = Game.from_position("gin", hands=["4h 4c", "2h 2c"], discard="3d", stock="Ad", **rules)
    game.play("draw stock")
    heart = [action.name for action in game.setup.actions].index("discard 4h")
    game.play("discard 4c")

    def own_moves(self, views, rng, played):
        return np.where(views.action_mask[:, heart], heart, played)

    monkeypatch.setattr("agents.analysis.judge.Judge.own_moves", own_moves)
    found = agents.review([game] * 200, 0, "random", worlds=16, luck=False, seed=5)
    assert sum(each.points_lost_ci[0] > 0 for each in found.decisions) > 0
    assert len(found.worst) <= 1 and found.points_lost_ci[0] < 0 < found.points_lost_ci[1]


def test_a_first_moves_loss_is_the_true_one():
    judge, hand, upcard = load("ppo"), ("4c", "3d"), "Ac"
    unseen = [card for card in PACK if card not in (*hand, upcard)]
    orders = (order for order in itertools.permutations(unseen) if order[0] < order[1])
    games = [with_deck([*hand, *order[:2], upcard, *order[2:]]) for order in orders]
    own = judge.choose(games[0].view())
    (other,) = set(games[0].legal_actions()) - {own}
    truth = np.mean([value_of(g, own, judge, 0) - value_of(g, other, judge, 0) for g in games])
    games[0].step(other)
    (found,) = agents.review(games[0], 0, judge, worlds=4000).decisions
    low, high = found.points_lost_ci
    assert abs(found.points_lost - truth) < high - low < abs(truth)


def test_a_review_uses_no_card_that_the_seat_could_not_know():
    game = played(Game("gin", seed=2, **short_match("gin"), max_hands=2), ["greedy", "expert"])
    follower = Follower("gin", 0, **game.setup.options)
    follower.see("\n".join(map(str, game.events(0))))
    whole, one_side = agents.review(game, 0, worlds=4), agents.review(follower, worlds=4)
    assert whole.luck is not None and whole.points_lost
    assert one_side == dataclasses.replace(whole, points=None, luck=None, luck_ci=None)


def test_luck_is_the_result_less_what_the_moves_gained():
    games = hands(["ppo"], 3)
    found, other = agents.review(games, 0), agents.review(games, 1)
    scores = [game.points[0] - game.points[1] for game in games]
    assert found.luck == found.points == pytest.approx(np.mean(scores)) == -other.luck

    hand = "4h 5h 6h 7h 9c 9d 9s 2s 3s Qd"
    game = Game.from_position("gin", hands=[hand, "Kc Kd Ks 2h 4d 6s 8c 7d Ah Tc"], stock="As")
    game.play("draw stock")
    game.play("knock Qd")
    found = agents.review(game, 0)
    assert found.points == 63 and 5 < found.luck < 63  # It drew the one card that it needed most.


def test_a_player_is_found_by_name_in_any_seat():
    first, second, third = hands(["greedy", "expert"], 3)
    names = [["a", "b"], ["c", "d"], ["b", "a"]]
    records = list(map(GameRecord, (first, second, third), names))
    found = agents.review(records, "a", worlds=2, luck=False)
    assert {(each.game, each.seat) for each in found.decisions} == {(0, 0), (2, 1)}
    by_seat = agents.review([first, third], [0, 1], worlds=2, luck=False)
    assert found.hands == 2 and found.points_lost == by_seat.points_lost
    with pytest.raises(InvalidInput, match="the players are a, b, c, d"):
        agents.review(records, "e")


def test_losses_in_a_match_can_be_in_percentage_points():
    hand, theirs = "4h 5h 6h 7h 9c 9d 9s 2s 3s Qd", "Kc Kd Ks 2h 4d 6s 8c 7d Ah Tc"
    options = {"stock": "As", "episode": "match", "totals": [90, 99]}
    game = Game.from_position("gin", hands=[hand, theirs], **options)
    game.play("draw stock")
    view = game.view()
    game.play("discard 9c")
    found = agents.analyze(view, unit="match", worlds=200)
    lost = 100 * (1 - found.values[found.moves.index("discard 9c")])
    (worst, *_) = agents.review(game, 0, unit="match", worlds=50).worst
    assert 5 < lost < 100 and worst.points_lost == pytest.approx(lost, abs=12)


@pytest.mark.parametrize(
    ("games", "seat", "message"),
    [
        ([], 0, "no game"),
        (Game("gin", seed=0), 0, "no move has been made"),
        (Game("gin", seed=0), None, "whose moves"),
        ("games.jsonl", 0, "load_records"),
        ([Game("gin"), Game("gin", knock_limit=5)], 0, "other options apart"),
        ([Game("gin")], [0, 1], "2 seats"),
        (Follower("gin", 0), 1, "knows the cards of seat 0"),
    ],
)
def test_what_cannot_be_reviewed_is_refused(games, seat, message):
    with pytest.raises(InvalidInput, match=message):
        agents.review(games, seat)


def test_our_agents_are_listed_only_for_the_judge_that_measured_them(monkeypatch):
    row = {"game": "gin", "preset": "standard", "players": "2", "judge": "ppo:version=2"}
    rows = [
        row | {"agent": "b", "points_lost": "7", "low": "6", "high": "8"},
        row | {"agent": "a", "points_lost": "2", "low": "1", "high": "3"},
        row | {"game": "rummy", "agent": "c", "points_lost": "1", "low": "1", "high": "1"},
    ]
    monkeypatch.setattr(reference, "_rows", lambda: rows)
    (game,) = hands(["greedy"], 1, preset="online")
    found = agents.review(game, 0, "ppo:version=2", worlds=2, luck=False).our_agents
    assert found == [("a", 2, (1, 3), "standard"), ("b", 7, (6, 8), "standard")]
    for judge in ("expert", "ppo:version=1"):
        assert not agents.review(game, 0, judge, worlds=2, luck=False).our_agents
