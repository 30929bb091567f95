"""The time and size of the report of a large study, and the time to show it.

python experiments/report_size.py FOLDER [RUNS]

The study is learned into FOLDER the first time, which takes far longer than its report.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import teacher
from teacher import Formula, Problem, Real, Space, Subdomain


def jobs(count, seed):
    return np.random.default_rng(seed).integers(1, 20, (3, count)).astype(float)


class Shop(Problem):
    """A formula, a parameter, two measures and twelve subdomains, so every plot is drawn."""

    space = Space(
        {
            "priority": Formula(["weight", "time", "due"], default="weight", use="rank"),
            "pace": Real(0.5, 2, default=1.5),
        }
    )
    objective = "tardiness"
    heuristics = {"Smith": {"priority": "weight / time"}}

    def subdomains(self):
        return [Subdomain(f"{count} jobs", partial(jobs, count)) for count in range(10, 34, 2)]

    def solve(self, heuristic, instance, seed):
        weight, time, due = instance
        order = np.argsort(-heuristic["priority"](weight=weight, time=time, due=due))
        ends = np.cumsum(time[order]) * (heuristic["pace"] + 1 / heuristic["pace"])
        return {"tardiness": weight[order] @ (ends - 9 * due[order]).clip(0), "flow": ends.sum()}


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "teacher", *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    folder, runs = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000
    study = teacher.learn(Shop(), budget=runs, path=folder, n_jobs=1, method="paper")
    print(f"{len(study.runs):,} runs of {len(study.candidates):,} heuristics")
    print(f"show: {seconds('show', folder):.1f} s")
    print(f"report: {seconds('report', folder, '--force'):.1f} s", end=", ")
    print(f"{(folder / 'report.html').stat().st_size / 1e6:.2f} MB")
