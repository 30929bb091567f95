"""Jobs for one machine, and a generator of them."""

from typing import NamedTuple

import numpy as np


class Jobs(NamedTuple):
    """Each job's processing time, weight and due date, as int64 arrays."""

    time: np.ndarray
    weight: np.ndarray
    due: np.ndarray


def random_jobs(seed: int, *, size: int, tightness: float, spread: float) -> Jobs:
    """Jobs drawn as OR-Library's were: `tightness` is its TF, and `spread` its RDD."""
    rng = np.random.default_rng(seed)
    time, weight = rng.integers(1, 101, size), rng.integers(1, 11, size)
    due = time.sum() * (1 - tightness + spread * rng.uniform(-0.5, 0.5, size))
    return Jobs(time, weight, due.clip(0).astype(np.int64))
