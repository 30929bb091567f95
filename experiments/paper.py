"""The branch-and-bound experiment of Ieumwananonthachai and Wah (1995), repeated over seeds.

For each seed, both methods learn, the guided one on a third of the runs. Their picks, the
problem's named formulas and the baseline then meet the same fresh cases. Prints a Markdown table
for each problem.
"""

import argparse
import sys
import time
from collections import defaultdict

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from teacher import learn
from teacher.stats import symmetric_ratio
from teacher_problems.knapsack import Knapsack
from teacher_problems.tsp import TravellingSalesman
from teacher_problems.vertex_cover import VertexCover

PROBLEMS = {"vertex-cover": VertexCover, "tsp": TravellingSalesman, "knapsack": Knapsack}
GROUPS = ("learning sizes", "held out", "larger")


def group_of(subdomain):
    return GROUPS[(subdomain.role == "test") + subdomain.name.startswith("large-")]


def measure(problem, subdomain, heuristics, cases, seed):
    """Nodes, CPU seconds and whether the run was censored, by heuristic and case."""
    results = np.zeros((len(heuristics), cases, 3))
    rng = np.random.default_rng([seed, *subdomain.name.encode()])
    for case, (instance_seed, run_seed) in enumerate(rng.integers(2**31, size=(cases, 2)).tolist()):
        instance = subdomain.instances(instance_seed)
        for row, heuristic in enumerate(heuristics):
            start = time.process_time()
            outcome = problem.solve(heuristic, instance, run_seed)
            seconds = time.process_time() - start
            results[row, case] = outcome.value["nodes"], seconds, outcome.status == "censored"
    return results


def replicate(problem, seed, options):
    """One seed's figures, by heuristic and group of subdomains."""
    rivals = {"baseline": problem.space.heuristic()}
    for method, budget in (("paper", options.budget), ("guided", options.budget // 3)):
        if method not in options.methods:
            continue
        settings = {"budget": budget, "seed": seed, "validation": options.validation, "n_jobs": 1}
        study = learn(problem, method=method, **settings)
        rivals[f'method="{method}"'] = study.best
        print(seed, method, study.pick.plain(), study.verdict, file=sys.stderr)
    for name, changes in problem.heuristics.items():
        rivals[f"{name} formula"] = problem.space.heuristic(changes)

    figures = defaultdict(list)
    for subdomain in (each for each in problem.subdomains() if each.role != "pick"):
        group = group_of(subdomain)
        cases = options.large_cases if group == "larger" else options.cases
        results = measure(problem, subdomain, list(rivals.values()), cases, seed)
        base_nodes, base_seconds, _ = results[0].T
        for name, rows in zip(rivals, results, strict=True):
            nodes, seconds, is_censored = rows.T
            figures[name, group].append(
                {
                    "mean_ratio": symmetric_ratio(base_nodes, nodes).mean(),
                    "gain": symmetric_ratio(base_nodes.mean(), nodes.mean()),
                    "gain in seconds": symmetric_ratio(base_seconds.mean(), seconds.mean()),
                    "nodes": nodes.mean(),
                    "seconds": seconds.mean(),
                    "censored": is_censored.mean(),
                }
            )
    return {
        key: {column: np.mean([row[column] for row in rows]) for column in rows[0]}
        for key, rows in figures.items()
    }


def with_interval(values):
    half_width = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{np.mean(values):+.1%} ± {half_width:.1%}"


def print_table(replicates):
    gains = ("mean_ratio", "gain", "gain in seconds")
    print(f"| cases | heuristic | {' | '.join(gains)} | nodes | seconds | censored |")
    print("|---" * 8 + "|")
    for name, group in replicates[0]:
        rows = [figures[name, group] for figures in replicates]
        columns = {column: [row[column] for row in rows] for column in rows[0]}
        cells = [group, name, *(with_interval(columns[gain]) for gain in gains)]
        for column, style in (("nodes", ",.0f"), ("seconds", ".2g"), ("censored", ".1%")):
            cells.append(format(np.mean(columns[column]), style))
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--methods", nargs="+", default=["paper", "guided"])
    parser.add_argument("--seeds", type=int, default=10, help="at least 2")
    parser.add_argument("--budget", type=int, default=10_800, help="the paper method's runs")
    parser.add_argument("--validation", type=float, default=0, help="above 0, a verdict can veto")
    parser.add_argument("--cases", type=int, default=30, help="for each subdomain and seed")
    parser.add_argument("--large-cases", type=int, default=15)
    parser.add_argument("--jobs", type=int, default=-1, help="seeds at a time")
    options = parser.parse_args()
    for name in options.problems:
        jobs = (
            delayed(replicate)(PROBLEMS[name](objective="nodes"), s, options)
            for s in range(options.seeds)
        )
        replicates = Parallel(options.jobs)(jobs)
        print(f"\n{name}: means over {options.seeds} seeds, with 95% intervals\n")
        print_table(replicates)


if __name__ == "__main__":
    main()
