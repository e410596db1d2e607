"""Luck has a mean of zero, whoever plays, and taking it out narrows a score's interval."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from agents.analysis import luck
from agents.analysis.episodes import replay
from agents.analysis.judge import Judge
from agents.analysis.judging import judge_episodes
from agents.analysis.luck import without_luck
from agents.analysis.redealing import with_new_luck, with_other_hands
from agents.intervals import mean_interval
from rummy_env import Game, GameRecord
from rummy_env.lowlevel import game_from_states, start_of, states_of
from tests.support.analysis import PACK, TINY, load, played, played_in_bulk, with_deck
from tests.support.hidden import every_card, hands_of, stock_of, view_bytes

MINI = {"preset": "mini", "first_dealer": "random"}


@pytest.fixture
def few_worlds(monkeypatch):
    """No number of worlds may bring a bias."""
    for name, value in [("_CHAINS", 1), ("_SAMPLES", 2), ("_SPACING", 8), ("_WORLDS", 4)]:
        monkeypatch.setattr(luck, name, value)
    monkeypatch.setattr("agents.analysis.judging.DEFAULT_WORLDS", 2)


def replayed(game):
    return replay(start_of(game)[0], [[action for _, action in game.moves]])


def games_in(states):
    return [game_from_states(states.take([row])) for row in states.all_rows]


def test_the_chain_deals_the_networks_hand_as_bayes_does():
    """Seat 0 has seen the network take a turn. Every deal that leads there is equally likely."""
    rules, network, counts = TINY | {"knock_limit": 0}, load("ppo", TINY | {"knock_limit": 0}), {}
    hand, upcard = ["4c", "3d"], "4d"
    for order in itertools.permutations(card for card in PACK if card not in (*hand, upcard)):
        game = with_deck([*hand, *order[:2], upcard, *order[2:]], rules)
        game.play("draw discard")
        game.play("discard 4c")
        while game.to_move == 1 and not game.is_over:
            game.step(network.choose(game.view()))
        if not game.is_over:
            counts.setdefault(game.information_state(0), []).append(game)
    games = max(counts.values(), key=len)
    truth = Counter(tuple(game.hand(1)) for game in games)
    assert 1 < len(truth) < 6  # Its discard rules out some of the six pairs of unseen cards.

    history, chains = replayed(games[0]), 600
    rows, judges = np.full(chains, len(games[0].moves)), np.full(chains, 0b10)
    states = with_other_hands(network, history, rows, judges, 1, 100, np.random.default_rng(0))
    found = Counter(tuple(game.hand(1)) for game in games_in(states))
    assert set(found) == set(truth)
    expected = [chains * truth[hand] / len(games) for hand in truth]
    assert chisquare([found[hand] for hand in truth], expected).pvalue > 0.001


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize("name", ["gin", "canasta"])
def test_other_hands_look_the_same_to_the_other_seats(name):
    player = "ppo:version=2"  # Another's moves may leave hardly any other hand that explains them.
    game = played(Game(name, seed=4), ["greedy", player])
    step = [at for at, (seat, _) in enumerate(game.moves) if seat == 0][-2]
    real, rng = list(GameRecord(game).steps())[step], np.random.default_rng(0)
    judges = np.array([0b1010 & 2**game.setup.players - 1])
    network = Judge(game.setup, player).agent
    states = with_other_hands(network, replayed(game), np.array([step]), judges, 4, 200, rng)
    for world in games_in(with_new_luck(states, states.all_rows, rng)):
        assert every_card(world) == every_card(real) and world.hand(1) != real.hand(1)
        for seat in range(0, game.setup.players, 2):
            assert view_bytes(world.view(seat)) == view_bytes(real.view(seat))
        assert name != "canasta" or not {"3h", "3d"} & set(world.hand(1) + world.hand(3))


@pytest.mark.parametrize("recycle", ["flip", "shuffle"])
def test_a_rummy_stock_is_shuffled_unless_all_know_its_order(recycle):
    game = Game("rummy", seed=0, recycle=recycle)
    while not game.view()._play["stocks_used"]:
        game.play("draw stock")
        game.play(f"discard {game.hand(game.to_move)[0]}")
    states = with_new_luck(game._states, np.array([0]), np.random.default_rng(0))
    (world,) = games_in(states)
    assert hands_of(world) == hands_of(game) and sorted(stock_of(world)) == sorted(stock_of(game))
    assert (stock_of(world) == stock_of(game)) == (recycle == "flip")


def judged(names, count, judge="ppo", stop=None, **options):
    start, actions, rewards = played_in_bulk("gin", count, names, **options)
    judge = Judge(start.setup, judge, other_rules=True, threads=1)
    is_judge = [judge.plays_like(load(name, start.setup.options)) for name in names]
    actions = [np.array(own[:stop]) for own in actions]
    return rewards, judge_episodes(judge, states_of(start), actions, is_judge, seed=0)


def standard_errors_from_zero(samples):
    return abs(samples.mean()) / samples.std() * np.sqrt(len(samples))


@pytest.mark.parametrize(
    ("names", "judge"),
    [
        (["greedy", "ppo"], "ppo"),
        (["ppo:temperature=3", "ppo"], "ppo"),
        (["random", "ppo"], "ppo"),
        (["random", "expert"], "ppo"),
        (["ppo", "greedy"], "expert"),
    ],
    ids=["a baseline", "samples", "plays badly", "neither is the judge", "a baseline judges"],
)
def test_adjusted_intervals_cover_the_true_score(names, judge, few_worlds):
    tests, size = 60, 60
    rewards, found = judged(names, tests * size, judge, **MINI)
    assert standard_errors_from_zero(found.luck[:, 0]) < 3
    assert np.allclose(found.luck.sum(axis=1), 0, atol=1e-4)

    points = rewards[:, 0].reshape(tests, size)
    adjusted = without_luck(points, found.luck[:, 0].reshape(tests, size))
    truth = played_in_bulk("gin", 20_000, names, seed=1, **MINI)[2][:, 0].mean()
    intervals = [mean_interval(samples, has_heavy_tails=True) for samples in adjusted]
    covered = [low <= truth <= high for low, high in intervals]
    assert np.mean(covered) >= 0.88 and adjusted.var() < 0.9 * points.var()


@pytest.mark.parametrize(
    "options",
    [{"preset": "mini"}, MINI | {"episode": "match", "target_score": 15}, MINI | {"stop": 3}],
    ids=["a fixed dealer", "matches", "forfeits"],
)
def test_luck_has_a_mean_of_zero(options, few_worlds):
    _, found = judged(["random", "ppo"], 800, **options)
    assert found.luck.any() and standard_errors_from_zero(found.luck[:, 0]) < 3
    assert found.points_lost[:, 0].mean() > 0 and not found.points_lost[:, 1].any()


def test_all_of_the_judges_score_against_itself_is_luck():
    rewards, found = judged(["ppo", "ppo"], 20)
    assert rewards.any() and np.array_equal(found.luck, rewards)


@pytest.mark.parametrize("deals", [1, 2, 3, 8])
def test_the_weight_of_luck_brings_no_bias_even_with_few_deals(deals):
    """A weight that was fitted to all the deals would be biased by such skewed luck."""
    rng = np.random.default_rng(0)
    lucks = rng.exponential(size=(100_000, deals)) - 1
    points = 0.5 * lucks + 0.3 * lucks**2  # Its mean is 0.3.
    assert standard_errors_from_zero(without_luck(points, lucks).mean(axis=1) - 0.3) < 3


def test_luck_that_is_only_noise_costs_nothing():
    points, noise = np.random.default_rng(0).normal(size=(2, 2000))
    assert without_luck(points, 10 * noise).var() < 1.02 * points.var()
