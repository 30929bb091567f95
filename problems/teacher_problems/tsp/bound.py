"""Held and Karp's bound: spanning trees under penalties that push every degree towards two."""

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine

HOME = 0
GRID = 64.0  # penalties are multiples of 1/64, so sums of penalised whole distances are exact


@subroutine
def spanning_tree(
    distances: np.ndarray,
    penalties: np.ndarray,
    cities: np.ndarray,
    count: int,
    links: np.ndarray,
    costs: np.ndarray,
) -> float:
    """The least penalised length of a tree on `cities[:count]`, by Prim's method; infinite if none.

    Reorders those cities, and joins each but the last to `links[i]` at the cost `costs[i]`.
    """
    for i in range(count):
        costs[i] = np.inf
    total = 0.0
    for outside in range(count - 1, 0, -1):
        newest = cities[outside]
        roads, penalty = distances[newest], penalties[newest]
        nearest, least = 0, np.inf
        for i in range(outside):
            cost = roads[cities[i]] + penalties[cities[i]] + penalty
            is_closer = cost < costs[i]
            links[i] = newest if is_closer else links[i]
            costs[i] = cost = cost if is_closer else costs[i]
            if cost < least:
                nearest, least = i, cost
        last = outside - 1
        cities[nearest], cities[last] = cities[last], cities[nearest]
        links[nearest], links[last] = links[last], links[nearest]
        costs[nearest], costs[last] = costs[last], costs[nearest]
        total += least
    return total


@subroutine
def two_nearest(
    roads: np.ndarray, penalties: np.ndarray, cities: np.ndarray, count: int
) -> tuple[int, float, int, float]:
    """The two of `cities[:count]` with the least road plus penalty, each followed by that sum."""
    first, first_cost, second, second_cost = cities[0], np.inf, cities[0], np.inf
    for i in range(count):
        city, cost = cities[i], roads[cities[i]] + penalties[cities[i]]
        if cost < first_cost:
            first, first_cost, second, second_cost = city, cost, first, first_cost
        elif cost < second_cost:
            second, second_cost = city, cost
    return first, first_cost, second, second_cost


@kernel
def ascend(distances: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """The best penalties found by subgradient steps, and each road's support."""
    size = len(distances)
    cities, links = np.zeros(size, np.uintp), np.zeros(size, np.uintp)
    penalties, best_penalties, costs = np.zeros(size), np.zeros(size), np.zeros(size)
    excess, direction = np.zeros(size), np.zeros(size)
    support = np.zeros((size, size))
    best_bound, step, counted = -np.inf, 0.0, rounds // 2
    for round_ in range(rounds):
        for i in range(size - 1):
            cities[i] = i + 1
        bound = spanning_tree(distances, penalties, cities, size - 1, links, costs)
        first, there, second, back = two_nearest(distances[HOME], penalties, cities, size - 1)
        bound += there + back
        if bound == np.inf:
            break
        if round_ == 0:
            step = 0.2 * abs(bound) / size
        # With its two roads from home, the tree is a 1-tree: a road in each place of the arrays.
        cities[size - 2], links[size - 2] = HOME, first
        cities[size - 1], links[size - 1] = HOME, second
        for city in range(size):
            bound -= 2 * penalties[city]
            excess[city] = -2
        for i in range(size):
            for end, other in ((cities[i], links[i]), (links[i], cities[i])):
                excess[end] += 1
                support[end, other] += (round_ >= rounds - counted) / counted
        for city in range(size):
            if bound > best_bound:
                best_penalties[city] = penalties[city]
            direction[city] = 0.6 * excess[city] + 0.4 * direction[city]  # damps zigzags
            penalties[city] += np.rint(GRID * step * direction[city]) / GRID
        best_bound = max(best_bound, bound)
        step *= 0.01 ** (1 / rounds)
    return best_penalties, support
