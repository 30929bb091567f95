"""The published procedure: its sizes, and its rules for the pick."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from planted import Made, bowl, generated, named, per_subdomain, run, runs_in
from teacher import Categorical, InputError, Paper, Space
from teacher.stats import pwin


@pytest.fixture(scope="module")
def published():
    return run(Made(homes=generated(3), spread=0.1), None, method="paper")


def batches(study, step):
    return {r.batch for r in runs_in(study, step)}


def test_each_subdomain_has_1600_runs_in_ten_generations(published):
    assert per_subdomain(published, "evolve") == {"s0": 1600, "s1": 1600, "s2": 1600}
    assert len(batches(published, "evolve")) == 2 * 10  # all alike, then where it matters
    assert bowl(published.pick) < 1.03
    assert published.verdict == "better"


def test_the_top_five_of_each_and_the_baseline_run_on_all(published):
    top = {c for best in published.progress.state.specialists.values() for c in best[:5]}
    assert len(top) == 15
    cells = Counter((r.candidate, r.subdomain) for r in runs_in(published, "generalize"))
    assert cells == {(c, home): 15 for c in {0, *top} for home in ("s0", "s1", "s2")}


def test_the_pick_has_the_highest_mean_pwin(published):
    results = defaultdict(lambda: defaultdict(list))
    for r in runs_in(published, "generalize"):
        results[r.subdomain][r.heuristic].append(r.value)
    pool, total = list(results["s0"]), 0
    for home in results.values():
        values = np.array([home[heuristic] for heuristic in pool])
        total += pwin(values.mean(axis=1), values.std(axis=1, ddof=1), 15, maximize=False)
    assert published.pick == pool[np.argmax(total)]


def test_further_runs_go_to_the_better_members(published):
    alike, aimed = (
        np.mean([bowl(r.heuristic) for r in published.runs if r.batch == batch])
        for batch in sorted(batches(published, "evolve"))[:2]
    )
    assert aimed < alike


@pytest.mark.parametrize("validation", [0, 0.1])
@pytest.mark.parametrize("runs", [101, 120])
def test_each_size_can_be_set(runs, validation):
    method = Paper(
        runs=runs, generations=3, population=7, verified=4, verification_cases=6, top=2,
        generalization_cases=9,
    )  # fmt: skip
    study = run(Made(), None, method=method, validation=validation)
    assert per_subdomain(study, "evolve") == {"s0": runs, "s1": runs}
    assert len(batches(study, "evolve")) == 2 * 3
    assert list(map(len, study.progress.state.memory["populations"].values())) == [7, 7]
    assert per_subdomain(study, "verify") == {"s0": 4 * 6, "s1": 4 * 6}
    assert per_subdomain(study, "generalize") == {"s0": 5 * 9, "s1": 5 * 9}


def test_one_run_for_each_member_of_each_generation_is_enough():
    study = run(Made(), None, method=Paper(runs=40, generations=4, population=10))
    assert per_subdomain(study, "evolve") == {"s0": 40, "s1": 40}
    assert len(batches(study, "evolve")) == 4


COSTS = {
    "baseline": {"a": 4, "b": 4, "c": 4, "d": 3},
    "bold": {"a": 1, "b": 1, "c": 1, "d": 9},
    "even": {"a": 2, "b": 2, "c": 2, "d": 2},
}


@pytest.mark.parametrize(
    ("settings", "pick"),
    [
        ({}, "bold"),
        ({"paired": True}, "bold"),
        ({"rule": "delta"}, "even"),
        ({"rule": "delta", "delta": 0.6}, "even"),
        ({"rule": "delta", "delta": 1}, "bold"),
        ({"rule": "delta", "delta": 0.1}, "baseline"),
    ],
)
@pytest.mark.slow
def test_equations_3_and_4(settings, pick):
    space = Space({"kind": Categorical(list(COSTS), default="baseline")})
    problem = Made(space, lambda h, home: COSTS[h["kind"]][home], list(map(named, "abcd")))
    assert run(problem, method=Paper(**settings)).pick["kind"] == pick


@pytest.mark.parametrize(
    "settings",
    [
        {"runs": 0},
        {"top": 1.5},
        {"population": 1},
        {"runs": 50, "population": 10},
        {"rule": "median"},
        {"delta": 0.1},
        {"rule": "delta", "delta": 2},
        {"rule": "delta", "delta": "small"},
    ],
)
def test_a_bad_size_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Paper(**settings)
