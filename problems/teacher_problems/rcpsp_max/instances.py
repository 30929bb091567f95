"""Projects, and a generator of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Arc = tuple[int, int, int]  # (i, j, lag): activity j starts at least `lag` after i starts


class Project(NamedTuple):
    """Activities, the first and last of them dummies. Build one with `new_project`.

    `distance[i, j]` is the least that `start[j] - start[i]` can be. It includes a deadline that
    some best schedule meets, so every entry is finite.
    """

    duration: np.ndarray
    demand: np.ndarray  # activity by resource
    capacity: np.ndarray
    distance: np.ndarray
    is_impossible: bool  # the lags contradict each other, or one activity alone demands too much


def new_project(
    duration: np.ndarray, demand: np.ndarray, capacity: np.ndarray, arcs: Sequence[Arc]
) -> Project:
    """A project that starts with its first activity, and ends once all have finished."""
    deadline = horizon(duration, arcs)
    distance = np.full((len(duration), len(duration)), -deadline, np.int32)
    np.fill_diagonal(distance, 0)
    distance[0], distance[:, -1] = 0, duration
    for i, j, lag in arcs:
        distance[i, j] = max(distance[i, j], lag)
    is_consistent = _close(distance)
    demand = demand * (duration > 0)[:, None]
    is_impossible = not is_consistent or bool((demand > capacity).any())
    return Project(duration, demand, capacity, distance, is_impossible)


def horizon(duration: np.ndarray, arcs: Sequence[Arc]) -> int:
    """A makespan that can be met if any can: each activity in turn, with its longest lag."""
    span = duration.tolist()
    for i, _, lag in arcs:
        span[i] = max(span[i], lag)
    return sum(span)


def _close(distance: np.ndarray) -> bool:
    """Make every entry a longest path (Floyd and Warshall). False at a cycle of positive length."""
    for via in range(len(distance)):
        np.maximum(distance, distance[:, via, None] + distance[via], out=distance)
        if distance.trace() > 0:
            return False
    return True


def random_project(seed: int, *, size: int, strength: float, windows: float) -> Project:
    """A project of `size` real activities and five resources that always has a schedule.

    `strength` sets the capacities, from 0 (the largest demand) to 1 (the peak with every activity
    at its earliest). `windows` is the number of maximum lags per activity.
    """
    rng = np.random.default_rng(seed)
    duration = np.pad(rng.integers(1, 11, size), 1)
    demand = rng.integers(1, 11, (size + 2, 5)) * (rng.random((size + 2, 5)) < 0.75)
    arcs = [
        (int(i), j, int(rng.integers(2 * duration[i] + 1)))
        for j in range(2, size + 1)
        for i in j - rng.integers(1, size // 3 + 2, 2)
        if i > 0
    ]
    plain = new_project(duration, demand, demand.max(axis=0), arcs)
    earliest = plain.distance[0]
    is_running = (earliest <= earliest[:, None]) & (earliest[:, None] < earliest + duration)
    least, peak = plain.demand.max(axis=0), (is_running @ plain.demand).max(axis=0)
    capacity = least + (strength * (peak - least)).astype(np.int64)

    # Each maximum lag leaves room for one planted schedule.
    start = _planted_schedule(plain._replace(capacity=capacity))
    followers = np.argwhere(plain.distance[1:-1, 1:-1] > 0) + 1
    for i, j in rng.permutation(followers)[: round(windows * size)].tolist():
        arcs.append((j, i, int((start[i] - start[j]) * rng.uniform(1, 3))))
    return new_project(duration, demand, capacity, arcs)


def _planted_schedule(project: Project) -> np.ndarray:
    """Each activity in turn at its first fit. All lags must run from lower to higher numbers."""
    start = np.zeros_like(project.duration)
    free = np.tile(project.capacity, (1 - project.distance[-1, 0], 1))
    for j in range(1, len(start) - 1):
        time, duration = (start[:j] + project.distance[:j, j]).max(), project.duration[j]
        clashes = np.flatnonzero((free[time:] < project.demand[j]).any(axis=1)) + time
        for clash in clashes.tolist():
            if clash >= time + duration:
                break
            time = clash + 1
        start[j] = time
        free[time : time + duration] -= project.demand[j]
    return start
