"""Adaptive capping: what it stops, what it leaves alone, and that it resumes."""

import math
import random
from collections import defaultdict
from functools import cache

import pytest

from teacher import Command, InputError, Learner, Outcome, Real, Space, Subdomain, learn
from teacher.evaluation.job import Job, Task
from teacher.external.problem import External
from teacher.outcome import CAPPED

CUTOFF, BUDGET = 40, 200
SPACE = Space({"x": Real(0, 1, default=0.45), "y": Real(0, 1, default=0.5)})


class Timed(External):
    """Its seconds are made up, and so repeat. They are least at x = 0.3."""

    space, noise = SPACE, "timed"

    def __init__(self, capping=2, best_of=1):
        self.capping, self.best_of, self.spent = capping, best_of, 0.0

    def subdomains(self):
        return [Subdomain("easy", [0.5, 1] * 6), Subdomain("hard", [2, 4] * 6)]

    def seconds(self, heuristic, hardness, seed):
        luck = random.Random(f"{seed} {heuristic['y']}").gauss(0, 0.2)
        return hardness * math.exp(25 * (heuristic["x"] - 0.3) ** 2 + luck)

    def solve_within(self, heuristic, instance, seed, cap):
        seconds = min(self.seconds(heuristic, instance, seed), 1.1 * cap, CUTOFF)  # stopped late
        self.spent += seconds
        return seconds if seconds < CUTOFF else Outcome(10 * CUTOFF, status="censored")

    def command_line(self, heuristic):
        return f"--x {heuristic['x']}"


@cache
def studied(capping=2, method="guided"):
    problem = Timed(capping)
    return learn(problem, budget=BUDGET, n_jobs=1, method=method), problem.spent


def test_it_saves_time_and_finds_as_good_a_pick():
    (study, spent), (whole, whole_spent) = studied(), studied(capping=0)
    assert spent < 0.8 * whole_spent and len(study.runs) == len(whole.runs)
    assert study.pick["x"] == pytest.approx(0.3, abs=0.08) and study.verdict == "better"
    count = sum(run.error == CAPPED for run in study.runs)
    assert f"capping stopped {count} runs" in str(study) and "capping" not in str(whole)


@pytest.mark.parametrize("method", ["guided", "paper"])
def test_a_case_has_one_cap_above_all_that_finished_and_no_later_step_meets_it(method):
    study, _ = studied(method=method)
    cases = defaultdict(list)
    for run in study.runs:
        cases[run.subdomain, run.case].append(run)
    with_caps = [runs for runs in cases.values() if any(run.error == CAPPED for run in runs)]
    assert with_caps
    for pacesetter, *others in with_caps:
        (cap,) = {run.value for run in others if run.error == CAPPED}
        assert pacesetter.status == "finished" and cap >= 2 * pacesetter.value
        (home,) = (s for s in Timed().subdomains() if s.name == pacesetter.subdomain)
        names = study.setup.subdomains[home.name == "hard"].instances
        for run in (pacesetter, *others):
            hardness = home.instances[names.index(run.instance)]
            true = Timed().seconds(run.heuristic, hardness, run.seed)
            assert run.step == "evolve" and (run.status == "censored") == (true >= cap)
            assert run.value == (10 * CUTOFF if min(true, 1.1 * cap) >= CUTOFF else min(true, cap))


def test_a_study_that_is_stopped_again_and_again_gets_the_same_caps(tmp_path):
    class Stopped(Exception):
        pass

    def stop(update):
        if update.runs in (3, 4, 9, 31, 32, 33, 70):
            raise Stopped

    for _ in range(7):
        with pytest.raises(Stopped):
            learn(Timed(), budget=BUDGET, n_jobs=1, path=tmp_path, progress=stop)
    assert learn(Timed(), budget=BUDGET, n_jobs=1, path=tmp_path).runs == studied()[0].runs
    with pytest.raises(InputError, match="its capping is 2"):
        learn(Timed(capping=3), budget=BUDGET, n_jobs=1, path=tmp_path)


def test_ask_and_tell_caps_alike_and_a_new_learner_takes_the_old_ones_answers(tmp_path):
    for _ in range(6):
        with Learner(Timed(), budget=BUDGET, path=tmp_path) as learner:
            requests = learner.ask()
        with Learner(Timed(), budget=BUDGET, path=tmp_path) as learner:
            for request in reversed(requests):
                learner.tell(request.id, request.run(Timed()))
            assert not {r.id for r in learner.ask()} & {r.id for r in requests}
    with Learner(Timed(), budget=BUDGET, path=tmp_path) as learner:
        while not learner.done:
            for request in learner.ask(5):
                learner.tell(request, request.run(Timed()))
        assert learner.study.runs == studied()[0].runs


def test_workers_do_not_change_the_caps():
    assert learn(Timed(), budget=BUDGET, n_jobs=2).runs == studied()[0].runs


def test_with_the_best_of_several_seeds():
    study = learn(Timed(best_of=2), budget=BUDGET, n_jobs=1)
    assert study.summary.capped and study.pick["x"] == pytest.approx(0.3, abs=0.15)


def test_nothing_is_capped_behind_a_pacesetter_with_no_result():
    class Unsolved(Timed):
        def solve(self, heuristic, instance, seed):
            return Outcome(status="unsolved")

    assert learn(Unsolved(), budget=60, n_jobs=1).summary.statuses.keys() == {"unsolved"}


def busy(**settings):
    return Command(command=["sh", "-c", "while :; do :; done", "{x}{y}"], space=SPACE, **settings)


@pytest.mark.parametrize("objective", ["cpu_time", "wall_time"])
def test_a_program_stopped_at_its_cap_gets_no_penalty_and_one_at_its_cutoff_does(objective):
    problem = busy(objective=objective, cutoff=0.05)
    job = Job(problem, problem.subdomains())
    capped, cut_off = (job.run(Task(0, SPACE.default, 0, 0, 1, cap=cap)) for cap in (0.02, 0.06))
    assert (capped.status, capped.value, capped.error) == ("censored", 0.02, CAPPED)
    assert (cut_off.status, cut_off.value, cut_off.error) == ("censored", 0.5, None)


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
    assert busy(**settings).capping == capping


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"capping": 2}, "needs a cutoff"), ({"cutoff": 5, "capping": 1}, "above 1")],
)
def test_a_capping_that_cannot_work_is_refused(settings, cause):
    with pytest.raises(InputError, match=f"capping: .*{cause}"):
        busy(**settings)
