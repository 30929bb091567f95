"""Does the README's dispatching rule hold on larger shops than the 20 and 40 jobs it learns on?

A figure is the default's total cost over the pick's, on 300 fresh instances.
"""

import argparse
from functools import partial

import numpy as np

from teacher import Formula, Problem, Space, Subdomain, learn

FRESH = range(10**6, 10**6 + 300)


def shop(jobs, seed):
    rng = np.random.default_rng(seed)
    return rng.integers(1, 10, jobs), rng.integers(1, 100, jobs), rng.integers(0, 30 * jobs, jobs)


class Dispatch(Problem):
    space = Space({"priority": Formula(["weight", "time", "due"], default="-due", use="rank")})

    def subdomains(self):
        return [
            Subdomain("small", partial(shop, 20)),
            Subdomain("medium", partial(shop, 40)),
            Subdomain("large", partial(shop, 100), role="test"),
        ]

    def solve(self, heuristic, instance, seed):
        weight, time, due = instance
        order = np.argsort(-heuristic["priority"](weight=weight, time=time, due=due))
        return weight[order] @ np.maximum(time[order].cumsum() - due[order], 0)


def total(heuristic, jobs):
    return sum(Dispatch().solve(heuristic, shop(jobs, seed), 0) for seed in FRESH)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    defaults = {jobs: total(Dispatch.space.default, jobs) for jobs in (20, 40, 100)}
    for seed in parser.parse_args().seeds:
        study = learn(Dispatch(), budget=2000, seed=seed, n_jobs=1)
        gains = (f"{jobs}: {cost / total(study.best, jobs):.2f}" for jobs, cost in defaults.items())
        print(study, f"Gain by jobs: {', '.join(gains)}\n", sep="\n", flush=True)
