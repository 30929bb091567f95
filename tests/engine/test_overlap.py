"""Several batches open at once."""

import random

import pytest

from observing import outcome_of
from planted import Made, Mixed, run
from teacher import Guided, InputError, Learner, Outcome, Subdomain, load
from teacher.engine.schedule import Durations
from teacher.evaluation.job import Task


def answered_at_random(problem, seed, path=None, kill_every=10**9, **settings):
    """The study, and how often `ask` had work while answers were due."""
    rng, due, overlaps, told = random.Random(seed), [], 0, 0
    learner = Learner(problem, path=path, **settings)
    while not learner.done:
        new = learner.ask()
        overlaps, due = overlaps + bool(due and new), due + new
        request = due.pop(min(int(rng.expovariate(0.3)), len(due) - 1))
        learner.tell(request, request.run(problem))
        if (told := told + 1) % kill_every == 0:
            learner.close()
            learner, due = Learner(problem, path=path, **settings), []
    with learner:
        return learner.study, overlaps


@pytest.mark.parametrize(("problem", "width"), [(Made(), None), (Made(), 16), (Mixed(), 16)])
@pytest.mark.slow
def test_the_order_of_answers_and_restarts_change_nothing(problem, width, tmp_path):
    study, overlaps = answered_at_random(problem, 0, tmp_path, 47, budget=130, width=width)
    assert outcome_of(study) == outcome_of(run(problem, 130, width=width))
    assert overlaps >= 2


def test_a_wide_study_has_work_for_all_while_one_run_is_late():
    with Learner(Made(), budget=1000, width=16) as learner:
        learner.ask(1)
        answered = 0
        while requests := learner.ask():
            for request in requests:
                learner.tell(request, request.run(Made()))
            answered += len(requests)
    assert 200 <= answered <= 330


def test_a_study_that_cannot_repeat_waits_for_no_run():
    with Learner(Made(noise="timed"), budget=300, width=9) as learner:
        learner.ask(1)
        while requests := learner.ask():
            for request in requests:
                learner.tell(request, request.run(Made()))
        assert learner.study.progress.round.step == "generalize"


@pytest.mark.parametrize("width", [1, 16])
@pytest.mark.slow
def test_only_a_wide_study_validates_its_leader_while_a_run_of_the_race_is_late(width):
    whole = run(Made(), 600, width=width)
    late = max(r.id for r in whole.runs if r.step == "generalize")
    with Learner(Made(), budget=600, width=width) as learner:
        while requests := [request for request in learner.ask() if request.id != late]:
            for request in requests:
                learner.tell(request, request.run(Made()))
        assert any(r.step == "validate" for r in learner.study.runs) == (width == 16)
    assert whole.verdict == "better"


def with_a_late_crash(problem, **settings):
    """A wide study in which the first to be validated crashes in its last run of the race."""
    first = run(problem, width=16, **settings)
    leader = next(r.heuristic for r in first.runs if r.step == "validate" and r.candidate)
    last = max(r.id for r in first.runs if r.step == "generalize" and r.heuristic == leader)
    crash = Outcome(None, status="failed")
    with Learner(problem, width=16, **settings) as learner:
        while requests := learner.ask():
            for request in requests:
                learner.tell(request, crash if request.id == last else request.run(problem))
        study = learner.study
    assert any(r.step == "validate" and r.heuristic == leader for r in study.runs)
    assert study.best not in (leader, study.baseline)
    return study


@pytest.mark.slow
def test_a_leaders_successor_is_validated_on_all_the_held_back_instances():
    problem = Made(homes=[Subdomain("listed", range(60))], noise="none")
    study = with_a_late_crash(problem, budget=1000)
    assert sum(row["n"] for row in study.summary.validation) == 15


@pytest.mark.slow
def test_a_leader_that_crashes_late_gives_way_to_one_that_it_had_beaten():
    settings = {"budget": 700, "validation": 0.3, "method": Guided(race_share=0.6)}
    assert with_a_late_crash(Made(spread=0.002), **settings).verdict == "better"


def test_a_head_start_leaves_named_rivals_their_cases():
    study = run(Made(heuristics={"rival": {"x": 0.5}}), 300, width=16, validation=0.2)
    assert sum(row["n"] for row in study.summary.rivals["rival"]) > 0


def test_the_width_is_stored_and_taken_up_again(tmp_path):
    Learner(Made(), budget=100, width=16, path=tmp_path).close()
    with pytest.raises(InputError, match="its width is 16, not 32"):
        run(Made(), 100, path=tmp_path, width=32)
    assert outcome_of(run(Made(), 100, path=tmp_path)) == outcome_of(run(Made(), 100, width=16))
    assert load(tmp_path).setup.width == 16


def test_the_slow_subdomains_runs_start_first():
    durations, tasks = Durations(), [Task(n, None, n % 2, 0, 0) for n in range(8)]
    durations.note(0, 1.0)
    durations.note(1, 9.0)
    assert [task.id for task in durations.longest_first(tasks, 4)] == [1, 3, 0, 2, 5, 7, 4, 6]
