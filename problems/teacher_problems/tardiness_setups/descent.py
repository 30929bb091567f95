"""Hill climbing by exchanging two adjacent blocks of jobs, or two single jobs anywhere.

Setups tie a move to everything after it, so dynasearch does not apply. Most moves are dismissed in
constant time: by the setup time that they add (after Subramanian and Farias), or by a lower bound.
"""

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine
from teacher_problems.tardiness.timeline import (
    COST_BEFORE,
    START,
    least_stretch_change,
    new_timeline,
    put,
    stretch_change,
)
from teacher_problems.tardiness_setups.instances import IDLE, Shop

Move = tuple[int, int, int, int]  # places a <= b <= c <= d: exchange order[a:b] and order[c:d]


@kernel
def lay_out(shop: Shop, order: np.ndarray) -> np.ndarray:
    line = new_timeline(len(order))
    previous = IDLE
    for place, job in enumerate(order):
        put(line, place, shop.jobs, job, shop.setup[previous, job])
        previous = job
    return line


@kernel
def exchange(order: np.ndarray, move: Move) -> None:
    a, b, c, d = move
    before, place = order.copy(), a
    for start, stop in ((c, d), (b, c), (a, b)):
        for job in before[start:stop]:
            order[place] = job
            place += 1


@kernel
def descend(shop: Shop, order: np.ndarray, place: int, setup_limit: int, known_cost: int) -> int:
    """Improve the order in place, going round from `place`, and return its cost.

    Moves that add more than `setup_limit` of setup time are left out. The descent also ends at
    `known_cost`, where it has most likely fallen back into a local optimum already searched.
    """
    size = len(order)
    extra, ends = np.zeros((size + 1, size + 1), np.int32), np.empty(size, np.uintp)
    while True:
        line = lay_out(shop, order)
        if line[COST_BEFORE, -1] == known_cost:
            return known_cost
        _price_links(shop.setup, order, extra)
        for _ in range(size):
            place = (place + 1) % size
            change, move = _best_move(line, extra, place, setup_limit, ends)
            if change < 0:
                exchange(order, move)
                break
        else:
            return line[COST_BEFORE, -1]


@kernel(_nrt=False)
def _price_links(setup: np.ndarray, order: np.ndarray, extra: np.ndarray) -> None:
    """`extra[i, j]`: how much longer place j's setup gets if it follows what precedes place i."""
    for j, job in enumerate(order):
        present = setup[order[j - 1] if j else IDLE, job]
        extra[0, j] = setup[IDLE, job] - present
        for i, previous in enumerate(order):
            extra[i + 1, j] = setup[np.uintp(previous), np.uintp(job)] - present


@kernel(_nrt=False)
def _best_move(
    line: np.ndarray, extra: np.ndarray, a: int, setup_limit: int, ends: np.ndarray
) -> tuple[int, Move]:
    """The best change in cost among the moves that begin at place a, and that move."""
    best, best_move = 0, (a, a, a, a)
    count = 0  # of `ends`: the places where a block may end, for the job at a to follow it
    for c in range(len(ends) - 1, a, -1):
        ends[count] = c + 1
        count += extra[c + 1, a] <= setup_limit
        if extra[a, c] > setup_limit:
            continue
        advance = extra[a, c] + line[START, a] - line[START, c]
        for k in range(count):
            end = ends[k]
            added = extra[a, c] + extra[end, a] + extra[c, end]
            if added <= setup_limit:
                delay = extra[a, c] + extra[end, a] + line[START, end] - line[START, c]
                move = (a, c, c, int(np.int64(end)))
                change = _change(line, move, (delay, 0, advance, added), best)
                if change < best:
                    best, best_move = change, move
        b, d = a + 1, c + 1
        added = extra[a, c] + extra[d, b] + extra[c, a] + extra[b, d]
        if b < c and added <= 2 * setup_limit:  # swaps are few, so more of them can be tried
            between = advance + extra[d, b] + line[START, d] - line[START, b]
            delay = between + extra[c, a] + line[START, c] - line[START, a]
            change = _change(line, (a, b, c, d), (delay, between, advance, added), best)
            if change < best:
                best, best_move = change, (a, b, c, d)
    return best, best_move


@subroutine
def _change(line: np.ndarray, move: Move, delays: tuple[int, int, int, int], to_beat: int) -> int:
    """The change in cost if it is below `to_beat`, and otherwise a number that is not.

    `delays` are those of the stretches that begin at the move's four places.
    """
    edges = (*move, line.shape[1] - 1)
    change = 0
    for k in range(4):
        change += least_stretch_change(line, edges[k], edges[k + 1], delays[k])
    for k in range(4):
        if change >= to_beat:
            break
        change += stretch_change(line, edges[k], edges[k + 1], delays[k])
        change -= least_stretch_change(line, edges[k], edges[k + 1], delays[k])
    return change
