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

SAMPLING = {
    "hill-climbing": Tardiness(search="hill-climbing", best_of=14),
    "vbss": Tardiness(search="dynasearch", best_of=30),
    "iterated-dynasearch": Tardiness(search="iterated-dynasearch", moves="swap", kicks=110),
}
PLAIN = Tardiness(sampler="greedy", search="none")
RULES = [PLAIN.space.heuristic(changes) for changes in PLAIN.heuristics.values()]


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
    objective = "value"

    def subdomains(self):
        return PLAIN.subdomains()

    def read(self, path):
        return PLAIN.read(path)

    def solve(self, heuristic, instance, seed):
        algorithm = heuristic["algorithm"]
        if problem := SAMPLING.get(algorithm):
            return problem.solve(problem.space.default, instance, seed)
        orders = (np.array(PLAIN.solve(rule, instance, seed).solution) for rule in RULES)
        start = min(orders, key=lambda order: metaheuristics.cost_of(instance, order))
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
