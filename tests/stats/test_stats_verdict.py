"""The verdict's error rates, by simulation."""

import sys

import numpy as np
import pytest
from scipy.stats import ttest_rel

from teacher.stats.comparison import Pairs, scaled_gain, verdict

pytestmark = pytest.mark.filterwarnings("error")

COSTS = {
    "normal": lambda rng, n: rng.normal(10, 1, n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n),
    "tied": lambda rng, n: rng.integers(5, 7, n),
    "mostly zero": lambda rng, n: rng.exponential(1, n) * (rng.random(n) < 0.2),
    "zero": lambda rng, n: np.zeros(n),
    "negative": lambda rng, n: -rng.exponential(1, n),
    "either sign": lambda rng, n: rng.normal(0, 1, n),
}


def share(answer, draw, trials=500):
    rng = np.random.default_rng(0)
    return sum(verdict(draw(rng)) == answer for _ in range(trials)) / trials


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize(
    "layout", [[(10, 1)], [(2, 1)] * 12, [(3, 20), (50, 1)]], ids=["few", "thin", "unequal"]
)
@pytest.mark.slow
def test_equal_heuristics_are_rarely_called_better(costs, layout):
    def draw(rng):
        return [
            Pairs(*COSTS[costs](rng, 2 * n).reshape(2, n) * 10.0**index, weight=weight)
            for index, (n, weight) in enumerate(layout)
        ]

    assert share("better", draw) <= 0.05


@pytest.mark.parametrize("seeds", [[30] * 3, [30] * 6, [100, 20, 1, 1, 1, 1, 1]])
def test_many_seeds_on_few_instances_are_not_many_observations(seeds):
    """Each heuristic suits some instances, and neither is better on a new one."""
    instance = np.repeat(np.arange(len(seeds)), seeds)

    def draw(rng):
        fit = rng.normal(10, 1, (2, len(seeds)))[:, instance]
        return [Pairs(*fit + rng.normal(0, 0.1, fit.shape), units=instance)]

    assert share("better", draw) <= 0.05


@pytest.mark.parametrize("pairs", [50, 100, 300])
def test_a_rival_that_usually_wins_but_costs_more_is_rarely_called_better(pairs):
    def draw(rng):
        base = rng.lognormal(0, 0.5, pairs)
        return [Pairs(base, base * np.where(rng.random(pairs) < 0.9, 0.5, 8))]

    assert share("better", draw) <= 0.05


@pytest.mark.parametrize(("change", "answer"), [(-1, "better"), (1, "worse")])
@pytest.mark.parametrize("mean", [10, 0, -10])
def test_a_real_difference_is_found_whatever_the_scales(change, answer, mean):
    def draw(rng):
        return [Pairs(*rng.normal([[mean], [mean + change]], 1, (2, 15)) * s) for s in (1, 9, 1e6)]

    assert share(answer, draw, trials=100) > 0.9


def test_one_subdomain_gets_the_paired_t_test():
    base, new = np.random.default_rng(0).random((2, 20))
    assert scaled_gain([Pairs(base, new)]).p_value == pytest.approx(ttest_rel(base, new).pvalue)


def test_even_a_clean_sweep_needs_enough_pairs():
    def sweep(pairs):
        return verdict([Pairs(np.full(pairs, sys.float_info.max), np.ones(pairs))])

    assert [sweep(0), sweep(9), sweep(10)] == ["inconclusive", "inconclusive", "better"]
