"""The four usual families of integer programs for learning to branch, as text in LP format."""

from collections.abc import Iterable

import numpy as np


def set_cover(rows: int, columns: int, seed: int) -> str:
    """After Balas and Ho: 5% of the entries are 1, and costs are from 1 to 100."""
    rng = np.random.default_rng(seed)
    covers = rng.random((rows, columns)) < 0.05
    for row in covers:  # no row may be impossible, or leave no choice
        row[rng.choice(columns, 2, replace=False)] = True
    constraints = [f"{_sum(np.flatnonzero(row))} >= 1" for row in covers]
    return _program("Minimize", rng.integers(1, 101, columns), constraints, columns)


def auction(items: int, bids: int, seed: int) -> str:
    """Each bidder makes up to five bids on related items, and may win one of them.

    A simpler relative of the "arbitrary" scheme of Leyton-Brown, Pearson and Shoham.
    """
    rng = np.random.default_rng(seed)
    worth, affinity = rng.uniform(1, 100, items), rng.random((items, items))
    prices: list[float] = []
    groups: list[list[int]] = [[] for _ in range(items)]  # bids of which at most one can win
    while len(prices) < bids:
        interest = rng.random(items)
        own_worth = np.maximum(worth + 100 * (interest - 0.5), 1)
        size = min(1 + rng.geometric(0.35), items)
        own_bids = range(len(prices), min(len(prices) + 5, bids))
        favourite = rng.choice(items, p=interest / interest.sum())
        for bid in own_bids:
            appeal = interest * affinity[favourite]
            bundle = rng.choice(items, size, replace=False, p=appeal / appeal.sum())
            prices.append(own_worth[bundle].sum() + size**1.2)
            for item in bundle:
                groups[item].append(bid)
        groups.append(list(own_bids))
    constraints = [f"{_sum(group)} <= 1" for group in groups if len(group) > 1]
    return _program("Maximize", prices, constraints, bids)


def facility_location(customers: int, facilities: int, seed: int) -> str:
    """After Cornuéjols, Sridharan and Thizy, with capacity for five times the demand.

    The first variables open the facilities. The rest are each customer's shares among them.
    """
    rng = np.random.default_rng(seed)
    distance = np.linalg.norm(rng.random((customers, 1, 2)) - rng.random((facilities, 2)), axis=2)
    demand, capacity = rng.integers(5, 36, customers), rng.integers(10, 161, facilities)
    opening = rng.integers(100, 111, facilities) * capacity**0.5 + rng.integers(0, 91, facilities)
    capacity = np.ceil(capacity * 5 * demand.sum() / capacity.sum())
    shares = facilities + np.arange(customers * facilities).reshape(customers, facilities)
    constraints = [f"{_sum(row)} >= 1" for row in shares]
    constraints.append(f"{_weighted(capacity, range(facilities))} >= {demand.sum()}")
    for facility, column in enumerate(shares.T):
        constraints.append(f"{_weighted([*demand, -capacity[facility]], [*column, facility])} <= 0")
        constraints += [f"x{share} - x{facility} <= 0" for share in column]
    costs = [*opening.round(), *(10 * distance * demand[:, None]).ravel()]
    return _program("Minimize", costs, constraints, facilities)


def independent_set(vertices: int, degree: int, seed: int) -> str:
    """In a Barabási-Albert graph, where each new vertex joins `degree` earlier ones.

    A vertex's new edges are covered by cliques, which gives a tighter LP than a row for each edge.
    """
    rng = np.random.default_rng(seed)
    degrees = np.zeros(vertices)
    degrees[:degree] = 1
    earlier: list[set[int]] = [set() for _ in range(vertices)]
    constraints = []
    for vertex in range(degree, vertices):
        chosen = np.sort(rng.choice(vertices, degree, replace=False, p=degrees / degrees.sum()))
        degrees[chosen] += 1
        degrees[vertex] = degree
        earlier[vertex] = set(chosen)
        cliques: list[set[int]] = []
        for neighbour in chosen:
            if clique := next((c for c in cliques if c <= earlier[neighbour]), None):
                clique.add(neighbour)
            else:
                cliques.append({neighbour})
        constraints += [f"{_sum(sorted([*clique, vertex]))} <= 1" for clique in cliques]
    return _program("Maximize", [1] * vertices, constraints, vertices)


def _program(sense: str, costs: Iterable[float], constraints: list[str], binaries: int) -> str:
    """In LP format. The first variables are binary, and the others are at least 0."""
    objective = (f"{cost:+.8g} x{number}" for number, cost in enumerate(costs))
    rows = (f"c{number}: {constraint}" for number, constraint in enumerate(constraints))
    names = (f"x{number}" for number in range(binaries))
    return "\n".join([sense, *objective, "Subject To", *rows, "Binary", *names, "End\n"])


def _sum(variables: Iterable[int]) -> str:
    return " + ".join(f"x{number}" for number in variables)


def _weighted(weights: Iterable[float], variables: Iterable[int]) -> str:
    return " ".join(f"{w:+.8g} x{number}" for w, number in zip(weights, variables, strict=True))
