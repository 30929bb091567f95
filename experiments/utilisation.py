"""How busy a cluster's workers are: a study's real batches, on simulated workers and run times.

python experiments/utilisation.py [BUDGET]
"""

import heapq
import sys
from collections import Counter

import numpy as np

from large_study import Nothing
from teacher import learn

WORKERS = (64, 512)
WIDTHS_A_WORKER = (0, 4, 16)
REPEATS = 10
CUTOFF = 30  # a run's timeout, in median run times
RUN_TIMES = {
    "log-normal, sigma 1": lambda rng, count: rng.lognormal(0, 1, count),
    "Pareto, index 1.5": lambda rng, count: (1 + rng.pareto(1.5, count)) / 2 ** (1 / 1.5),
}


def batch_sizes(budget, width):
    study = learn(Nothing(), budget=budget, width=width, n_jobs=1)
    return list(Counter(run.batch for run in study.runs).values())


def utilisation(sizes, workers, draw):
    """Each run goes to the first free worker, and each batch waits for all of the one before."""
    rng, busy, elapsed = np.random.default_rng(0), 0.0, 0.0
    for size in sizes * REPEATS:
        seconds, free_at = np.minimum(draw(rng, size), CUTOFF), [0.0] * workers
        for each in seconds.tolist():
            heapq.heapreplace(free_at, free_at[0] + each)
        busy, elapsed = busy + seconds.sum(), elapsed + max(free_at)
    return busy / (elapsed * workers)


def main(budget=50_000):
    print("| workers | width | batches |", " | ".join(RUN_TIMES), "|")
    print("|---:" * (3 + len(RUN_TIMES)) + "|")
    sizes = {}
    for workers in WORKERS:
        for width in (max(1, each * workers) for each in WIDTHS_A_WORKER):
            if width not in sizes:
                sizes[width] = batch_sizes(budget, width)
            shares = (f"{utilisation(sizes[width], workers, d):.0%}" for d in RUN_TIMES.values())
            print(f"| {workers} | {width} | {len(sizes[width])} |", " | ".join(shares), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
