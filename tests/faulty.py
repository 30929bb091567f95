"""Solvers that misbehave. Every sandbox of a test imports this, so it stays light."""

import ctypes
import os
import subprocess
import time
from pathlib import Path

from teacher import Problem, Real, Space
from toys import Planted


def hang(*_):
    while True:
        time.sleep(1)


def hang_holding_the_gil():
    ctypes.PyDLL(None).sleep(1000)


def hang_with_children():
    subprocess.Popen(["sleep", "1000"], start_new_session=True)
    subprocess.run(["sh", "-c", "sleep 1000 & sleep 1000"])


def crash(*_):
    ctypes.string_at(0)


def crash_leaving_a_fork():
    if not os.fork():
        hang()
    os._exit(3)


class Obedient(Problem):
    """An instance is a function, and a run calls it."""

    space = Space({"x": Real(0, 1, default=0.5)})

    def solve(self, heuristic, instance, seed):
        return instance()


class Troubled(Planted):
    """Calls `trouble` in place of solving where `is_bad(heuristic, instance, seed)`."""

    heuristics = {}

    def __init__(self, is_bad, trouble):
        super().__init__()
        self.is_bad, self.trouble = is_bad, trouble

    def solve(self, heuristic, instance, seed):
        if self.is_bad(heuristic, instance, seed):
            return self.trouble(seed)
        return super().solve(heuristic, instance, seed)


def in_a_fifth(heuristic, instance, seed):
    return heuristic["x"] > 0.8


def always(*_):
    return True


def divide_by_zero(*_):
    return 1 / 0


class Logged(Planted):
    """Adds a line to a file for each call, and sleeps if asked to."""

    def __init__(self, log, pause=0.0):
        super().__init__()
        self.log, self.pause = str(log), pause

    def solve(self, heuristic, instance, seed):
        with Path(self.log).open("a") as file:
            print(os.getpid(), os.getenv("WHERE"), file=file)
        time.sleep(self.pause)
        return super().solve(heuristic, instance, seed)
