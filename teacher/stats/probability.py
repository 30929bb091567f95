"""Probability of win (Ieumwananonthachai and Wah, 1995)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from teacher.errors import InputError

_RELIABLE = 1e-8  # a variance that is a smaller share of the mean square has lost its digits


def pwin(means: ArrayLike, stds: ArrayLike, counts: ArrayLike, *, maximize: bool) -> np.ndarray:
    """Eq. 1-2: each heuristic's mean chance of being truly better than another of the pool.

    Heuristics run along the first axis; a second axis may hold subdomains.
    """
    try:
        mean, std, count = np.broadcast_arrays(*(np.array(x, float) for x in (means, stds, counts)))
    except ValueError:
        raise InputError("means, stds and counts must be numbers, one for each heuristic") from None
    is_finite = np.isfinite(mean).all() and np.isfinite(std).all()
    if not (mean.ndim and is_finite and (std >= 0).all() and (count >= 1).all()):
        raise InputError("pwin needs arrays of finite means, stds of 0 or more and counts from 1")
    if mean.ndim > 1:
        columns = zip(*(x.swapaxes(0, 1) for x in (mean, std, count)), strict=True)
        return np.stack([pwin(*column, maximize=maximize) for column in columns], axis=1)
    lead = (mean[:, None] - mean) * (1 if maximize else -1)
    error = std / np.sqrt(count)
    return _mean_chance(lead, np.hypot(error[:, None], error), np.ones(lead.shape, bool))


def paired_pwin(values: ArrayLike, *, maximize: bool = False) -> np.ndarray:
    """Pwin from the differences on shared cases, which is sharper than Eq. 2.

    `values[i, c]` is heuristic i on case c, or NaN if it was not run. Each pair is compared on the
    cases that both ran. The result is NaN for a heuristic that shares no case with another.
    """
    table = np.array(values, float) * (1 if maximize else -1)
    if table.ndim != 2 or np.isinf(table).any():
        raise InputError("paired_pwin needs finite values, a row a heuristic and a column a case")
    table = table[:, ~np.isnan(table).all(axis=0)]
    # A power of two, so that nothing is rounded and no square overflows.
    table = np.ldexp(table, -np.frexp(np.nanmax(np.abs(table), initial=0))[1])
    ran = (~np.isnan(table)).astype(float)
    shared = ran @ ran.T
    lead, variance = _moments_of_differences(table, ran, np.maximum(shared, 1))
    return _mean_chance(lead, np.sqrt(variance / np.maximum(shared - 1, 1)), shared > 0)


def _moments_of_differences(
    table: np.ndarray, ran: np.ndarray, count: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each row minus each other, by matrix products for speed."""
    # Sums of products lose digits to what a case has in common, so take that out first.
    centred = np.nan_to_num(table - np.nanmedian(table, axis=0)) if table.size else table
    sums, squares = centred @ ran.T, centred**2 @ ran.T
    size = (squares + squares.T) / count
    mean = (sums - sums.T) / count
    variance = size - 2 * (centred @ centred.T) / count - mean**2
    # They still do for two rows that share a huge penalty, so work those out directly.
    doubtful = np.triu(variance < _RELIABLE * size, 1)
    for row in np.flatnonzero(doubtful.any(axis=1)):
        others = np.flatnonzero(doubtful[row])
        differences = table[row] - table[others]
        mean[row, others] = np.nanmean(differences, axis=1)
        mean[others, row] = -mean[row, others]
        variance[row, others] = variance[others, row] = np.nanvar(differences, axis=1)
    return mean, np.maximum(variance, 0)


def _mean_chance(lead: np.ndarray, error: np.ndarray, comparable: np.ndarray) -> np.ndarray:
    if len(lead) == 1:
        return np.array([0.5])
    np.fill_diagonal(comparable, False)
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = ndtr(np.where(lead == 0, 0, lead / error))  # with no noise, the means decide
        return (chance * comparable).sum(axis=1) / comparable.sum(axis=1)
