"""Budgets in effort, and caps."""

import random

import pytest

from observing import outcome_of
from planted import SQUARE, Made, bowl
from teacher import InputError, Learner, Outcome, Problem, Real, Space, Subdomain, learn

CENTRED = Space({name: Real(0, 1, default=0.5) for name in "xy"})


class Steps(Problem):
    """The baseline takes about 9 steps, and the best about 1."""

    space, cutoff, power = SQUARE, 200, 4

    def __init__(self, **settings):
        vars(self).update(settings)
        self.spent = []

    def subdomains(self):
        return [Subdomain(name, lambda seed: seed) for name in "ab"]

    def solve(self, heuristic, instance, seed, cap):
        steps = bowl(heuristic) ** self.power * random.Random(f"{seed} {heuristic}").lognormvariate(
            0, 0.3
        )
        self.spent.append(min(steps, cap))
        return steps if steps < cap else Outcome(cap, status="censored")


@pytest.mark.parametrize("method", ["guided", "paper"])
@pytest.mark.parametrize(("effort", "cutoff"), [(900, 200), (900, 6), (900, 10**6), (30, 200)])
@pytest.mark.slow
def test_the_effort_is_mostly_spent_and_never_exceeded(effort, cutoff, method):
    problem = Steps(cutoff=cutoff)
    study = learn(problem, effort=effort, n_jobs=1, method=method)
    assert 0.6 * effort <= sum(problem.spent) <= effort + 1e-9
    assert study.summary.effort == pytest.approx(sum(problem.spent))
    assert effort < 100 or (study.validation and bowl(study.pick) < 1.2)


def test_the_runs_that_are_out_could_never_pass_it_and_their_order_changes_nothing():
    problem, rng, due = Steps(cutoff=40), random.Random(0), []
    with Learner(problem, effort=500) as learner:
        while not learner.done:
            due += learner.ask()
            assert sum(problem.spent) + sum(request.cap for request in due) <= 500 + 1e-9
            r = due.pop(rng.randrange(len(due)))
            learner.tell(r, problem.solve(r.heuristic, r.instance, r.seed, r.cap))
        assert outcome_of(learner.study) == outcome_of(
            learn(Steps(cutoff=40), effort=500, n_jobs=1)
        )


@pytest.mark.slow
def test_more_effort_extends_a_study_and_less_is_refused(tmp_path):
    first = len(learn(Steps(), effort=400, n_jobs=1, path=tmp_path).runs)
    longer = learn(Steps(), effort=800, n_jobs=1, path=tmp_path)
    assert len(longer.runs) > first and 600 < longer.summary.effort <= 800
    with pytest.raises(InputError, match="effort 800, above 400"):
        learn(Steps(), effort=400, n_jobs=1, path=tmp_path)


@pytest.mark.slow
def test_caps_stop_runs_of_evolution_only_and_can_be_switched_off():
    settings = {"power": 12, "cutoff": 10**5, "space": CENTRED}
    steep = Steps(**settings)
    capped = [run for run in learn(steep, budget=300, n_jobs=1).runs if run.cause == "capped"]
    assert capped and all(run.step == "evolve" and run.value == run.cap < 10**5 for run in capped)
    assert not learn(Steps(**settings, capping=False), budget=300, n_jobs=1).summary.capped


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_validation_is_left_enough_for_a_dear_baseline(seed):
    assert learn(Steps(), effort=700, n_jobs=1, seed=seed).verdict == "better"


def test_runs_that_spend_nothing_are_refused():
    with pytest.raises(InputError, match="have spent none"):
        learn(Made(cost=lambda h, _: -bowl(h)), effort=100, n_jobs=1)
