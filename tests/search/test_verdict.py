"""Whole studies of made-up solvers that could mislead their user, or deny a real gain."""

import random
from collections import Counter
from functools import partial
from itertools import groupby

import pytest

from planted import LINE, Made, named, run, runs_in
from teacher import Cause, InputError, Integer, Method, Outcome, Real, Space, Subdomain
from teacher.storage.records import Candidate

ENDLESS = [Subdomain(name, lambda seed: seed) for name in "ab"]
FROM_ZERO = Space({"x": Real(0, 1, default=0), "y": Real(0, 1, default=0)})


def solving(solve, space=FROM_ZERO, homes=ENDLESS, **settings):
    """`solve` gets the heuristic, the instance, and a generator of its own."""
    problem = Made(space, homes=homes, **settings)
    problem.solve = lambda h, instance, seed: solve(h, instance, random.Random(f"{seed} {h}"))
    return problem


def halving(h, _, luck):
    return (1 - h["x"] / 2) * luck.uniform(0.9, 1.1)


def test_each_rival_runs_first_equally_often_so_a_warm_cache_is_no_gain():
    seen = set()

    def solve(h, instance, luck):
        is_warm = instance in seen
        seen.add(instance)
        return (1 - 0.2 * is_warm) * luck.uniform(0.99, 1.01) - 0.001 * h["x"]

    study = run(solving(solve, noise="timed", min_gain=0), 200, start=[{"x": 1}])
    cases = groupby(runs_in(study, "validate"), lambda r: (r.subdomain, r.case))
    firsts = Counter(next(runs).candidate for _, runs in cases)
    assert len(firsts) == 2 and max(firsts.values()) - min(firsts.values()) <= 4
    assert study.verdict == "inconclusive" and study.best == study.baseline != study.pick


@pytest.mark.parametrize("slowdown", [None, 1000, 2])
@pytest.mark.parametrize("held_out", [lambda seed: "large", ["large"]], ids=["many", "one"])
@pytest.mark.slow
def test_harm_in_one_subdomain_is_not_made_up_for(slowdown, held_out):
    def solve(h, home, luck):
        return halving(h, home, luck) * (slowdown * 2 if home == "large" and h["x"] > 0.3 else 1)

    homes = [*map(named, "abcdef"), Subdomain("large", held_out, role="test")]
    study = run(solving(solve, homes=homes))
    assert (study.verdict, study.best) == ("worse", study.baseline)
    assert list(study.summary.conclusion.subdomains) == ["large"]


@pytest.mark.slow
def test_a_small_extension_keeps_the_verdict_and_adds_to_its_evidence(tmp_path):
    homes = [named("small"), named("large", role="test")]
    problem = solving(lambda h, i, r: halving(h, i, r) + 9 * h["x"] * (i == "large"), homes=homes)
    first = run(problem, 300, path=tmp_path)
    pairs, pick = first.summary.test["pairs"], first.pick
    longer = run(problem, 330, path=tmp_path)
    assert (longer.verdict, longer.best, longer.pick) == ("worse", longer.baseline, pick)
    assert longer.summary.test["pairs"] > pairs


class Scripted(Method):
    """Picks the given values of x, one in each round."""

    def __init__(self, *picks):
        self.picks = picks

    def step(self, view, state, runs, rng):
        pick = LINE.heuristic({"x": self.picks[view.round.number]})
        state.pick = view.enter(Candidate(pick, "scripted"))
        state.pool = [0, state.pick]
        return [], state


@pytest.mark.parametrize(("later", "best"), [(0.9, 0.9), (0.4, 0.6), (0.0, 0.6), (0.1, 0.6)])
def test_a_later_pick_must_beat_the_earlier_best(later, best, tmp_path):
    for budget in (150, 300):
        study = run(solving(halving, LINE), budget, path=tmp_path, method=Scripted(0.6, later))
    assert (study.pick["x"], study.best["x"], study.verdict) == (later, best, "better")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("hang", [Outcome(300, status="censored"), 300], ids=["censored", "plain"])
@pytest.mark.slow
def test_a_quicker_setting_that_hangs_is_never_the_best(hang, seed):
    def solve(h, instance, luck):
        return hang if luck.random() < 0.05 * h["x"] else halving(h, instance, luck)

    assert run(solving(solve), 400, seed=seed).best["x"] < 0.01


@pytest.mark.slow
def test_a_safe_gain_is_found_beside_crashes():
    def solve(h, instance, luck):
        return 1 / 0 if h["x"] < 30 and instance % 8 == 0 else h["x"] + 10

    study = run(solving(solve, Space({"x": Integer(1, 100, default=60)})), 500)
    assert 30 <= study.best["x"] < 45


@pytest.mark.slow
def test_divergence_past_a_cliff_does_not_deny_the_gain_beside_it():
    def descent(h, curvatures, luck):
        loss = 0
        for curvature in curvatures:
            x, move = luck.gauss(0, 1), 0
            for _ in range(10):
                move = h["drift"] * move - h["step"] * x * curvature
                x += move
            loss += curvature * x**2
        return loss

    space = Space({"step": Real(1e-3, 1, log=True, default=0.01), "drift": Real(0, 1, default=0)})
    problem = solving(descent, space, [Subdomain("round", [(1, 2)]), Subdomain("long", [(0.1, 3)])])
    assert sum(run(problem, 300, seed=seed).verdict == "better" for seed in range(10)) >= 9


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_blow_up_does_not_recur_by_being_looked_up_again(seed):
    def solve(h, instance, _):
        luck = random.Random(f"{instance} {h.json()}")
        return 1000 if luck.random() < 0.015 * h["x"] else halving(h, instance, luck)

    homes = [Subdomain(f"s{n}", [9 * n]) for n in range(3)]
    homes.append(Subdomain("t", list(range(100, 130)), role="test"))
    assert run(solving(solve, homes=homes, noise="none"), 400, seed=seed).best["x"] < 0.05


def test_timeouts_far_from_the_pick_do_not_deny_its_gain():
    def solve(h, instance, luck):
        return Outcome(300, status="censored") if h["y"] > 0.6 else halving(h, instance, luck)

    assert run(solving(solve)).best["x"] > 0.8


@pytest.mark.parametrize("method", ["guided", "paper"])
def test_a_heuristic_that_the_solver_rejects_is_never_the_pick(method):
    def solve(h, instance, luck):
        if h["x"] < 30 and instance % 5 == 0:
            return Outcome(status="unsolved", cause=Cause.REJECTED)
        return h["x"]

    study = run(solving(solve, Space({"x": Integer(1, 100, default=60)})), method=method)
    rejected = {r.heuristic for r in study.runs if r.cause == "rejected" and r.step != "validate"}
    assert rejected and study.pick not in rejected


@pytest.mark.slow
def test_validation_is_short_for_a_plain_gain_and_long_for_a_close_one():
    def validation_runs(sigma, **settings):
        problem = solving(lambda h, i, r: (1 - h["x"] / 5) * r.lognormvariate(0, sigma))
        return run(problem, 600, **settings).summary.steps["validate"]

    assert validation_runs(0.01) <= 80 < 150 < validation_runs(0.4) <= 210
    assert validation_runs(0.4, validation=0.05) <= 30


def test_an_open_verdict_says_what_would_settle_it(tmp_path):
    problem = solving(lambda h, i, r: (1 - h["x"] / 5) * r.lognormvariate(0, 0.4))
    verdicts = []
    for seed in range(14):
        same = {"path": tmp_path / str(seed), "start": [{"x": 1}], "seed": seed}
        study = run(problem, 150, **same)
        if (more := study.plain()["needed"].get("runs")) and more < 1000:
            assert (study.verdict, study.best) == ("inconclusive", study.baseline)
            verdicts.append(run(problem, 150 + more, **same).verdict)
    assert verdicts.count("better") > len(verdicts) / 2


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [({}, "better"), ({"noise": "timed"}, "inconclusive"), ({"min_gain": 0.05}, "inconclusive")],
)
def test_a_gain_must_be_large_enough_to_matter(settings, verdict):
    problem = solving(lambda h, i, luck: 1 - h["x"] / 100 + luck.random() / 1000, **settings)
    assert run(problem, 150).verdict == verdict


@pytest.mark.parametrize(
    ("count", "noise"), [(2, "seeded"), (10, "seeded"), (8, "none"), (1, "none")]
)
@pytest.mark.slow
def test_few_instances_are_all_learned_on_and_get_a_verdict(count, noise):
    study = run(
        Made(
            homes=[Subdomain("all", [1.0 + n for n in range(count)])],
            noise=noise,
            spread=0.02 * (noise != "none"),
        ),
        200,
    )
    assert len({r.instance for r in runs_in(study, "evolve", "generalize")}) == count
    assert (study.verdict, study.scope, study.plain()["scope"]) == (
        "better",
        *["these instances"] * 2,
    )
    assert len(study.runs) >= 175


def test_copies_of_an_instance_are_on_one_side_and_one_observation():
    instances = [1.0 + n for n in range(40)]
    study = run(Made(homes=[Subdomain("a", instances * 2), Subdomain("b", instances[::-1])]))

    def contents(*steps):
        positions = ((r.subdomain, int(r.instance[2:-1])) for r in runs_in(study, *steps))
        return {n % 40 if home == "a" else 39 - n for home, n in positions}

    assert not contents("validate") & contents("survey", "evolve", "generalize")
    units = {u for b in study.history.validated([0]) for u in study.history.units(b)}
    assert len(units) == len(contents("validate")) and study.scope == "new instances"


def test_a_held_out_copy_is_refused_but_different_functions_are_not_copies():
    with pytest.raises(InputError, match=r"b\[1\] is held out in 'b', but 'a' has the same"):
        run(Made(homes=[Subdomain("a", [1.0, 2.0]), Subdomain("b", [3.0, 2.0], role="test")]))
    closures = [partial(lambda n: n, n) for n in range(2)] + [lambda: 0, lambda: 1]
    homes = [Subdomain("a", closures[::2]), Subdomain("b", closures[1::2], role="test")]
    assert run(Made(homes=homes), 60).finished


def test_a_generator_of_few_instances_speaks_of_those():
    assert run(Made(homes=[Subdomain("a", lambda seed: seed % 9)]), 40).scope == "these instances"
    assert run(Made(homes=ENDLESS), 40).scope == "new instances"


def test_an_earlier_best_is_dropped_once_it_is_seen_to_hang(tmp_path):
    calls = Counter()

    def solve(h, home, luck):
        calls[home, h["x"]] += 1
        return (
            300
            if (home, h["x"]) == ("b", 0.6) and calls[home, 0.6] % 30 == 0
            else halving(h, home, luck)
        )

    problem = solving(solve, LINE, [named("a"), named("b", role="test")])
    first = run(problem, 150, path=tmp_path, method=Scripted(0.6, 0.11))
    assert first.best["x"] == 0.6
    assert run(problem, 900, path=tmp_path, method=Scripted(0.6, 0.11)).best["x"] != 0.6


@pytest.mark.parametrize("count", [16, 19])
@pytest.mark.slow
def test_exact_instances_too_few_for_ten_pairs_are_not_held_back(count):
    homes = [Subdomain("all", [1.0 + n for n in range(count)])]
    assert run(Made(homes=homes, noise="none", spread=0), 250).verdict == "better"


def test_a_slack_bound_holds_in_many_subdomains():
    def solve(h, _, luck):
        return {"time": halving(h, _, luck), "memory": luck.lognormvariate(0, 0.1)}

    homes = [Subdomain(str(n), lambda seed: seed) for n in range(30)]
    problem = solving(solve, LINE, homes, objective="time", at_most={"memory": 1.2})
    assert run(problem, 500, method=Scripted(0.9)).verdict == "better"


def test_a_given_share_is_a_cap_even_if_runs_are_left():
    study = run(solving(halving, LINE), 400, validation=0.05, method=Scripted(0.101))
    assert study.summary.steps["validate"] == 20


@pytest.mark.slow
def test_a_pool_that_is_lost_to_a_late_crash_gives_way_to_safe_candidates():
    def solve(h, instance, luck):
        calls.append(instance)
        if len(calls) == 430:  # in the race
            fatal.append(instance)
        return 1 / 0 if h["x"] < 30 and instance in fatal else h["x"] + 10

    calls, fatal = [], []
    study = run(solving(solve, Space({"x": Integer(1, 100, default=60)})), 550)
    assert {r.step for r in study.runs if r.status == "failed"} == {"generalize"}
    assert 30 <= study.best["x"] < 45


@pytest.mark.slow
def test_a_large_study_keeps_the_runs_to_clear_each_of_many_subdomains():
    homes = [Subdomain(str(number), lambda seed: seed) for number in range(20)]
    study = run(solving(halving, homes=homes), budget=30_000)
    pairs_each = study.progress.round.reserve * 30_000 / 2 / len(homes)
    assert study.verdict == "better" and pairs_each > 29
