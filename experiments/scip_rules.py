"""A learned branching rule beside SCIP's own, on fresh instances of scip-branching.

compare     nodes, LP iterations and CPU seconds, and a check that the optima agree
calibrate   how well `work` follows CPU seconds, and the weights that would do so best
"""

import argparse
import json
import math
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import stats
from scipy.optimize import least_squares

from teacher_problems.scip_branching import ScipBranching, install
from teacher_problems.scip_branching.rule import PRIORITY, FormulaRule
from teacher_problems.scip_branching.solving import WEIGHTS, effort, opened

OWN_RULES = ("default", "pscost", "mostinf")
SHIFTS = {"nodes": 10, "lp_iterations": 1000, "strong_iterations": 1000, "seconds": 1}


def run(instance, rule, seed, limit):
    """SCIP's own rules run in C, with no Python in the tree."""
    with opened(instance, seed) as model, timed_callbacks() as calls:
        if rule not in OWN_RULES:
            install(model, rule)
        elif rule != "default":
            model.setParam(f"branching/{rule}/priority", PRIORITY)
        start = time.process_time()
        optimize_until(model, start + limit)
        end = time.process_time()
        return effort(model, instance.settings) | {
            "seconds": min(end - start, limit),
            "optimum": model.getObjVal() if model.getStatus() == "optimal" else None,
            "root_seconds": (calls[0][0] if calls else end) - start,
            "callback_seconds": sum(left - entered for entered, left in calls),
        }


def optimize_until(model, cpu_time):
    """SCIP's own CPU clock would slow it, by a system call for each plugin that it times."""
    with ThreadPoolExecutor(1) as pool:
        solving = pool.submit(model.optimizeNogil)
        while wait([solving], timeout=0.5).not_done:
            if time.process_time() > cpu_time:
                model.interruptSolve()
        solving.result()


@contextmanager
def timed_callbacks():
    """Gives the CPU times at which each call of a formula's rule began and ended."""
    calls, branch = [], FormulaRule.branchexeclp

    def timed(*arguments):
        entered = time.process_time()
        result = branch(*arguments)
        calls.append((entered, time.process_time()))
        return result

    with patch.object(FormulaRule, "branchexeclp", timed):
        yield calls


def side_by_side(options):
    """Yields a family's name and every rule's run on one of its instances."""
    done = {}
    if options.log and options.log.exists():
        done = {tuple(key): row for key, row in map(json.loads, options.log.open())}
    families = [s for s in ScipBranching().subdomains() if s.role == options.role]
    for number, family in product(range(options.instances), families):
        instance, runs = family.instances(2**32 + number), {}  # above any seed that a study draws
        for rule in ["default", *options.rules]:  # side by side, under the same load
            key = instance.settings, family.name, number, rule, options.limit
            runs[rule] = done.get(key) or run(instance, rule, number, options.limit)
            if options.log and key not in done:
                with options.log.open("a") as log:
                    print(json.dumps([key, runs[rule]]), file=log)
        yield family.name, runs


def compare(options):
    results = defaultdict(lambda: defaultdict(list))
    for family, runs in side_by_side(options):
        check_optima(runs.values())
        for group, rule in product([family, "all"], runs):
            results[group][rule].append(runs[rule])
    results["all"] = results.pop("all")
    print("All optima agree.\n")
    print_table(results)
    for rule in options.rules:
        if rule not in OWN_RULES:
            print_shares(results, rule)


def check_optima(runs):
    optima = [run["optimum"] for run in runs if run["optimum"] is not None]
    if optima and not math.isclose(min(optima), max(optima), rel_tol=1e-7):
        sys.exit(f"The rules found different optima: {optima}")


def print_table(results):
    rivals = [rule for rule in ("default", "pscost") if rule in results["all"]]
    header = ["instances", "rule", "solved", *SHIFTS, *(f"against {rival}" for rival in rivals)]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for group, by_rule in results.items():
        for rule, runs in by_rule.items():
            solved = f"{sum(run['optimum'] is not None for run in runs)}/{len(runs)}"
            *counts, seconds = (shifted_mean(runs, measure) for measure in SHIFTS)
            cells = [group, rule, solved, *(f"{n:z,.0f}" for n in counts), f"{seconds:.2f}"]
            cells += [time_change(runs, by_rule[rival]) for rival in rivals]
            print(f"| {' | '.join(cells)} |")


def print_shares(results, rule):
    print(f"\nShares of the time with {rule}: before the first branching, and in the callback")
    for group, by_rule in results.items():
        total, root, callback = (
            sum(run[measure] for run in by_rule[rule])
            for measure in ("seconds", "root_seconds", "callback_seconds")
        )
        print(f"{group}: {root / total:.0%}, {callback / total:.1%}")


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
    table = [runs.values() for _, runs in side_by_side(options)]
    nodes, iterations, strong, seconds = (
        np.array([[run[measure] for run in runs] for runs in table]) for measure in SHIFTS
    )

    def errors(work):
        """Rules are only ever compared on one instance, so each has its own seconds per unit."""
        ratios = np.log(work / seconds)
        return (ratios - ratios.mean(axis=1, keepdims=True)).ravel()

    def weighted(weights):
        return errors(iterations + weights[0] * strong + weights[1] * nodes)

    in_use = WEIGHTS["tree" if options.role == "learn" else "default"]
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
    parser.add_argument(
        "--rules",
        nargs="*",
        default=["pscost", "mostinf", "learned"],
        help="beside the default: pscost, mostinf, or anything that `install` takes",
    )
    parser.add_argument("--role", choices=["test", "learn"], default="test", help="of the families")
    parser.add_argument("--instances", type=int, default=20, help="of each family")
    parser.add_argument("--limit", type=float, default=30.0, help="CPU seconds for a run")
    parser.add_argument("--log", type=Path, help="keeps every run, and spares those that it holds")
    options = parser.parse_args()
    {"compare": compare, "calibrate": calibrate}[options.job](options)
