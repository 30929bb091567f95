"""Whether a subdomain's instances agree about which of two heuristics is the better."""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtr, fdtrc

from teacher.stats.comparison import Pairs, Sample

_LEVEL = 0.01  # over all subdomains and heuristics; low, because real noise is far from normal
_LEAST_REPEATS = 4


def disagreeing(samples: Mapping[str, Sample]) -> list[str]:
    """The subdomains in which the first row beats another on some instances and loses on others.

    A unit is an instance. Noise can only be told from disagreement where one has several seeds.
    """
    tests = [
        (name, reversal_p_value(sample.pairs(0, row)))
        for name, sample in samples.items()
        if len(sample.units) - len(np.unique(sample.units)) >= _LEAST_REPEATS
        for row in range(1, len(sample.costs))
    ]
    made = [(name, p_value) for name, p_value in tests if p_value is not None]
    return list(dict.fromkeys(name for name, p_value in made if p_value * len(made) < _LEVEL))


def reversal_p_value(pairs: Pairs) -> float | None:
    """Gail and Simon's test for differences of both signs, with the variance estimated."""
    _, instance, seeds = np.unique(np.asarray(pairs.units), return_inverse=True, return_counts=True)
    freedom = len(instance) - len(seeds)
    if len(seeds) < 2 or freedom < _LEAST_REPEATS:
        return None
    # Instances of one subdomain may still differ in size, and their noise with them.
    size = np.bincount(instance, np.abs(pairs.base) + np.abs(pairs.new)) / seeds
    differences = (pairs.base - pairs.new) / np.where(size, size, 1)[instance]
    means = np.bincount(instance, differences) / seeds
    weaker_side = min((seeds * means**2)[side].sum() for side in (means > 0, means < 0))
    variance = ((differences - means[instance]) ** 2).sum() / freedom
    if not weaker_side or not variance:
        return float(not weaker_side)
    counts = np.arange(1, len(seeds))
    chances = np.diff(bdtr(np.arange(len(seeds)), len(seeds) - 1, 0.5))
    return float(chances @ fdtrc(counts, freedom, weaker_side / variance / counts))
