"""Multistarts from Python and from the command line."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import pytest

import dice
from dice import Dice, arms
from teacher import InputError, SolverError, learn, multistart_each, run_multistart
from teacher.evaluation.job import Task
from teacher.multistart import clock
from teacher.outcome import Result
from toys import AllEqual, Dispatcher, Planted, random_jobs

DICE = f"{dice.__file__}:Dice"


def run(problem=None, instance=0, **settings):
    return run_multistart(problem or Dice(), instance, **{"n_jobs": 1, **settings})


def timeless(found):
    return found.solution, {**found.plain(), "seconds": 0}


def test_the_best_restart_is_returned_and_can_be_repeated():
    found = run(restarts=101)
    assert found.value == min(arm.best for arm in found.arms.values())
    assert (sum(found.pulls.values()), found.stopped) == (101, "restarts")
    kind, seed = found.solution
    assert kind == found.arm and Dice().solve({"kind": kind}, 0, seed).value == found.value
    assert run(restarts=found.found_at).value == found.value
    assert f"Best of 101 restarts in {found.seconds:.2f} s: {found.value:.0f}" in str(found)


def test_maximizing_mirrors_minimizing():
    low, high = (run(Dice(maximize), restarts=90, policy="faster") for maximize in (False, True))
    assert (high.value, high.pulls, high.solution) == (-low.value, low.pulls, low.solution)
    assert low.arms["wild"].model["location"] == -high.arms["wild"].model["location"] > 900


@pytest.mark.slow
def test_the_seed_decides_the_result_and_the_workers_do_not():
    settings = {"restarts": 90, "policy": "double-exponential", "seed": 3}
    alone = run(**settings)
    _, shared = multistart_each(Dice(), [5, 0], n_jobs=2, **settings)
    assert timeless(alone) == timeless(shared) != timeless(run(**settings | {"seed": 4}))


def test_restarts_without_a_solution_are_ordinary():
    found = run(arms=arms("raises", "unsolved", "censored", "poor"), restarts=60)
    assert (found.arm, found.status) == ("poor", "finished") and found.pulls["poor"] > 40
    assert found.arms["raises"].statuses == {"failed": found.pulls["raises"]}
    assert "raises first failed with RuntimeError: no luck" in str(found)
    assert "Traceback" in found.plain()["arms"]["raises"]["error"]
    assert found.arms["censored"].model is None
    assert run(arms=arms("unsolved", "censored")).value == 0
    empty = run(arms=arms("raises", "unsolved"))
    assert (empty.value, empty.solution, empty.status) == (None, None, "unsolved")
    assert "No solution from 16 restarts" in str(empty)
    with pytest.raises(SolverError, match="no luck"):
        run(arms=arms("raises"))


def test_arms_that_overflow_the_first_batch_get_no_more_than_their_turn():
    assert run(restarts=4, width=2).pulls == {"steady": 2, "wild": 1, "poor": 1}


def test_one_value_gives_no_chance():
    found = run(restarts=4)
    assert [arm.chance_to_beat(0) for arm in found.arms.values()] == [0, None, None]


@pytest.mark.parametrize("model", ["gev", "kde", "normal"])
@pytest.mark.parametrize("maximize", [False, True])
def test_ties_at_the_best_value_promise_no_better_one(model, maximize):
    class Stuck(Dice):
        def solve(self, heuristic, instance, seed):
            return (-1 if maximize else 1) * (269 + 40 * (seed % 10 == 0))

    found = run(Stuck(maximize), arms="steady", restarts=47, model=model)
    [arm] = found.arms.values()
    assert 35 < (arm.values == found.value).sum() < 47
    assert found.plain()["arms"]["steady"]["chance"] <= 1 / 48
    assert arm.chance_to_beat(-300 if maximize else 300) > 0.7


def test_a_proof_or_a_target_ends_it_with_the_batch():
    for kinds, ending in ((("poor", "lucky"), "optimal"), (("unsolved", "refutes"), "infeasible")):
        found = run(arms=arms(*kinds), restarts=1000)
        assert (found.stopped, found.restarts, found.measures[ending]) == (ending, 8, 1)
    near, far = multistart_each(Dice(True), [0, 0], restarts=30, target=[-1100, 0], n_jobs=1)
    assert (near.stopped, near.restarts, far.stopped) == ("target", 8, "restarts")


def test_a_solver_that_ignores_its_seed_runs_each_arm_once():
    found = run(Dispatcher(), random_jobs(9, 0), arms=["baseline", "Smith"], restarts=50)
    assert (found.pulls, found.stopped) == ({"baseline": 1, "Smith": 1}, "exhausted")


@pytest.mark.slow
def test_arms_come_from_the_problem_a_study_or_the_caller():
    assert run(AllEqual(), 1.0).pulls == {"baseline": 16}
    assert list(run(arms=["wild", arms("wild", "poor")]).arms) == ["wild", "poor"]
    assert list(run(arms=["wild", {"wild": {"kind": "poor"}}]).arms) == ["wild", "wild'"]
    study = learn(Planted(), budget=100, n_jobs=1, method="paper")
    used = {arm.heuristic for arm in run(Planted(), 1.0, arms=study).arms.values()}
    assert used == {*study.specialists.values(), study.best}


def test_a_bare_heuristic_is_named_by_its_place():
    wild = Dice.space.heuristic({"kind": "wild"})
    assert [*run(arms=wild).arms, *run(arms=["poor", wild]).arms] == ["arm 1", "poor", "arm 2"]


def test_an_interrupt_gives_the_best_so_far():
    class Interrupted(Dice):
        calls = 0

        def solve(self, heuristic, instance, seed):
            self.calls += 1
            if self.calls > 10:
                raise KeyboardInterrupt
            return super().solve(heuristic, instance, seed)

    each = multistart_each(Interrupted(), [0, 0], n_jobs=1)
    found = next(each)
    assert (found.stopped, found.restarts) == ("interrupted", 10)
    with pytest.raises(KeyboardInterrupt):
        next(each)


def test_a_limit_on_seconds_ends_a_solver_that_hangs():
    found = run(arms=arms("steady", "hangs"), seconds=0.5)
    assert (found.arm, found.stopped) == ("steady", "seconds")
    assert found.arms["hangs"].statuses == {"failed": 1}


def test_the_clock_leaves_out_start_up_and_starts_nothing_that_cannot_end(monkeypatch):
    """Each batch takes 2 s to choose and 10 s to run, of which the solver has 1."""
    now, limits = SimpleNamespace(seconds=0.0), []

    def work(tasks, *limit):
        now.seconds += 10
        limits.append(limit)
        yield 0, Result("finished", 0.0, seconds=1.0)

    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: now.seconds))
    timer = clock.Clock(SimpleNamespace(as_completed=work, count=1), limit=20)
    for is_cold, spent in ((True, 3), (False, 15)):
        now.seconds += 2
        timer.run([Task(0, Dice.space.default, 0, 0, 0)], {}, is_cold)
        assert timer.spent == spent
    assert [limits[0][0], limits[1]] == [math.inf, (14, 1 + clock.grace(20))]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"restarts": 0}, "restarts must be"),
        ({"seconds": -1}, "seconds must be"),
        ({"target": [1, 2]}, "target must be"),
        ({"policy": "maxucb"}, "did you mean 'max-ucb'"),
        ({"model": "beta"}, "unknown model"),
        ({"arms": "wil"}, "did you mean 'wild'"),
        ({"arms": []}, "at least one arm"),
        ({"arms": {"kind": "wild"}}, "arms must be"),
        ({"arms": {"odd": {"kind": 3}}}, "the arm 'odd'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        run(**settings)


@pytest.mark.slow
def test_the_command_prints_a_line_for_each_instance(cli, tmp_path):
    (tmp_path / "two").write_text("0 50")
    done = cli("multistart", DICE, "two", "--restarts", 80, "--jobs", 1, "--json", "--fit")
    first, second = map(json.loads, done.stdout.splitlines())
    found = run(restarts=80)
    assert (first["instance"], first["value"]) == ("two#1", second["value"] - 50)
    assert (first["solution"], first["pulls"]) == (found.solution, found.pulls)
    assert first["arms"]["wild"]["model"] == found.arms["wild"].model
    assert first["fits"]["wild"][0]["name"] == "GEV"


@pytest.mark.slow
def test_the_command_shows_and_draws_the_fits(cli, tmp_path):
    (tmp_path / "one").write_text("0")
    options = "--using", "wild", "--restarts", 80, "--jobs", 1, "--fit", "--plot", "fit.svg"
    assert "chi-square" in cli("multistart", DICE, "one", *options).stdout
    assert "<svg" in (tmp_path / "fit.svg").read_text()
    assert "--force" in cli("multistart", DICE, "one", *options, status=2).stderr
    assert "'tame'" in cli("multistart", DICE, "one", "--using", "tame", status=2).stderr


@pytest.mark.slow
def test_every_whole_algorithm_returns_an_order_and_its_cost(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "experiments")
    from teacher_problems.tardiness.instances import random_jobs
    from whole_algorithms import WholeAlgorithms

    problem, jobs = WholeAlgorithms(), random_jobs(0, size=12, tightness=0.6, spread=0.4)
    values = set()
    for changes in problem.heuristics.values():
        outcome = problem.solve(problem.space.heuristic(changes), jobs, 0)
        order = list(outcome.solution)
        assert sorted(order) == list(range(12))
        lateness = jobs.time[order].cumsum() - jobs.due[order]
        assert outcome.value == jobs.weight[order] @ lateness.clip(0)
        values.add(outcome.value)
    assert max(values) < 1.01 * min(values)  # twelve jobs are easy for all of them
