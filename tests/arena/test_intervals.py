import numpy as np
import pytest
from scipy import stats

from agents.arena.intervals import mean_interval, rate_interval, t_quantile


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 9, 30, 5000])
def test_t_quantile_matches_scipy(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-3)


def test_mean_interval_matches_scipy():
    samples = np.random.default_rng(0).normal(3, 20, 50)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert mean_interval(samples) == pytest.approx(expected, rel=1e-4)


def test_rate_interval_is_wilsons_for_coin_tosses():
    samples = np.repeat([1.0, 0.0], [700, 300])
    expected = stats.binomtest(700, 1000).proportion_ci(method="wilson")
    assert rate_interval(samples) == pytest.approx(expected, abs=1e-4)


def test_a_clean_sweep_still_has_an_interval():
    low, high = rate_interval(np.ones(100))
    assert 0.95 < low < 0.97
    assert high == 1


@pytest.mark.parametrize("chances", [(0.1, 0.6, 0.3), (0.4, 0.05, 0.55), (0.01, 0.1, 0.89)])
def test_rate_intervals_cover_the_truth_when_a_deals_hands_are_dependent(chances):
    outcomes = np.array([0, 0.5, 1])
    deals = np.random.default_rng(0).choice(outcomes, (2000, 200), p=chances)
    truth = outcomes @ chances
    covered = np.mean([low <= truth <= high for low, high in map(rate_interval, deals)])
    assert 0.93 <= covered <= 0.97
