import numpy as np
import pytest
from scipy import stats

from agents.intervals import (
    mean_difference,
    mean_interval,
    rate_difference,
    rate_interval,
)


def test_a_difference_of_deals_that_all_agree_is_not_certain_if_they_are_few_or_are_wins():
    assert mean_difference(np.zeros(50), [], 10) == ((0, 0), 1)
    (low, _), p_value = mean_difference(np.ones(3), [], 10)
    assert low < 0 and p_value > 0.05
    (low, high), p_value = rate_difference(np.ones(50), [])
    assert 0.8 < low < 0.9 and high == 1 and 0 < p_value < 1e-6


@pytest.mark.parametrize("lead", [pytest.param(0, marks=pytest.mark.exhaustive), 0.3])
def test_differences_cover_the_truth_and_reject_just_when_they_leave_out_zero(lead):
    rng, shape = np.random.default_rng(0), (1500, 100)
    points = 20 * rng.standard_t(5, shape) + 10 * lead
    wins = rng.choice([-1, -0.5, 0, 0.5, 1], shape, p=[0.1, 0.1, 0.6 - lead, 0.1, 0.1 + lead])
    for truth, found in [
        (10 * lead, [mean_difference(deals, [], 20) for deals in points]),
        (lead, [rate_difference(deals, []) for deals in wins]),
    ]:
        assert 0.93 <= np.mean([low <= truth <= high for (low, high), _ in found]) <= 0.97
        assert all((p_value < 0.05) != (low <= 0 <= high) for (low, high), p_value in found)


@pytest.mark.parametrize("deals", [2, 6, 50])
def test_mean_intervals_and_p_values_match_the_t_test(deals):
    samples = np.random.default_rng(0).normal(-3, 20, deals)
    test = stats.ttest_1samp(samples, 0)
    assert mean_interval(samples) == pytest.approx(test.confidence_interval())
    assert mean_difference(samples, [], 0)[1] == pytest.approx(test.pvalue)


def test_rate_interval_is_wilsons_for_coin_tosses():
    samples = np.repeat([1.0, 0.0], [700, 300])
    expected = stats.binomtest(700, 1000).proportion_ci(method="wilson")
    assert rate_interval(samples) == pytest.approx(expected, abs=1e-4)


def test_a_clean_sweep_still_has_an_interval():
    low, high = rate_interval(np.ones(100))
    assert 0.95 < low < 0.97
    assert high == 1


@pytest.mark.parametrize("probabilities", [(0.1, 0.6, 0.3), (0.4, 0.05, 0.55), (0.01, 0.1, 0.89)])
def test_rate_intervals_cover_the_truth_when_a_deals_hands_are_dependent(probabilities):
    outcomes = np.array([0, 0.5, 1])
    deals = np.random.default_rng(0).choice(outcomes, (2000, 200), p=probabilities)
    truth = outcomes @ probabilities
    covered = np.mean([low <= truth <= high for low, high in map(rate_interval, deals)])
    assert 0.93 <= covered <= 0.97
