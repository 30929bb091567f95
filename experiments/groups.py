"""How often subdomains are split, and called mixed, when the truth is known.

python experiments/groups.py --seeds 100 [--method paper] [SCENARIO ...]
"""

import argparse
import random
from collections import Counter
from functools import partial

import teacher
from teacher import Problem, Real, Space, Subdomain

SCENARIOS = {
    "one": {"optima": [0.7] * 4},
    "one-listed": {"optima": [0.7] * 4, "listed": 16},
    "two": {"optima": [0.15, 0.15, 0.85, 0.85]},
    "three": {"optima": [0.05, 0.05, 0.5, 0.5, 0.95, 0.95]},
}


def bowl(optimum, scale, seed):
    return optimum, scale * random.Random(seed).uniform(1, 2)


class Bowls(Problem):
    """Each subdomain's cost is a noisy bowl with its bottom at its own optimum."""

    space = Space({"x": Real(0, 1, default=0.1), "idle": Real(0, 1, default=0.9)})

    def __init__(self, optima, listed=0):
        self.optima, self.listed = optima, listed

    def subdomains(self):
        makers = [partial(bowl, optimum, 10**n) for n, optimum in enumerate(self.optima)]
        return [
            Subdomain(str(n), list(map(make, range(self.listed))) or make)
            for n, make in enumerate(makers)
        ]

    def solve(self, heuristic, instance, seed):
        optimum, size = instance
        luck = random.Random(f"{seed} {heuristic}").lognormvariate(0, 0.05)
        return size * (1 + 2 * (heuristic["x"] - optimum) ** 2) * luck


def outcome(groups, optima):
    found = {frozenset(map(int, group["subdomains"])) for group in groups.table}
    planted = {frozenset(n for n, x in enumerate(optima) if x == optimum) for optimum in optima}
    return "whole" if not found else "split as planted" if found == planted else "split otherwise"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--method", default="guided")
    arguments = parser.parse_args()
    for name in arguments.scenarios:
        problem = Bowls(**SCENARIOS[name])
        tallies = {"stored runs": Counter(), "new runs": Counter()}
        for seed in range(arguments.seeds):
            study = teacher.learn(
                problem, budget=2000, seed=seed, n_jobs=1, method=arguments.method
            )
            for tally, given in zip(tallies.values(), (None, problem), strict=True):
                groups = teacher.find_groups(study, given, n_jobs=1)
                tally.update(
                    [outcome(groups, problem.optima), *["called mixed"] * bool(groups.mixed)]
                )
        for source, tally in tallies.items():
            print(f"{name}, from {source}: {dict(tally)}", flush=True)
