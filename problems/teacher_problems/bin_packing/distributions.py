"""The distributions that generated sizes are drawn from."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from teacher import Subdomain
from teacher_problems.bin_packing.items import Items

FEWEST_ITEMS = 10


class Distribution(NamedTuple):
    capacity: int
    draw: Callable[[Generator, int], np.ndarray]


def _uniform(low: int, high: int, capacity: int) -> Distribution:
    return Distribution(capacity, lambda rng, n: rng.integers(low, high + 1, n))


def _modes(means: list[int], deviation: float, capacity: int) -> Distribution:
    return Distribution(capacity, lambda rng, n: rng.normal(rng.choice(means, n), deviation))


def _catalogue(kinds: int, low: int, high: int, capacity: int) -> Distribution:
    """A few sizes, which each instance draws for itself."""
    return Distribution(capacity, lambda rng, n: rng.choice(rng.integers(low, high + 1, kinds), n))


DISTRIBUTIONS = {
    "uniform": _uniform(20, 100, 150),  # OR-Library's
    "weibull": Distribution(100, lambda rng, n: 45 * rng.weibull(3, n)),  # FunSearch's
    # `learned` was learned on these.
    "any-size": _uniform(1, 100, 100),
    "small": _uniform(5, 35, 100),
    "middling": _uniform(50, 130, 250),
    "fine": _uniform(50, 700, 1000),
    "coarse": _uniform(2, 12, 20),
    "normal": _modes([35], 10, 100),
    "halves": _modes([60], 18, 120),
    "two-modes": _modes([40, 120], 12, 200),
    "exponential": Distribution(100, lambda rng, n: rng.exponential(25, n)),
    "catalogue": _catalogue(8, 10, 70, 100),
    # Held out from its study.
    "lognormal": Distribution(200, lambda rng, n: rng.lognormal(4, 0.5, n)),
    "triangular": Distribution(120, lambda rng, n: rng.triangular(10, 30, 100, n)),
    "three-modes": _modes([45, 100, 170], 15, 300),
    "u-shaped": Distribution(100, lambda rng, n: 5 + 75 * rng.beta(0.5, 0.5, n)),
    "pareto": Distribution(500, lambda rng, n: 50 + 50 * rng.pareto(1.5, n)),
    "poisson": Distribution(40, lambda rng, n: rng.poisson(12, n)),
    "large": _uniform(30, 80, 100),
    "thirds": _uniform(2500, 5000, 10_000),
    "long-catalogue": _catalogue(25, 50, 600, 1000),
}


def random_items(distribution: str, count: int, seed: int) -> Items:
    """Sizes are rounded, and clipped to the range from 1 to the capacity."""
    capacity, draw = DISTRIBUTIONS[distribution]
    sizes = draw(np.random.default_rng(seed), count)
    return Items(capacity, sizes.round().clip(1, capacity).astype(np.int64))


def generated(distribution: str, count: int, role: str = "learn", weight: float = 1) -> Subdomain:
    """Endless lists of `count` items from the named distribution."""
    instances = partial(random_items, distribution, count)
    return Subdomain(f"{distribution}-{count}", instances, role=role, weight=weight)


def up_to(distribution: str, most: int) -> Subdomain:
    """Lists of any length. On one length a formula learns to read from `seen` when they end."""
    return Subdomain(f"{distribution}-up-to-{most}", partial(_any_length, distribution, most))


def _any_length(distribution: str, most: int, seed: int) -> Items:
    count = np.random.default_rng([seed, most]).integers(FEWEST_ITEMS, most + 1)
    return random_items(distribution, int(count), seed)
