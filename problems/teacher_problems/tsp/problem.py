"""The travelling salesman as a problem to learn on."""

from pathlib import Path

import numpy as np

from teacher import Formula, Heuristic, Outcome, Space, Subdomain
from teacher_problems.branching import BranchAndBound, generated
from teacher_problems.tsp.reader import read_tsplib
from teacher_problems.tsp.roads import RoadMap, random_map

VARIABLES = [
    "c",  # the length of the partial tour, with the step to this city
    "m",  # the least length to complete it, by the solver's bound
    "d",  # the length of that step
    "support",  # the share of the root's 1-trees that held that step, from 0 to 1
    "tree",  # the city's degree in the spanning tree of the unvisited cities
    "exits",  # its roads to unvisited cities and to home
]

# Layout, cities and density.
LEARNING = [
    ("uniform", 28, 0.1), ("normal", 24, 0.2), ("uniform", 23, 0.3),
    ("normal", 23, 0.5), ("uniform", 25, 0.8), ("normal", 27, 1.0),
]  # fmt: skip
HELD_OUT = [
    ("normal", 28, 0.1), ("uniform", 24, 0.2), ("normal", 23, 0.3),
    ("uniform", 23, 0.5), ("normal", 25, 0.8), ("uniform", 27, 1.0),
]  # fmt: skip
LARGE = [("uniform", 40, 0.1), ("normal", 32, 0.2), ("uniform", 35, 0.5), ("normal", 40, 1.0)]


class TravellingSalesman(BranchAndBound):
    """The shortest tour by branch and bound: which city to try next."""

    space = Space({"cost": Formula(VARIABLES, default="c", use="rank")})
    heuristics = {
        "paper": {"cost": "m * c"},
        "least-bound": {"cost": "c + m"},
        # Learned with teacher 0.1.0 (commit 3365d97) by
        # teacher learn tsp --seed 0
        "learned": {"cost": "exits * tree - 12 * support"},
    }
    start_from = ("least-bound",)  # the baseline ignores the bound, and is easily beaten
    noise = "none"
    prices = (180, 10, 27, 1.0, 0.6)

    def subdomains(self) -> list[Subdomain]:
        return generated(random_map, "{}-n{}-p{}", LEARNING, HELD_OUT, LARGE, node_limit=200_000)

    def solve(self, heuristic: Heuristic, instance: RoadMap, seed: int) -> Outcome:
        from teacher_problems.tsp.search import search

        formula = heuristic["cost"]
        tally, bounded, decided, is_complete, length, tour = search(
            formula.program,
            instance.distances,
            instance.penalties,
            instance.support,
            self.limit_for(instance),
        )
        trees = decided * ("tree" in formula.reads)
        effort = self.effort(formula, tally, bounded, trees)
        if length == np.inf:
            return self.outcome(effort, is_complete, None, None)
        return self.outcome(effort, is_complete, int(length), tour.tolist())

    def read(self, path: Path) -> list[RoadMap]:
        return [read_tsplib(path)]
