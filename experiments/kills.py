"""Kill studies at random moments, resume them, and compare each with the uninterrupted study.

python experiments/kills.py [KILLS]
"""

import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from teacher import Formula, InputError, Problem, Real, Space, Subdomain, learn, load

SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
BUDGET = 200


class Bowl(Problem):
    space = Space({"x": Real(0, 1, default=0.1), "y": Real(0, 1, default=0.9)})

    def subdomains(self):
        return [Subdomain("near", lambda seed: 0.6), Subdomain("far", [0.7, 0.75, 0.8, 0.85])]

    def solve(self, heuristic, instance, seed):
        time.sleep(0.002)
        luck = random.Random(f"{seed} {heuristic['x']}").random()
        return (heuristic["x"] - instance) ** 2 + heuristic["y"] ** 2 + luck / 20


class Curve(Bowl):
    space = Space({"f": Formula(["x"], default="x")})

    def solve(self, heuristic, instance, seed):
        time.sleep(0.002)
        points = np.random.default_rng(seed).random(5).tolist()
        return sum(min(9, abs(heuristic["f"](x=x) - instance * x * x)) for x in points)


def outcome(study):
    return list(study.runs), study.candidates, study.plain()


def study_in_child(problem, settings):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the traceback of each interrupt
    learn(problem, **settings)


def kill_after(seconds, number, problem, settings):
    """Whether the study was still going, and how many of its processes outlived it."""
    child = multiprocessing.get_context("fork").Process(
        target=study_in_child, args=(problem, settings)
    )
    child.start()
    child.join(seconds)
    if not child.is_alive():
        assert child.exitcode == 0, "the study could not be resumed"
        return False, 0
    family = psutil.Process(child.pid).children(recursive=True)
    os.kill(child.pid, number)
    child.join()
    deadline = time.monotonic() + 10
    while (left := sum(map(is_running, family))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return True, left


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def step_of(folder):
    try:
        return load(folder).progress.round.step
    except InputError:
        return "creation"


def main(kills=100):
    rng, steps, studies, unequal, left_running = random.Random(0), Counter(), 0, 0, 0
    kinds = []
    for problem in (Bowl(), Curve()):
        for own in ({}, {"method": "paper"}, {"n_jobs": 2}, {"n_jobs": 2, "width": 16}):
            settings = {"budget": BUDGET, "n_jobs": 1, **own}
            expected = outcome(learn(problem, **settings))
            started = time.monotonic()  # a second time, now that all is imported and compiled
            learn(problem, **settings)
            kinds.append((problem, settings, expected, time.monotonic() - started))
    for problem, settings, expected, seconds in cycle(kinds):
        if steps.total() >= kills:
            break
        with tempfile.TemporaryDirectory() as folder:
            settings = {**settings, "path": Path(folder)}
            for _ in range(min(3, kills - steps.total())):
                # Squared, so that the brief moments of creating and opening a study are hit too.
                moment = seconds * rng.random() ** 2
                was_going, left = kill_after(moment, rng.choice(SIGNALS), problem, settings)
                steps[step_of(folder)] += was_going
                left_running += left
            studies += 1
            unequal += outcome(learn(problem, **{**settings, "n_jobs": 1})) != expected
    print(f"{steps.total()} kills in {studies} studies, by step: {dict(steps)}")
    print(f"{unequal} studies differ from the uninterrupted one; {left_running} processes left")
    return bool(unequal or left_running)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
