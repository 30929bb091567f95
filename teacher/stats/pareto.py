"""Trade-offs between objectives. A point is a row of costs, lower being better."""

from functools import cache

import numpy as np

_DIRECTIONS = 150  # for each objective after the first


def non_dominated(points: np.ndarray) -> np.ndarray:
    """A mask of the points that no other is as good as everywhere; of equal ones, the first."""
    is_as_good = (points[:, None] <= points).all(axis=2)
    is_earlier = np.tri(len(points), k=-1, dtype=bool).T
    return ~(is_as_good & (~is_as_good.T | is_earlier)).any(axis=0)


def reaches(
    points: np.ndarray, front: np.ndarray, least_extent: np.ndarray, margin: float
) -> np.ndarray:
    """The volume that each point covers along rays from a reference point behind the front.

    That point is past the worst ends by `margin`, as a share of the extent.
    The mean over the rays of a set's greatest reach is proportional to its hypervolume.
    """
    extent = np.maximum(np.ptp(front, axis=0), least_extent)
    ahead = ((front.max(axis=0) - points) / extent + margin).clip(0)
    rays = _rays(points.shape[1])
    lengths = (np.outer(own, 1 / ray) for own, ray in zip(ahead.T, rays.T, strict=True))
    return np.minimum.reduce(list(lengths)) ** points.shape[1]


def gains(reach: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """What each point adds to the hypervolume; for one that adds nothing, minus how near it is."""
    ahead = reach - covered
    return np.where(ahead.max(axis=1) > 0, ahead.clip(0).mean(axis=1), ahead.max(axis=1))


def widest(reach: np.ndarray, most: int) -> list[int]:
    """Up to `most` rows, each the one that adds the most to those before it."""
    chosen, covered = list[int](), np.zeros(reach.shape[1])
    while len(chosen) < most and (added := gains(reach, covered)).max() > 0:
        chosen.append(int(added.argmax()))
        covered = np.maximum(covered, reach[chosen[-1]])
    return chosen


@cache
def _rays(objectives: int) -> np.ndarray:
    rays = abs(np.random.RandomState(0).normal(size=(_DIRECTIONS * (objectives - 1), objectives)))
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)
