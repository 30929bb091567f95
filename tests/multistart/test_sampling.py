import math
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teacher import hbss, kernel, vbss

DRAWS = 2000
HUGE = sys.float_info.max


def chances(sampler, scores, exponent):
    """Evenly spaced draws give each chance to within a draw or two for each candidate."""
    scores = np.array(scores, float)
    picks = [sampler(scores, len(scores), float(exponent), (k + 0.5) / DRAWS) for k in range(DRAWS)]
    return np.bincount(picks, minlength=len(scores)) / DRAWS


def in_proportion(weights):
    return pytest.approx(np.array(weights) / sum(weights), abs=4 / DRAWS)


@pytest.mark.parametrize(
    ("scores", "exponent", "weights"),
    [
        ([1, 2, 3], 1, [1, 2, 3]),
        ([1, 2, 3], 2.5, [1, 2**2.5, 3**2.5]),
        ([0, 5, -1], 0, [1, 1, 1]),
        ([0, 1, 0, 3], 1, [0, 1, 0, 3]),
        ([0, 0, 0], 3, [1, 1, 1]),
        ([-2, -2], 3, [1, 1]),
        ([-3, -2, 1], 1, [0, 1, 4]),
        ([1e300, 2e300], 4, [1, 16]),
        ([5e-324, 1e-323], 4, [1, 16]),
        ([-HUGE, 0, HUGE], 1, [0, 1, 2]),
        ([math.nan, math.inf, -math.inf], 1, [0, 1, 0]),
        ([1, 3, 3], math.inf, [0, 1, 0]),
    ],
)
def test_vbss_follows_the_scores(scores, exponent, weights):
    assert chances(vbss, scores, exponent) == in_proportion(weights)


@pytest.mark.parametrize(
    ("scores", "exponent", "weights"),
    [
        ([-5, 1e300, 0], 1, [1 / 3, 1, 1 / 2]),
        ([3, 2, 1], 2, [1, 1 / 4, 1 / 9]),
        ([3, 2, 1], 0, [1, 1, 1]),
        ([1, 7, 1, 0], 1, [5 / 12, 1, 5 / 12, 1 / 4]),  # the tied pair shares 1/2 + 1/3
        ([4, 4, 4], 5, [1, 1, 1]),
        ([math.nan, math.inf, 0], 1, [1 / 3, 1, 1 / 2]),
        ([1, 3, 3], math.inf, [0, 1, 0]),
    ],
)
def test_hbss_follows_the_ranks(scores, exponent, weights):
    assert chances(hbss, scores, exponent) == in_proportion(weights)


@pytest.mark.parametrize("sampler", [vbss, hbss])
@given(
    scores=st.lists(st.floats(), min_size=1, max_size=8),
    exponent=st.floats(min_value=0),
    draw=st.floats(0, 1, exclude_max=True),
)
def test_any_scores_give_a_candidate_and_are_left_alone(sampler, scores, exponent, draw):
    with_spare = np.array([*scores, HUGE])
    assert 0 <= sampler(with_spare, len(scores), exponent, draw) < len(scores)
    np.testing.assert_array_equal(with_spare[:-1], scores)


@pytest.mark.parametrize("sampler", [vbss, hbss])
@pytest.mark.parametrize("arguments", [(0, 1.0, 0.5), (3, 1.0, 0.5), (2, -1.0, 0.5), (2, 1.0, 1.0)])
def test_bad_arguments_are_refused(sampler, arguments):
    with pytest.raises(ValueError, match="sampling needs"):
        sampler(np.ones(2), *arguments)


@pytest.mark.slow
def test_a_users_kernel_can_sample():
    @kernel
    def share_of_second(scores, rng):
        total = 0
        for _ in range(10_000):
            total += vbss(scores, 2, 2.0, rng.random())
        return total / 10_000

    share = share_of_second(np.array([1.0, 2.0]), np.random.default_rng(0))
    assert share == pytest.approx(0.8, abs=0.016)  # four standard errors
