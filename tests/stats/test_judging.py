"""The rules of the verdict, on planted pairs."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from teacher.stats.bounds import Bound, Measured
from teacher.stats.comparison import Pairs, ratio, scaled_gain
from teacher.stats.verdict import FALSE_CLAIMS, Evidence, growth_needed, judge, round_level


def pairs(factor, count=40, sigma=0.1, seed=0):
    base, new = np.random.default_rng(seed).lognormal(0, sigma, (2, count))
    return Pairs(base, factor * new)


def reason(*subdomains, least=0.0, bounds=None, **evidence):
    named = {str(number): each for number, each in enumerate(subdomains)}
    return judge(Evidence(named, bounds or {}, **evidence), least, round_level(0)).reason


def test_each_reason():
    assert reason(pairs(0.8)) == "gain"
    base, new, *_ = pairs(0.5)
    assert reason(Pairs(np.append(base, 900), np.append(new, 1))) == "gain"
    assert reason(Pairs(np.append(base, 1), np.append(new, 900))) == "noise"
    assert reason(pairs(1.1)) == "loss"
    assert reason(pairs(1.0)) == "noise"
    assert reason(pairs(0.1, count=5)) == "too_few"
    assert reason(pairs(0.9, sigma=0.01), least=0.2) == "small_gain"
    assert reason(*[pairs(0.3)] * 5, pairs(1.5)) == "harm"
    assert reason(*[pairs(0.3)] * 5, pairs(1.1)) == "gain"
    assert reason(*[pairs(0.3)] * 20, pairs(5, count=1)) == "suspect"
    assert reason(pairs(0.8), failures=(0, 4)) == "failures"
    assert reason(pairs(0.8), failures=(3, 4)) == "gain"
    assert reason(pairs(0.8), risk=0.3) == "risk"


@pytest.mark.parametrize(
    ("limit", "factor", "sigma", "expected"),
    [
        (1.0, 1.0, 0.05, "gain"),  # within the tolerance
        (1.0, 1.0, 0.5, "bound_unshown"),
        (1.0, 1.03, 0.01, "bound_broken"),
        (1.01, 1.008, 0.05, "bound_unshown"),  # a bound with slack has no tolerance
    ],
)
def test_a_bound_must_be_shown_to_hold(limit, factor, sigma, expected):
    base, new, *_ = pairs(1, sigma=sigma)
    measured = Measured(base, new * factor * base.mean() / new.mean(), np.arange(len(base)))
    assert reason(pairs(0.5), bounds={Bound("m", "at_most", limit): {"0": measured}}) == expected


def test_the_rounds_levels_add_up_to_the_stated_one():
    assert 0.99 * FALSE_CLAIMS < sum(map(round_level, range(10_000))) <= FALSE_CLAIMS


def test_looking_after_every_pair_keeps_the_anytime_level():
    def is_ever_plain(seed):
        base, new, *_ = pairs(1, 200, seed=seed)
        looks = (Pairs(base[:n], new[:n]) for n in range(4, 200, 7))
        return any(scaled_gain([look]).anytime_chance < 0.1 for look in looks)

    assert 0 < sum(map(is_ever_plain, range(200))) <= 20


def test_the_growth_that_is_needed_does_settle_it():
    seen = Evidence({"a": pairs(0.8, 30, 0.3)}, {})
    growth = growth_needed(seen, 0, round_level(0))
    base, new, *_ = seen.subdomains["a"]
    assert reason(Pairs(base, new)) == "noise"
    assert reason(Pairs(*np.tile([base, new], int(growth) + 1))) == "gain"


@pytest.mark.parametrize("sign", [1, -1])
def test_the_ratio_is_that_of_the_means_with_the_interval_of_the_test(sign):
    base, new, *_ = pairs(1 / 17, sigma=0.5)
    middle, low, high = ratio([Pairs(sign * base, sign * new)])
    assert middle == pytest.approx(new.mean() / base.mean())
    assert [ttest_rel(base * end, new).pvalue for end in (low, high)] == pytest.approx([0.05] * 2)
    assert ratio([Pairs(base - 1, new)]) == (None, None, None)
