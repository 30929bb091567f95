"""The CPU time of Pwin for 1,000 heuristics in 100 subdomains, on 30 cases of each."""

import time

import numpy as np
from scipy.special import ndtr

from teacher.stats import paired_pwin, pwin

SUBDOMAINS, HEURISTICS, CASES = 100, 1000, 30


def main():
    rng = np.random.default_rng(0)
    costs = rng.normal(rng.normal(0, 0.3, (HEURISTICS, 1)), 1, (SUBDOMAINS, HEURISTICS, CASES))
    gappy = np.where(rng.random(costs.shape) < 0.1, np.nan, costs)
    moments = costs.mean(axis=2).T, costs.std(axis=2, ddof=1).T, CASES
    pairs = rng.normal(0, 2, HEURISTICS * (HEURISTICS - 1) // 2)
    jobs = {
        "paired": lambda: list(map(paired_pwin, costs)),
        "paired, a tenth of the runs missing": lambda: list(map(paired_pwin, gappy)),
        "Eq. 2": lambda: pwin(*moments, maximize=False),
        "scipy's normal distribution alone": lambda: [ndtr(pairs).sum() for _ in costs],
    }
    for label, job in jobs.items():
        start = time.process_time()
        job()
        print(f"{label}: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
