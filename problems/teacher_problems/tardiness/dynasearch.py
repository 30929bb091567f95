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
    TIME,
    job_change,
    least_swap_change,
    new_timeline,
    put,
    swap_change,
    to_back,
    to_front,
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
    before = np.zeros(size, np.int64)  # the best change that a move from each place can add to
    advanced = np.zeros(size, np.int64)  # the change to the jobs that `first` would jump over
    best = 0
    for last in range(1, size):
        before[last] = best if combine else 0
        # A move that ends at a punctual job is no better than an insertion just before that job.
        if insertions and line[LATENESS, last] <= 0:
            continue
        # Mostly no swap can help, and a loop that vectorises sees so several times faster.
        least_swap, delayed = best, 0  # `delayed`: as `advanced`, for `last`
        for first in range(last):
            least_swap = min(least_swap, before[first] + least_swap_change(line, first, last))
        for first in range(last - 1, -1, -1):
            at = np.uintp(first)
            if insertions:
                delayed += job_change(line, first, line[TIME, last])
                advanced[at] += job_change(line, last, -line[TIME, at])
                change = before[at] + to_front(line, first, last) + delayed
                if change < best:
                    best, moves[last], firsts[last] = change, LAST_TO_FRONT, first
                change = before[at] + to_back(line, first, last) + advanced[at]
                if change < best:
                    best, moves[last], firsts[last] = change, FIRST_TO_BACK, first
            elif least_swap >= best:
                break
            if least_swap < best and before[at] + least_swap_change(line, first, last) < best:
                change = before[at] + swap_change(line, first, last)
                if change < best:
                    best, moves[last], firsts[last] = change, SWAP, first
    return best, moves, firsts


@kernel
def _apply(move: int, stretch: np.ndarray) -> None:
    if move == SWAP:
        stretch[0], stretch[-1] = stretch[-1], stretch[0]
    elif move == LAST_TO_FRONT:
        bring_to_front(stretch, len(stretch) - 1)
    elif move == FIRST_TO_BACK:
        bring_to_front(stretch[::-1], len(stretch) - 1)
