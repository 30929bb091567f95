"""Probability of win (Ieumwananonthachai and Wah, 1995)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from teacher.errors import InputError

_RELIABLE = 1e-8  # a variance that is a smaller share of the mean square has lost its digits
_BLOCK = 48  # heuristics at a time, so that a large pool's work stays in cache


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
    if len(mean) == 1:
        return np.array([0.5])
    lead = (mean[:, None] - mean) * (1 if maximize else -1)
    error = std / np.sqrt(count)
    chances = _chance(lead, np.hypot(error[:, None], error))
    np.fill_diagonal(chances, 0)
    return chances.sum(axis=1) / (len(mean) - 1)


def paired_pwin(values: ArrayLike, *, maximize: bool = False) -> np.ndarray:
    """Pwin from the differences on shared cases, which is sharper than Eq. 2.

    `values[i, c]` is heuristic i on case c, or NaN if it was not run. Each pair is compared on the
    cases that both ran. The result is NaN for a heuristic that shares no case with another.
    """
    table = np.array(values, float) * (1 if maximize else -1)
    if table.ndim != 2 or np.isinf(table).any():
        raise InputError("paired_pwin needs finite values, a row a heuristic and a column a case")
    if len(table) == 1:
        return np.array([0.5])
    table = table[:, ~np.isnan(table).all(axis=0)]
    # A power of two, so that nothing is rounded and no square overflows.
    table = np.ldexp(table, -np.frexp(np.nanmax(np.abs(table), initial=0))[1])
    # Sums of products lose digits to what a case has in common, so take that out first.
    centred = np.nan_to_num(table - np.nanmedian(table, axis=0)) if table.size else table
    wins, rivals = np.zeros((2, len(table)))
    for start in range(0, len(table), _BLOCK):
        chances, compared = _against_later_rows(table[start:], centred[start:])
        wins[start : start + _BLOCK] += chances.sum(axis=1)
        wins[start:] += (compared - chances).sum(axis=0)
        rivals[start : start + _BLOCK] += compared.sum(axis=1)
        rivals[start:] += compared.sum(axis=0)
    return wins / np.where(rivals, rivals, np.nan)


def _against_later_rows(table: np.ndarray, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the first block of rows: the chance of beating each later row, and which can be told."""
    ran, squares = (~np.isnan(table)).astype(float), centred**2

    def over_cases(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        return own[:_BLOCK] @ other.T

    shared = over_cases(ran, ran)
    compared, count = np.triu(shared > 0, 1), np.maximum(shared, 1)
    lead = (over_cases(centred, ran) - over_cases(ran, centred)) / count
    size = (over_cases(squares, ran) + over_cases(ran, squares)) / count
    variance = size - 2 * over_cases(centred, centred) / count - lead**2
    # That fails for two rows that share a huge penalty, so work those out directly.
    doubtful = compared & (variance < _RELIABLE * size)
    for row in np.flatnonzero(doubtful.any(axis=1)):
        differences = table[row] - table[doubtful[row]]
        lead[row, doubtful[row]] = np.nanmean(differences, axis=1)
        variance[row, doubtful[row]] = np.nanvar(differences, axis=1)
    error = np.sqrt(np.maximum(variance, 0) / np.maximum(shared - 1, 1))
    return _chance(lead, error) * compared, compared


def _chance(lead: np.ndarray, error: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return ndtr(np.where(lead == 0, 0, lead / error))  # with no noise, the means decide
