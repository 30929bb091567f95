"""A multistart whose arms are whole algorithms for weighted tardiness.

    teacher multistart experiments/whole_algorithms.py wt100.txt --restarts 60

Nothing here is special to multistart: a categorical gene chooses the algorithm, and each named
heuristic is an arm. The efforts are set so that a restart of any arm takes about as long.
"""

import numpy as np

import metaheuristics
from metaheuristics import CROSSOVERS
from teacher import Categorical, Outcome, Problem, Real, Space
from teacher_problems.choosing import seed_choices
from teacher_problems.tardiness import Tardiness

SAMPLING = {  # a problem, and how many of its restarts make one here
    "hill-climbing": (Tardiness(search="hill-climbing"), 35),
    "vbss": (Tardiness(search="dynasearch"), 70),
    "iterated-dynasearch": (Tardiness(search="iterated-dynasearch", moves="swap", kicks=300), 1),
}
PLAIN = Tardiness(sampler="greedy", search="none")
RULES = [PLAIN.space.heuristic(PLAIN.heuristics[name]) for name in ("R&M", "COVERT", "WSPT", "EDD")]


def best_of(problem, rules, jobs, seeds):
    """The least cost and its order."""
    orders = [np.array(problem.solve(r, jobs, seed).solution) for r in rules for seed in seeds]
    costs = [metaheuristics.cost_of(jobs, order) for order in orders]
    return min(costs), orders[np.argmin(costs)]


class WholeAlgorithms(Problem):
    space = Space(
        {
            "algorithm": Categorical(["genetic", "annealing", "tabu", *SAMPLING], default="vbss"),
            "crossover": Categorical(CROSSOVERS, default="uniform"),
            "mutation": Real(0, 1, default=0.9),
            "heat": Real(0.001, 10, log=True, default=0.3),
        },
        conditions={
            "crossover": "algorithm == 'genetic'",
            "mutation": "algorithm == 'genetic'",
            "heat": "algorithm == 'annealing'",
        },
    )
    heuristics = {
        **{f"genetic-{name}": {"algorithm": "genetic", "crossover": name} for name in CROSSOVERS},
        **{name: {"algorithm": name} for name in ("annealing", "tabu", *SAMPLING)},
    }

    def subdomains(self):
        return PLAIN.subdomains()

    def read(self, path):
        return PLAIN.read(path)

    def solve(self, heuristic, instance, seed):
        algorithm = heuristic["algorithm"]
        if algorithm in SAMPLING:
            problem, count = SAMPLING[algorithm]
            seeds = np.random.default_rng(seed).integers(2**31, size=count).tolist()
            return Outcome(*best_of(problem, [problem.space.default], instance, seeds))
        _, start = best_of(PLAIN, RULES, instance, [seed])
        seed_choices(seed)
        if algorithm == "genetic":
            crossover = CROSSOVERS.index(heuristic["crossover"])
            found = metaheuristics.genetic(
                instance, start, crossover, heuristic["mutation"], 15_000
            )
        elif algorithm == "annealing":
            found = metaheuristics.annealing(instance, start, heuristic["heat"], 100_000)
        else:
            found = metaheuristics.tabu(instance, start, 400)
        return Outcome(*found)
