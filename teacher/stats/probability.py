"""Probability of win (Ieumwananonthachai and Wah, 1995)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from teacher.errors import InputError

_RELIABLE = 1e-8  # a variance that is a smaller share of the mean square has lost its digits
_BLOCK = 32  # heuristics at a time, so that a large pool's work stays in cache
# Rows against rows: the lead, its standard error, and whether the two can be compared.
_Duels = tuple[np.ndarray, np.ndarray, np.ndarray | bool]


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
    merit, error = mean if maximize else -mean, std / np.sqrt(count)

    def against_later_rows(start: int) -> _Duels:
        block = slice(start, start + _BLOCK)
        errors = np.hypot(error[block, None], error[start:])
        return merit[block, None] - merit[start:], errors, True

    return _mean_chances(len(mean), against_later_rows)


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
    # Sums of products lose digits to what a case has in common, so take that out first.
    centred = np.nan_to_num(table - np.nanmedian(table, axis=0)) if table.size else table
    return _mean_chances(len(table), lambda start: _paired(table[start:], centred[start:]))


def _mean_chances(heuristics: int, against_later_rows: Callable[[int], _Duels]) -> np.ndarray:
    """Each pair is worked out once: one's chance is what the other's leaves."""
    if heuristics == 1:
        return np.array([0.5])
    wins, rivals = np.zeros((2, heuristics))
    for start in range(0, heuristics, _BLOCK):
        lead, error, is_known = against_later_rows(start)
        compared = _is_later(*lead.shape) & is_known
        with np.errstate(all="ignore"):  # with no noise, the means decide
            chances = ndtr(np.where(lead == 0, 0, lead / error))
        chances *= compared
        opponents = compared.sum(axis=0)
        wins[start : start + _BLOCK] += chances.sum(axis=1)
        wins[start:] += opponents - chances.sum(axis=0)
        rivals[start : start + _BLOCK] += compared.sum(axis=1)
        rivals[start:] += opponents
    return wins / np.where(rivals, rivals, np.nan)


def _paired(table: np.ndarray, centred: np.ndarray) -> _Duels:
    """The first block of rows against all of them, on the cases that each two share."""
    ran = (~np.isnan(table)).astype(float)
    is_complete = ran.all()
    shared = np.array(table.shape[1]) if is_complete else ran[:_BLOCK] @ ran.T
    share = 1 / np.maximum(shared, 1)

    def means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each side of each pair."""
        if is_complete:
            each = values.sum(axis=1) * share
            return each[:_BLOCK, None], each
        return values[:_BLOCK] @ ran.T * share, ran[:_BLOCK] @ values.T * share

    lead, size = np.subtract(*means(centred)), np.add(*means(centred**2))
    variance = size - centred[:_BLOCK] @ centred.T * (2 * share) - lead**2
    # That fails for two rows that share a huge penalty, so work those out directly.
    doubtful = (variance < _RELIABLE * size) & _is_later(*lead.shape)
    for row in np.flatnonzero(doubtful.any(axis=1)):
        differences = table[row] - table[doubtful[row]]
        lead[row, doubtful[row]] = np.nanmean(differences, axis=1)
        variance[row, doubtful[row]] = np.nanvar(differences, axis=1)
    return lead, np.sqrt(np.abs(variance) / np.maximum(shared - 1, 1)), shared > 0


def _is_later(rows: int, columns: int) -> np.ndarray:
    return np.arange(rows)[:, None] < np.arange(columns)
