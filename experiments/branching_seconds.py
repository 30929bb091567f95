"""Does a branch-and-bound study save time? Its `best` and the named formulas on fresh instances.

Each figure is the mean over held-out subdomains, by logarithms, of a total over the baseline's.
"""

import argparse

import numpy as np

from paper import GROUPS, PROBLEMS, group_of, measure
from teacher import load

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=PROBLEMS)
    parser.add_argument("studies", nargs="+", help="folders from `teacher learn PROBLEM`")
    parser.add_argument("--cases", type=int, default=25, help="for each subdomain")
    options = parser.parse_args()
    problem = PROBLEMS[options.problem]()
    named = {name: changes for name, changes in problem.heuristics.items() if name != "paper"}
    named = {"baseline": {}, **named, **{path: load(path).best.plain() for path in options.studies}}
    rules = list(map(problem.space.heuristic, named.values()))
    print("| cases | heuristic | nodes | seconds |\n|---|---|---|---|")
    for group in GROUPS[1:]:
        homes = [home for home in problem.subdomains() if group_of(home) == group]
        measure(problem, homes[0], rules[:1], 1, 0)  # so that loading the kernel is not timed
        totals = np.array([measure(problem, s, rules, options.cases, 1).sum(axis=1) for s in homes])
        ratios = np.exp(np.log(totals[..., :2] / totals[:, :1, :2]).mean(axis=0))
        for name, rule, (nodes, seconds) in zip(named, rules, ratios, strict=True):
            print(f"| {group} | {name}: {rule.plain()} | {nodes:.3g} | {seconds:.3g} |")
