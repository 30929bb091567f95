"""Probability of win (Ieumwananonthachai and Wah, 1995)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from teacher.errors import InputError

_ROUNDING = 1e-13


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
    ran = ~np.isnan(table)
    table, ran = table[:, ran.any(axis=0)], ran[:, ran.any(axis=0)].astype(float)
    if table.size:
        # Sums of products lose digits to what a case has in common, so take that out first.
        table = np.nan_to_num(table - np.nanmedian(table, axis=0))
        table /= np.abs(table).max() or 1
    shared = ran @ ran.T
    count = np.maximum(shared, 1)
    sums, squares = table @ ran.T, table**2 @ ran.T
    size = (squares + squares.T) / count
    lead = (sums - sums.T) / count
    variance = np.maximum(size - 2 * (table @ table.T) / count - lead**2, 0)
    lead[np.abs(lead) <= _ROUNDING * np.sqrt(size)] = 0
    return _mean_chance(lead, np.sqrt(variance / np.maximum(shared - 1, 1)), shared > 0)


def _mean_chance(lead: np.ndarray, error: np.ndarray, comparable: np.ndarray) -> np.ndarray:
    if len(lead) == 1:
        return np.array([0.5])
    np.fill_diagonal(comparable, False)
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = ndtr(np.where(lead == 0, 0, lead / error))  # with no noise, the means decide
        return (chance * comparable).sum(axis=1) / comparable.sum(axis=1)
