"""What a program does with a cap."""

import math

import pytest

from teacher import Command, InputError, Real, Space
from teacher.evaluation.job import Task, job_of
from teacher.outcome import Cause

SPACE = Space({"x": Real(0, 1, default=0.45), "y": Real(0, 1, default=0.5)})


def busy(**settings):
    return Command(command=["sh", "-c", "while :; do :; done", "{x}{y}"], space=SPACE, **settings)


@pytest.mark.parametrize("objective", ["cpu_time", "wall_time"])
def test_a_program_stopped_at_its_cap_gets_no_penalty_and_one_at_its_cutoff_does(objective):
    problem = busy(objective=objective, cutoff=0.05)
    job = job_of(problem)
    capped, cut_off = (job.run(Task(0, SPACE.default, 0, 0, 1, cap=cap)) for cap in (0.02, 0.06))
    assert (capped.status, capped.value, capped.cause) == ("censored", 0.02, Cause.CAPPED)
    assert (cut_off.status, cut_off.value, cut_off.cause) == ("censored", 0.5, None)
    assert (capped.effort, cut_off.effort) == (0.02, 0.05)


def test_a_cutoff_that_guards_another_objective_is_no_cap():
    rules = busy(cutoff=5, measures={"cost": "(.)"}).effort_rules()
    assert rules.cap(1) == math.inf and not rules.is_clock
    assert busy(cutoff=5, measures={"seconds": "(.)"}, penalty=2).effort_rules().is_clock
    assert busy().effort_rules().is_clock


@pytest.mark.parametrize(
    ("settings", "capping"),
    [
        ({"cutoff": 5}, 2),
        ({"cutoff": 5, "capping": 3.5}, 3.5),
        ({"cutoff": 5, "capping": False}, 0),
        ({}, 0),
        ({"cutoff": 5, "measures": {"cost": "(.)"}}, 0),
        ({"cutoff": 5, "at_most": {"wall_time": 1}}, 0),
        ({"cutoff": 5, "noise": "none"}, 0),
    ],
)
def test_it_is_on_when_time_is_tuned_with_a_cutoff(settings, capping):
    assert busy(**settings).effort_rules().capping == capping


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"capping": 2}, "needs a cutoff"), ({"cutoff": 5, "capping": 1}, "above 1")],
)
def test_a_capping_that_cannot_work_is_refused(settings, cause):
    with pytest.raises(InputError, match=f"capping: .*{cause}"):
        busy(**settings)
