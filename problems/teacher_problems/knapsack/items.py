"""Items to pack, and a generator of Pisinger's classic families of them."""

from typing import NamedTuple

import numpy as np

RANGE = 1_000_000


class Items(NamedTuple):
    """Whole profits and weights, so that the search is exact; neither sum may pass 2**53."""

    profits: np.ndarray  # int64
    weights: np.ndarray  # int64
    capacity: int
    node_limit: int = 100_000
    profit_scale: int = 1  # the true profits are these divided by it

    def by_falling_rate(self) -> np.ndarray:
        """The items' numbers, the most profit for its weight first."""
        rates = np.full(len(self.weights), np.inf)
        np.divide(self.profits, self.weights, out=rates, where=self.weights > 0)
        return np.argsort(-rates, kind="stable")


def random_items(family: str, count: int, node_limit: int, seed: int) -> Items:
    """Items whose profits are tied to their weights as `family` says. Half the weight fits."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, RANGE, count, endpoint=True)
    premium, spread = {
        "weak": (0, RANGE // 10),
        "close": (0, RANGE // 100),
        "loose-strong": (RANGE // 10, RANGE // 50),
        "almost-strong": (RANGE // 10, RANGE // 500),
        "strong": (RANGE // 10, 0),
        "inverse": (-RANGE // 10, RANGE // 50),
    }[family]
    profits = weights + premium + rng.integers(-spread, spread, count, endpoint=True)
    return Items(profits.clip(1), weights, int(weights.sum()) // 2, node_limit)
