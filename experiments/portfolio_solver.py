"""A portfolio for CP-SAT on mixed families, against single settings that were tuned as long.

    python experiments/portfolio_solver.py WORK [--effort 80] [--seeds 3]

The families are those for which CP-SAT's own parallel search has different workers: scheduling
(no LP), tours and knapsacks (much LP) and MaxSAT (cores). Each seed learns one setting and a
portfolio. All are then timed in turn on fresh instances, the portfolio with its features. The
hardest rival is the single setting, of any study, that turns out the fastest on those instances.
What is in WORK already is not learned again.
"""

import argparse
import random
import sys
import time
from pathlib import Path

import numpy as np

import teacher
from teacher_problems.solvers import CpSat

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from generate import FAMILIES, generate

import solver_families


def max_sat(size, seed):
    """Random clauses of three literals, a few too many to satisfy; as few as possible may fail."""
    from ortools.sat.python import cp_model

    rng, model = random.Random(seed), cp_model.CpModel()
    variables = [model.new_bool_var("") for _ in range(size)]
    failed = [model.new_bool_var("") for _ in range(6 * size)]
    for excuse in failed:
        model.add_bool_or([excuse, *(rng.choice([v, ~v]) for v in rng.sample(variables, 3))])
    model.minimize(sum(failed))
    return str(model.proto)


FAMILIES |= solver_families.FAMILIES | {"max-sat": ("pbtxt", 30, max_sat)}
SCALES = {"job-shop": 0.9, "knapsacks": 0.7, "tour": 0.8, "max-sat": 0.85}
CUTOFF = 1


def seconds(problem, choose, file, seed):
    """Of CPU, for choosing and solving. A timeout counts only as the cutoff."""
    began = time.process_time()
    problem.run(problem.settings(choose(file)), file, seed, CUTOFF)
    return time.process_time() - began


def speed_up(theirs, ours):
    """The ratio of total times, as a geometric mean over families, with a bootstrap interval."""
    families, count = ours.shape
    draws = np.random.default_rng(0).integers(count, size=(2000, families, count))
    sums = (np.take_along_axis(times[None], draws, 2).sum(axis=2) for times in (theirs, ours))
    low, high = np.exp(np.quantile(np.log(np.divide(*sums)).mean(axis=1), [0.025, 0.975]))
    middle = np.exp(np.log(theirs.sum(axis=1) / ours.sum(axis=1)).mean())
    return f"{middle:.2f} ({low:.2f}-{high:.2f})"


def contestants(problem, work, effort, seed):
    settings = {"effort": effort, "seed": seed, "n_jobs": 1}
    single, several = (
        teacher.learn(problem, portfolio=size, path=work / f"study-{size}-{seed}", **settings)
        for size in (1, len(SCALES))
    )
    print(single, several, sep="\n\n", flush=True)
    return {
        f"single {seed}": lambda file: single.pick,
        f"portfolio's pick {seed}": lambda file: several.pick,
        f"portfolio {seed}": lambda file: several.choose(problem.features(file)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--effort", type=float, default=80)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--fresh", type=int, default=40, help="instances of each family")
    options = parser.parse_args()
    work, fresh = options.work, []
    for family, scale in SCALES.items():
        if not (folder := work / "learn" / family).exists():
            generate(family, folder, 80, scale)
        fresh.append(generate(family, work / "fresh" / family, options.fresh, scale, 1000))
    problem = CpSat(work / "learn", cutoff=CUTOFF)
    field = {"defaults": lambda file: problem.space.default}
    for seed in range(options.seeds):
        field |= contestants(problem, work, options.effort, seed)
    rows = [
        [
            [seconds(problem, choose, file, n) for choose in field.values()]
            for n, file in enumerate(own)
        ]
        for own in fresh
    ]
    times = dict(zip(field, np.moveaxis(rows, 2, 0), strict=True))
    policies = {f"portfolio {seed}": f"single {seed}" for seed in range(options.seeds)}
    singles = (name for name in times if name not in policies)
    hardest = min(singles, key=lambda name: np.log(times[name].mean(axis=1)).sum())
    print("mean ms on", *SCALES, f"; speed-ups over the defaults and {hardest}")
    for name, own in times.items():
        rivals = ["defaults", hardest, *[policies.get(name)] * (name in policies)]
        gains = (f"{rival}: {speed_up(times[rival], own)}" for rival in rivals)
        print(f"{name:20}", (1000 * own.mean(axis=1)).round(1), *gains)


if __name__ == "__main__":
    main()
