"""`teacher multistart tardiness` with its defaults, on wt100.

The command is timed in full, on one core. Further seeds replay the same restarts, and stop at the
known value.
"""

import json
import resource
import subprocess
import sys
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


def timed(file, known):
    command = [sys.executable, "-m", "teacher", "multistart", "tardiness", file, "--json"]
    lines = list(map(json.loads, subprocess.check_output([*command, "--jobs", "1"]).splitlines()))
    reached = sum(line["value"] <= value for line, value in zip(lines, known, strict=True))
    return [reached, f"{cpu_seconds() / len(lines):.3f}"]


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
    show(["reached", "CPU s each"], timed(file, known))
    pairs = list(zip(instances, known, strict=True))
    needed = np.array(
        [[restarts_needed(*p, seed) for p in pairs] for seed in range(arguments.seeds)]
    )
    print(f"{np.isfinite(needed).all(axis=1).sum()} of {arguments.seeds} seeds reach every value")
    print("missed instances:", (1 + np.nonzero(np.isinf(needed))[1]).tolist())
    show(["restarts needed", "runs"], *sorted(Counter(needed.ravel().tolist()).items()))
