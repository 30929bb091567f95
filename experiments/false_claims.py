"""How often parameters that do nothing are called "better"."""

import argparse
import random
import time
from collections import Counter

import numpy as np
from scipy.optimize import linprog

from teacher import Candidate, Method, Problem, Real, Space, Subdomain, learn


class MadeUp(Problem):
    """Skewed noise, and a second run on an instance that finds a warm cache."""

    space = Space({name: Real(0, 1, default=0.5) for name in "xy"})
    noise, min_gain = "timed", 0

    def __init__(self):
        self.seen = set()

    def subdomains(self):
        return [Subdomain(name, lambda seed: seed) for name in "ab"]

    def solve(self, heuristic, instance, seed):
        is_warm = instance in self.seen
        self.seen.add(instance)
        return (1 - 0.1 * is_warm) * random.Random(f"{seed} {heuristic}").lognormvariate(0, 0.5)


class Highs(MadeUp):
    """HiGHS, through scipy, on a real clock. The parameters never reach it."""

    min_gain = None

    def solve(self, heuristic, instance, seed):
        rng = np.random.default_rng(instance)
        problem = -rng.random(20), rng.random((10, 20)), np.ones(10)
        started = time.perf_counter()
        linprog(*problem)
        return time.perf_counter() - started


class Daring(Method):
    """Always picks something new, so that every study is put to the test."""

    def step(self, view, state, runs, rng):
        state.pick = view.enter(Candidate(view.space.heuristic({"x": 0.9}), "daring"))
        state.pool = [0, state.pick]
        return [], state


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solver", choices=["MadeUp", "Highs"])
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--budget", type=int, default=120)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--daring", action="store_true", help="skip the search")
    options, verdicts = parser.parse_args(), Counter()
    for seed in range(options.studies):
        method = Daring() if options.daring else "guided"
        settings = {"budget": options.budget, "n_jobs": options.jobs, "method": method}
        study = learn(globals()[options.solver](), seed=seed, **settings)
        verdicts[study.verdict if study.pick != study.baseline else "the baseline"] += 1
    print(vars(options), dict(verdicts))


if __name__ == "__main__":
    main()
