"""One heuristic against another on shared cases."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

LEVEL = 0.05
# Fewer than six units cannot reach 5% even if all agree; a few more pairs guard against luck.
MIN_UNITS, MIN_PAIRS = 6, 10


class Pairs(NamedTuple):
    """Two heuristics' costs on the same cases of one subdomain."""

    base: np.ndarray
    new: np.ndarray
    units: np.ndarray | None = None  # cases with one label, an instance's, are one observation
    weight: float = 1.0


class Estimate(NamedTuple):
    """A mean with its standard error, which is infinite if nothing is known of it."""

    mean: float
    error: float
    freedom: float

    @property
    def p_value(self) -> float:
        """Two-sided, against a true mean of zero."""
        if not self.mean or not self.error:
            return float(not self.mean)
        return float(2 * stdtr(self.freedom, -abs(self.mean) / self.error))

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        if np.isinf(self.error):
            return None, None
        reach = float(stdtrit(self.freedom, 1 - LEVEL / 2)) * self.error
        return self.mean - reach, self.mean + reach


def symmetric_ratio(new: ArrayLike, base: ArrayLike) -> Any:
    """Eq. 5: `new/base - 1` if `new >= base`, else `1 - base/new`. NaN unless both are above 0."""
    new, base = np.asarray(new, float), np.asarray(base, float)
    with np.errstate(all="ignore"):
        ratio = np.where(new >= base, new / base - 1, 1 - base / new)
    return np.where((new > 0) & (base > 0), ratio, np.nan)[()]


def estimate(
    values: np.ndarray, units: np.ndarray | None = None, weights: np.ndarray | None = None
) -> Estimate:
    """The weighted mean of the values, where each unit is one independent observation."""
    if not len(values):
        return Estimate(0.0, np.inf, 1.0)
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    unit = np.arange(len(values)) if units is None else np.unique(units, return_inverse=True)[1]
    mean = float(shares @ values)
    effective = 1 / (np.bincount(unit, shares) ** 2).sum()
    if unit.max() == 0:
        return Estimate(mean, np.inf, 1.0)
    spread = np.hypot.reduce(np.bincount(unit, shares * (values - mean)))
    return Estimate(mean, float(spread * np.sqrt(effective / (effective - 1))), effective - 1)


def scaled_gain(subdomains: Sequence[Pairs]) -> Estimate:
    """How much lower the new costs are, as a share of each subdomain's size of cost."""
    gains, units, weights = [np.empty(0)], [np.empty(0, int)], [np.empty(0)]
    for index, pairs in enumerate(subdomains):
        if count := len(pairs.base):
            both = np.array([pairs.base, pairs.new], float)
            both /= np.abs(both).max() or 1  # a penalty near the largest float would overflow
            # The same scale whichever is called the base, or chance alone would favour one.
            gains.append((both[0] - both[1]) / (np.abs(both).mean() or 1))
            units.append(_labels(pairs) * len(subdomains) + index)
            weights.append(np.full(count, pairs.weight / count))
    return estimate(*map(np.concatenate, (gains, units, weights)))


def gain_figures(pairs: Sequence[Pairs]) -> dict[str, Any]:
    """The scaled gain with its 95% interval, its two-sided p-value and the number of pairs."""
    gain = scaled_gain(pairs)
    low, high = gain.interval
    count = sum(len(each.base) for each in pairs)
    return {"gain": gain.mean, "low": low, "high": high, "p_value": gain.p_value, "pairs": count}


def has_enough_pairs(subdomains: Sequence[Pairs]) -> bool:
    units = sum(len(np.unique(_labels(pairs))) for pairs in subdomains)
    return units >= MIN_UNITS and sum(len(pairs.base) for pairs in subdomains) >= MIN_PAIRS


def verdict(subdomains: Sequence[Pairs]) -> str:
    """One two-sided t-test over all subdomains: "better", "worse" or "inconclusive"."""
    gain = scaled_gain(subdomains)
    if not (gain.p_value < LEVEL and has_enough_pairs(subdomains)):
        return "inconclusive"
    return "better" if gain.mean > 0 else "worse"


def shared_pairs(
    costs: Sequence[np.ndarray], weights: ArrayLike, base: int, new: int
) -> list[Pairs]:
    """Two rows of each subdomain's table of costs, on the cases that both ran."""
    found = []
    for table, weight in zip(costs, np.asarray(weights), strict=True):
        both = ~(np.isnan(table[base]) | np.isnan(table[new]))
        found.append(Pairs(table[base, both], table[new, both], None, weight))
    return found


def _labels(pairs: Pairs) -> np.ndarray:
    return np.arange(len(pairs.base)) if pairs.units is None else pairs.units
