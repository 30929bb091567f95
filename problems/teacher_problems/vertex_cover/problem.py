"""Vertex cover as a problem to learn on."""

from pathlib import Path

import numpy as np

from teacher import Formula, Heuristic, Outcome, Space, Subdomain
from teacher_problems.branching import BranchAndBound, generated
from teacher_problems.vertex_cover.graph import Graph, random_graph
from teacher_problems.vertex_cover.reader import read_graph

VARIABLES = [
    "l",  # live degree: the neighbours not yet decided
    "n",  # the mean live degree of those neighbours
    "delta_l",  # l at the parent node minus l here
    "n_min",  # the least live degree of those neighbours
    "triangles",  # the edges among those neighbours
    "clique",  # the size of the vertex's clique in the bound
    "lateness",  # how late the bound made that clique: above 0, and 1 for the last
]

# Vertices and density.
LEARNING = [(100, 0.06), (80, 0.1), (70, 0.2), (75, 0.3), (85, 0.4), (100, 0.55)]
HELD_OUT = [(90, 0.08), (75, 0.15), (72, 0.25), (80, 0.35), (95, 0.5), (110, 0.6)]
LARGE = [(130, 0.06), (110, 0.15), (130, 0.3), (190, 0.5)]


class VertexCover(BranchAndBound):
    """Minimum vertex cover by branch and bound: which vertex to branch on."""

    space = Space({"priority": Formula(VARIABLES, default="l", use="choice")})
    heuristics = {
        "paper": {"priority": "1000 * l + n - delta_l"},
        # Learned with teacher 0.1.0 (commit 3365d97) by
        # teacher learn vertex-cover --seed 0
        "learned": {"priority": "l / clique"},
    }
    prices = (0, 0, 24, 3.2, 1.8, 24, 1.2, 0.8)

    def subdomains(self) -> list[Subdomain]:
        return generated(random_graph, "n{}-p{}", LEARNING, HELD_OUT, LARGE, node_limit=20_000)

    def solve(self, heuristic: Heuristic, instance: Graph, seed: int) -> Outcome:
        from teacher_problems.vertex_cover.search import search

        ranks = instance.ranks(seed)
        formula, limit = heuristic["priority"], self.limit_for(instance)
        found = search(formula.program, instance.edges, ranks, limit)
        tally, visited, neighbours, is_complete, kept_out = found
        words, reads = (instance.vertices + 63) // 64, formula.reads
        effort = self.effort(
            formula,
            tally,
            visited * words,
            tally.options * len(reads & {"clique", "lateness", "delta_l"}),
            tally.options * bool(reads & {"n", "n_min", "triangles"}),
            neighbours * bool(reads & {"n", "n_min", "triangles"}),
            neighbours * words * ("triangles" in reads),
        )
        is_covering = np.ones(instance.vertices, bool)
        is_covering[kept_out] = False
        cover = is_covering[ranks].nonzero()[0].tolist()
        return self.outcome(effort, is_complete, len(cover), cover)

    def read(self, path: Path) -> list[Graph]:
        return [read_graph(path)]
