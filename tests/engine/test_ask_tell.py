"""The engine as runs out and outcomes in."""

import pickle
import random

import pytest

from observing import (
    outcome_of,
)
from teacher import InputError, Learner, SolverError, learn, load
from teacher.storage.writer import Writer
from toys import Dispatcher, Planted


def answer(learner, request, problem):
    learner.tell(request, problem.solve(request.heuristic, request.instance, request.seed))


def finish(learner, problem):
    while not learner.done:
        for request in learner.ask():
            answer(learner, request, problem)
    return learner.study


@pytest.mark.parametrize("problem", [Planted(), Dispatcher()], ids=["parameters", "formula"])
@pytest.mark.slow
def test_answers_in_any_order_give_the_study_of_learn(problem):
    learner, waiting, rng = Learner(problem, budget=80), [], random.Random(0)
    while not learner.done:
        waiting += learner.ask(3)
        answer(learner, waiting.pop(rng.randrange(len(waiting))), problem)
    assert learner.ask() == []
    assert outcome_of(learner.study) == outcome_of(learn(problem, budget=80, n_jobs=1))


@pytest.mark.slow
def test_requests_that_travel_bring_back_all_that_a_formula_needs():
    learner = Learner(Dispatcher(), budget=80)
    while requests := learner.ask():
        for request in pickle.loads(pickle.dumps(requests)):
            learner.tell(request.id, pickle.loads(pickle.dumps(request.run(Dispatcher()))))
    assert outcome_of(learner.study) == outcome_of(learn(Dispatcher(), budget=80, n_jobs=1))


@pytest.mark.slow
def test_a_new_learner_hands_out_only_what_was_never_answered(tmp_path):
    problem = Planted()
    with Learner(problem, budget=80, path=tmp_path) as learner:
        answered, late, *unanswered = learner.ask()
        answer(learner, answered, problem)
        assert len(load(tmp_path).runs) == 1  # on disk before anything is closed
    with Learner(problem, budget=80, path=tmp_path) as learner:
        answer(learner, late, problem)
        again = learner.ask()
        assert sorted(again, key=lambda r: r.id) == sorted(unanswered, key=lambda r: r.id)
        for request in again:
            answer(learner, request, problem)
        study = finish(learner, problem)
    assert outcome_of(study) == outcome_of(learn(problem, budget=80, n_jobs=1))


def test_an_interrupted_decision_is_made_again(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    learner = Learner(Planted(), budget=80)
    for request in learner.ask():
        answer(learner, request, Planted())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "write", interrupt)
        learner.ask()
    expected = learn(Planted(), budget=80, n_jobs=1)
    assert outcome_of(finish(learner, Planted())) == outcome_of(expected)


def test_mistakes_in_telling_are_refused():
    with Learner(Planted()) as learner:
        first, second = learner.ask(2)
        learner.tell(first, 1.0)
        for request in (first, 10**6):
            with pytest.raises(InputError, match="not awaited"):
                learner.tell(request, 2.0)
        with pytest.raises(InputError, match="seconds"):
            learner.tell(second, 1.0, seconds=float("nan"))
    with pytest.raises(InputError, match="closed"):
        learner.tell(second, 1.0)
    assert [run.value for run in learner.study.runs] == [1.0]


def test_only_failures_stop_a_learner_and_free_its_folder(tmp_path):
    learner = Learner(Planted(), path=tmp_path)
    with pytest.raises(SolverError, match="no licence"):
        while True:
            learner.tell(learner.ask(1)[0], RuntimeError("no licence"))
    with Learner(Planted(), path=tmp_path, seed=1) as learner:
        assert len(learner.study.runs) == 0


@pytest.mark.parametrize("objective", ["wall_time", ["wall_time"]])
def test_the_callers_seconds_are_the_value_of_a_clock(objective):
    problem = type("Clocked", (Planted,), {"objective": objective})()
    with Learner(problem, budget=100) as learner:
        learner.tell(learner.ask(1)[0], None, seconds=2.5)
        assert learner.study.runs[0].value == 2.5
