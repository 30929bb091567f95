"""Learning a trade-off, and picking from it."""

import json
from functools import cache

import moocore
import numpy as np
import pytest

import teacher
from regimes import Hurried, Sides
from teacher import Formula, InputError, Learner, Outcome, Real, Space
from teacher.stats.pareto import non_dominated, reaches, widest

METHOD = teacher.Guided(generations=8)


def run(problem, budget=400, **settings):
    return teacher.learn(problem, budget=budget, **{"n_jobs": 1, "method": METHOD} | settings)


@cache
def usual():
    return run(Hurried())


def check_front(study):
    """It spans most of the range of x, in order, and near the best y."""
    xs, ys = np.array([[each["x"], each["y"]] for each in study.front]).T
    assert len(xs) >= 5 and xs[0] > 0.75 and xs[-1] < 0.25
    assert np.median(abs(ys - 0.7)) < 0.15


@pytest.mark.parametrize("objectives", [2, 3])
def test_reaches_measure_the_hypervolume(objectives):
    points = np.random.default_rng(0).random((40, objectives))
    assert (non_dominated(points) == moocore.is_nondominated(points)).all()
    front = points[non_dominated(points)]
    reach = reaches(points, front, np.zeros(objectives), 0.2)
    reference = front.max(axis=0) + 0.2 * np.ptp(front, axis=0)
    few = widest(reach, 2)
    share = moocore.hypervolume(points[few], reference) / moocore.hypervolume(points, reference)
    assert reach[few].max(axis=0).sum() / reach.max(axis=0).sum() == pytest.approx(share, abs=0.04)


@pytest.mark.slow
def test_the_front_is_found_and_measured_on_fresh_cases():
    study, truth = usual(), Hurried().truth
    check_front(study)
    ratios = np.divide(list(map(truth, study.front)), truth(study.baseline)).ravel()
    rows = zip(study.front_table, ratios, strict=True)
    assert np.mean([row["ratio_low"] < ratio < row["ratio_high"] for row, ratio in rows]) > 0.75
    assert np.less(truth(study.pick), np.multiply(truth(study.baseline), [1, 1.05])).all()
    assert "The front" in teacher.html_report(study) and len(study.runs) <= 400


def test_a_pick_by_a_bound_gets_a_verdict_of_its_own():
    study, truth = usual(), Hurried().truth
    patient, hasty = (study.within(at_most={"time": ratio}) for ratio in (3, 0.4))
    assert 1 < truth(patient.pick)[1] < 3 and patient.verdict == "better"
    assert truth(hasty.pick)[1] < 0.4 and hasty.verdict == "worse"
    assert study.within({"cost": 0.9}).objective == "time"
    assert study.heuristic(hasty.name) == hasty.pick
    with pytest.raises(InputError, match="no member"):
        study.within({"time": 0.01})
    with pytest.raises(InputError, match="'time'"):
        study.within({"tmie": 1})


@pytest.mark.slow
def test_the_command_picks_from_a_stored_front(cli, tmp_path):
    usual().save(tmp_path / "study")
    picked = json.loads(cli("show", "study", "--at-most", "time=3", "--json").stdout)
    assert picked["pick"] == usual().within({"time": 3}).pick.plain()


@pytest.mark.slow
def test_stopping_changes_nothing_and_a_larger_budget_goes_on(tmp_path):
    def stop(update):
        if update.runs in (150, 340):
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run(Hurried(), path=tmp_path, progress=stop)
    assert run(Hurried(), path=tmp_path).front_table == usual().front_table
    check_front(run(Hurried(), 800, path=tmp_path))


@pytest.mark.slow
def test_answers_in_any_order_give_the_same_front():
    with Learner(Hurried(), budget=400, method=METHOD) as learner:
        while not learner.done:
            for request in reversed(learner.ask()):
                learner.tell(request, request.run(Hurried()))
        assert learner.study.front == usual().front


@pytest.mark.parametrize("settings", [{"n_jobs": 2}, {"width": 16}, {"validation": 0}])
@pytest.mark.slow
def test_other_ways_to_run(settings):
    check_front(run(Hurried(), **settings))


@pytest.mark.slow
def test_the_first_objective_may_be_maximized_and_a_third_added():
    class Three(Hurried):
        objective, maximize = ["quality", "time", "y"], True

        def solve(self, heuristic, instance, seed):
            found = super().solve(heuristic, instance, seed)
            return found | {"quality": 1 / found["cost"], "y": heuristic["y"]}

    front = run(Three()).front
    assert front[0]["x"] > 0.7 and min(h["x"] for h in front) < 0.3
    assert min(h["y"] for h in front) < 0.2 < 0.5 < max(h["y"] for h in front) < 0.9


@pytest.mark.slow
def test_a_cutoff_is_on_the_first_objective():
    class Cut(Hurried):
        objective, cutoff = ("time", "cost"), 2

        def solve(self, heuristic, instance, seed, cap):
            found = super().solve(heuristic, 0, seed)
            return found if found["time"] < cap else Outcome(cap, status="censored")

    times = [Hurried().truth(each)[1] for each in run(Cut()).front]
    assert times[0] < 0.4 and 1.2 < times[-1] < 2


def test_a_clock_is_read_if_it_is_not_the_first():
    class Timed(Hurried):
        objective = "cost", "wall_time"

        def solve(self, heuristic, instance, seed):
            return {"cost": self.truth(heuristic)[0]}

    study = run(Timed(), 60)
    assert all(each.measures["wall_time"] > 0 for each in study.runs) and study.setup.is_timed


@pytest.mark.slow
def test_formulas_trade_off():
    class Ranking(Hurried):
        space = Space({"priority": Formula(["a", "b"], default="a", use="rank")})

        def solve(self, heuristic, instance, seed):
            a, b = np.random.default_rng(seed).random((2, 30))
            first = np.argsort(heuristic["priority"](a=a, b=b))[:5]
            return {"cost": a[first].sum(), "time": b[first].sum()}

    times = [row["ratio"] for row in run(Ranking()).front_table if row["objective"] == "time"]
    assert len(times) > 3 and times[-1] < 0.4


def test_a_program_has_a_front():
    program = teacher.Command(
        space=Space({"x": Real(0, 1, default=0.5)}),
        command=["sh", "-c", "echo a $0 b -$0", "{x}"],
        measures={"a": r"a (\S+)", "b": r"b (\S+)"},
        objective=["a", "b"],
    )
    xs = [each["x"] for each in run(program, 60).front]
    assert len(xs) > 2 and xs == sorted(xs)


@pytest.mark.parametrize("objective", [(), ("a", "a"), tuple("abcd"), ("a", 1), {"a", "b"}])
def test_a_wrong_objective_is_refused(objective):
    problem = Hurried()
    problem.objective = objective
    with pytest.raises(InputError, match="two or three"):
        run(problem)


def test_a_study_without_a_front_says_so():
    study = teacher.learn(Sides(), budget=40, n_jobs=1)
    with pytest.raises(InputError, match="no front"):
        study.within({"time": 1})


def test_a_front_with_no_free_gain_points_to_its_trade_offs():
    class Tight(Hurried):
        space = teacher.Space({"x": teacher.Real(0, 1, default=0.5)})

        def solve(self, heuristic, instance, seed):
            return {"cost": 2 - heuristic["x"], "time": 1 + heuristic["x"]}

    assert "Choose one by a bound" in str(run(Tight(), 100))
