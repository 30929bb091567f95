"""What each of the test generator's parameters does alone, at the two ends of its range.

Prints the change in coverage from the baseline, in points, as a mean over the learning circuits.
"""

import argparse

import numpy as np
from iscas89 import LEARN, Iscas89, add_options
from scipy import stats

from teacher import evaluate


def by_seed(runs, heuristic):
    """The mean coverage of the circuits, for each of their seeds in turn."""
    values = [run["measure.coverage"] for run in runs if run["heuristic"] == heuristic]
    return np.reshape(values, (len(LEARN), -1)).mean(axis=0)


def change(runs, heuristic):
    points = by_seed(runs, heuristic) - by_seed(runs, "baseline")
    margin = stats.t.ppf(0.975, len(points) - 1) * stats.sem(points)
    return f"{points.mean():+.2f} ± {margin:.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", choices=Iscas89.space, help="one parameter")
    arguments = parser.parse_args()
    problem = Iscas89(arguments.data, LEARN)
    ends = {name: (gene.low, gene.high) for name, gene in problem.space.items()}
    ends = {arguments.only: ends[arguments.only]} if arguments.only else ends
    field = {"baseline": {}} | {f"{n}={end}": {n: end} for n in ends for end in ends[n]}
    runs = evaluate(problem, field, cases=arguments.seeds, n_jobs=arguments.jobs).runs
    print(f"The baseline covers {by_seed(runs, 'baseline').mean():.2f}%.\n")
    print("| parameter | at its least | at its most |\n|---|---|---|")
    for name in ends:
        print(f"| `{name}` |", " | ".join(change(runs, f"{name}={end}") for end in ends[name]), "|")
