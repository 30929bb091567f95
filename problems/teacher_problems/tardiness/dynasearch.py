"""Hill climbing, dynasearch (Congram, Potts and van de Velde) and its iterated form.

A move rearranges one stretch of the order and leaves the time of every other job alone. So the
changes of moves that do not overlap add up, and dynamic programming finds the best set of them.
GPI moves (Grosso, Della Croce and Tadei) add insertions to the swaps.
"""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import below
from teacher_problems.tardiness.dispatch import bring_to_front
from teacher_problems.tardiness.instances import Jobs
from teacher_problems.tardiness.timeline import (
    COST_BEFORE,
    LATENESS,
    START,
    TIME,
    job_change,
    least_stretch_change,
    new_timeline,
    put,
    stretch_change,
)

KEEP, SWAP, LAST_TO_FRONT, FIRST_TO_BACK = range(4)
SWAPS_IN_A_KICK = 6
KICKS_AWAY_FROM_BEST = 6


@kernel
def lay_out(jobs: Jobs, order: np.ndarray) -> np.ndarray:
    line = new_timeline(len(order))
    for place, job in enumerate(order):
        put(line, place, jobs, job, 0)
    return line


@kernel
def iterated_dynasearch(
    jobs: Jobs, order: np.ndarray, insertions: bool, kicks: int
) -> tuple[int, np.ndarray]:
    """Descend, then kick and descend again and again. Return the least cost and its order."""
    best_cost, best = descend(jobs, order, insertions, True), order.copy()
    for kick in range(kicks):
        if best_cost == 0:
            break
        if kick % KICKS_AWAY_FROM_BEST == 0:
            order = best.copy()
        for _ in range(SWAPS_IN_A_KICK):
            one, other = below(len(order)), below(len(order))
            order[one], order[other] = order[other], order[one]
        cost = descend(jobs, order, insertions, True)
        if cost <= best_cost:
            best_cost, best = cost, order.copy()
    return best_cost, best


@kernel
def descend(jobs: Jobs, order: np.ndarray, insertions: bool, combine: bool) -> int:
    """Improve the order in place until no move helps, and return its cost.

    Each step makes the best set of moves if `combine`, and otherwise the best single move.
    """
    while True:
        line = lay_out(jobs, order)
        change, moves, firsts = _best_moves(line, insertions, combine)
        if change == 0:
            return line[COST_BEFORE, -1]
        last = len(order) - 1
        while last > 0:
            first = firsts[last]
            _apply(moves[last], order[first : last + 1])
            last = first - 1 if combine or moves[last] == KEEP else 0


@kernel
def _best_moves(
    line: np.ndarray, insertions: bool, combine: bool
) -> tuple[int, np.ndarray, np.ndarray]:
    """The best change in cost; for each place, the move that ends there and its first place."""
    size = line.shape[1] - 1
    moves, firsts = np.zeros(size, np.int64), np.arange(size)
    best_before = np.zeros(size + 1, np.int64)
    advanced = np.zeros(size, np.int64)  # the change to the jobs that `first` would jump over
    for last in range(1, size):
        best, delayed = best_before[last], 0  # `delayed`: the same for `last`
        # A move that ends at a punctual job is no better than an insertion just before that job.
        is_dominated = insertions and line[LATENESS, last] <= 0
        for first in range(-1 if is_dominated else last - 1, -1, -1):
            earlier = best_before[first] if combine else 0
            to_front = job_change(line, last, line[START, first] - line[START, last])
            to_back = job_change(line, first, line[START, last + 1] - line[START, first + 1])
            if insertions:
                delayed += job_change(line, first, line[TIME, last])
                advanced[first] += job_change(line, last, -line[TIME, first])
                change = earlier + to_front + delayed
                if change < best:
                    best, moves[last], firsts[last] = change, LAST_TO_FRONT, first
                change = earlier + to_back + advanced[first]
                if change < best:
                    best, moves[last], firsts[last] = change, FIRST_TO_BACK, first
            ends, delay = earlier + to_front + to_back, line[TIME, last] - line[TIME, first]
            if ends + least_stretch_change(line, first + 1, last, delay) < best:
                change = ends + stretch_change(line, first + 1, last, delay)
                if change < best:
                    best, moves[last], firsts[last] = change, SWAP, first
        best_before[last + 1] = best
    return best_before[size], moves, firsts


@kernel
def _apply(move: int, stretch: np.ndarray) -> None:
    if move == SWAP:
        stretch[0], stretch[-1] = stretch[-1], stretch[0]
    elif move == LAST_TO_FRONT:
        bring_to_front(stretch, len(stretch) - 1)
    elif move == FIRST_TO_BACK:
        bring_to_front(stretch[::-1], len(stretch) - 1)
