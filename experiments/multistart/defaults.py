"""`teacher multistart tardiness` with its defaults, on wt100.

The command is timed in full. Further seeds replay the same restarts, and stop at the known value.
"""

import json
import resource
import subprocess
import sys
import time
from collections import Counter
from functools import partial

import numpy as np
from common import parser, replay, restart, show, wt100

from teacher.multistart.arms import as_arms
from teacher.multistart.policies import DEFAULT_POLICY
from teacher.multistart.running import DEFAULT_RESTARTS
from teacher_problems.tardiness import Tardiness

PROBLEM = Tardiness().for_solving()
ARMS = as_arms(PROBLEM, None)


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(file, known, *options):
    command = [sys.executable, "-m", "teacher", "multistart", "tardiness", file, "--json", *options]
    wall, cpu = time.perf_counter(), cpu_seconds()
    lines = list(map(json.loads, subprocess.check_output(command).splitlines()))
    wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
    reached = sum(line["value"] <= value for line, value in zip(lines, known, strict=True))
    seconds = [line["seconds"] for line in lines]
    figures = wall / len(lines), cpu / len(lines), max(seconds[1:])
    return [" ".join(options) or "defaults", reached, *(f"{x:.3f}" for x in figures)]


def draw(jobs, arm, seed):
    return restart(PROBLEM, list(ARMS.values())[arm], jobs, seed)


def restarts_needed(jobs, value, seed):
    budgets = range(1, DEFAULT_RESTARTS + 1)
    bests = replay(partial(draw, jobs), list(ARMS), DEFAULT_POLICY, "gev", seed, budgets, value)
    return 1 + bests.index(value) if value in bests else np.inf


if __name__ == "__main__":
    arguments = parser(__doc__, seeds=30).parse_args()
    instances, _, known = wt100(arguments.data)
    file = str(arguments.data / "wt100.txt")
    header = ["options", "reached", "wall s each", "CPU s each", "slowest after the first"]
    show(header, timed(file, known), timed(file, known, "--jobs", "1"))
    pairs = list(zip(instances, known, strict=True))
    needed = np.array(
        [[restarts_needed(*p, seed) for p in pairs] for seed in range(arguments.seeds)]
    )
    print(f"{np.isfinite(needed).all(axis=1).sum()} of {arguments.seeds} seeds reach every value")
    print("missed instances:", (1 + np.nonzero(np.isinf(needed))[1]).tolist())
    show(["restarts needed", "runs"], *sorted(Counter(needed.ravel().tolist()).items()))
