"""One heuristic against another on shared cases."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

LEVEL = 0.05
# Fewer than six units cannot reach 5% even if all agree; a few more pairs guard against luck.
MIN_UNITS, MIN_PAIRS = 6, 10
_MOST_LOG_RATIO = 30.0


class Pairs(NamedTuple):
    """Two heuristics' costs on the same cases of one subdomain."""

    base: np.ndarray
    new: np.ndarray
    units: np.ndarray | None = None  # cases with one label, in any subdomain, are one observation
    weight: float = 1.0
    is_exact: bool = False  # these are all of the subdomain's cases, so its means are known

    def normalized(self) -> "Pairs":
        """On a scale on which a penalty near the largest float cannot overflow."""
        largest = np.abs([self.base, self.new]).max(initial=0) or 1
        return self._replace(base=self.base / largest, new=self.new / largest)


class Sample(NamedTuple):
    """Heuristics' costs on cases of one subdomain: a row for each, NaN where a run was not made."""

    costs: np.ndarray
    units: np.ndarray  # cases with one label are one observation
    weight: float = 1.0
    population: float = math.inf  # how many different cases there are to draw

    def pairs(self, base: int, new: int) -> Pairs:
        """Two rows, on the cases that both ran."""
        both = ~np.isnan(self.costs[base] + self.costs[new])
        costs, is_exact = self.costs[:, both], both.sum() >= self.population
        return Pairs(costs[base], costs[new], self.units[both], self.weight, is_exact)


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
    def chance(self) -> float:
        """One-sided: that of so high a mean, if the true one is zero."""
        return self.p_value / 2 if self.mean > 0 else 1 - self.p_value / 2

    @property
    def anytime_chance(self) -> float:
        """The same, however often it is looked at: by the mixture martingale of Lai's t-test."""
        if self.mean <= 0 or not self.error:
            return float(self.mean <= 0)
        squared_t, spread = (self.mean / self.error) ** 2 / self.freedom, self.freedom + 2
        odds = (self.freedom + 1) / 2 * (math.log1p(squared_t) - math.log1p(squared_t / spread))
        return min(1.0, math.sqrt(spread) * math.exp(-odds))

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


def scaled_gain(
    subdomains: Sequence[Pairs], least: float = 0.0, clip: float = math.inf
) -> Estimate:
    """How much lower the new costs are, as a share of each subdomain's size of cost.

    Only what goes beyond `least`, a share of the base's cost, counts, and no win counts for more
    than `clip` times the median difference.
    """
    met = [pairs.normalized() for pairs in subdomains if len(pairs.base)]
    total, known = sum(pairs.weight for pairs in met), 0.0
    gains, weights = [np.empty(0)], [np.empty(0)]
    for pairs in met:
        base = pairs.base - least * np.abs(pairs.base)
        # The same scale whichever is called the base, or chance alone would favour one.
        gain = (base - pairs.new) / (np.abs([base, pairs.new]).mean() or 1)
        if pairs.is_exact:
            known += gain.mean() * pairs.weight / total
        else:
            gains.append(np.minimum(gain, clip * np.median(abs(gain))) if clip < math.inf else gain)
            weights.append(np.full(len(gain), pairs.weight / len(gain) / total))
    sampled = [pairs for pairs in met if not pairs.is_exact]
    if met and not sampled:
        return Estimate(float(known), 0.0, 1.0)
    shares = np.concatenate(weights)
    mean, error, freedom = estimate(np.concatenate(gains), unit_labels(sampled), shares)
    share = float(shares.sum()) or 1.0
    return Estimate(float(known + share * mean), share * error, freedom)


def gain_figures(pairs: Sequence[Pairs]) -> dict[str, Any]:
    """The scaled gain and the ratio, each with its 95% interval; the p-value; the pairs' number."""
    gain = scaled_gain(pairs)
    low, high = gain.interval
    count = sum(len(each.base) for each in pairs)
    figures = {"gain": gain.mean, "low": low, "high": high, "p_value": gain.p_value, "pairs": count}
    return figures | dict(zip(("ratio", "ratio_low", "ratio_high"), ratio(pairs), strict=True))


def ratio(subdomains: Sequence[Pairs]) -> tuple[float | None, ...]:
    """The new results over the base's, and the ends of a 95% interval. None where there is none.

    It is the factor on the base that leaves no scaled gain, and the interval holds the factors
    that the test cannot rule out. In one subdomain that is the ratio of the means, and Fieller's
    interval. Results of both signs have no ratio.
    """
    met = [pairs.normalized() for pairs in subdomains if len(pairs.base)]
    costs = np.concatenate([[], *(side for pairs in met for side in (pairs.base, pairs.new))])
    if not met or costs.min() < 0 < costs.max() or not any(pairs.base.any() for pairs in met):
        return None, None, None

    def gain(log: float) -> Estimate:
        factor = math.exp(log)
        return scaled_gain([p._replace(base=abs(p.base) * factor, new=abs(p.new)) for p in met])

    middle = _root(lambda log: gain(log).mean, -_MOST_LOG_RATIO, _MOST_LOG_RATIO)
    if middle is None:
        return (0.0 if gain(0).mean > 0 else None), None, None
    if (error := gain(middle).error) < 1e-9 or np.isinf(error):  # mere rounding has no roots
        return math.exp(middle), *[None if np.isinf(error) else math.exp(middle)] * 2
    low = _root(lambda log: gain(log).interval[1] or 0, -_MOST_LOG_RATIO, middle)
    high = _root(lambda log: gain(log).interval[0] or 0, middle, _MOST_LOG_RATIO)
    return (
        math.exp(middle),
        0.0 if low is None else math.exp(low),
        None if high is None else math.exp(high),
    )


def has_enough_pairs(subdomains: Sequence[Pairs]) -> bool:
    met = [pairs for pairs in subdomains if len(pairs.base)]
    if met and all(pairs.is_exact for pairs in met):
        return True
    units = unit_labels(met)
    return len(np.unique(units)) >= MIN_UNITS and len(units) >= MIN_PAIRS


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


def unit_labels(subdomains: Sequence[Pairs]) -> np.ndarray:
    """One for every case. A case that has none is an observation of its own."""
    labels = [
        -1 - (index << 32) - np.arange(len(pairs.base)) if pairs.units is None else pairs.units
        for index, pairs in enumerate(subdomains)
    ]
    return np.concatenate([np.empty(0, int), *labels])


def _root(function: Callable[[float], float], low: float, high: float) -> float | None:
    from scipy.optimize import brentq  # slow to import, and showing a study does not need it

    return brentq(function, low, high) if function(low) * function(high) < 0 else None
