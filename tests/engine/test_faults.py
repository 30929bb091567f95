"""Whole studies of solvers that fail."""

import math
import random

import numpy as np
import pytest

import faulty
from faulty import Troubled, always, divide_by_zero, in_a_fifth
from observing import (
    leaving_no_process,
)
from teacher import Integer, Learner, Outcome, SolverError, Space, Subdomain, learn
from toys import Planted


@leaving_no_process()
@pytest.mark.slow
def test_a_study_picks_what_works_when_a_fifth_of_the_space_does_not():
    def trouble(seed):
        return (faulty.hang, faulty.crash, lambda: math.nan)[seed % 3]()

    study = learn(Troubled(in_a_fifth, trouble), budget=60, n_jobs=2, timeout=0.3, seed=1)
    failed = [run for run in study.runs if run.status == "failed"]
    assert failed
    assert failed == [run for run in study.runs if run.heuristic["x"] > 0.8]
    assert study.pick["x"] <= 0.8
    assert study.plain()["statuses"]["failed"] == len(failed)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_solver_that_always_fails_stops_the_study_with_its_traceback(n_jobs, tmp_path):
    with pytest.raises(SolverError, match=r"the first \d+ runs all failed") as caught:
        learn(Troubled(always, divide_by_zero), budget=5000, n_jobs=n_jobs, path=tmp_path)
    assert n_jobs > 1 or "first 12 runs" in str(caught.value)
    assert faulty.__file__ in str(caught.value)
    assert "return 1 / 0" in str(caught.value)
    assert "teacher/evaluation" not in str(caught.value)
    assert learn(Planted(), budget=30, n_jobs=1, path=tmp_path).finished  # the folder is free


def test_a_study_that_ends_before_a_dozen_failures_stops_too():
    problem = Troubled(always, divide_by_zero)
    problem.noise, problem.subdomains = "none", lambda: [Subdomain("one", [1.0])]
    problem.space = Space({"x": Integer(0, 1, default=0)})
    with pytest.raises(SolverError, match="ZeroDivisionError"):
        learn(problem, budget=15, validation=0, n_jobs=1)


@pytest.mark.parametrize(
    "is_bad",
    [
        lambda heuristic, instance, seed: heuristic == Planted.space.default,
        lambda heuristic, instance, seed: heuristic != Planted.space.default,
        lambda heuristic, instance, seed: instance < 10,
    ],
    ids=["the baseline", "all but the baseline", "the first subdomain"],
)
def test_failures_in_one_part_do_not_stop_a_study(is_bad):
    problem = Troubled(is_bad, divide_by_zero)
    study = learn(problem, budget=400, n_jobs=1, width=60)
    assert study.finished
    assert not is_bad(study.pick, 1000, 0)


@pytest.mark.parametrize("budget", [100, 200])
def test_one_bad_instance_does_not_stop_a_study(budget):
    seen = []

    def is_the_first(heuristic, instance, seed):
        seen.append(instance)
        return instance == seen[0]

    problem = Troubled(is_the_first, divide_by_zero)
    problem.subdomains = lambda: Planted().subdomains()[:1]
    assert learn(problem, budget=budget, n_jobs=1, width=20).finished


def test_failures_that_come_in_first_do_not_stop_a_study():
    with Learner(Planted(), budget=3000, width=200) as learner:
        quick = [request for request in learner.ask() if request.heuristic["x"] > 0.6]
        for request in quick:
            learner.tell(request, ZeroDivisionError())
        assert len(learner.study.runs) == len(quick) > 12


@pytest.mark.parametrize("outcome", [Outcome(status="unsolved"), Outcome(9.0, status="censored")])
def test_unsolved_and_censored_runs_are_no_failures(outcome):
    study = learn(Troubled(always, lambda seed: outcome), budget=40, n_jobs=1)
    assert {run.status for run in study.runs} == {outcome.status}
    assert study.verdict == "inconclusive"


def test_the_failures_of_the_pick_count_in_its_verdict():
    def on_held_out(heuristic, instance, seed):
        return instance > 1e5 and heuristic != Planted.space.default

    study = learn(Troubled(on_held_out, divide_by_zero), budget=400, n_jobs=1)
    (row,) = (row for row in study.validation if row["role"] == "test")
    assert row["failed"] == row["n"] > 0
    assert study.verdict != "better"


def test_the_callers_random_state_is_left_alone():
    def reseed(seed):
        random.seed(seed)
        np.random.seed(seed)
        return 1.0

    problem = Troubled(in_a_fifth, reseed)
    problem.subdomains = lambda: reseed(0) and [Subdomain("s", reseed)]
    reseed(7)
    expected = random.random(), np.random.random()
    reseed(7)
    learn(problem, budget=40, n_jobs=1)
    assert Learner(problem).ask(1)[0].instance == 1.0
    assert (random.random(), np.random.random()) == expected
