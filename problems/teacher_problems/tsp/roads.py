"""Road maps, and a generator of random ones."""

from typing import NamedTuple

import numpy as np

ASCENT_ROUNDS = 200


class RoadMap(NamedTuple):
    """An instance, with the part of the solver's work that no formula affects. See `road_map`."""

    distances: np.ndarray
    penalties: np.ndarray  # Held and Karp's, one for each city
    support: np.ndarray  # for each road, the share of the ascent's later 1-trees that held it
    node_limit: int


def road_map(distances: np.ndarray, node_limit: int = 100_000) -> RoadMap:
    """From symmetric whole distances among three or more cities, infinite where no road runs."""
    from teacher_problems.tsp.bound import ascend

    distances = np.array(distances, float, order="C")
    np.fill_diagonal(distances, np.inf)
    penalties, support = ascend(distances, ASCENT_ROUNDS)
    return RoadMap(distances, penalties, support, node_limit)


def random_map(layout: str, cities: int, density: float, node_limit: int, seed: int) -> RoadMap:
    """Cities in the plane, "uniform" or "normal", each pair joined with probability `density`."""
    rng = np.random.default_rng(seed)
    shape = (2, cities)
    x, y = rng.uniform(0, 1000, shape) if layout == "uniform" else rng.normal(0, 300, shape)
    is_road = np.triu(rng.random((cities, cities)) < density)
    ring = rng.permutation(cities)  # so that there is a tour
    is_road[ring, np.roll(ring, 1)] = True
    lengths = np.hypot(x[:, None] - x, y[:, None] - y).round()
    return road_map(np.where(is_road | is_road.T, lengths, np.inf), node_limit)
