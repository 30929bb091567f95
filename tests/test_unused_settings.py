"""Settings that would do nothing are named, and a user's own attributes are left alone."""

import contextlib
from functools import cached_property
from importlib.metadata import entry_points

import pytest

from teacher import InputError, Problem, Real, Space, Subdomain, learn
from teacher.unused_settings import unused_settings


class Plain(Problem):
    space = Space({"x": Real(0, 1, default=0.5)})

    def subdomains(self):
        return [Subdomain("all", lambda seed: seed)]

    def solve(self, heuristic, instance, seed):
        return heuristic["x"]


def having(**members):
    return type("Mine", (Plain,), members)()


def depth_of(problem):
    return [problem.cutoff for _ in range(2)]


@pytest.mark.parametrize(
    ("members", "hint"),
    [
        ({"cutoff": 5}, "takes `cap`"),
        ({"capping": True}, "needs a `cutoff`"),
        ({"penalty": 2, "objective": "cpu_time"}, "needs a `cutoff`"),
        ({"best_of": 3, "noise": "none"}, "every seed"),
        ({"writes": [".sol"]}, "`write`"),
        ({"timeout": 5}, "pass it to `learn`"),
        ({"cut_off": 5}, "`cutoff`"),
        ({"atmost": {"time": 1}}, "`at_most`"),
        ({"nosie": "timed"}, "`noise`"),
        ({"BUDGET": 100}, "`budget`"),
        ({"for_solvng": lambda self: self}, "`for_solving`"),
    ],
)
def test_a_setting_without_effect_is_named(members, hint):
    (sentence,) = unused_settings(having(**members))
    assert sentence.startswith(f"Mine: `{next(iter(members))}` has no effect") and hint in sentence


@pytest.mark.parametrize(
    "members",
    [
        {"cutoff": 5, "penalty": 2, "capping": 3, "objective": "wall_time"},
        {"cutoff": 5, "solve": lambda self, heuristic, instance, seed, cap: 1},
        {"cutoff": 5, "solve": lambda self, heuristic, instance, seed: self.cutoff},
        {"cutoff": 5, "solve": lambda self, heuristic, instance, seed: depth_of(self)},
        {"budgets": [1, 2], "most": property(lambda self: max(self.budgets))},
        {"timeout": 5, "limit": cached_property(lambda self: self.timeout)},
        {"noise_level": 1, "penalty_weight": 2, "spaces": [], "_cutof": 1, "capping": False},
        {"reader": lambda self: 1, "solver": lambda self: 1},
    ],
)
def test_working_settings_and_own_attributes_pass(members):
    assert unused_settings(having(**members)) == []


def test_no_shipped_problem_has_one():
    problems = []
    for point in entry_points(group="teacher.problems"):
        with contextlib.suppress(InputError):  # its solver is not installed
            problems.append(point.load()())
    assert problems and not [each for problem in problems for each in unused_settings(problem)]


def test_learn_warns_and_goes_on(caplog):
    problem = Plain()
    problem.cutoff = 5
    assert learn(problem, budget=20, n_jobs=1).runs
    assert "`cutoff` has no effect" in caplog.text


@pytest.mark.slow
def test_check_does_not_pass(cli, tmp_path):
    (tmp_path / "mine.py").write_text("import toys\nclass Mine(toys.Planted):\n    cutoff = 5")
    done = cli("check", "mine.py:Mine", "--jobs", 1, status=1)
    assert "`cutoff` has no effect" in done.stderr and "Ready" not in done.stdout
