"""The open bins, filed by room. Bins with the same room differ only in age."""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine

NONE = -1


class Bins(NamedTuple):
    """The open bins, by room. Those of one room form a skew heap, with the oldest on top."""

    rooms: np.ndarray  # the distinct rooms, the largest first: that is the empty bin's
    counts: np.ndarray  # for each room, its bins; the empty bin and full ones are not counted
    oldest: np.ndarray  # for each room that has bins, the top of their heap
    children: np.ndarray  # for each bin, the two below it in its heap


@kernel
def new_bins(items: int, capacity: int) -> Bins:
    return Bins(
        rooms=np.full(min(items, capacity) + 1, capacity),
        counts=np.zeros(capacity + 1, np.int32),
        oldest=np.zeros(capacity + 1, np.int32),
        children=np.empty((items, 2), np.int32),
    )


@subroutine
def first_highest(bins: Bins, scores: np.ndarray, count: int) -> int:
    choice, highest = 0, scores[0]
    for i in range(1, count):
        if scores[i] >= highest and (
            scores[i] > highest or bins.oldest[bins.rooms[i]] < bins.oldest[bins.rooms[choice]]
        ):
            choice, highest = i, scores[i]
    return choice


@subroutine
def count_fitting(bins: Bins, distinct: int, size: int) -> int:
    """How many of the rooms can take the item. They are the first ones."""
    count = 0
    for i in range(distinct):
        count += bins.rooms[i] >= size
    return count


@subroutine
def take_oldest(bins: Bins, distinct: int, place: int) -> int:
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
def put_back(bins: Bins, distinct: int, number: int, room: int) -> int:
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
