"""A learned branching rule beside SCIP's own, on the held-out instances of scip-branching.

compare     nodes, LP iterations and CPU seconds, and a check that the optima agree
calibrate   how well `work` follows CPU seconds on the instances for learning, and the best weights
"""

import argparse
import json
import math
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import least_squares

from teacher_problems.scip_branching import ScipBranching, install
from teacher_problems.scip_branching.solving import (
    NODE_WORK,
    STRONG_ITERATION_WORK,
    effort,
    opened,
)

OWN_RULES = {"default": "relpscost", "pseudocost": "pscost", "most-fractional": "mostinf"}
SHIFTS = {"nodes": 10, "lp_iterations": 1000, "strong_iterations": 1000, "seconds": 1}


def run(instance, rule, seed, limit):
    """SCIP's own rules run in C, with no Python in the tree."""
    with opened(instance, seed) as model:
        model.setParams({"timing/clocktype": 1, "limits/time": limit})  # in CPU seconds
        if rule not in OWN_RULES:
            install(model, rule)
        elif rule != "default":
            model.setParam(f"branching/{OWN_RULES[rule]}/priority", 100_000)
        start = time.process_time()
        model.optimize()
        seconds = time.process_time() - start
        optimum = model.getObjVal() if model.getStatus() == "optimal" else None
        return effort(model) | {"seconds": seconds, "optimum": optimum}


def cases(settings, role, count):
    """One of each family in turn, from seeds above any that a study draws."""
    subdomains = [s for s in ScipBranching(settings=settings).subdomains() if s.role == role]
    for number in range(count):
        yield from ((s.name, number, s.instances(2**32 + number)) for s in subdomains)


def load_kernel():
    """Once for each process, so it is charged to no run."""
    run(next(cases("tree", "learn", 1))[2], "crowding", 0, 10)


def compare(options):
    load_kernel()
    done = {}
    if options.log and options.log.exists():
        done = {tuple(key): row for key, row in map(json.loads, options.log.open())}
    for settings in options.settings:
        results = defaultdict(lambda: defaultdict(list))
        for family, number, instance in cases(settings, "test", options.instances):
            for rule in [*OWN_RULES, *options.rules]:  # side by side, under the same load
                key = settings, family, number, rule, options.limit
                if key not in done:
                    done[key] = run(instance, rule, number, options.limit)
                    if options.log:
                        with options.log.open("a") as log:
                            print(json.dumps([key, done[key]]), file=log)
                for group in (family, "all"):
                    results[group][rule].append(done[key])
        results["all"] = results.pop("all")
        check_optima(results["all"])
        print_table(settings, results)


def check_optima(by_rule):
    for rule, runs in by_rule.items():
        for ours, theirs in zip(runs, by_rule["default"], strict=True):
            optima = ours["optimum"], theirs["optimum"]
            if None not in optima and not math.isclose(*optima, rel_tol=1e-7):
                sys.exit(f"{rule} found the optimum {optima[0]}, and the default {optima[1]}")


def print_table(settings, results):
    print(f"\nSettings: {settings}. All optima agree.\n")
    print(
        "| instances | rule | solved | nodes | LP iterations | strong iterations | seconds "
        "| time against default (95%) | against pseudocost |"
    )
    print("|---" * 9 + "|")
    for group, by_rule in results.items():
        for rule, runs in by_rule.items():
            solved = f"{sum(run['optimum'] is not None for run in runs)}/{len(runs)}"
            *counts, seconds = (shifted_mean(runs, measure) for measure in SHIFTS)
            cells = [group, rule, solved, *(f"{n:,.0f}" for n in counts), f"{seconds:.2f}"]
            cells += [time_change(runs, by_rule[rival]) for rival in ("default", "pseudocost")]
            print(f"| {' | '.join(cells)} |")


def shifted_logs(runs, measure):
    return np.log([run[measure] + SHIFTS[measure] for run in runs])


def shifted_mean(runs, measure):
    return np.exp(shifted_logs(runs, measure).mean()) - SHIFTS[measure]


def time_change(runs, reference):
    """Of the shifted geometric mean, with a paired t interval on the logarithms."""
    if runs is reference:
        return ""
    ours, theirs = shifted_logs(runs, "seconds"), shifted_logs(reference, "seconds")
    gaps = np.array([(ours - theirs).mean(), *stats.ttest_rel(ours, theirs).confidence_interval()])
    seconds = np.exp(theirs.mean() + gaps) - SHIFTS["seconds"]
    return "{:+.0%} ({:+.0%} to {:+.0%})".format(*seconds / shifted_mean(reference, "seconds") - 1)


def calibrate(options):
    load_kernel()
    rules = ["default", "pseudocost", "balance * objective", *options.rules]
    table = [
        [run(instance, rule, number, options.limit) for rule in rules]
        for _, number, instance in cases("tree", "learn", options.instances)
    ]
    nodes, iterations, strong, seconds = (
        np.array([[run[measure] for run in runs] for runs in table]) for measure in SHIFTS
    )

    def errors(work):
        """Rules are only ever compared on one instance, so each has its own seconds per unit."""
        ratios = np.log(work / seconds)
        return (ratios - ratios.mean(axis=1, keepdims=True)).ravel()

    def weighted(weights):
        return errors(iterations + weights[0] * strong + weights[1] * nodes)

    in_use = STRONG_ITERATION_WORK, NODE_WORK
    fitted = least_squares(weighted, in_use, bounds=(0, np.inf)).x
    print(f"Root mean square error in the logarithm of seconds, over {seconds.size} runs:")
    print(f"{errors(nodes).std():.2f} for nodes, {errors(iterations).std():.2f} for LP iterations")
    for name, weights in (("in use", in_use), ("fitted", fitted.round(2))):
        print(f"{weighted(weights).std():.2f} for work with the weights {name}, {weights}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["compare", "calibrate"])
    parser.add_argument("--rules", nargs="+", default=["learned"], help="names, studies, formulas")
    parser.add_argument("--settings", nargs="+", default=["default", "root-cuts"])
    parser.add_argument("--instances", type=int, default=6, help="of each family")
    parser.add_argument("--limit", type=float, default=20, help="CPU seconds for a run")
    parser.add_argument("--log", type=Path, help="keeps every run, and spares those that it holds")
    options = parser.parse_args()
    {"compare": compare, "calibrate": calibrate}[options.job](options)
