"""Ratings agree with an optimiser, and every kind of interval covers in simulated tournaments."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, stats

from agents.arena.run.stopping import MEASURES, Precision
from agents.arena.stats.ratings import ratings
from agents.intervals import mean_interval, rate_interval

ELOS = np.array([-150.0, 20.0, 130.0])


def win_probability(lead, sides=2):
    return 1 / (1 + (sides - 1) * 10 ** (-lead / 400))


def duplicate_wins(rng, rate, luck):
    """Return means over the sides. The cards decide most results, and all pairs share them."""
    noise = rng.normal(size=np.broadcast_shapes(np.shape(rate), luck.shape))
    return (0.8 * luck + 0.6 * noise < stats.norm.ppf(rate)).mean(axis=-2)


def cards(rng, runs, sides, deals):
    """Draw standard normal luck. What favours one side mostly harms the others."""
    own = rng.normal(size=(runs, 1, 1, sides, deals))
    zero_sum = (own - own.mean(axis=-2, keepdims=True)) * (sides / (sides - 1)) ** 0.5
    return 0.8 * zero_sum + 0.6 * rng.normal(size=(runs, 1, 1, 1, deals))


def assert_covers(intervals, truth):
    low, high = np.moveaxis(np.array(intervals), -1, 0)
    covered = ((low <= truth) & (truth <= high)).mean(axis=0)
    assert np.all((covered >= 0.93) & (covered <= 0.97)), covered


def test_three_wins_in_four_are_191_elo():
    shares = np.tile([1.0, 0.5], 50_000).reshape(1, 1, -1)
    (first, _), (second, _) = ratings({(0, 1): shares}, sides=2)
    assert (first, second) == pytest.approx((95.42, -95.42), abs=0.01)


def test_ratings_are_the_likeliest_where_the_model_does_not_fit():
    rates = {(0, 1): 0.7, (1, 2): 0.6, (0, 2): 0.45}

    def unlikeliness(free):
        elos = [*free, -sum(free)]
        probabilities = [win_probability(elos[a] - elos[b]) for a, b in rates]
        return -stats.binom.logpmf(
            np.rint(np.array([*rates.values()]) * 100), 100, probabilities
        ).sum()

    best = optimize.minimize(unlikeliness, [0, 0], method="Nelder-Mead").x
    shares = {pair: np.full((1, 1, 10**5), rate) for pair, rate in rates.items()}
    found = [rating for rating, _ in ratings(shares, sides=2)]
    assert found == pytest.approx([*best, -sum(best)], abs=0.05)


def test_a_clean_sweep_has_finite_ratings_and_a_wide_interval():
    (rating, (low, high)), _ = ratings({(0, 1): np.ones((1, 1, 100))}, sides=2)
    assert 0 < low < rating - 100 < rating + 100 < high < 1000


@pytest.mark.parametrize("sides", [pytest.param(2, marks=pytest.mark.exhaustive), 3])
def test_rating_intervals_cover_the_truth(sides):
    rng, runs = np.random.default_rng(sides), 1500
    luck = cards(rng, runs, sides, 150)
    pairs = (itertools.combinations if sides == 2 else itertools.permutations)(range(3), 2)
    wins = {
        (a, b): duplicate_wins(rng, win_probability(ELOS[a] - ELOS[b], sides), luck)
        for a, b in pairs
    }
    fits = [ratings({pair: won[run] for pair, won in wins.items()}, sides) for run in range(runs)]
    assert_covers([[interval for _, interval in fit] for fit in fits], ELOS)


def test_where_deals_add_almost_no_noise_a_groups_interval_is_that_of_its_members():
    members = np.array([0.4, 0.45, 0.6, 0.7])
    wins = members[:, None, None] + np.tile([-1e-4, 1e-4], 50)
    low, high = stats.ttest_1samp(members, 0).confidence_interval()
    assert mean_interval(wins) == pytest.approx((low, high))
    _, (lowest, highest) = ratings({(0, 1): wins}, sides=2)[0]
    slope = 200 / np.log(10) / (members.mean() * (1 - members.mean()))  # Of a rating by a rate.
    assert highest - lowest == pytest.approx(slope * (high - low), rel=0.05)


@pytest.mark.exhaustive
@pytest.mark.parametrize("spread", [20, 60])
def test_a_groups_intervals_cover_its_method(spread):
    """Five training seeds, whose strengths differ by `spread` Elo, play against one agent."""
    rng, runs = np.random.default_rng(spread), 1500
    rates = win_probability(rng.normal(60, spread, (runs, 5, 1, 1, 1)))
    truth = stats.norm(60, spread).expect(win_probability, lb=-900, ub=900)
    wins = duplicate_wins(rng, rates, cards(rng, runs, 2, 300))
    assert_covers([rate_interval(won) for won in wins], truth)
    assert_covers([mean_interval(won) for won in wins], truth)
    elo = 200 * np.log10(truth / (1 - truth))
    assert_covers([ratings({(0, 1): won}, 2)[0][1] for won in wins], elo)
    pooled = np.array([rate_interval(won.mean(axis=(0, 1))) for won in wins])
    assert np.mean((pooled[:, 0] <= truth) & (truth <= pooled[:, 1])) < 0.9


@pytest.mark.parametrize(
    ("measure", "target", "values", "probabilities"),
    [
        ("win_rate", 0.02, [0, 0.5, 1], [0.15, 0.6, 0.25]),
        pytest.param(
            "win_rate", 0.01, [0, 0.5, 1], [0.01, 0.09, 0.9], marks=pytest.mark.exhaustive
        ),
        pytest.param(
            "points", 1.5, [-12, 0, 9, 120], [0.4, 0.2, 0.35, 0.05], marks=pytest.mark.exhaustive
        ),
    ],
)
def test_intervals_still_cover_when_play_stops_at_a_precision(
    measure, target, values, probabilities
):
    rng, intervals, sizes = np.random.default_rng(0), [], set()
    for _ in range(1500):
        deals, asked = rng.choice(np.array(values, float), 4096, p=probabilities), []

        def samples_from(count, deals=deals, asked=asked):
            asked.append(count)
            return SimpleNamespace(_samples=lambda _: [deals[:count]])

        played, summary = Precision(target, measure).play(samples_from, len(deals))
        assert summary["reached"] <= target
        assert played == asked[-1]
        intervals.append(MEASURES[measure](deals[: asked[-1]]))
        sizes.add(asked[-1])
    assert len(sizes) > 1
    assert_covers(intervals, np.dot(values, probabilities))
