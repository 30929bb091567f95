"""One way to state a gain."""

import numpy as np
import pytest

from teacher.results.gains import Scale
from teacher.stats.comparison import Pairs, gain_figures
from teacher.storage.formats import with_ratio

COST, CLOCK, REWARD = Scale(), Scale(is_clock=True), Scale(maximize=True)


@pytest.mark.parametrize(
    ("scale", "base", "new", "words"),
    [
        (CLOCK, 17, 1, "17 times faster"),
        (CLOCK, 1, 1234, "1,200 times slower"),
        (CLOCK, 100, 77, "23% less time"),
        (COST, 17, 1, "17 times less"),
        (COST, 100, 77, "23% less"),
        (COST, 100, 100.012, "0.012% more"),
        (COST, 5, 5, "the same"),
        (COST, 5, 0, "100% less"),
        (COST, 0, 0, "the same"),
        (COST, -100, -120, "20% lower"),
        (COST, -100, -10, "90% higher"),
        (COST, 1, -3, "200% lower, as a share of the mean size"),
        (REWARD, 100, 104.1, "4.1% more"),
        (REWARD, 9, 3, "3 times less"),
        (REWARD, -100, -75, "25% higher"),
    ],
)
def test_an_exact_gain(scale, base, new, words):
    costs = np.array([[base], [new]], float) * (-1 if scale.maximize else 1)
    assert scale.gain(gain_figures([Pairs(*costs, is_exact=True)])) == words


@pytest.mark.parametrize(
    ("scale", "ratios", "words"),
    [
        (CLOCK, (1 / 17, 1 / 23, 1 / 12), "17 times faster (12 to 23 times faster)"),
        (CLOCK, (0.4, 0.2, 1.2), "2.5 times faster (1.2 times slower to 5 times faster)"),
        (CLOCK, (0.1, 0.0, 0.25), "10 times faster (at worst 4 times faster)"),
        (COST, (0.1, 0.0, 1.03), "10 times less (at worst 3% more)"),
        (COST, (0.77, 0.72, 0.82), "23% less (18% to 28% less)"),
        (COST, (0.97, 0.92, 1.02), "3% less (2% more to 8% less)"),
        (COST, (1.5, 1.1, None), "50% more (at best 10% more)"),
        (COST, (1.5, 0.0, None), "50% more (unbounded)"),
        (REWARD, (1.041, 1.03, 1.05), "4.1% more (3% to 5% more)"),
    ],
)
def test_an_interval_is_in_the_same_words(scale, ratios, words):
    figures = dict(zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True))
    assert scale.gain(figures | {"gain": (ratios[0] - 1) * (1 if scale.maximize else -1)}) == words


@pytest.mark.parametrize(
    ("scale", "base", "new", "words"),
    [
        (COST, 10, 8, "20% less (10% to 30% less)"),
        (REWARD, 10, 12, "20% more (10% to 30% more)"),
        (COST, -10, -12, "20% lower (10% to 30% lower)"),
        (COST, 1, -1, "2 lower (1 to 3 lower)"),
        (REWARD, 0, 2, "2 higher (1 to 3 higher)"),
    ],
)
def test_a_row_without_a_ratio(scale, base, new, words):
    row = {"baseline_mean": base, "pick_mean": new, "difference": 2, "low": 1, "high": 3}
    assert scale.gain(with_ratio(row, scale.maximize)) == words
