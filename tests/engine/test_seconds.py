"""Studies under a wall-clock limit. Most run on a clock that only their solver moves."""

import random
import time

import pytest

import faulty
from faulty import Troubled
from observing import (
    SMALL_PAPER,
    leaving_no_process,
    outcome_of,
    stop_after,
)
from teacher import InputError, Learner, learn
from toys import Planted


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


class Slow(Planted):
    def __init__(self, clock, duration=lambda rng: 1.0):
        super().__init__()
        self.clock, self.duration = clock, duration

    def solve(self, heuristic, instance, seed):
        self.clock[0] += self.duration(random.Random(seed))
        return super().solve(heuristic, instance, seed)


@pytest.mark.parametrize("method", ["guided", SMALL_PAPER], ids=["guided", "paper"])
@pytest.mark.parametrize(
    "duration",
    [lambda rng: 1.0, lambda rng: 10.0, lambda rng: min(0.4 * rng.paretovariate(1.3), 15)],
    ids=["even", "slow", "heavy-tailed"],
)
@pytest.mark.slow
def test_a_study_ends_near_its_limit_with_a_verdict(duration, method, clock):
    study = learn(Slow(clock, duration), seconds=300, method=method, n_jobs=1)
    assert 270 <= clock[0] <= 315  # a plain verdict ends it early
    assert study.verdict
    assert "Generalization had no time" not in str(study)
    assert sum(row["n"] for row in study.validation) >= 3


def test_a_limit_too_short_for_two_runs_still_ends_with_the_baseline(clock):
    study = learn(Slow(clock), seconds=0.5, n_jobs=1)
    assert (study.pick, study.verdict, clock[0]) == (study.baseline, "inconclusive", 1)
    assert "Generalization had no time" in str(study)


@pytest.mark.parametrize(("budget", "seconds"), [(100, 10_000), (10**9, 100)])
def test_the_tighter_of_two_limits_holds(budget, seconds, clock):
    study = learn(Slow(clock), budget=budget, seconds=seconds, n_jobs=1)
    assert 85 <= len(study.runs) <= 100
    assert study.validation


@pytest.mark.slow
def test_the_clock_counts_all_calls_and_only_more_seconds_extend(clock, tmp_path):
    def study(**settings):
        return learn(Slow(clock), n_jobs=1, path=tmp_path, **settings)

    with pytest.raises(KeyboardInterrupt):
        study(seconds=100, progress=stop_after(40))
    clock[0] += 10_000
    first = outcome_of(study(seconds=100))
    assert 80 <= len(first[0]) <= 102
    assert outcome_of(study(seconds=100)) == outcome_of(study()) == first
    assert outcome_of(study(seconds=100, budget=1000)) == first
    assert len(study(seconds=200).runs) > 170
    with pytest.raises(InputError, match="seconds 200, above 100"):
        study(seconds=100)


@pytest.mark.slow
def test_an_unfinished_study_takes_on_a_clock(clock, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        learn(Slow(clock), budget=1000, n_jobs=1, path=tmp_path, progress=stop_after(20))
    study = learn(Slow(clock), budget=1000, seconds=100, n_jobs=1, path=tmp_path)
    assert study.finished
    assert clock[0] <= 105


def test_an_answer_that_comes_after_its_step_is_ignored(clock):
    learner = Learner(Planted(), seconds=10)
    (request,) = learner.ask(1)
    clock[0] += 11
    assert learner.done
    learner.tell(request, 1.0)
    assert len(learner.study.runs) == 0


@leaving_no_process()
def test_hangs_with_no_timeout_do_not_hold_a_study_up():
    study = learn(Troubled(faulty.in_a_fifth, faulty.hang), seconds=3, budget=60, n_jobs=2, seed=1)
    assert study.verdict
    assert study.pick["x"] <= 0.8


def test_a_slow_first_run_does_not_end_the_study(clock):
    problem = Slow(clock, lambda rng: 0.05 if clock[0] else 2.5)
    assert len(learn(problem, seconds=10, n_jobs=1).runs) > 110


@pytest.mark.slow
def test_a_resumed_studys_open_runs_keep_to_its_clock(clock, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        learn(Slow(clock), budget=5000, n_jobs=1, path=tmp_path, progress=stop_after(20))
    learn(Slow(clock), budget=5000, seconds=100, n_jobs=1, path=tmp_path)
    assert clock[0] <= 105
