"""What the multistart experiments share."""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy import stats

from teacher import Outcome
from teacher.formatting import layout
from teacher.multistart.bandit import Bandit
from teacher.multistart.policies import new_policy
from teacher.outcome import as_result
from teacher_problems.tardiness import Tardiness

CICIRELLOS_RULES = ["R&M", "COVERT", "WSPT", "EDD"]
PROJECT_RULES = ["LST", "MST", "MTS", "LPF", "RSM"]


def parser(description, seeds=None, data=True):
    made = argparse.ArgumentParser(description=description)
    if data:
        made.add_argument("data", type=Path, help="the folder of the public instances")
    if seeds:
        made.add_argument("--seeds", type=int, default=seeds)
    return made


def wt100(folder):
    """The instances, the older list of best values and the newer."""
    lists = (np.loadtxt(folder / f"wtbest100{letter}.txt") for letter in "ab")
    return list(Tardiness().read(folder / "wt100.txt").values()), *lists


def listed_values(folder):
    """From `values.csv`: for each instance, its value of each kind."""
    values = {}
    for row in csv.DictReader((folder / "values.csv").read_text().splitlines()):
        values.setdefault(row["instance"], {})[row["kind"]] = row["value"] and int(row["value"])
    return values


def restart(problem, heuristic, instance, seed):
    outcome = problem.solve(heuristic, instance, seed)
    if isinstance(outcome, Outcome):  # encoding the solution would take a good part of the time
        outcome = Outcome(outcome.value, status=outcome.status)
    return as_result(outcome, problem.objective)


def replay(draw, names, policy, model, seed, budgets, target=None):
    """The best cost at each budget, when `draw(arm, seed)` stands in for the workers.

    No policy knows its budget, so a short multistart is the beginning of a long one.
    """
    bandit = Bandit(names, new_policy(policy, model), seed, target=target)
    costs = []
    while bandit.restarts < max(budgets) and not bandit.ending:
        for arm, own_seed in bandit.ask(min(bandit.batch_size(), max(budgets) - bandit.restarts)):
            result = draw(arm, own_seed)
            bandit.tell(arm, result)
            costs.append(np.inf if result.value is None else result.value)
            if bandit.ending:
                break
    return [min(costs[:budget]) for budget in budgets]


def percent_above(costs, known):
    """The mean over instances, on the last axis. Those whose known value is 0 are left out."""
    return 100 * (costs[..., known > 0] / known[known > 0] - 1).mean(axis=-1)


def interval(sample, digits=1):
    """A mean with the half-width of its 95% interval."""
    sample = np.asarray(sample, float)
    half = stats.t.ppf(0.975, len(sample) - 1) * stats.sem(sample) if len(sample) > 1 else np.nan
    return f"{sample.mean():.{digits}f} ± {half:.{digits}f}"


def show(*rows):
    print(layout(rows), end="\n\n", flush=True)
