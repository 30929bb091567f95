"""Cutoffs, caps and penalties, as a job applies them to what a solver returns."""

import math

import pytest

from teacher import InputError, Outcome, Problem, Real, Space, Subdomain
from teacher.evaluation.job import Task, job_of
from teacher.problem import noise_of


class Nodes(Problem):
    """The instance is the effort that a run needs."""

    space = Space({"x": Real(0, 1, default=0.5)})
    cutoff = 100

    def __init__(self, **settings):
        vars(self).update(settings)

    def subdomains(self):
        return [Subdomain("all", lambda needed: needed)]

    def solve(self, heuristic, instance, seed, cap):
        return instance if instance < cap else Outcome(cap, status="censored")


def run(problem, needed, cap=math.inf):
    return job_of(problem).run(Task(0, problem.space.default, 0, needed, 0, cap=cap))


@pytest.mark.parametrize(
    ("settings", "needed", "cap", "expected"),
    [
        ({}, 30, math.inf, ("finished", 30, None, 30)),
        ({}, 300, math.inf, ("censored", 1000, None, 100)),
        ({}, 300, 200, ("censored", 1000, None, 100)),
        ({"penalty": 2}, 300, math.inf, ("censored", 200, None, 100)),
        ({}, 30, 20, ("censored", 20, "capped", 20)),
        ({"cutoff": None}, 300, 20, ("finished", 300, None, 300)),
        ({"objective": "nodes", "at_most": {"cost": 1}}, 30, 20, ("censored", 20, "capped", 20)),
    ],
)
def test_a_run_is_charged_by_where_it_stopped(settings, needed, cap, expected):
    result = run(Nodes(**settings), needed, cap)
    assert (result.status, result.value, result.cause, result.effort) == expected


def test_an_answer_that_is_told_gets_its_penalty_too():
    result = job_of(Nodes()).result(Outcome(100, status="censored"), 0.0)
    assert (result.value, result.effort) == (1000, 100)


@pytest.mark.parametrize(
    "settings",
    [
        {"cutoff": 0},
        {"cutoff": "5"},
        {"penalty": 0.5},
        {"capping": 0.5},
        {"capping": "yes"},
        {"maximize": True},
        {"min_gain": 1},
        {"budget_effort": -1},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        job_of(Nodes(**settings))


def test_without_a_cap_or_a_clock_the_names_are_the_users_own():
    problem = Nodes(cutoff="deep", penalty=-1, solve=lambda heuristic, instance, seed: instance)
    assert run(problem, 300)[:2] == ("finished", 300)


def test_a_clock_is_timed_unless_the_problem_says_otherwise():
    assert noise_of(Nodes()) == "seeded"
    assert noise_of(Nodes(objective="cpu_time")) == "timed"
    assert noise_of(Nodes(objective="cpu_time", noise="seeded")) == "seeded"
