"""Whole studies of parameters, on problems whose answers are planted."""

from collections import Counter

import pytest

from observing import outcome_of, python
from planted import (
    LINE,
    SQUARE,
    Gambler,
    Made,
    Mixed,
    bowl,
    generated,
    named,
    per_subdomain,
    run,
    runs_in,
)
from teacher import Categorical, InputError, Integer, Ordinal, Real, Space, Subdomain, load
from toys import AllEqual, Planted

METHODS = ["guided", "paper"]
both_methods = pytest.mark.parametrize("method", METHODS)
LEARNING = ("survey", "evolve", "verify", "generalize")

FRESH = """
import planted, teacher
for method in ("guided", "paper"):
    teacher.learn(planted.Mixed(), budget=80, seed=3, n_jobs=2, method=method, path=method)
"""


@pytest.mark.slow
def test_a_seed_gives_the_same_study_here_and_in_a_fresh_process_with_two_workers(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    python(tmp_path, "-c", FRESH)
    for method in METHODS:
        here = run(Mixed(), 80, seed=3, method=method)
        assert outcome_of(here) == outcome_of(load(tmp_path / method))
    assert run(Planted(), 60, seed=3).candidates != run(Planted(), 60, seed=4).candidates


@both_methods
@pytest.mark.parametrize(
    ("cost", "maximize"),
    [
        (bowl, False),
        (lambda h, _: 3 - bowl(h), True),
        (lambda h, _: bowl(h) - 3, False),
        (lambda h, _: -bowl(h), True),
        (lambda h, _: bowl(h) - 1.2, False),
        (lambda h, _: max(0, bowl(h) - 1.02), False),
    ],
    ids=["cost", "profit", "negative cost", "negative profit", "either sign", "zero"],
)
@pytest.mark.slow
def test_finds_the_bottom_of_a_bowl(method, cost, maximize):
    study = run(Made(cost=cost, spread=0.005, maximize=maximize), 250, method=method)
    assert bowl(study.pick) < 1.04
    assert study.verdict == "better"


def test_finds_integers_and_ordinals():
    space = Space(
        {
            "n": Integer(1, 1000, default=1, log=True),
            "k": Integer(-20, 20, default=-20, step=5),
            "size": Ordinal(["S", "M", "L"], default="S"),
        }
    )

    def cost(h, _):
        return 1 + abs(h["n"] - 30) / (h["n"] + 30) + abs(h["k"] - 5) / 20 + (h["size"] != "M")

    study = run(Made(space, cost))
    assert (study.pick["k"], study.pick["size"]) == (5, "M")
    assert 24 <= study.pick["n"] <= 37
    assert {type(r.heuristic[name]) for r in study.runs for name in "nk"} == {int}


@pytest.mark.parametrize(("method", "budget"), [("guided", 500), ("paper", 1200)])
@pytest.mark.slow
def test_tries_every_choice_so_that_it_cannot_miss_a_needle(method, budget):
    space = Space({"kind": Categorical(list(range(60)), default=0)})
    problem = Made(space, lambda h, _: 1 if h["kind"] == 37 else 2)
    study = run(problem, budget, seed=2, method=method)
    assert {r.heuristic["kind"] for r in study.runs} == set(range(60))
    assert study.pick["kind"] == 37


@pytest.mark.parametrize(("method", "budget"), [("guided", 200), ("paper", 1000)])
@pytest.mark.slow
def test_keeps_to_conditions_and_never_runs_what_is_forbidden(method, budget):
    space = Space(
        {"kind": Categorical(["a", "b", "c"], default="a"), **SQUARE},
        conditions={"y": "kind == 'b'"},
        forbidden=["0.6 < x and x < 0.8", "kind == 'c' and x > 0.5"],
    )
    study = run(Made(space, lambda h, _: bowl(h) if "y" in h else 2), budget, method=method)
    for h in (r.heuristic for r in study.runs):
        assert ("y" in h) == (h["kind"] == "b")
        assert not 0.6 < h["x"] < 0.8
        assert not (h["kind"] == "c" and h["x"] > 0.5)
    assert bowl(study.pick) < 1.08


@both_methods
@pytest.mark.parametrize("instances", [1, 5])
@pytest.mark.slow
def test_a_deterministic_run_is_never_repeated(method, instances):
    homes = [Subdomain(name, [1.0 + n for n in range(instances)]) for name in "ab"]
    problem = Made(homes=homes, spread=0, noise="none")
    study = run(problem, method=method)
    searched = runs_in(study, *LEARNING)
    assert len({(r.heuristic, r.subdomain, r.instance) for r in searched}) == len(searched)
    assert len(runs_in(study, "validate")) == 2 * 2 * instances
    assert 200 < problem.calls <= 300
    assert bowl(study.pick) < 1.02


@both_methods
@pytest.mark.parametrize("seed", range(3))
def test_luck_is_not_called_better(method, seed):
    assert run(AllEqual(), 200, seed=seed, method=method).verdict != "better"


@both_methods
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_usually_winning_is_not_called_better(method, seed):
    # Fifty pairs: ten would all be wins a third of the time.
    study = run(Gambler(), 250, seed=seed, method=method, validation=0.4)
    assert study.verdict != "better"


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_small_wins_do_not_outvote_a_disaster(seed):
    def cost(h, home):
        return 1 if h["x"] <= 0.5 else 5 if home == "fragile" else 0.95

    homes = [*map(named, "abcde"), named("fragile", role="pick" if seed % 2 else "learn")]
    assert run(Made(LINE, cost, homes), seed=seed).pick["x"] <= 0.5


@both_methods
@pytest.mark.parametrize(
    ("budget", "subdomains"), [(50, 1), (50, 5), (97, 3), (333, 7), (1000, 100)]
)
@pytest.mark.slow
def test_the_budget_is_mostly_used_and_never_exceeded(method, budget, subdomains):
    problem = Made(homes=generated(subdomains))
    study = run(problem, budget, method=method)
    assert 0.8 * budget <= problem.calls == len(study.runs) <= budget
    assert len(study.validation) == subdomains
    assert bowl(study.pick) < bowl(study.baseline)


@pytest.mark.slow
def test_too_small_a_budget_is_refused_with_the_number_that_will_do():
    problem = Made(homes=generated(20))
    with pytest.raises(InputError, match="at least 160"):
        run(problem, 159)
    assert problem.calls == 0
    for method in METHODS:
        assert len(run(problem, 160, method=method).runs) <= 160


@both_methods
@pytest.mark.parametrize("count", [1, 100])
@pytest.mark.slow
def test_one_parameter_and_a_hundred(method, count):
    space = Space({f"p{n}": Real(0, 1, default=0.1) for n in range(count)})

    def cost(h, _=None):
        return 1 + sum((value - 0.7) ** 2 / 2**n for n, value in enumerate(h.values()))

    study = run(Made(space, cost), method=method)
    assert cost(study.pick) - 1 < (cost(study.baseline) - 1) / 3


@both_methods
@pytest.mark.parametrize("noise", ["seeded", "none"])
@pytest.mark.parametrize("choices", [[2], [2, 1], [2, 3]])
@pytest.mark.slow
def test_a_space_of_one_or_two_points(method, noise, choices):
    space = Space({"cost": Categorical(choices, default=2)})
    homes = None if noise == "seeded" else [Subdomain("only", [1.0])]
    study = run(Made(space, lambda h, _: h["cost"], homes, noise=noise), 200, method=method)
    assert study.pick["cost"] == min(choices)
    assert (study.verdict == "better") == (1 in choices)


@both_methods
def test_roles_and_held_back_instances(method):
    homes = [
        Subdomain(role, [first + n for n in range(12)], role=role)
        for role, first in (("learn", 1.0), ("pick", 21.0), ("test", 41.0))
    ]
    study = run(Made(homes=homes), method=method)
    assert set(per_subdomain(study, "survey", "evolve", "verify")) == {"learn"}
    assert set(per_subdomain(study, "generalize")) == {"learn", "pick"}
    assert set(per_subdomain(study, "validate")) == {"learn", "pick", "test"}
    seen, fresh = (
        {(r.subdomain, r.instance) for r in runs_in(study, *steps)}
        for steps in (LEARNING, ["validate"])
    )
    assert not seen & fresh
    assert list(study.specialists) == ["learn"]


@both_methods
@pytest.mark.parametrize("heavy", [0.2, 0.8])
@pytest.mark.slow
def test_the_heavier_subdomain_gets_its_way(method, heavy):
    space = Space({"x": Real(0, 1, default=0.5)})
    homes = [named(str(best), weight=10 if best == heavy else 1) for best in (0.2, 0.8)]
    study = run(Made(space, lambda h, home: 1 + abs(h["x"] - float(home)), homes), method=method)
    assert study.pick["x"] == pytest.approx(heavy, abs=0.1)


NEEDLE = {"x": 0.31234, "y": 0.81234}


def haystack(heuristic, _):
    return 0.5 if heuristic == NEEDLE else bowl(heuristic)


@both_methods
@pytest.mark.parametrize(("decoys", "place"), [(5, 5), (100, 43), (100, 100)])
@pytest.mark.slow
def test_every_start_is_run_and_a_given_optimum_is_the_pick(method, decoys, place):
    start = [{"x": n / 100, "y": n * 37 % 100 / 100} for n in range(decoys)]
    start.insert(place, NEEDLE)
    study = run(Made(cost=haystack), 400, method=method, start=start)
    tried = {r.heuristic for r in study.runs}
    assert tried >= set(map(SQUARE.heuristic, start))
    assert study.pick == NEEDLE


@both_methods
def test_more_starts_than_runs(method):
    start = [{"x": n / 200, "y": 0.3} for n in range(200)]
    study = run(Made(), 60, method=method, start=start)
    assert len(study.runs) <= 60
    assert bowl(study.pick) < bowl(study.baseline)


@both_methods
@pytest.mark.slow
def test_an_earlier_study_is_a_start(method):
    earlier = run(Made(cost=haystack), 150, start=[NEEDLE])
    assert run(Made(cost=haystack), 100, seed=1, method=method, start=earlier).pick == NEEDLE


@both_methods
def test_every_offspring_names_earlier_parents(method):
    candidates = run(Made(), 100, method=method).candidates
    origins = Counter(candidate.origin for candidate in candidates.values())
    assert origins["offspring"] > origins["baseline"] == 1
    for number, (_, origin, parents) in candidates.items():
        assert bool(parents) == (origin in ("offspring", "centre"))
        assert all(0 <= parent < number for parent in parents)


@pytest.mark.slow
def test_each_subdomain_gets_runs_by_its_weight():
    runs = per_subdomain(run(Made(homes=[named("a", weight=3), named("b")]), 600), "evolve")
    assert runs["a"] / runs["b"] == pytest.approx(3, rel=0.35)


@pytest.mark.parametrize(("luck", "is_kept"), [(0.45, True), (50, False)])
@pytest.mark.slow
def test_the_baselines_luck_in_a_short_race_is_told_from_a_disaster(luck, is_kept):
    """All others cost about a third less, but lose so much more on one case of the race."""
    first = run(Made(), 200, validation=0)
    in_race = [r.seed for r in first.runs if r.step == "generalize" and not r.candidate]

    class Lucky(Made):
        def solve(self, heuristic, instance, seed):
            is_hit = seed == in_race[-1] and heuristic != self.space.default
            loss = is_hit * luck * len(in_race) * instance * bowl(self.space.default) * 1.5
            return super().solve(heuristic, instance, seed) + loss

    study = run(Lucky(), 200, validation=0)
    assert (study.pick != study.baseline) == is_kept
