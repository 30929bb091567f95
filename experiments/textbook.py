"""The textbook set-up: DEAP's `gp.compile`, with the same solvers in plain Python.

The twins expand exactly the nodes that the kernels do, so they check the kernels as well as being
the yardstick for speed. Like the kernels, they skip the variables that a formula does not use.
"""

import operator
from math import inf

import numpy as np
from deap import gp

HOME = 0


def divide(a, b):
    return a / b if b != 0 else 1.0


FUNCTIONS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "min": min, "max": max,
}  # fmt: skip


def primitive_set(variables):
    primitives = gp.PrimitiveSet("score", len(variables))
    primitives.renameArguments(**{f"ARG{i}": name for i, name in enumerate(variables)})
    for function in FUNCTIONS.values():
        primitives.addPrimitive(function, 2)
    return primitives


def as_deap_tree(expression, primitives):
    """One of teacher's formulas over the default operators, as DEAP holds it."""

    def prefix(tree):
        if isinstance(tree, tuple) and tree[0] == "neg":
            return prefix(("-", 0.0, tree[1]))
        if isinstance(tree, tuple):
            return f"{FUNCTIONS[tree[0]].__name__}({', '.join(map(prefix, tree[1:]))})"
        return str(tree)

    return gp.PrimitiveTree.from_string(prefix(expression.tree), primitives)


def compiled(tree, primitives):
    """The tree as a function, and the names of the variables that it uses."""
    return gp.compile(tree, primitives), {node.value for node in tree if node.arity == 0}


def members(bits):
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def vertex_cover(score, used, graph, seed):
    """The nodes expanded and the size of the best cover. Sets of vertices are Python's integers."""
    adjacent = [0] * graph.vertices
    everyone = allowed = (1 << graph.vertices) - 1
    for first, second in graph.ranks(seed)[graph.edges].tolist():
        adjacent[first] |= 1 << second
        adjacent[second] |= 1 << first
        if first == second:
            allowed &= ~(1 << first)

    nodes, best, stack = 0, 0, [(allowed, everyone, 0)]
    while stack and nodes < graph.node_limit:
        nodes += 1
        live, parent_live, kept = stack.pop()
        live, kept, degrees = _reduce(adjacent, live, kept)
        best = max(best, kept)
        cliques = _partition(adjacent, live)
        if kept + len(cliques) > best:
            vertex = _choose(score, used, adjacent, live, parent_live, degrees, cliques)
            rest = live & ~(1 << vertex)
            stack += [(rest & ~adjacent[vertex], live, kept + 1), (rest, live, kept)]
    return nodes, graph.vertices - best


def _reduce(adjacent, live, kept):
    is_stale = True
    while is_stale:
        is_stale, degrees, bits = False, {}, live
        while bits:
            lowest = bits & -bits
            bits ^= lowest
            vertex = lowest.bit_length() - 1
            neighbours = adjacent[vertex] & live
            if (degree := neighbours.bit_count()) > 1:
                degrees[vertex] = degree
            else:
                kept += 1
                live ^= lowest | neighbours
                bits &= live
                is_stale |= degree == 1
    return live, kept, degrees


def _partition(adjacent, unplaced):
    cliques = []
    while joinable := unplaced:
        clique = []
        while joinable:
            lowest = joinable & -joinable
            unplaced ^= lowest
            clique.append(vertex := lowest.bit_length() - 1)
            joinable &= adjacent[vertex]
        cliques.append(clique)
    return cliques


def _choose(score, used, adjacent, live, parent_live, degrees, cliques):
    surveys, compares, counts = bool(used & {"n", "n_min"}), "delta_l" in used, "triangles" in used
    choice, highest = len(adjacent), -inf
    mean = least = lost = triangles = 0
    for number, clique in enumerate(cliques, start=1):
        size, lateness = len(clique), number / len(cliques)
        for vertex in clique:
            degree = degrees[vertex]
            if surveys:
                around = [degrees[other] for other in members(adjacent[vertex] & live)]
                mean, least = sum(around) / degree, min(around)
            if compares:
                lost = (adjacent[vertex] & parent_live).bit_count() - degree
            if counts:
                near = adjacent[vertex] & live
                triangles = sum((adjacent[other] & near).bit_count() for other in members(near)) / 2
            value = score(degree, mean, lost, least, triangles, size, lateness)
            if value > highest or (value == highest and vertex < choice):
                choice, highest = vertex, value
    return choice if choice < len(adjacent) else min(degrees)  # if every score was NaN


def tsp(score, used, road_map, seed):
    """The nodes expanded and the length of the best tour."""
    distances, penalties = road_map.distances.tolist(), road_map.penalties.tolist()
    support = road_map.support.tolist()
    costs = (road_map.distances + road_map.penalties + road_map.penalties[:, None]).tolist()
    neighbours = [set(np.flatnonzero(row < inf).tolist()) for row in road_map.distances]
    cities = set(range(len(distances)))

    nodes, best, stack = 0, inf, [(-inf, 0.0, [HOME])]
    while stack and nodes < road_map.node_limit:
        bound, length, path = stack.pop()
        if bound > best - 1:
            continue
        nodes += 1
        here, open_cities = path[-1], cities.difference(path)
        unvisited = sorted(open_cities)
        open_cities.add(HOME)
        exits = {city: len(neighbours[city] & open_cities) for city in unvisited}
        stranded = [city for city in unvisited if exits[city] < 2]
        if len(stranded) > 1:
            continue
        tree_length, tree = _spanning_tree(costs, unvisited)
        shared = length + tree_length - 2 * sum(penalties[city] for city in unvisited)
        homeward = sorted((distances[HOME][city] + penalties[city], city) for city in unvisited)
        children = []
        for city in stranded or unvisited:
            step = distances[here][city]
            back = homeward[city == homeward[0][1] and len(unvisited) > 1][0]
            bound = shared + step + penalties[city] + back
            if bound == inf or bound > best - 1:
                continue
            if len(unvisited) == 1:
                best = bound - _untangle(distances, [*path, city, HOME])
                break
            so_far, degree = length + step, tree.count(city) if "tree" in used else 0
            value = score(so_far, bound - so_far, step, support[here][city], degree, exits[city])
            children.append((value, bound, city, so_far))
        children.sort(reverse=True)
        stack += [(bound, so_far, [*path, city]) for _, bound, city, so_far in children]
    return nodes, best


def _spanning_tree(costs, cities):
    """Its length, and both ends of each of its roads."""
    *outside, newest = cities
    nearest, links = [inf] * len(outside), [HOME] * len(outside)
    length, ends = 0.0, []
    while outside:
        row = costs[newest]
        for i, city in enumerate(outside):
            if row[city] < nearest[i]:
                nearest[i], links[i] = row[city], newest
        i = nearest.index(min(nearest))
        length, newest = length + nearest[i], outside[i]
        ends += (newest, links[i])
        outside[i], nearest[i], links[i] = outside[-1], nearest[-1], links[-1]
        del outside[-1], nearest[-1], links[-1]
    return length, ends


def _untangle(distances, tour):
    saved, is_stale = 0.0, True
    while is_stale:
        is_stale = False
        for start in range(1, len(tour) - 2):
            for end in range(start + 1, len(tour) - 1):
                before, first, last, after = tour[start - 1], tour[start], tour[end], tour[end + 1]
                old = distances[before][first] + distances[last][after]
                new = distances[before][last] + distances[first][after]
                if new < old:
                    saved, is_stale = saved + old - new, True
                    tour[start : end + 1] = tour[end : start - 1 : -1]
    return saved
