"""Learned matching rules against scipy's quadratic_assignment with restarts, in half its time."""

import argparse
import time

import numpy as np
from scipy.optimize import quadratic_assignment

from teacher import learn
from teacher_problems.common_subgraph import CommonSubgraph, planted_pair

PROBLEM = CommonSubgraph()
SOLVING = PROBLEM.for_solving()
FRESH = 2**40  # instance seeds from here on are past any that a study draws
KINDS = [(n, p, noise) for n in (50, 100, 200) for p in (0.1, 0.3) for noise in (0.1, 0.3)]
RESTARTS = 10


def by_scipy(pair):
    """The most edges, from the barycentre and then from random starts, and the CPU seconds."""
    first, second = (graph.astype(float) for graph in pair)
    start, options = time.process_time(), {"maximize": True, "rng": np.random.default_rng(0)}
    found = [
        quadratic_assignment(first, second, options=options | {"P0": begin}).fun / 2
        for begin in ["barycenter"] + ["randomized"] * (RESTARTS - 1)
    ]
    return max(found), time.process_time() - start


def by_restarts(heuristic, pair, seconds):
    """A restart counts only if it ends in time."""
    end, found = time.process_time() + seconds, [0]
    while True:
        edges = SOLVING.solve(heuristic, pair, len(found)).value["value"]
        if time.process_time() > end:
            return max(found)
        found.append(edges)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--pairs", type=int, default=2, help="of each kind")
    options = parser.parse_args()
    rules = {"baseline": PROBLEM.space.default}
    for seed in range(options.seeds):
        start = time.process_time()
        study = learn(PROBLEM, seed=seed, n_jobs=1, path=f"runs/common-subgraph/{seed}")
        rules[f"seed {seed}"] = study.best
        print(f"seed {seed}, {time.process_time() - start:.0f} CPU s: {study.best.plain()}")
    by_restarts(PROBLEM.space.default, planted_pair(9, 0.5, 0, 0), 0)  # loads the kernels
    print("Edges over scipy's, and the pairs with at least as many, for", *rules, sep="; ")
    everything = []
    for kind in KINDS:
        ratios = []
        for number in range(options.pairs):
            pair = planted_pair(*kind, FRESH + number)
            edges, seconds = by_scipy(pair)
            ratios.append([by_restarts(rule, pair, seconds / 2) / edges for rule in rules.values()])
        everything += ratios
        print(
            kind, np.mean(ratios, axis=0).round(3), (np.array(ratios) >= 1).sum(axis=0), flush=True
        )
    print("all", np.mean(everything, axis=0).round(3), (np.array(everything) >= 1).sum(axis=0))


if __name__ == "__main__":
    main()
