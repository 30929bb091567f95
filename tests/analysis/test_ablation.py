"""Why the pick wins, and the new runs that show it."""

import pytest

from inspected import Groups, Listed, study_of
from teacher import Categorical, Formula, InputError, Real, Space, ablate, learn
from teacher.analysis.terms import keeping, terms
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
    ablate(study, problem, n_jobs=1)
    assert met[1:] and not learned & set(met[1:])  # the first run checks the solver
    with pytest.raises(InputError, match="held no instance back"):
        ablate(starting_from(problem, {"x": 0.8}, validation=0), problem, n_jobs=1)


@pytest.mark.parametrize(
    ("other", "difference"),
    [(Dispatcher(), "genes"), (Groups([0.8]), "instances of s1"), (Groups([0.3] * 2), "now gives")],
)
def test_another_problem_is_refused(other, difference):
    with pytest.raises(InputError, match=difference):
        ablate(starting_from(Groups([0.8] * 2), {"x": 0.8}), other, n_jobs=1)
