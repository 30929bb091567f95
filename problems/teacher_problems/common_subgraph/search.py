"""Match the vertices one by one as a formula advises, and then climb by swaps.

Both graphs have equally many vertices. `match[u]` is the second's vertex for the first's vertex u.
"""

import numpy as np

from teacher import Program, evaluate_formula, kernel

MOST_LOOSE_SWEEPS = 200  # else there is one for each vertex
PATIENCE = 3  # sweeps over all swaps without a gain, after which the climb ends


def falling_slack(graph: np.ndarray, heat: float, rng: np.random.Generator) -> np.ndarray:
    """For `climb`: random, as in annealing, and in proportion to the spread of a swap's gain."""
    spread, sweeps = np.sqrt(len(graph) * graph.var()), min(len(graph), MOST_LOOSE_SWEEPS)
    sweeps *= heat > 0
    temperatures = np.linspace(heat * spread, 0, sweeps)
    return temperatures[:, None] * rng.exponential(size=(sweeps, len(graph)))


def construction_order(graph: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Next is a vertex with the most matched neighbours; of those, likely one of high degree."""
    return _order(
        graph, (graph.sum(axis=1) + 1) * rng.uniform(0.5, 1, len(graph)) / (len(graph) + 1)
    )


@kernel
def _order(graph: np.ndarray, urgency: np.ndarray) -> np.ndarray:
    order = np.empty(len(graph), np.int64)
    for place in range(len(graph)):
        order[place] = vertex = urgency.argmax()
        urgency[vertex] = -np.inf
        for other in range(len(graph)):
            urgency[other] += graph[vertex, other]
    return order


def neighbours_degrees(graphs: list[np.ndarray]) -> list[np.ndarray]:
    """For each graph, a row for each vertex: its neighbours' degrees, falling, and then zeros."""
    degrees = [graph.sum(axis=1, dtype=np.int16) for graph in graphs]
    width = max(map(np.max, degrees))
    return [-np.sort(graph * -own)[:, :width] for graph, own in zip(graphs, degrees, strict=True)]


@kernel
def construct(
    program: Program,
    first: np.ndarray,
    second: np.ndarray,
    near: np.ndarray,
    other_near: np.ndarray,
    match: np.ndarray,
) -> None:
    """Match the first graph's vertices in turn. Ties go by `match`, which starts as any order."""
    size = len(first)
    table, scores = np.empty((2, size)), np.empty(size)
    degrees, other_degrees = first.sum(axis=1), second.sum(axis=1)
    # A row for each vertex in the order of `match`, so that those still free are a slice.
    links, around = np.zeros_like(second), np.empty_like(other_near)
    for place in range(size):
        for column in range(near.shape[1]):
            around[place, column] = other_near[match[place], column]
    for vertex in range(size):
        count = size - vertex
        for option in range(count):
            table[0, option], table[1, option] = (
                degrees[vertex],
                other_degrees[match[vertex + option]],
            )
        matrices = (
            np.broadcast_to(first[vertex, :vertex], (count, vertex)),
            np.broadcast_to(links[vertex:, :vertex], (count, vertex)),
            np.broadcast_to(near[vertex], (count, near.shape[1])),
            np.broadcast_to(around[vertex:], (count, near.shape[1])),
        )
        evaluate_formula(program, table, count, scores, matrices)
        best = vertex + scores[:count].argmax()
        match[vertex], match[best] = match[best], match[vertex]
        for rows in (links, around):
            for column in range(rows.shape[1]):
                rows[best, column] = rows[vertex, column]
        for place in range(vertex + 1, size):
            links[place, vertex] = second[match[vertex], match[place]]


@kernel
def climb(first: np.ndarray, second: np.ndarray, match: np.ndarray, slack: np.ndarray) -> int:
    """Take every swap that loses nothing, since plateaus are wide. Returns the common edges.

    In each of the first sweeps, a swap of vertex u may lose up to `slack[sweep, u]` edges.
    """
    size = len(first)
    kept = np.zeros_like(first)  # the edges that u would have in common, were it matched to v
    for u in range(size):
        for neighbour in first[u].nonzero()[0]:
            _add(kept[u], second[match[neighbour]], 1)
    sweep, idle, change = 0, 0, np.empty(size, np.int16)
    while idle < PATIENCE:
        for u in range(size):
            least = -int(slack[sweep, u]) if sweep < len(slack) else 0
            for w in range(u):
                a, b = np.uintp(match[u]), np.uintp(match[w])
                gain = kept[u, b] + kept[w, a] - kept[u, a] - kept[w, b]
                gain += 2 * first[u, w] * second[a, b]
                if gain < least:
                    continue
                idle *= gain == 0
                match[u], match[w] = b, a
                for v in range(size):
                    change[v] = second[b, v] - second[a, v]
                for x in range(size):
                    if first[u, x] != first[w, x]:
                        _add(kept[x], change, first[u, x] - first[w, x])
        sweep, idle = sweep + 1, idle + (sweep >= len(slack))
    return sum([kept[u, match[u]] * 1 for u in range(size)]) // 2


@kernel(_nrt=False, forceinline=True)
def _add(row: np.ndarray, change: np.ndarray, factor: int) -> None:
    for v in range(len(row)):
        row[v] += factor * change[v]
