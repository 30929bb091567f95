"""Choose a candidate at random, biased by its score, inside a numba kernel or from Python.

Both samplers take their randomness as `draw`, a uniform number in [0, 1), so they work with any
generator. An exponent of 0 chooses uniformly, and `math.inf` takes the first of the best.
"""

import sys

import numpy as np

from teacher.compiled import kernel

LARGEST = sys.float_info.max


@kernel
def vbss(scores: np.ndarray, count: int, exponent: float, draw: float) -> int:
    """Value-biased sampling: an index below `count`, in proportion to `score ** exponent`.

    If any score is negative, all are first raised so that the lowest is 0. If all are then 0,
    they are equally likely. NaN is the lowest score.
    """
    _check(scores, count, exponent, draw)
    if exponent == np.inf:
        return _first_best(scores, count)
    floor, top = 0.0, -LARGEST
    for i in range(count):
        floor, top = min(floor, _finite(scores[i])), max(top, _finite(scores[i]))
    # Halves keep a span of huge scores finite, and shares of the span keep their powers finite.
    scale = 0.5 if floor < -1 else 1.0
    span = scale * top - scale * floor
    weights, whole = np.empty(count), int(min(exponent, 1000))  # a whole power is much faster
    for i in range(count):
        share = (scale * _finite(scores[i]) - scale * floor) / span if span else 1.0
        weights[i] = share**whole if whole == exponent else share**exponent
    return _spin(weights, draw)[0]


@kernel
def hbss(scores: np.ndarray, count: int, exponent: float, draw: float) -> int:
    """Rank-biased sampling: an index below `count`, in proportion to `rank ** -exponent`.

    The highest score has rank 1. Tied candidates share their ranks' chances equally.
    """
    _check(scores, count, exponent, draw)
    if exponent == np.inf:
        return _first_best(scores, count)
    weights = np.empty(count)
    for i in range(count):
        weights[i] = (i + 1.0) ** -exponent
    place, spare_draw = _spin(weights, draw)
    score = _score_at(scores, count, place)
    for i in range(count):
        weights[i] = _finite(scores[i]) == score
    return _spin(weights, spare_draw)[0]


@kernel
def _check(scores: np.ndarray, count: int, exponent: float, draw: float) -> None:
    if not (0 < count <= len(scores) and exponent >= 0 and 0 <= draw < 1):
        raise ValueError("sampling needs 0 < count <= len(scores), exponent >= 0 and 0 <= draw < 1")


@kernel
def _finite(score: float) -> float:
    return min(float(score), LARGEST) if score >= -LARGEST else -LARGEST


@kernel
def _first_best(scores: np.ndarray, count: int) -> int:
    best = 0
    for i in range(1, count):
        if _finite(scores[i]) > _finite(scores[best]):
            best = i
    return best


@kernel
def _score_at(scores: np.ndarray, count: int, place: int) -> float:
    """The score at this place from the top. Places are mostly small, so scans beat a sort."""
    level, passed = np.inf, 0
    while passed <= place:
        ceiling, level, ties = level, -np.inf, 0
        for i in range(count):
            score = _finite(scores[i])
            if level < score < ceiling:
                level, ties = score, 0
            ties += score == level
        passed += ties
    return level


@kernel
def _spin(weights: np.ndarray, draw: float) -> tuple[int, float]:
    """The slot of a roulette wheel that the draw falls in, and how far into it, as a new draw."""
    total = 0.0
    for weight in weights:
        total += weight
    left, slot = draw * total, 0
    for i in range(len(weights)):
        if weights[i] > 0:
            slot = i
            if left < weights[i]:
                return slot, left / weights[i]
            left -= weights[i]
    return slot, 0.0  # rounding carried the draw past the last slot
