"""Chi-square tests of which distribution describes the values of restarts."""

from typing import Any, NamedTuple

import numpy as np

from teacher.errors import InputError
from teacher.multistart.models import fit_gev, fit_normal

BINS = 22  # which give the degrees of freedom of Cicirello's table
_VALUES_IN_A_BIN = 5


class Fit(NamedTuple):
    """One row of the table. A small `p_value` rejects the distribution.

    `chi_square` and `p_value` are None if ties or a small sample leave no degree of freedom.
    `distribution` is a frozen scipy distribution of `sign * value`.
    """

    name: str
    chi_square: float | None
    freedom: int
    p_value: float | None
    distribution: Any
    sign: int

    def chances(self, edges: np.ndarray) -> np.ndarray:
        """The chance of a value between each edge and the next."""
        with np.errstate(over="ignore"):
            return np.abs(np.diff(self.distribution.cdf(self.sign * edges)))


def goodness_of_fit(values: Any, *, maximize: bool = False) -> list[Fit]:
    """Fit the GEV, Gumbel, normal, lognormal and exponential distributions, and test each.

    The first two have their short or long tail on the side of the best values. None and NaN, as
    from restarts without a solution, are left out. So is the lognormal unless all values are
    positive, and every row unless two values differ.
    """
    from scipy import stats

    sample = finite_values(values)
    edges = bin_edges(sample, BINS)
    if len(np.unique(sample)) < 2:
        return []
    observed = np.histogram(sample, edges)[0]
    fits = []
    for name, distribution, sign, parameters in _candidates(sample, 1 if maximize else -1):
        fit = Fit(name, None, max(0, len(observed) - 1 - parameters), None, distribution, sign)
        if fit.freedom:
            expected = len(sample) * fit.chances(edges)
            with np.errstate(divide="ignore", over="ignore"):
                chi_square = float(((observed - expected) ** 2 / expected).sum())
            p_value = float(stats.chi2.sf(chi_square, fit.freedom))
            fit = fit._replace(chi_square=chi_square, p_value=p_value)
        fits.append(fit)
    return fits


def finite_values(values: Any) -> np.ndarray:
    try:
        sample = np.array(values, float).ravel()
    except (TypeError, ValueError):
        raise InputError("the values to fit must be a list of numbers") from None
    return sample[np.isfinite(sample)]


def bin_edges(sample: np.ndarray, bins: int) -> np.ndarray:
    """Bins of about equal counts. Edges lie between different values, so ties stay together."""
    values, counts = np.unique(sample, return_counts=True)
    edges, held, left = [-np.inf], 0, len(sample)
    for value, following, count in zip(values, values[1:], counts, strict=False):
        held, left = held + count, left - count
        share = (held + left) / max(1, bins + 1 - len(edges))
        if held >= max(share, _VALUES_IN_A_BIN) and left >= _VALUES_IN_A_BIN:
            edges.append(value + (following - value) / 2)
            held = 0
    return np.array([*edges, np.inf])


def _candidates(sample: np.ndarray, sign: int) -> list[tuple[str, Any, int, int]]:
    """Each one's name, fitted distribution, sign and number of parameters."""
    from scipy import stats

    gev, gumbel = fit_gev(sign * sample), fit_gev(sign * sample, gumbel=True)
    candidates = [
        ("GEV", stats.genextreme(-gev.shape, gev.location, gev.scale), sign, 3),
        ("Gumbel", stats.gumbel_r(gumbel.location, gumbel.scale), sign, 2),
        ("normal", stats.norm(*fit_normal(sample)), 1, 2),
    ]
    if sample.min() > 0 and (logs := fit_normal(np.log(sample))).scale:
        candidates.append(("lognormal", stats.lognorm(logs.scale, 0, np.exp(logs.location)), 1, 2))
    exponential = stats.expon(sample.min(), (sample - sample.min()).mean())
    return [*candidates, ("exponential", exponential, 1, 2)]
