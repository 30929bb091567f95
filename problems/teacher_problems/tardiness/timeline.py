"""A job order laid out in time, with running sums that price moves quickly.

A timeline has a column for each place in the order and one more for the end. A stretch is the
places from `start` up to, but not including, `stop`.
"""

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine
from teacher_problems.tardiness.instances import Jobs

# START is when the place's setup begins. The last four rows are sums over the places before it.
ROWS = 8
START, TIME, WEIGHT, LATENESS = range(4)
COST_BEFORE, LATE_WEIGHT_BEFORE, WEIGHT_BEFORE, EARLINESS_BEFORE = range(4, ROWS)


@kernel
def new_timeline(size: int) -> np.ndarray:
    return np.zeros((ROWS, size + 1), np.int64)


@subroutine
def put(line: np.ndarray, place: int, jobs: Jobs, job: int, setup: int) -> None:
    """Lay out a job, once the places before it are laid out."""
    weight, finish = jobs.weight[job], line[START, place] + setup + jobs.time[job]
    lateness = finish - jobs.due[job]
    line[TIME, place], line[WEIGHT, place], line[LATENESS, place] = jobs.time[job], weight, lateness
    line[START, place + 1] = finish
    line[COST_BEFORE, place + 1] = line[COST_BEFORE, place] + weight * max(0, lateness)
    line[LATE_WEIGHT_BEFORE, place + 1] = line[LATE_WEIGHT_BEFORE, place] + weight * (lateness > 0)
    line[WEIGHT_BEFORE, place + 1] = line[WEIGHT_BEFORE, place] + weight
    line[EARLINESS_BEFORE, place + 1] = line[EARLINESS_BEFORE, place] + weight * max(0, -lateness)


@subroutine
def job_change(line: np.ndarray, place: int, delay: int) -> int:
    """What a job's cost rises by if it ends `delay` later. Both may be negative."""
    at = np.uintp(place)  # unsigned, so that no test for a negative index stops vectorising
    return line[WEIGHT, at] * (max(0, line[LATENESS, at] + delay) - max(0, line[LATENESS, at]))


@subroutine
def stretch_change(line: np.ndarray, start: int, stop: int, delay: int) -> int:
    change = 0
    for place in range(start, stop):
        change += job_change(line, place, delay)
    return change


@subroutine
def least_stretch_change(line: np.ndarray, start: int, stop: int, delay: int) -> int:
    """A lower bound in constant time, exact if no job, every job or the same jobs are then late."""
    none_late = -_sum(line, COST_BEFORE, start, stop)
    same_late = delay * _sum(line, LATE_WEIGHT_BEFORE, start, stop)
    all_late = delay * _sum(line, WEIGHT_BEFORE, start, stop)
    return max(none_late, same_late, all_late - _sum(line, EARLINESS_BEFORE, start, stop))


@subroutine
def to_front(line: np.ndarray, first: int, last: int) -> int:
    """The change to the job at `last` if it starts when the one at `first` does. No setups."""
    return job_change(line, last, line[START, np.uintp(first)] - line[START, last])


@subroutine
def to_back(line: np.ndarray, first: int, last: int) -> int:
    return job_change(line, first, line[START, last + 1] - line[START, np.uintp(first + 1)])


@subroutine
def swap_change(line: np.ndarray, first: int, last: int) -> int:
    between = stretch_change(line, first + 1, last, line[TIME, last] - line[TIME, first])
    return to_front(line, first, last) + between + to_back(line, first, last)


@subroutine
def least_swap_change(line: np.ndarray, first: int, last: int) -> int:
    delay = line[TIME, last] - line[TIME, np.uintp(first)]
    between = least_stretch_change(line, first + 1, last, delay)
    return to_front(line, first, last) + between + to_back(line, first, last)


@subroutine
def _sum(line: np.ndarray, row: int, start: int, stop: int) -> int:
    return line[np.uintp(row), np.uintp(stop)] - line[np.uintp(row), np.uintp(start)]
