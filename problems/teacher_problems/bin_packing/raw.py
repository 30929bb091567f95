"""Packing by FunSearch's inputs alone: the item, and the rooms that it fits, oldest bin first.

Each distinct room is scored once, for its oldest bin.
"""

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.bin_packing.bins import Bins, new_bins, put_back, take_oldest
from teacher_problems.kernels import first_highest, subroutine


@kernel
def pack(program: Program, sizes: np.ndarray, capacity: int) -> np.ndarray:
    """Each item's bin. Bins are numbered in the order of opening."""
    bins = new_bins(len(sizes), capacity)
    by_age, chosen, distinct = bins.rooms.copy(), np.empty(len(sizes), np.int64), 1
    table, scores = np.empty((2, len(by_age))), np.empty(len(by_age))
    for item, size in enumerate(sizes):
        count = 0
        for i in range(distinct):
            table[0, np.uintp(count)], table[1, np.uintp(count)] = size, by_age[i]
            count += by_age[i] >= size
        evaluate_formula(program, table, count, scores)
        room, place, before = int(table[1, first_highest(scores, count)]), 0, distinct
        while bins.rooms[place] != room:
            place += 1
        chosen[item] = bins.oldest[room]
        distinct = take_oldest(bins, distinct, place)
        _refile(bins, by_age, before, room, distinct == before)
        if room > size:
            before, distinct = distinct, put_back(bins, distinct, chosen[item], room - size)
            _refile(bins, by_age, before, room - size, True)
    return chosen


@subroutine
def _refile(bins: Bins, by_age: np.ndarray, count: int, room: int, has_bins: bool) -> None:
    """Take a room out of the list, and put it where its oldest bin now belongs."""
    place = 0
    for i in range(count):
        by_age[np.uintp(place)] = by_age[i]
        place += by_age[i] != room
    if has_bins:
        while place and bins.oldest[np.uintp(by_age[place - 1])] > bins.oldest[room]:
            by_age[place] = by_age[place - 1]
            place -= 1
        by_age[place] = room
