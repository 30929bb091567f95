"""Pwin, the rules that pick by it, and the order of statuses."""

import numpy as np
import pytest
from scipy.special import ndtr

from teacher import InputError
from teacher.stats import choose, highest_mean, paired_pwin, pwin, symmetric_ratio, within_delta
from teacher.stats.choice import pwin_table
from teacher.stats.comparison import Pairs, ratio
from teacher.stats.costs import CENSORED, FAILED, FINISHED, NOT_RUN, ordered_costs

pytestmark = pytest.mark.filterwarnings("error")

TABLE_2 = [43.2, 46.2, 44.9, 33.6], [13.5, 6.4, 2.5, 25.9], [10, 12, 10, 8]
PWINS = [[0.9, 0.2], [0.55, 0.55], [0.05, 0.75]]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def naive_paired_pwin(costs):
    def chance(differences):
        mean = differences.mean()
        error = differences.std(ddof=1) / len(differences) ** 0.5 if len(differences) > 1 else 0
        return ndtr(mean / error) if error else (1 + np.sign(mean)) / 2

    pwins = []
    for row, own in enumerate(costs):
        shared = [gaps[~np.isnan(gaps)] for gaps in np.delete(costs, row, axis=0) - own]
        chances = [chance(gaps) for gaps in shared if len(gaps)]
        pwins.append(np.mean(chances) if chances else np.nan)
    return pwins


def test_table_2_of_the_paper():
    published = np.array([0.4787, 0.7976, 0.6006, 0.1231])
    assert pwin(*TABLE_2, maximize=True) == pytest.approx(published, abs=1e-4)
    assert pwin(*TABLE_2, maximize=False) == pytest.approx(1 - published, abs=1e-4)


def test_pwin_averages_a_half_in_each_subdomain(rng):
    table = pwin(rng.normal(size=(7, 3)), rng.random((7, 3)), 5, maximize=True)
    assert table.mean(axis=0) == pytest.approx([0.5] * 3)


def test_pwin_of_a_large_pool_is_eq_2(rng):
    means, stds = rng.normal(size=100), rng.random(100)
    chances = ndtr((means[:, None] - means) / np.sqrt((stds[:, None] ** 2 + stds**2) / 5))
    assert pwin(means, stds, 5, maximize=True) == pytest.approx((chances.sum(axis=1) - 0.5) / 99)


def test_pwin_without_noise_or_rivals():
    assert pwin([1, 2, 2], 0, 1, maximize=True).tolist() == [0, 0.75, 0.75]
    assert pwin([3], [1], [5], maximize=True).tolist() == [0.5]
    assert np.isnan(paired_pwin(np.empty((2, 0)))).all()


@pytest.mark.parametrize(
    "sample", [([1, 2], [1, 1, 1], 5), ([1, np.nan], 1, 5), ([1, 2], -1, 5), ([1, 2], 1, 0)]
)
def test_pwin_refuses_impossible_samples(sample):
    with pytest.raises(InputError):
        pwin(*sample, maximize=True)


@pytest.mark.parametrize("missing", [0, 0.3, 0.8])
@pytest.mark.parametrize("offset", [0, 1e12])
@pytest.mark.parametrize("penalty", [None, 1e15])
def test_paired_pwin_equals_a_naive_loop(rng, missing, offset, penalty):
    costs = rng.normal(size=(52, 12)) + offset * rng.random(12)
    costs[1] = costs[0]
    if penalty:
        costs[2:5, 0] = penalty
    costs[rng.random(costs.shape) < missing] = np.nan
    expected = pytest.approx(naive_paired_pwin(costs), abs=1e-6, nan_ok=True)
    assert paired_pwin(costs) == expected
    assert paired_pwin(costs * -(2.0**900), maximize=True) == expected


@pytest.mark.slow
def test_a_thousand_heuristics_in_a_hundred_subdomains(rng):
    costs = rng.normal(size=(100, 1000, 5))
    costs[:, 123] -= 1
    table = pwin_table(costs)
    assert table.mean(axis=0) == pytest.approx([0.5] * 100)
    assert highest_mean(table) == 123


def test_eq_3_takes_the_highest_weighted_mean():
    assert highest_mean(PWINS, [3, 1]) == 0
    assert highest_mean(PWINS, [2, 3]) == 1
    assert highest_mean(PWINS, [0, 1]) == 2
    with pytest.raises(InputError, match="weight"):
        highest_mean(PWINS, [1, -1])


def test_eq_4_keeps_those_near_the_best_everywhere():
    assert within_delta(PWINS) == ([1], pytest.approx(0.35))
    assert within_delta(PWINS, 0.1) == ([], 0.1)
    assert sorted(within_delta(PWINS, 0.55)[0]) == [0, 1]


def test_eq_5_is_symmetric_and_undefined_without_positive_values():
    assert symmetric_ratio([4, 1, 2], 2).tolist() == [1, -1, 0]
    assert np.isnan(symmetric_ratio([0, 1, -1], [1, 0, -2])).all()


@pytest.mark.parametrize("shift", [0, -3, 1e9])
@pytest.mark.parametrize("scale", [0, 1e-9, 1])
def test_costs_order_a_case_by_status_then_value(rng, shift, scale):
    for _ in range(50):
        severity = rng.integers(NOT_RUN, FAILED + 1, (4, 3))
        has_value = np.isin(severity, [FINISHED, CENSORED])
        values = np.where(has_value, shift + scale * rng.integers(0, 4, (4, 3)), np.nan)
        costs = ordered_costs(values, severity)
        assert (np.isfinite(costs) == (severity != NOT_RUN)).all()
        assert (costs == values)[severity == FINISHED].all()
        is_worse = (severity[:, None] > severity) & (severity != NOT_RUN)
        is_worse |= (severity[:, None] == severity) & (values[:, None] > values + 1e-6)
        assert (costs[:, None] > costs)[is_worse].all()


def test_small_wins_do_not_outvote_a_disaster(rng):
    ratios = np.array([[1, 0.9, 0.89]] * 4 + [[1, 0.9, 5]])
    costs = [r[:, None] * rng.uniform(1, 2, 200) for r in ratios]
    assert highest_mean(pwin_table(costs)) == 2
    assert choose(costs, np.ones(5)) == 1
    assert choose([table[[0, 2]] for table in costs], np.ones(5)) == 0


def test_clones_do_not_change_the_choice(rng):
    for _ in range(20):
        costs = rng.uniform(1, 2, (3, 4, 1)) + rng.normal(0, 0.01, (3, 4, 30))
        with_clones = costs[:, [0, 1, 2, 3, *[rng.integers(4)] * 5]]
        assert choose(with_clones, np.ones(3)) == choose(costs, np.ones(3))


def test_the_baseline_stays_unless_another_is_ahead():
    assert choose([np.array([[1.0, 2.0], [2.0, 1.0], [1.0, 2.0], [np.nan, np.nan]])], [1]) == 0


@pytest.mark.parametrize("factor", [0.3, 0.77, 3.640266666666666])
def test_a_ratio_that_is_the_same_on_every_case_is_its_own_interval(factor):
    base = np.random.default_rng(0).uniform(1, 9, 10)
    assert ratio([Pairs(base, factor * base)]) == pytest.approx([factor] * 3)
