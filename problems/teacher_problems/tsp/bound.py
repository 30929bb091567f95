"""Held and Karp's bound: spanning trees under penalties that push every degree towards two."""

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine

HOME = 0
GRID = 64.0  # penalties are multiples of 1/64, so sums of penalised whole distances are exact


@subroutine
def penalise(distances: np.ndarray, penalties: np.ndarray, prices: np.ndarray) -> None:
    """A road's price is its length plus the penalties of its two ends."""
    for city in range(len(distances)):
        penalty = penalties[city]
        for other in range(len(distances)):
            prices[city, other] = distances[city, other] + penalties[other] + penalty


@subroutine
def spanning_tree(prices: np.ndarray, cities: np.ndarray, count: int, costs: np.ndarray) -> float:
    """The least price of a tree on `cities[:count]`, by Prim's method; infinite if there is none.

    Reorders those cities, so that each but the last joins a later one at the price `costs[i]`.
    Most of a search is spent here. Noting the links and the nearest city on the way would put
    branches that cannot be predicted into the inner loop, and triple its time.
    """
    for i in range(count):
        costs[i] = np.inf
    total = 0.0
    for outside in range(count - 1, 0, -1):
        last = np.uintp(outside - 1)  # unsigned, as numba checks any other index for a sign
        newest, least = cities[outside], np.inf
        for i in range(np.uintp(outside)):
            price, known = prices[newest, cities[i]], costs[i]
            costs[i] = cost = price if price < known else known
            least = cost if cost < least else least
        nearest = np.uintp(0)
        while costs[nearest] != least:
            nearest += np.uintp(1)
        cities[nearest], cities[last] = cities[last], cities[nearest]
        costs[nearest], costs[last] = costs[last], costs[nearest]
        total += least
    return total


@subroutine
def find_links(
    prices: np.ndarray, cities: np.ndarray, count: int, costs: np.ndarray, links: np.ndarray
) -> None:
    """After `spanning_tree`, the city that each but the last joins: of equals, the first in it."""
    for i in range(count - 1):
        city, cost, link = cities[i], costs[i], cities[i]
        for later in range(np.uintp(i + 1), np.uintp(count)):
            link = cities[later] if prices[city, cities[later]] == cost else link
        links[i] = link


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
    support, prices = np.zeros((size, size)), np.empty((size, size))
    best_bound, step, counted = -np.inf, 0.0, rounds // 2
    for round_ in range(rounds):
        for i in range(size - 1):
            cities[i] = i + 1
        penalise(distances, penalties, prices)
        bound = spanning_tree(prices, cities, size - 1, costs)
        find_links(prices, cities, size - 1, costs, links)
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
