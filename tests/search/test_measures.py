"""Bounds on other measures, and the best of several seeds, on problems with known answers."""

import json
import math
import random

import numpy as np
import pytest

import teacher
from planted import LINE, SQUARE, Made, named, run
from teacher import Formula, InputError, Learner, Outcome, SolverError, Space, Subdomain
from teacher.analysis.stored import sizes
from teacher.stats.bounds import Bound, Measured, bound_rows, broken

MOVES = Bound("moves", "at_most", 1.0)


class Costly(Made):
    """The area falls with x and is least at y = 0.3. Moves are `moves(x, instance)`."""

    objective = "area"

    def __init__(self, moves=lambda x, _: 10 * x, jitter=0.03, **attributes):
        attributes = {"at_most": {"moves": 5.0}, "homes": [named("a"), named("b")]} | attributes
        super().__init__(SQUARE, lambda h, _: 2 - h["x"] + (h["y"] - 0.3) ** 2, **attributes)
        self.moves, self.jitter = moves, jitter

    def solve(self, heuristic, instance, seed):
        luck = random.Random(f"moves {seed} {heuristic.json()}").gauss(1, self.jitter)
        moves = self.moves(heuristic["x"], instance)
        return {"area": super().solve(heuristic, instance, seed), "moves": moves and moves * luck}


class Wild(Made):
    """The mean is best at x = 0, and the best of several seeds at x = 1."""

    def __init__(self, **attributes):
        super().__init__(LINE, **{"homes": [named("a")]} | attributes)

    def solve(self, heuristic, instance, seed):
        self.calls += 1
        return 10 + heuristic["x"] * random.Random(seed).uniform(-3, 5)


def tighter_when_held_out():
    homes = [named("a"), named("unseen", role="test")]
    return Costly(lambda x, home: x**2 if home == "unseen" else x, homes=homes)


def measured(base, new):
    return Measured(np.array(base, float), np.array(new, float), np.arange(len(base)))


@pytest.fixture(scope="module")
def bounded():
    return run(Costly(heuristics={"greedy": {"x": 1.0}}), 400)


def test_noise_seldom_breaks_a_bound_and_a_clear_excess_nearly_always_does():
    rng = np.random.default_rng(0)

    def is_broken(ratios):
        sizes = rng.lognormal(0, 0.5, (4, 15))
        noisy = sizes * rng.normal(1, 0.1, (2, 4, 15))
        pairs = {str(n): measured(noisy[0, n], noisy[1, n] * ratios[n]) for n in range(4)}
        return bool(broken({MOVES: pairs}))

    assert np.mean([is_broken([1, 1, 1, 1]) for _ in range(400)]) < 0.07
    assert np.mean([is_broken([0.5, 0.5, 0.5, 1.3]) for _ in range(100)]) > 0.9
    assert np.mean([is_broken([1.08] * 4) for _ in range(100)]) > 0.9


def test_the_interval_of_a_ratio_covers_the_truth():
    rng, covered = np.random.default_rng(1), []
    for _ in range(400):
        base, new = rng.uniform(1, 3, 12) * rng.normal([[1], [1.4]], 0.2, (2, 12))
        (row,) = bound_rows({MOVES: {"a": measured(base, new)}})[0]["subdomains"]
        covered.append(row["low"] <= 1.4 <= row["high"])
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize(
    ("bound", "base", "new", "status", "ratio"),
    [
        (MOVES, 7, 7, "held", 1),
        (Bound("m", "at_most", 1.1), 10, 11, "held", 1.1),
        (Bound("m", "at_most", 1.1), -50, -46, "held", 1.08),
        (Bound("m", "at_most", 1.1), -50, -44, "broken", 1.12),
        (Bound("m", "at_least", 0.9), -50, -54, "held", 0.92),
        (Bound("m", "at_least", 0.9), 50, 44, "broken", 0.88),
        (Bound("m", "at_most", 2), 0, 0, "held", None),
        (Bound("m", "at_most", 2), 0, 1, "broken", None),
    ],
)
def test_limits_for_any_sign(bound, base, new, status, ratio):
    (row,) = bound_rows({bound: {"a": measured([base] * 5, [new] * 5)}})
    assert (row["status"], row["subdomains"][0]["ratio"]) == (status, pytest.approx(ratio))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("method", "least"), [("guided", 0.45), ("paper", 0.3)])
@pytest.mark.slow
def test_learning_ends_just_inside_the_bound(method, least, seed):
    study = run(Costly(), 500, method=method, seed=seed)
    assert least < study.best["x"] < 0.515 and study.verdict == "better"
    assert len(study.runs) <= 500


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_the_tightest_subdomain_sets_a_lower_bound(seed):
    def slack(x, home):
        return 2.1 - x * (1 if home == "a" else 2)  # 0.7 of the baseline's at x = 0.7 and 0.385

    study = run(Costly(slack, 0.01, at_most={}, at_least={"moves": 0.7}), 400, seed=seed)
    assert 0.33 < study.best["x"] < 0.395


def test_a_bound_that_excludes_the_baseline_is_met_at_a_loss():
    problem = Costly(lambda x, _: 0.1 + x, 0, at_most={"moves": 0.7}, spread=0.001)
    problem.cost = lambda h, _: 2 - h["x"]
    study = run(problem)
    assert 0.03 < study.pick["x"] <= 0.04 and study.verdict == "worse"
    assert "baseline itself is outside" in str(study) and "Keep the baseline" not in str(study)
    assert study.best == study.pick


def test_a_bound_that_nothing_meets_leaves_the_baseline():
    study = run(Costly(lambda x, _: 1 + x, at_most={"moves": 0.1}), 200)
    assert study.pick == study.baseline and "No heuristic of the pool met it" in str(study)


@pytest.mark.slow
def test_a_bound_broken_in_validation_is_never_better():
    study = run(tighter_when_held_out())
    assert study.summary.test["low"] > 0 and study.verdict == "worse"
    assert study.best == study.baseline != study.pick
    assert "is broken in unseen" in str(study).replace("'", "")
    assert "breaks a bound" in teacher.export(study, "python", heuristic="pick")


@pytest.mark.slow
def test_a_bound_broken_on_two_held_out_instances_is_worse():
    homes = [named("a"), Subdomain("unseen", ["odd", "even"], role="test")]
    study = run(Costly(lambda x, home: x**2 if home in ("odd", "even") else x, homes=homes))
    assert study.verdict == "worse" and study.bounds[-1]["status"] == "broken"


@pytest.mark.slow
def test_a_pick_far_past_a_bound_on_too_few_cases_is_not_better():
    homes = [named("a"), *(named(f"b{n}", role="test") for n in range(9))]
    problem = Costly(lambda x, home: x**2 if home == "b0" else x, homes=homes)
    study = run(problem, 400, validation=0.1)
    assert study.plain()["reason"] == "bound_unshown" and study.summary.test["low"] > 0
    assert study.verdict == "inconclusive" and study.bounds[1]["status"] == "suspect"
    assert "may break a bound" in str(study) and "looks broken in b0" in str(study)


def test_a_missing_measure_is_a_failure_that_names_it():
    with pytest.raises(SolverError, match="the measure 'movs'"):
        run(Costly(at_most={"movs": 1}))
    study = run(Costly(lambda x, _: math.nan if x > 0.3 else 1.0), 200)
    assert study.best["x"] <= 0.3 and study.summary.statuses["failed"]


@pytest.mark.slow
def test_unsolved_runs_need_no_measures():
    class Stuck(Costly):
        def solve(self, heuristic, instance, seed):
            if seed % 4 == 0:
                return Outcome(status="unsolved")
            return super().solve(heuristic, instance, seed)

    study = run(Stuck(), 400)
    assert 0.3 < study.pick["x"] < 0.53 and "failed" not in study.summary.statuses


@pytest.mark.slow
def test_every_output_gives_the_bounds(bounded):
    plain = json.loads(json.dumps(bounded.plain(), allow_nan=False))
    assert [row["subdomain"] for row in plain["bounds"][0]["subdomains"]] == ["a", "b"]
    for row in bounded.bounds:
        assert row["low"] < row["ratio"] < row["high"] and row["pwin"] < 0.01
        assert row["ratio"] == pytest.approx(bounded.pick["x"] / 0.1, rel=0.06)
    assert bounded.measure_pwin["moves"]["a"]["baseline"] > 0.9 > bounded.pwin["a"]["baseline"]
    assert "moves <= 5" in str(bounded) and "The rival greedy breaks" in str(bounded)
    assert "moves &lt;= 5" in bounded._repr_html_()
    assert "moves &lt;= 5" in teacher.html_report(bounded)


@pytest.fixture(scope="module")
def two_limits():
    """The bound is at x = 0.3 in a, and at x = 0.9 in b."""
    problem = Costly(lambda x, home: 1 + (x - 0.1) * (20 if home == "a" else 5), 0.01)
    return problem, run(problem, 700)


def test_picking_again_passes_over_what_broke_a_bound(two_limits):
    _, study = two_limits
    for choice in (study.generalize({"b": 100}), study.generalize(rule="delta")):
        assert choice.table[0]["breaks_a_bound"] and choice.pick["x"] < 0.31


@pytest.mark.slow
def test_an_ablation_names_the_change_that_pays_for_another():
    class Traded(Costly):
        def solve(self, heuristic, instance, seed):
            x, y = heuristic["x"], heuristic["y"]
            return {"area": 3 - x - y / 10, "moves": x + y}

    problem = Traded(at_most={"moves": 1.0})
    ablation = teacher.ablate(run(problem), problem, cases=10, n_jobs=1)
    assert {row["gene"]: row["needed_for"] for row in ablation.table} == {"x": [], "y": ["moves"]}
    assert "keeps the bound on" in str(ablation)


@pytest.mark.slow
def test_a_formula_past_a_bound_is_not_as_good():
    class Scored(Costly):
        def solve(self, heuristic, instance, seed):
            score = float(np.tanh(heuristic["f"](u=0.2, v=0.7)))
            return {"area": 2 - score, "moves": 1 + score}

    problem = Scored(at_most={"moves": 1.2})
    problem.space = Space({"f": Formula(["u", "v"], default="u")})
    study = run(problem)
    assert study.verdict == "better" and study.bounds[0]["ratio"] <= 1.2
    rival = next(row["heuristic"] for row in sizes(study) if row["heuristic"][0] == "h")
    study.summary.breaking.append(int(rival[1:]))
    assert [row["heuristic"] for row in sizes(study) if row["as_good"]].count(rival) == 0


@pytest.mark.parametrize("method", ["guided", "paper"])
@pytest.mark.slow
def test_resuming_in_any_order_decides_the_same(method, tmp_path):
    problem, settings = Costly(best_of=3), {"budget": 400, "method": method}
    while not (learner := Learner(problem, path=tmp_path, **settings)).done:
        with learner:
            for request in learner.ask()[::-1][:22]:
                learner.tell(request, request.run(problem))
    with learner:
        resumed, whole = learner.study, run(problem, **settings)
    assert resumed.runs == whole.runs and resumed.plain() == whole.plain()
    for other in (Costly(best_of=2), Costly(best_of=3, at_most={"moves": 4})):
        with pytest.raises(InputError, match=r"another study: its (best_of|bounds)"):
            run(other, path=tmp_path, **settings)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", ["guided", "paper"])
@pytest.mark.slow
def test_best_of_learns_for_the_tail_within_the_budget(method, seed):
    problem = Wild(best_of=8)
    study = run(problem, 1603, method=method, seed=seed)
    assert study.best["x"] > 0.75 and study.verdict == "better"
    assert 1400 < problem.calls == len(study.runs) <= 1603
    assert len({(r.candidate, r.seed) for r in study.runs}) == problem.calls
    assert run(Wild(), 400, method=method, seed=seed).best["x"] <= 0.1


def test_best_of_extends_and_refuses_in_calls(tmp_path):
    with pytest.raises(InputError, match=r"100 runs is too small.*best_of = 8.*at least 136"):
        run(Wild(best_of=8), 100)
    run(Wild(best_of=4), 200, path=tmp_path)
    with pytest.raises(InputError, match="budget 200, above 160"):
        run(Wild(best_of=4), 160, path=tmp_path)
    assert 360 < len(run(Wild(best_of=4), 400, path=tmp_path).runs) <= 400


@pytest.mark.parametrize(("best_of", "cases", "groups"), [(1, 40, 1), (8, 5, 5)])
def test_evaluate_gives_the_mean_and_the_best(best_of, cases, groups):
    problem = Wild(best_of=best_of, homes=[Subdomain(name, [name]) for name in "ab"])
    result = teacher.evaluate(problem, {"base": {}, "wild": {"x": 1}}, cases=cases, n_jobs=1)
    values = [r["value"] for r in result.runs if (r["subdomain"], r["heuristic"]) == ("a", "wild")]
    assert problem.calls == len(result.runs) == 160
    assert result.table[1]["mean"] == pytest.approx(np.mean(values))
    assert result.best[1]["mean"] == pytest.approx(np.reshape(values, (groups, -1)).min(1).mean())
    counts = {r["by"]: (r["wins"], r["losses"]) for r in result.tally if r["heuristic"] == "wild"}
    assert counts == {"mean": (0, 2), "best": (2, 0)}
    assert "subdomains by best" in str(result) and "subdomains by best" in result.latex()


def test_evaluate_gives_each_measure_and_bound():
    field = {"base": {}, "inside": {"x": 0.3}, "past": {"x": 0.8}, "cheap": {"x": 0.05}}
    result = teacher.evaluate(Costly(spread=0.002), field, cases=12, n_jobs=1)
    assert [row["status"] for row in result.bounds] == ["held", "held", "broken", "held"]
    assert [row["verdict"] for row in result.overall[1:]] == ["better", "worse", "worse"]
    ratios = [row["ratio"] for row in result.measures if row["subdomain"] == "a"]
    assert ratios == pytest.approx([1, 3, 8, 0.5], rel=0.05)
    wins = {row["heuristic"]: row["wins"] for row in result.tally if row["measure"] == "moves"}
    assert wins == {"base": 0, "inside": 0, "past": 0, "cheap": 2}
    assert "bound moves <= 5" in str(result)


def test_evaluate_holds_bounds_to_the_baseline_whichever_comes_first():
    field = {"past": {"x": 0.6}, "further": {"x": 0.9}, "inside": {"x": 0.3}}
    result = teacher.evaluate(Costly(spread=0.002), field, cases=12, n_jobs=1)
    assert [row["status"] for row in result.bounds] == ["broken", "broken", "held"]
    assert result.overall[1]["gain"] > 0 and result.overall[1]["verdict"] == "worse"
    assert str(result).count("broken") == 2


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({"best_of": 0}, "best_of"), ({"at_least": {"moves": 6}}, "nothing can meet")],
)
def test_bad_settings_are_named(attributes, message):
    with pytest.raises(InputError, match=message):
        run(Costly(**attributes))
