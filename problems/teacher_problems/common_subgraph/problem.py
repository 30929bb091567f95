"""The largest common edge subgraph as a problem to learn on."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from teacher import Formula, Heuristic, InputError, Outcome, Problem, Space, Subdomain
from teacher_problems.common_subgraph.pairs import MAX_VERTICES, Pair, planted_pair
from teacher_problems.vertex_cover.reader import read_graph

# Of the first graph's vertex whose turn it is, and of a free vertex of the second.
VARIABLES = ("degree", "other_degree")
MATRICES = (
    "links",  # its row of the adjacency matrix, with a column for each pair matched so far
    "other_links",
    "near",  # its neighbours' degrees, falling, and then zeros
    "other_near",
)
OPERATORS = ("+", "-", "*", "/", "min", "max", "abs", "sqrt")

# Vertices, density and noise.
LEARNING = [(40, 0.15, 0.1), (40, 0.3, 0.05), (60, 0.2, 0.1), (80, 0.08, 0.05), (80, 0.3, 0.03)]
HELD_OUT = [(60, 0.5, 0.1), (150, 0.05, 0.1)]


@dataclass(kw_only=True, eq=False)
class CommonSubgraph(Problem):
    """The largest common edge subgraph of two graphs: which vertex to match with which.

    Parameters
    ----------
    other
        A graph file. Each file that is read gives a pair: its own graph, and this one.
    heat
        How far the climb's first sweeps may go downhill. By default not at all, which shows what
        a formula is worth, and 0.1 after `for_solving()`.
    """

    other: str = ""
    heat: float | None = None

    space = Space(
        {
            "affinity": Formula(
                VARIABLES,
                matrices=MATRICES,
                default="row_sum(links * other_links)",
                operators=OPERATORS,
                use="choice",
            ),
        }
    )
    objective = "value"
    maximize = True
    budget = 6000
    heuristics = {
        # Learned with teacher 0.2.0 by `teacher learn common-subgraph --seed 0`.
        "learned": {
            "affinity": "row_mean(min(near, other_near) - 0.24 * (other_near"
            " * (1.2 * row_least(links) + 1 - 0.025 * row_sum(links * other_links))))"
        },
    }

    def __post_init__(self) -> None:
        if not (self.heat is None or (isinstance(self.heat, int | float) and 0 <= self.heat <= 1)):
            raise InputError(f"heat must be a number from 0 to 1, not {self.heat!r}")

    def for_solving(self) -> Self:
        return replace(self, heat=0.1) if self.heat is None else self

    def subdomains(self) -> list[Subdomain]:
        return [
            Subdomain("n{}-p{}-noise{}".format(*kind), partial(planted_pair, *kind), role=role)
            for role, kinds in (("learn", LEARNING), ("test", HELD_OUT))
            for kind in kinds
        ]

    def solve(self, heuristic: Heuristic, instance: Pair, seed: int) -> Outcome:
        """The solution gives, for each vertex of the first graph, the second's, or else None."""
        from teacher_problems.common_subgraph import search

        (first, second), rng = instance.padded(), np.random.default_rng(seed)
        order, match = search.construction_order(first, rng), rng.permutation(len(first))
        first = first.take(order, axis=0).take(order, axis=1)
        near = search.neighbours_degrees([first, second])
        search.construct(heuristic["affinity"].program, first, second, *near, match)
        slack = search.falling_slack(first, self.heat or 0.0, rng)
        edges = int(search.climb(first, second, match, slack))
        partners = match[order.argsort()][: len(instance.first)].tolist()
        solution = [vertex if vertex < len(instance.second) else None for vertex in partners]
        is_optimal = 2 * edges == min(first.sum(), second.sum())
        return Outcome({"value": edges, "optimal": int(is_optimal)}, solution)

    def read(self, path: Path) -> list[Pair]:
        if not self.other:
            raise InputError(f"{path} holds one graph; name the second with --option other=FILE")
        return [Pair(_adjacency(path), _adjacency(Path(str(self.other))))]


def _adjacency(path: Path) -> np.ndarray:
    graph = read_graph(path)
    if graph.vertices > MAX_VERTICES:
        raise InputError(f"{path} has more than the limit of {MAX_VERTICES:,} vertices")
    matrix = np.zeros((graph.vertices, graph.vertices), bool)
    matrix[tuple(graph.edges.T)] = True
    return np.triu(matrix, 1) | np.triu(matrix, 1).T
