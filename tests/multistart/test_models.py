"""The models of an arm, the chi-square table and its plot."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

from teacher import InputError, goodness_of_fit
from teacher.multistart.fitting import bin_edges
from teacher.multistart.models import MODELS, KernelDensity, fit_gev, fit_normal
from teacher.report import plots


@pytest.mark.parametrize("shape", [-0.7, -0.3, 0, 0.4])
def test_the_gev_is_as_likely_as_scipys_and_has_its_chances(shape):
    sample = stats.genextreme.rvs(-shape, -5e4, 300, 300, random_state=1)
    model = fit_gev(sample)
    ours = stats.genextreme(-model.shape, model.location, model.scale)
    theirs = stats.genextreme(*stats.genextreme.fit(sample, -shape, loc=-5e4, scale=300))
    assert ours.logpdf(sample).sum() > theirs.logpdf(sample).sum() - 0.02
    assert model.shape == pytest.approx(shape, abs=0.1)
    for reward in (-1e6, *np.percentile(sample, [0, 50, 100]), 0):
        with np.errstate(over="ignore"):
            assert model.chance_above(reward) == pytest.approx(ours.sf(reward))


def test_the_other_models_agree_with_their_definitions():
    sample = stats.gumbel_r.rvs(3, 2, 100, random_state=1)
    assert fit_gev(sample, gumbel=True) == pytest.approx((*stats.gumbel_r.fit(sample), 0))
    expected = stats.norm.sf(8, sample.mean(), sample.std(ddof=1))
    assert fit_normal(sample).chance_above(8) == pytest.approx(expected)
    # Epanechnikov's kernel is a beta(2, 2) density on plus and minus root 5.
    kernels = stats.beta(2, 2, sample - 0.7 * 5**0.5, 1.4 * 5**0.5)
    assert KernelDensity(sample, 0.7).chance_above(8) == pytest.approx(kernels.sf(8).mean())


@given(
    numbers=st.lists(st.integers(-3, 3) | st.integers(-(10**9), 10**9), min_size=1, max_size=40),
    unit=st.sampled_from([1e-200, 1, 1e200]),
)
@pytest.mark.filterwarnings("error")
def test_ties_outliers_and_tiny_samples_give_chances(numbers, unit):
    sample = np.array(numbers) * float(unit)
    for fit in MODELS.values():
        model = fit(sample)
        worst, best = model.chance_above(sample.min()), model.chance_above(sample.max())
        assert 0 <= best <= worst <= 1 + 1e-12
        assert np.ptp(sample) or best == 0


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("GEV", 9000 - stats.genextreme.rvs(0.6, 0, 100, 1000, random_state=0)),
        ("Gumbel", 9000 - stats.gumbel_r.rvs(0, 100, 1000, random_state=0)),
        ("normal", stats.norm.rvs(500, 100, 1000, random_state=0).round()),
        ("lognormal", stats.lognorm.rvs(0.6, 0, 100, 1000, random_state=0)),
        ("exponential", stats.expon.rvs(500, 100, 1000, random_state=0)),
    ],
)
def test_the_table_keeps_the_true_distribution_and_rejects_others(name, sample):
    fits = {fit.name: fit for fit in goodness_of_fit(sample)}
    assert [fit.freedom for fit in fits.values()] == [18, 19, 19, 19, 19]
    assert fits[name].p_value > 0.001
    assert sum(fit.p_value < 0.001 for fit in fits.values()) >= 2


def test_the_statistic_is_pearsons_and_mirrors_when_maximizing():
    sample = stats.norm.rvs(size=500, random_state=2)
    gev, _, normal, _ = goodness_of_fit(sample)
    edges = bin_edges(sample, 22)
    expected = 500 * np.diff(stats.norm.cdf(edges, sample.mean(), sample.std(ddof=1)))
    pearson = stats.chisquare(np.histogram(sample, edges)[0], expected, ddof=2)
    assert (normal.chi_square, normal.p_value) == pytest.approx(tuple(pearson))
    mirrored = goodness_of_fit(-sample, maximize=True)[0]
    assert mirrored.distribution.args == pytest.approx(gev.distribution.args)


@pytest.mark.parametrize("values", [[], [None], [3] * 50, [0, 1, None], [5] * 99 + [6, 7.5]])
@pytest.mark.filterwarnings("error")
def test_too_little_variety_gives_no_test_but_still_a_plot(values):
    assert all(fit.p_value is None for fit in goodness_of_fit(values))
    ax = plots.fits(values, Figure().add_subplot())
    assert len(ax.lines) == len(goodness_of_fit(values))


def test_values_must_be_numbers():
    with pytest.raises(InputError, match="list of numbers"):
        goodness_of_fit(["a"])
