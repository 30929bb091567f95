"""Depth-first branch and bound that decides the item with the highest score.

A node fills the knapsack greedily from its free items, for a solution and for Dantzig's bound, and
fixes each item whose other choice would cost more than the bound has to spare. The free items are
always walked by falling profit rate, so the bound holds whatever the order of branching.
"""

from typing import NamedTuple

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.branching import Tally
from teacher_problems.kernels import first_highest, subroutine

PROFIT, WEIGHT, RATE, ROOM, LEFTOVER, SLACK = range(6)
ROUNDING = 1e-14  # of the total profit: more than floats can lose in a bound

State = tuple[int, int, int]  # how many items are decided, their profit, and the room left


class Pool(NamedTuple):
    """The items by falling rate. The free ones form a ring, closed by an item past the last."""

    profits: np.ndarray
    weights: np.ndarray
    following: np.ndarray
    preceding: np.ndarray
    decided: np.ndarray  # the others, in the order that they left the ring
    is_taken: np.ndarray  # for each place in `decided`


@kernel
def search(
    program: Program, profits: np.ndarray, weights: np.ndarray, capacity: int, node_limit: int
) -> tuple[Tally, int, bool, int, np.ndarray]:
    """The tally, the free items of all nodes, whether the search was complete, the best profit,
    and a 1 for each item in it."""
    size = len(profits)
    pool = Pool(
        profits=profits,
        weights=weights,
        following=np.zeros(size + 1, np.int64),
        preceding=np.zeros(size + 1, np.int64),
        decided=np.zeros(size, np.int64),
        is_taken=np.zeros(size, np.int64),
    )
    candidates, best = np.zeros(size, np.int64), np.zeros(size, np.int64)
    table, scores = np.zeros((len(program.uses), size)), np.zeros(size)
    branchings = np.zeros(size, np.int64)  # places in `decided` whose other choice is still to try
    tolerance = 0.0
    for item in range(size + 1):
        pool.following[item] = (item + 1) % (size + 1)
        pool.preceding[pool.following[item]] = item
    for item in range(size):
        tolerance += ROUNDING * profits[item]

    nodes = decisions = options = visited = open_count = best_profit = 0
    state = (0, 0, capacity)
    while nodes < node_limit:
        nodes, visited = nodes + 1, visited + size - state[0]
        _, profit, room = state
        critical, prefix_profit, leftover, greedy_profit = _fill(pool, room)
        if profit + greedy_profit > best_profit:
            best_profit = profit + greedy_profit
            _record(pool, state[0], room, best)
        count = 0
        if critical < size:
            rate = profits[critical] / weights[critical]
            slack = profit + prefix_profit - (best_profit + 1) + leftover * rate
            if slack + tolerance >= 0:
                state, count = _fix(pool, state, critical, rate, slack + tolerance, candidates)
        if count:
            decisions, options = decisions + 1, options + count
            for i in range(count):
                table[PROFIT, i], table[WEIGHT, i] = profits[candidates[i]], weights[candidates[i]]
                table[RATE, i], table[ROOM, i] = rate, state[2]
                table[LEFTOVER, i], table[SLACK, i] = leftover, slack
            evaluate_formula(program, table, count, scores)
            item = candidates[first_highest(scores, count)]
            branchings[open_count] = state[0]
            open_count += 1
            state = _decide(pool, state, item, item < critical)
        elif open_count:
            open_count -= 1
            place = branchings[open_count]
            state = _undo(pool, state, place)
            state = _decide(pool, state, pool.decided[place], not pool.is_taken[place])
        else:
            return Tally(nodes, decisions, options), visited, True, best_profit, best
    return Tally(nodes, decisions, options), visited, False, best_profit, best


@subroutine
def _fill(pool: Pool, room: int) -> tuple[int, int, int, int]:
    """Pack greedily. Return the critical item, the profit and room before it, and the last profit.

    The critical item is the first that would fit on its own, but not after those before it.
    """
    end = len(pool.profits)
    critical, prefix_profit, leftover = end, 0, 0
    profit, free_room, item = 0, room, pool.following[end]
    while item != end:
        if pool.weights[item] <= free_room:
            profit, free_room = profit + pool.profits[item], free_room - pool.weights[item]
        elif critical == end and pool.weights[item] <= room:
            critical, prefix_profit, leftover = item, profit, free_room
        item = pool.following[item]
    return critical, prefix_profit, leftover, profit


@subroutine
def _record(pool: Pool, decided_count: int, room: int, best: np.ndarray) -> None:
    """Write out the packing that `_fill` made."""
    for place in range(decided_count):
        best[pool.decided[place]] = pool.is_taken[place]
    item = pool.following[len(best)]
    while item != len(best):
        best[item] = pool.weights[item] <= room
        room -= best[item] * pool.weights[item]
        item = pool.following[item]


@subroutine
def _fix(
    pool: Pool, state: State, critical: int, rate: float, slack: float, candidates: np.ndarray
) -> tuple[State, int]:
    """Decide the items that have only one choice in a better packing, and list the rest."""
    end, count = len(pool.profits), 0
    item = pool.following[end]
    while item != end:
        # Items are taken only before the critical one, where all fit together: candidates fit.
        if pool.weights[item] > state[2]:
            state = _decide(pool, state, item, False)
        elif abs(pool.profits[item] - rate * pool.weights[item]) > slack:
            state = _decide(pool, state, item, item < critical)
        else:
            candidates[count] = item
            count += 1
        item = pool.following[item]
    return state, count


@subroutine
def _decide(pool: Pool, state: State, item: int, is_taken: bool) -> State:
    place, profit, room = state
    pool.following[pool.preceding[item]] = pool.following[item]
    pool.preceding[pool.following[item]] = pool.preceding[item]
    pool.decided[place], pool.is_taken[place] = item, is_taken
    return place + 1, profit + is_taken * pool.profits[item], room - is_taken * pool.weights[item]


@subroutine
def _undo(pool: Pool, state: State, first_place: int) -> State:
    """Free the items decided since `first_place`. Each still points at its old neighbours."""
    decided_count, profit, room = state
    for place in range(decided_count - 1, first_place - 1, -1):
        item = pool.decided[place]
        pool.following[pool.preceding[item]] = pool.preceding[pool.following[item]] = item
        profit -= pool.is_taken[place] * pool.profits[item]
        room += pool.is_taken[place] * pool.weights[item]
    return first_place, profit, room
