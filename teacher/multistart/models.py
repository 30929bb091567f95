"""Models of one arm's rewards. A reward is a value, negated if lower is better."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

FEWEST_FOR_A_SHAPE = 5  # different rewards; with fewer, a GEV's shape is left at 0
_WIDEST_BEND, _GRID_POINTS, _ZOOMS, _NEWTON_STEPS = 12.0, 13, 3, 4
_ROOT_5 = math.sqrt(5)


class Normal(NamedTuple):
    location: float
    scale: float

    def chance_above(self, reward: float) -> float:
        if not self.scale:
            return float(self.location > reward)
        return math.erfc((reward - self.location) / self.scale / math.sqrt(2)) / 2


class GEV(NamedTuple):
    """The generalized extreme-value distribution. `shape` is xi, which is scipy's `-c`."""

    location: float
    scale: float
    shape: float

    def chance_above(self, reward: float) -> float:
        if not self.scale:
            return float(self.location > reward)
        z = (reward - self.location) / self.scale
        if self.shape * z <= -1:  # beyond the end of the distribution
            return float(self.shape > 0)
        gumbel = math.log1p(self.shape * z) / self.shape if self.shape else z
        return -math.expm1(-math.exp(min(-gumbel, 700)))


class KernelDensity(NamedTuple):
    """An Epanechnikov kernel, with `bandwidth` as its standard deviation, on each reward."""

    rewards: np.ndarray
    bandwidth: float

    def chance_above(self, reward: float) -> float:
        gaps = self.rewards - reward
        if not self.bandwidth:
            return float(np.mean(gaps > 0))
        u = gaps[gaps > -_ROOT_5 * self.bandwidth] / (_ROOT_5 * self.bandwidth)
        u = np.minimum(u, 1)
        return float(((1 + u) ** 2 * (2 - u)).sum()) / (4 * len(gaps))


Model = Normal | GEV | KernelDensity


def fit_normal(rewards: np.ndarray) -> Normal:
    low = rewards.min()
    if not (span := rewards.max() - low):
        return Normal(float(low), 0.0)
    shares = (rewards - low) / span  # whose squares cannot overflow
    mean = shares.sum() / len(shares)
    shares -= mean  # by hand, as numpy's `std` would be most of the cost of choosing an arm
    deviation = math.sqrt(shares @ shares / (len(shares) - 1))
    return Normal(float(low + span * mean), float(span * deviation))


def fit_kernel_density(rewards: np.ndarray) -> KernelDensity:
    """With Silverman's bandwidth. Where ties close the quartiles, it rests on the deviation."""
    ordered, deviation = np.sort(rewards), fit_normal(rewards).scale
    quarter = len(ordered) // 4
    spread = min(deviation, float(ordered[-1 - quarter] - ordered[quarter]) / 1.34) or deviation
    return KernelDensity(ordered, 0.79 * spread * len(ordered) ** -0.2)


def fit_gev(rewards: np.ndarray, *, gumbel: bool = False) -> GEV:
    """By maximum likelihood, with the shape from -1 to 1, or at 0 for a `gumbel`.

    A GEV is a Gumbel distribution on a bent axis, and for a given bend the likelihood has one peak.
    So a grid over the bend finds the best fit without a starting point, keeps every reward inside
    the distribution, and takes a small part of the time of `scipy.stats.genextreme.fit`.
    """
    values, counts = np.unique(rewards, return_counts=True)
    low, span = float(values[0]), float(values[-1] - values[0])
    if not span:
        return GEV(low, 0.0, 0.0)
    shares, weights = (values - low) / span, counts / len(rewards)
    has_shape = not gumbel and len(values) >= FEWEST_FOR_A_SHAPE
    bend, reach = 0.0, _WIDEST_BEND
    for _ in range(_ZOOMS if has_shape else 1):
        bends = bend + reach * np.linspace(-1, 1, _GRID_POINTS) if has_shape else np.zeros(1)
        bends[np.abs(bends) < 1e-9] = 1e-9
        likelihoods, slopes, offsets = _gumbels_on_bent_axes(shares, weights, bends)
        best = likelihoods.argmax()
        bend, slope, offset = float(bends[best]), float(slopes[best]), float(offsets[best])
        reach /= _GRID_POINTS // 2
    shape, unit = bend / slope, span / math.expm1(bend)
    location, scale = math.expm1(-shape * offset), shape * math.exp(-shape * offset)
    return GEV(low + unit * location, unit * scale, shape if has_shape else 0.0)


def _gumbels_on_bent_axes(
    shares: np.ndarray, weights: np.ndarray, bends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bend, the mean log likelihood and the best `slope * bent + offset`.

    That sum is a standard Gumbel variable, where `bent = log1p(share * expm1(bend)) / bend`.
    """
    bent = np.log1p(np.outer(np.expm1(bends), shares)) / bends[:, None]
    squares, mean = bent * bent, bent @ weights
    # The shape is bend / slope. Below -1 the likelihood has no maximum; above 1 there is no mean.
    least = np.abs(bends)
    slope = np.maximum(least, math.pi / np.sqrt(6 * ((bent - mean[:, None]) ** 2 @ weights)))
    for _ in range(_NEWTON_STEPS if len(bends) > 1 else 10 * _NEWTON_STEPS):
        tilt = np.exp(bent * -slope[:, None])
        total = tilt @ weights
        first, second = (tilt * bent) @ weights / total, (tilt * squares) @ weights / total
        step = (1 / slope - mean + first) / (slope**-2 + second - first**2)
        slope = np.maximum(least, np.maximum(slope + step, slope / 4))
        if (np.abs(step) < 1e-6 * slope).all():
            break
    offset = np.log(np.exp(bent * -slope[:, None]) @ weights)
    return np.log(slope * np.expm1(bends) / bends) - (slope + bends) * mean - offset, slope, offset


MODELS: dict[str, Callable[[np.ndarray], Model]] = {
    "gev": fit_gev,
    "kde": fit_kernel_density,
    "normal": fit_normal,
}
