"""Pack items as they arrive, each into the bin with the highest score; of equals, the oldest.

Bins with the same room differ only in age, so each room is scored once, for its oldest bin.
"""

from typing import NamedTuple

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.bin_packing import variables as v
from teacher_problems.bin_packing.forecast import MOST_CELLS, forecast
from teacher_problems.kernels import subroutine

NONE = -1


class Bins(NamedTuple):
    """The open bins, by room. Those of one room form a skew heap, with the oldest on top."""

    rooms: np.ndarray  # the distinct rooms, the largest first: that is the empty bin's
    counts: np.ndarray  # for each room, its bins; the empty bin and full ones are not counted
    oldest: np.ndarray  # for each room that has bins, the top of their heap
    children: np.ndarray  # for each bin, the two below it in its heap


@kernel
def pack(program: Program, sizes: np.ndarray, capacity: int) -> np.ndarray:
    """Each item's bin. Bins are numbered in the order of opening."""
    most_rooms, cells = min(len(sizes), capacity) + 1, min(capacity, MOST_CELLS)
    bins = Bins(
        rooms=np.full(most_rooms, capacity),
        counts=np.zeros(capacity + 1, np.int32),
        oldest=np.zeros(capacity + 1, np.int32),
        children=np.empty((len(sizes), 2), np.int32),
    )
    table, scores = np.zeros((len(program.uses), most_rooms)), np.zeros(most_rooms)
    met, fits, waste = np.zeros(cells + 1, np.int64), np.zeros(cells + 1), np.ones(cells + 1)
    looks_ahead = program.uses[v.ROOM_WASTE] or program.uses[v.GAP_WASTE] or program.uses[v.FITS]
    chosen, distinct, next_forecast = np.empty(len(sizes), np.int64), 1, 1

    for item, size in enumerate(sizes):
        met[(size * cells - 1) // capacity + 1] += 1
        if looks_ahead and item + 1 == next_forecast:
            forecast(met, fits, waste)
            next_forecast += next_forecast // 2 + 1
        count = _place_of(bins.rooms, distinct, size - 1)
        _describe(bins, count, size, item + 1, fits, waste, program.uses, table)
        evaluate_formula(program, table, count, scores)
        choice = _first_highest(bins, scores, count)
        room = bins.rooms[choice]
        chosen[item] = bins.oldest[room]
        distinct = _take_oldest(bins, distinct, choice)
        if room > size:
            distinct = _put_back(bins, distinct, chosen[item], room - size)
    return chosen


@subroutine
def _describe(
    bins: Bins,
    count: int,
    size: int,
    seen: int,
    fits: np.ndarray,
    waste: np.ndarray,
    uses: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill in the variables that the formula uses, for the first `count` rooms."""
    rooms, counts, capacity = bins.rooms, bins.counts, bins.rooms[0]
    cell, share = (len(fits) - 1) / capacity, 1 / capacity
    table[v.NEW, 0] = 1
    for i in range(count):
        table[v.ITEM, i], table[v.SEEN, i] = size * share, seen
        table[v.GAP, i] = (rooms[i] - size) * share
    if uses[v.POSITION]:
        for i in range(count):
            table[v.POSITION, i] = (bins.oldest[np.uintp(rooms[i])] + 1) / (
                bins.oldest[capacity] + 1
            )
    if uses[v.N_ROOM] or uses[v.N_GAP]:
        for i in range(count):
            table[v.N_ROOM, i] = counts[np.uintp(rooms[i])]
            table[v.N_GAP, i] = counts[np.uintp(rooms[i] - size)]
    if uses[v.FITS]:
        for i in range(count):
            table[v.FITS, i] = fits[np.uintp((rooms[i] - size) * cell)]
    if uses[v.ROOM_WASTE]:
        for i in range(1, count):
            room = np.uintp(rooms[i])
            table[v.ROOM_WASTE, i] = (
                room * share * _queued(waste[np.uintp(room * cell)], counts[room])
            )
    if uses[v.GAP_WASTE]:
        for i in range(count):
            gap = np.uintp(rooms[i] - size)
            table[v.GAP_WASTE, i] = (
                gap * share * _queued(waste[np.uintp(gap * cell)], counts[gap] + 1)
            )


@subroutine
def _queued(waste: float, rivals: int) -> float:
    """The share of its room that a bin wastes if `rivals` bins, itself included, share the offers."""
    return waste * rivals / (waste * rivals + 1 - waste)


@subroutine
def _first_highest(bins: Bins, scores: np.ndarray, count: int) -> int:
    choice, highest = 0, scores[0]
    for i in range(1, count):
        if scores[i] >= highest and (
            scores[i] > highest or bins.oldest[bins.rooms[i]] < bins.oldest[bins.rooms[choice]]
        ):
            choice, highest = i, scores[i]
    return choice


@subroutine
def _place_of(rooms: np.ndarray, distinct: int, room: int) -> int:
    """How many of the rooms are larger than this one."""
    place = 0
    for i in range(distinct):
        place += rooms[i] > room
    return place


@subroutine
def _take_oldest(bins: Bins, distinct: int, place: int) -> int:
    """Take out the oldest bin of the room at `place`, and return how many rooms are left."""
    room = bins.rooms[place]
    top = bins.oldest[room]
    if place == 0:
        bins.oldest[room] += 1
        return distinct
    bins.counts[room] -= 1
    if bins.counts[room]:
        bins.oldest[room] = _merge(bins.children, bins.children[top, 0], bins.children[top, 1])
        return distinct
    for i in range(place, distinct - 1):
        bins.rooms[np.uintp(i)] = bins.rooms[np.uintp(i + 1)]
    return distinct - 1


@subroutine
def _put_back(bins: Bins, distinct: int, number: int, room: int) -> int:
    """File a bin under its new room, and return how many rooms there are."""
    bins.children[number, 0] = bins.children[number, 1] = NONE
    bins.counts[room] += 1
    if bins.counts[room] > 1:
        bins.oldest[room] = _merge(bins.children, bins.oldest[room], number)
        return distinct
    bins.oldest[room], place = number, distinct
    while bins.rooms[np.uintp(place - 1)] < room:
        bins.rooms[np.uintp(place)] = bins.rooms[np.uintp(place - 1)]
        place -= 1
    bins.rooms[place] = room
    return distinct + 1


@subroutine
def _merge(children: np.ndarray, first: int, second: int) -> int:
    """Merge two skew heaps, given their tops, and return the new top."""
    if first == NONE or second == NONE:
        return max(first, second)
    top = parent = min(first, second)
    waiting = max(first, second)
    while waiting != NONE:
        right = children[parent, 1]
        if right == NONE or waiting < right:
            right, waiting = waiting, right
        children[parent, 0], children[parent, 1] = right, children[parent, 0]
        parent = right
    return top
