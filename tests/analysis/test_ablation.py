"""Why the pick wins, and the new runs that show it."""

import numpy as np
import pytest

from inspected import Drifting, Groups, Listed, study_of
from teacher import (
    Categorical,
    Formula,
    InputError,
    Real,
    Space,
    Subdomain,
    ablate,
    learn,
)
from teacher.analysis.terms import keeping, terms
from teacher.cli.instances import use_subdomains
from teacher.formula.printing import text
from toys import Dispatcher, Planted


def starting_from(problem, start, **settings):
    return learn(problem, budget=150, n_jobs=1, method="paper", start=[start], **settings)


@pytest.mark.parametrize(
    ("source", "without"),
    [
        ("a + 2 * b - c", {"a": "2 * b - c", "2 * b": "a - c", "- c": "a + 2 * b"}),
        ("a - (b + c)", {"a": "-(b + c)", "- (b + c)": "a"}),
        ("-(a / b)", {"a": "-(1 / b)", "/ b": "-a"}),
        ("min(a, b, c)", {"a": "min(b, c)", "b": "min(a, c)", "c": "min(a, b)"}),
        ("a if b else c", {"a if b else c": None}),
    ],
)
def test_each_term_can_be_left_out(source, without):
    tree = Formula(["a", "b", "c"], default=source).default.tree
    parts = terms(tree)
    left = {term: keeping(tree, parts.keys() - {at}) for at, term in parts.items()}
    assert {term: rest and text(rest) for term, rest in left.items()} == without
    assert keeping(tree, parts) == tree


def test_the_parameter_that_matters_comes_first():
    problem = Groups([0.8] * 2)
    study = starting_from(problem, {"x": 0.8, "y": 0.2})
    ablation = ablate(study, problem, n_jobs=1)
    first, second = ablation.table
    assert (first["gene"], second["gene"]) == ("x", "y")
    assert first["worth_low"] > 0.4 and abs(second["worth"]) < 0.05
    assert second["heuristic"] == study.pick.plain()
    assert list(ablation.to_pandas()["gene"]) == ["x", "y"]
    assert "clearly needs" in str(ablation)


def test_the_terms_of_a_formula_add_up_to_the_pick():
    study = study_of(Dispatcher, 150)
    table = ablate(study, Dispatcher(), cases=12, n_jobs=1).table
    assert len(table) == len(terms(study.pick["priority"].tree))
    assert table[-1]["heuristic"] == study.pick.plain()


def test_a_pick_that_is_the_baseline_needs_no_runs():
    problem = Groups([Groups.space["x"].default], spread=0)
    ablation = ablate(learn(problem, budget=60, n_jobs=1), problem, n_jobs=1)
    assert (ablation.table, ablation.runs) == ([], 0) and "nothing to take apart" in str(ablation)


def test_a_forbidden_step_has_no_figure():
    class Bound(Planted):
        heuristics = {}
        space = Space(
            {
                "x": Categorical([0.0, 0.7], default=0.0),
                "y": Categorical([1.0, 0.3], default=1.0),
                "z": Real(0, 1, default=0.5),
            },
            conditions={"z": "x == 0"},
            forbidden=["x == 0.7 and y == 1"],
        )

    table = ablate(starting_from(Bound(), Bound.optimum), Bound(), n_jobs=1).table
    assert {row["gene"]: row["worth"] is None for row in table} == {"x": False, "y": True}


def test_no_instance_that_was_learned_on_is_used():
    met = []

    class Watched(Listed):
        def solve(self, heuristic, instance, seed):
            met.append(instance)
            return super().solve(heuristic, instance, seed)

    problem = Watched([0.8])
    study = starting_from(problem, {"x": 0.8})
    lists = {s.name: s.instances for s in problem.subdomains()}
    learned = {
        lists[run.subdomain][int(run.instance[6:-1])]
        for run in study.runs
        if run.step != "validate"
    }
    met.clear()
    runs = ablate(study, problem, n_jobs=1).runs
    assert runs and not learned & set(met[-runs:])  # those before them check the solver


@pytest.mark.parametrize(("noise", "cases"), [("seeded", 40), ("none", 3)])
def test_a_study_of_few_instances_is_ablated_on_those(noise, cases):
    class Few(Groups):
        def subdomains(self):
            return [Subdomain("few", [(0.8, size) for size in (1, 2, 3)])]

    problem = Few(spread=0.05 * (noise == "seeded"))
    problem.noise = noise
    study = starting_from(problem, {"x": 0.8})
    ablation = ablate(study, problem, n_jobs=1)
    assert (study.scope, ablation.cases) == ("these instances", cases)
    assert ablation.table[0]["gene"] == "x" and ablation.table[0]["worth_ratio_high"] < 0.6


def test_the_moment_of_a_timed_run_makes_no_idle_parameter_matter():
    problem = Drifting()
    study = starting_from(problem, {"x": 0.0, "a": 0.1, "b": 0.1})
    problem.calls.clear()
    first, *idle = ablate(study, problem, cases=60, n_jobs=1).table
    assert first["gene"] == "x" and len(idle) == 2
    assert all(row["worth_low"] < 0 < row["worth_high"] for row in idle)
    for heuristic in set(problem.calls):
        moments = [at for at, call in enumerate(problem.calls) if call == heuristic]
        assert np.mean(moments) / len(problem.calls) == pytest.approx(0.5, abs=0.1)


class Narrower(Groups):
    space = Space({**Groups.space, "x": Real(0, 0.9, default=0)})


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        (Narrower([0.8] * 2), "genes x"),
        (Groups([0.8]), "instances of s1"),
        (Groups([0.3] * 2), "now gives"),
    ],
)
def test_another_problem_is_refused(other, difference):
    with pytest.raises(InputError, match=difference):
        ablate(starting_from(Groups([0.8] * 2), {"x": 0.8}), other, n_jobs=1)


def test_an_edited_timed_solver_is_refused():
    study, edited = starting_from(Drifting(), {"x": 0.0}), Drifting()
    edited.drift = 0.9
    with pytest.raises(InputError, match="edited"):
        ablate(study, edited, n_jobs=1)


def test_a_timed_study_that_was_given_its_instances_is_still_the_problems():
    problem = Drifting()
    use_subdomains(problem, problem.subdomains())
    study = starting_from(problem, {"x": 0.0})
    assert ablate(study, Drifting(), n_jobs=1).table[0]["gene"] == "x"
