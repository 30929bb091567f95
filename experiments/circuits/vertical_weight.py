"""How the placer's weight on vertical wire (P2) trades wire length for area.

Prints the change from the baseline, as a geometric mean over the learning pairs of timberwolf.py.
"""

import argparse

import numpy as np
from placement_circuits import add_data_option
from scipy import stats
from timberwolf import LEARNING, Pairs, by_pair

from teacher import evaluate

WEIGHTS = 0.25, 0.5, 0.75, 1.5


def by_seed(runs, heuristic):
    """The mean logarithms of the pairs, in a table of seeds by measures."""
    return np.log(list(by_pair(runs, heuristic).values())).mean(axis=0)


def change(logs):
    low, high = np.expm1(stats.ttest_1samp(logs, 0).confidence_interval())
    return f"{np.expm1(logs.mean()):+.1%} ({low:+.1%} to {high:+.1%})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    problem = Pairs(options.data, LEARNING)
    field = {"baseline": {}} | {str(weight): {"vertical_wire_weight": weight} for weight in WEIGHTS}
    runs = evaluate(problem, field, cases=options.seeds, n_jobs=options.jobs).runs
    print("| P2 | wire length | area |\n|---|---|---|")
    for name in map(str, WEIGHTS):
        wires, areas, _ = (by_seed(runs, name) - by_seed(runs, "baseline")).T
        print(f"| {name} | {change(wires)} | {change(areas)} |")
