"""PyVRP as fast as possible, and at most 0.3% dearer. Each pick is checked on fresh cases."""

import argparse

import numpy as np

from fronts import Routing
from teacher import learn


class Quicker(Routing):
    objective, at_most = "cpu_time", {"cost": 1.003}


def means(problem, heuristic, cases):
    runs = [problem.solve(heuristic, case, case) for case in range(cases)]
    return np.mean([(run["cpu_time"], run["cost"]) for run in runs], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=200)
    options, problem = parser.parse_args(), Quicker()
    usual = means(problem, problem.space.default, options.cases)
    for seed in range(options.seeds):
        study = learn(problem, budget=options.budget, seed=seed, n_jobs=1)
        time, cost = means(problem, study.pick, options.cases) / usual
        print(f"{study.verdict}: time {time:.2f}, cost {cost - 1:+.2%}, {study.pick}", flush=True)


if __name__ == "__main__":
    main()
