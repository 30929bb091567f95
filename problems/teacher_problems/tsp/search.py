"""Depth-first branch and bound that grows a path from city 0, trying the lowest score first."""

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.branching import Tally
from teacher_problems.kernels import subroutine
from teacher_problems.tsp.bound import HOME, find_links, penalise, spanning_tree, two_nearest

LENGTH, REMAINDER, STEP, SUPPORT, TREE_DEGREE, EXITS = range(6)


@kernel
def search(
    program: Program,
    distances: np.ndarray,
    penalties: np.ndarray,
    support: np.ndarray,
    node_limit: int,
) -> tuple[Tally, int, int, bool, float, np.ndarray]:
    """The tally, the pairs of unvisited cities in all bounds and in all decisions, whether the
    search was complete, the best tour's length (or infinity), and the tour."""
    size = len(distances)
    path, best_tour = np.zeros(size, np.uintp), np.zeros(size, np.uintp)
    lengths = np.zeros(size)
    # For each depth, the children not yet tried, the next one last, and their bounds.
    children, bounds = np.empty((size, size), np.uintp), np.empty((size, size))
    waiting = np.zeros(size, np.int64)
    is_visited, exits = np.zeros(size, np.int64), np.zeros(size, np.int64)
    unvisited, links, costs = np.zeros(size, np.uintp), np.zeros(size, np.uintp), np.zeros(size)
    tree_degrees = np.zeros(size, np.int64)
    table, scores = np.zeros((len(program.uses), size)), np.zeros(size)
    prices = np.empty((size, size))
    penalise(distances, penalties, prices)
    for city in range(size):
        _count_exits(distances[city], exits, 1)

    nodes = decisions = options = bounded = decided = depth = 0
    best_length, is_complete = np.inf, False
    while nodes < node_limit:
        nodes += 1
        here = path[depth]
        left = 0
        for city in range(1, size):
            unvisited[left] = city
            left += 1 - is_visited[city]
        count, is_bounded = _branch(
            distances, penalties, prices, here, lengths[depth], best_length, exits,
            unvisited, left, costs, children[depth], bounds[depth],
        )  # fmt: skip
        bounded += is_bounded * left * left
        if count and left == 1:  # the bound on the last step is the length of the tour
            path[size - 1], count = children[depth, 0], 0
            for i in range(size):
                best_tour[i] = path[i]
            best_length = bounds[depth, 0] - _untangle(distances, best_tour)
        if count > 1:
            decisions, options, decided = decisions + 1, options + count, decided + left * left
            if program.uses[TREE_DEGREE]:
                find_links(prices, unvisited, left, costs, links)
                _count_degrees(unvisited, links, left, tree_degrees)
            for i in range(count):
                city = children[depth, i]
                table[LENGTH, i] = lengths[depth] + distances[here, city]
                table[REMAINDER, i] = bounds[depth, i] - table[LENGTH, i]
                table[STEP, i] = distances[here, city]
                table[SUPPORT, i] = support[here, city]
                table[TREE_DEGREE, i] = tree_degrees[city]
                table[EXITS, i] = exits[city]
            evaluate_formula(program, table, count, scores)
            _sort_falling(scores, children[depth], bounds[depth], count)
        waiting[depth] = count

        while True:  # back up to a child that the best tour has not ruled out since it was listed
            if waiting[depth]:
                waiting[depth] -= 1
                if _may_improve(bounds[depth, waiting[depth]], best_length):
                    break
            elif depth:
                is_visited[path[depth]] = 0
                _count_exits(distances[path[depth]], exits, 1)
                depth -= 1
            else:
                is_complete = True
                break
        if is_complete:
            break
        city = children[depth, waiting[depth]]
        lengths[depth + 1] = lengths[depth] + distances[path[depth], city]
        depth += 1
        path[depth], is_visited[city] = city, 1
        _count_exits(distances[city], exits, -1)
    return Tally(nodes, decisions, options), bounded, decided, is_complete, best_length, best_tour


@subroutine
def _branch(
    distances: np.ndarray,
    penalties: np.ndarray,
    prices: np.ndarray,
    here: int,
    length: float,
    best_length: float,
    exits: np.ndarray,
    unvisited: np.ndarray,
    left: int,
    costs: np.ndarray,
    children: np.ndarray,
    bounds: np.ndarray,
) -> tuple[int, bool]:
    """List the cities that may come next in a better tour, with their bounds.

    Return how many, and whether it took a spanning tree to tell.
    The rest of a tour spans the unvisited cities and then goes home, so one tree bounds them all.
    """
    stranded = 0  # a city with fewer than two ways in and out must be entered from here, now
    refund = 0.0
    for i in range(left):
        stranded += exits[unvisited[i]] < 2
        refund += 2 * penalties[unvisited[i]]
    if stranded > 1:
        return 0, False
    shared = length + spanning_tree(prices, unvisited, left, costs) - refund
    nearest, homeward, _, second_homeward = two_nearest(distances[HOME], penalties, unvisited, left)
    count = 0
    for i in range(left):
        city = unvisited[i]
        back = second_homeward if city == nearest and left > 1 else homeward
        bound = shared + distances[here, city] + penalties[city] + back
        if _may_improve(bound, best_length) and (not stranded or exits[city] < 2):
            children[count], bounds[count] = city, bound
            count += 1
    return count, True


@subroutine
def _untangle(distances: np.ndarray, tour: np.ndarray) -> float:
    """Reverse stretches of the tour while that shortens it (2-opt). Return the length saved."""
    size, saved, is_stale = len(tour), 0.0, True
    while is_stale:
        is_stale = False
        for start in range(1, size - 1):
            for end in range(start + 1, size):
                before, first, last = tour[start - 1], tour[start], tour[end]
                after = tour[end + 1 if end + 1 < size else 0]
                gain = distances[before, first] + distances[last, after]
                gain -= distances[before, last] + distances[first, after]
                if gain > 0:
                    saved, is_stale = saved + gain, True
                    for i in range((end - start + 1) // 2):
                        tour[start + i], tour[end - i] = tour[end - i], tour[start + i]
    return saved


@subroutine
def _may_improve(bound: float, best_length: float) -> bool:
    return bound < np.inf and bound <= best_length - 1  # lengths are whole numbers


@subroutine
def _count_exits(roads: np.ndarray, exits: np.ndarray, change: int) -> None:
    for city in range(len(roads)):
        exits[city] += change if roads[city] < np.inf else 0


@subroutine
def _count_degrees(cities: np.ndarray, links: np.ndarray, count: int, degrees: np.ndarray) -> None:
    for i in range(count):
        degrees[cities[i]] = i < count - 1
    for i in range(count - 1):
        degrees[links[i]] += 1


@subroutine
def _sort_falling(scores: np.ndarray, children: np.ndarray, bounds: np.ndarray, count: int) -> None:
    """Sort by score, then bound, then city; by insertion, as there are few."""
    for i in range(1, count):
        entry, place = (scores[i], bounds[i], children[i]), i
        while place and (scores[place - 1], bounds[place - 1], children[place - 1]) < entry:
            scores[place] = scores[place - 1]
            children[place], bounds[place] = children[place - 1], bounds[place - 1]
            place -= 1
        scores[place], bounds[place], children[place] = entry
