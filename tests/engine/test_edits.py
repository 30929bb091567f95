"""A study is never served for code that did not produce it."""

import runpy

import pytest

from teacher import InputError, Learner, learn

SOURCE = """
import random
from functools import partial
from types import SimpleNamespace
import numpy as np
from teacher import Problem, Real, Space, Subdomain
SLOPE, TABLE, calls = 1, {"offset": 2}, []
WEIGHTS, OPTIONS, SHIFTED = np.array([8.0]), SimpleNamespace(extra=11), partial(max, 12)

class Engine:
    def cost(self, x):
        return x * 3

def make(seed):
    return seed % 4

class Mine(Problem):
    space, noise, power = Space({"x": Real(0, 1, default=0.5)}), "timed", 5
    def __init__(self):
        self.engine, self.scale, self.count = Engine(), 6, 0
    def subdomains(self):
        return [Subdomain("all", make)]
    def solve(self, h, instance, seed):
        calls.append(seed)
        self.count += 1  # state, not a setting
        cost = SLOPE * self.engine.cost(h["x"]) ** self.power + TABLE["offset"] + 7
        return cost * self.scale + random.random() + WEIGHTS[0] + SHIFTED(OPTIONS.extra)
"""


def problem_from(source, folder, name):
    (folder / name).write_text(source, encoding="utf-8")
    return runpy.run_path(folder / name)["Mine"]()


@pytest.mark.parametrize(
    "old", ["1, {", '": 2', "* 3", "% 4", '", 5', ", 6", "+ 7", "[8.", "=11", ", 12"]
)
def test_any_edit_to_a_timed_solver_is_refused(old, tmp_path):
    learn(problem_from(SOURCE, tmp_path, "a.py"), budget=20, n_jobs=1, path=tmp_path)
    new = "".join("9" if character.isdigit() else character for character in old)
    edited = problem_from(SOURCE.replace(old, new), tmp_path, "b.py")
    for begin in (Learner, lambda *given, **named: learn(*given, **named, n_jobs=1)):
        with pytest.raises(InputError, match="has been edited"):
            begin(edited, budget=20, path=tmp_path)


def test_comments_and_a_solvers_own_state_are_no_edit(tmp_path):
    problem = problem_from(SOURCE, tmp_path, "a.py")
    first = learn(problem, budget=20, n_jobs=1, path=tmp_path)
    for same in (problem, problem_from(SOURCE.replace("# state", "# a count"), tmp_path, "b.py")):
        assert learn(same, budget=20, n_jobs=1, path=tmp_path).pick == first.pick
