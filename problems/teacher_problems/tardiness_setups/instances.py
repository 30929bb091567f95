"""Jobs with setup times, and a generator of them."""

import math
from typing import NamedTuple

import numpy as np

from teacher_problems.tardiness.instances import Jobs

IDLE = -1  # the machine's state before the first job, and so the last row of the setups


class Shop(NamedTuple):
    """`setup[i, j]` comes before job j when it follows job i. Build one with `new_shop`."""

    jobs: Jobs
    setup: np.ndarray
    mean_setup: float
    slack_scale: float  # the k1 * mean time and k2 * mean setup of ATCS
    setup_scale: float


def new_shop(jobs: Jobs, setup: np.ndarray) -> Shop:
    """A shop with the scales that Lee, Bhaskaran and Pinedo fitted for ATCS.

    `setup` has a row for each job and a last one for the idle machine.
    """
    size, mean_time = len(jobs.time), float(jobs.time.mean())
    mean_setup = float(setup.sum() - setup.trace()) / size**2
    makespan = _estimated_makespan(size, mean_time, mean_setup)
    tightness, spread = 1 - jobs.due.mean() / makespan, np.ptp(jobs.due) / makespan
    # The fit has no meaning for due dates far beyond the makespan, where both would go negative.
    k1 = max(1.0, 4.5 + spread if spread <= 0.5 else 6 - 2 * spread)
    setup_scale = max(0.05, tightness) / 2 * math.sqrt(mean_time * mean_setup)
    return Shop(jobs, setup.astype(np.int32), mean_setup, float(k1 * mean_time), float(setup_scale))


def random_shop(seed: int, *, size: int, tightness: float, spread: float, severity: float) -> Shop:
    """A shop drawn as Cicirello's were: the last three are his tau, R and eta."""
    rng = np.random.default_rng(seed)
    time, weight = rng.integers(50, 151, size), rng.integers(0, 10, size)
    setup = rng.integers(0, round(200 * severity) + 1, (size + 1, size))
    np.fill_diagonal(setup, 0)
    makespan = _estimated_makespan(size, 100, 100 * severity)
    mean_due = (1 - tightness) * makespan
    reach = np.where(rng.random(size) < tightness, -mean_due, makespan - mean_due)
    due = mean_due + spread * reach * rng.random(size)
    return new_shop(Jobs(time, weight, due.astype(np.int64)), setup)


def _estimated_makespan(size: int, mean_time: float, mean_setup: float) -> float:
    """A good order meets only part of the mean setup, and less of it the more jobs there are."""
    return size * (mean_time + max(0.2, 0.6876 - 0.097 * math.log(size)) * mean_setup)
