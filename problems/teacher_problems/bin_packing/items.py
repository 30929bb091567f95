"""Items to pack, and the distributions that their sizes are drawn from."""

from typing import NamedTuple

import numpy as np


class Items(NamedTuple):
    capacity: int
    sizes: np.ndarray  # int64, from 1 to the capacity, in the order of arrival

    @property
    def bound(self) -> int:
        """L1: the bins needed if items could be cut."""
        return -(-int(self.sizes.sum()) // self.capacity)


def uniform(count: int, seed: int, *, low: int = 20, high: int = 100, capacity: int = 150) -> Items:
    """The defaults are those of OR-Library's binpack1 to binpack4."""
    return Items(capacity, np.random.default_rng(seed).integers(low, high + 1, count))


def weibull(
    count: int, seed: int, *, scale: float = 45, shape: float = 3, capacity: int = 100
) -> Items:
    """The defaults are FunSearch's."""
    return _rounded(scale * np.random.default_rng(seed).weibull(shape, count), capacity)


def _rounded(sizes: np.ndarray, capacity: int) -> Items:
    return Items(capacity, sizes.round().clip(1, capacity).astype(np.int64))
