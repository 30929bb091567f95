"""Changing and shortening formulas without running the solver."""

import numpy as np
import pytest

from teacher import Expression, Formula, Heuristic
from teacher.formula.tree import subtrees
from teacher.formula.watching import decisions
from teacher.search.behaviour import FEATURES, Behaviour
from teacher.search.guided.polishing import pruned
from teacher.search.proposers.steering import steered
from teacher.search.sums import logarithm, tidied, with_weights

RUNS = (np.random.default_rng(0).uniform(1, 5, (4, 50, 6, 3)) * [1, 1000, 0.01]).tolist()


def behaviour_of(runs=RUNS, **options):
    return Behaviour(Formula(["a", "b", "c"], default="a", **options), runs)


@pytest.mark.parametrize(
    ("use", "long", "short"),
    [
        ("rank", "3 * a - b - 0.5 * (b - 6 * a) + 7", "a - 0.25 * b"),
        ("choice", "(a / c) * b / b + mean(a)", "a / c"),
        ("value", "3 * a - b - 0.5 * (b - 6 * a) + 7", "6 * a + 7 - 1.5 * b"),
        ("choice", "5 - a - c", "-a - c"),
        ("rank", "a * (1 / c)", "a / c"),
        ("value", "min(a, b) + c - c + min(a, b)", "2 * a"),
    ],
)
def test_a_formula_is_simplified_as_far_as_it_behaves_the_same(use, long, short):
    behaviour = behaviour_of(use=use)
    parse = behaviour.formula.parse
    found = behaviour.simplified(parse(long))
    assert found.size == parse(short).size
    assert behaviour.profile(found.tree).identity == behaviour.profile(parse(long).tree).identity


@pytest.mark.parametrize(("use", "are_one"), [("choice", True), ("rank", False)])
def test_formulas_that_choose_alike_are_one(use, are_one):
    behaviour = behaviour_of(use=use)
    trees = [behaviour.formula.parse(text).tree for text in ("a", "max(a, 1.2)")]
    assert (len({behaviour.profile(tree).identity for tree in trees}) == 1) == are_one


def test_options_that_were_scored_one_by_one_are_not_taken_for_decisions():
    singles = [[[option] for rows in run for option in rows] for run in RUNS]
    assert not behaviour_of(singles, use="choice").probes.are_choices


@pytest.mark.parametrize("text", ["-(2 * a - b / 4) * c + 3", "log(a + 2) - 1 / (2 * b)", "a / 0"])
def test_rewriting_as_sums_keeps_the_value(text):
    gene = behaviour_of().formula
    formula = gene.parse(text)
    again = Expression(gene, tidied(with_weights(formula.tree), digits=12))
    assert again(a=2, b=3, c=5) == pytest.approx(formula(a=2, b=3, c=5))
    assert again.size <= formula.size


def test_a_product_becomes_a_sum_of_logarithms():
    gene = behaviour_of().formula
    found = Expression(gene, tidied(logarithm(gene.parse("-3 * a * a / sqrt(b)").tree)))
    assert str(found) == "0.5 * log(b) - 2 * log(a)"


def climb(behaviour, target, rounds=12):
    """The distances to a target's behaviour, when the slope always points away from it."""
    goal = behaviour.profile(behaviour.formula.parse(target).tree).features
    best, rng, distances = behaviour.formula.default, np.random.default_rng(0), []

    def gap(formula):
        return behaviour.profile(formula.tree).features - goal

    for _ in range(rounds):
        distances.append(np.linalg.norm(gap(best)))
        children = steered(behaviour, best, gap(best), 0.0, rng)
        best = min([best, *children], key=lambda formula: np.linalg.norm(gap(formula)))
    return distances


@pytest.mark.parametrize("use", ["choice", "rank", "value"])
def test_steering_finds_terms_and_weights_on_any_scale(use):
    distances = climb(behaviour_of(use=use), "a + 0.002 * b - 90 * c")
    assert distances[-1] < distances[0] / 4


@pytest.mark.parametrize("operators", [["+", "max"], ["*"], ["+", "-", "*"]])
def test_steering_keeps_to_the_operators_and_the_size(operators):
    behaviour = behaviour_of(operators=operators, max_size=9, use="choice")
    rng = np.random.default_rng(0)
    formula = behaviour.formula.default
    for _ in range(20):
        formula, *_ = steered(behaviour, formula, np.zeros(FEATURES), 1.0, rng) or [formula]
        used = {node[0] for _, node in subtrees(formula.tree) if isinstance(node, tuple)}
        assert used <= {*operators, "neg"}
        assert formula.size <= 9
    assert (formula.size > 1) == ("-" in operators)


def with_matrices():
    """Rows of three entries and of five, which no formula may combine entry by entry."""
    gene = Formula(["a"], matrices=["m", "n"], default="row_sum(max(m, 0.2))", use="choice")
    formula, rng = gene.default.watched(), np.random.default_rng(0)
    for _ in range(60):
        formula(a=rng.random(8), m=rng.random((8, 3)), n=rng.random((8, 5)))
    return Behaviour(gene, [decisions(formula.program.watch)])


def test_steering_tunes_inside_a_reduction_and_adds_others():
    distances = climb(with_matrices(), "row_sum(max(m, 0.7)) - 2 * row_least(n)")
    assert distances[-1] < distances[0] / 2


def test_steered_and_pruned_formulas_with_matrices_read_back_and_run():
    behaviour, rng = with_matrices(), np.random.default_rng(0)
    gene = behaviour.formula
    parent = gene.parse("row_sum(2 * m + a - row_most(n / a)) * row_least(n - 0.5)")
    found = [cut["f"] for cut in pruned({"f": behaviour}, Heuristic({"f": parent}))]
    assert found and all(cut.size < parent.size for cut in found)
    for _ in range(10):
        found += steered(behaviour, parent, np.zeros(FEATURES), 1.0, rng)
    for formula in found:
        assert gene.parse(str(formula)) == formula
        assert formula(a=np.ones(2), m=np.ones((2, 3)), n=np.ones((2, 5))).shape == (2,)


def test_only_a_formula_that_is_bound_to_a_growing_variables_scale_drifts():
    sizes = np.array([[1, 1, 1], [1, 2, 1]] * 2)[:, None, None]
    behaviour = behaviour_of((np.array(RUNS) * sizes).tolist(), use="rank")

    def drift(text):
        return behaviour.drift(behaviour.formula.parse(text).tree)

    assert drift("a / (b * c)") == drift("log(a) - 2 * log(b)") == 0
    assert drift("a - 100 * c") < 0.05 < drift("a - 0.001 * b") < drift("a * (1 - 0.0001 * b)")


@pytest.mark.parametrize("runs", [[], [[]], RUNS[:1], np.zeros((3, 20, 4, 3)).tolist()])
def test_nothing_drifts_where_the_runs_show_no_growth(runs):
    behaviour = behaviour_of(runs, use="rank")
    assert behaviour.drift(behaviour.formula.parse("a - 0.001 * b").tree) == 0


@pytest.mark.parametrize("use", ["choice", "value"])
def test_a_change_in_one_subdomain_hardly_moves_the_features_of_another(use):
    plain = (np.array(RUNS) * [1, 1, 0]).tolist()
    behaviour = Behaviour(Formula(["a", "b", "c"], default="a", use=use), RUNS, plain)
    old, new = (behaviour.profile(behaviour.formula.parse(f).tree) for f in ("a", "a + 900 * c"))
    moved, unmoved = np.linalg.norm((new.features - old.features).reshape(2, FEATURES), axis=1)
    assert unmoved < moved / 3
