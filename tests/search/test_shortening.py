"""Making formulas shorter without running the solver."""

import numpy as np
import pytest

from teacher import Expression, Formula, Heuristic
from teacher.search.behaviour import Behaviour
from teacher.search.shortening import refitted, shorter_forms
from teacher.search.view import PARSIMONY, length_charge

DECISIONS = np.random.default_rng(0).uniform(1, 5, (80, 6, 3)).tolist()


def behaviour_of(**options):
    return Behaviour(Formula(["a", "b", "c"], default="a", **options), DECISIONS)


@pytest.mark.parametrize(
    ("use", "long", "short"),
    [
        ("rank", "3 * a - b - 0.5 * (b - 6 * a) + 7", "a - 0.25 * b"),
        ("rank", "-35 * a / b + 70 * c", "c - 0.5 * (a / b)"),
        ("value", "3 * a - b - 0.5 * (b - 6 * a) + 7", "6 * a + 7 - 1.5 * b"),
        ("value", "min(a, b) + c - c + min(a, b)", "2 * min(a, b)"),
    ],
)
def test_like_terms_are_collected(use, long, short):
    behaviour = behaviour_of(use=use)
    formula = behaviour.formula
    tree = formula.parse(long).tree
    found = Expression(formula, refitted(behaviour, tree, tree))
    assert found.size == formula.parse(short).size
    assert behaviour.profile(found.tree).identity == behaviour.profile(tree).identity


def test_the_other_terms_make_up_for_a_dropped_one():
    behaviour = behaviour_of(use="rank")
    parse = behaviour.formula.parse
    forms = shorter_forms(behaviour, parse("b - a - 3 * max(a, 1.01)").tree)
    assert {parse("b - 4 * a").tree, parse("0.25 * b - a").tree} & set(forms)


def test_no_operator_is_brought_in_that_the_search_may_not_use():
    behaviour = behaviour_of(operators=["+", "max"])
    forms = shorter_forms(behaviour, behaviour.formula.parse("a + a + a").tree)
    assert forms == [("+", "a", "a"), "a"]


def test_nodes_cost_more_only_past_a_readable_size_and_the_defaults():
    def charge(text, default):
        expression = Formula(["a"], default=default).parse(text)
        return length_charge([Heuristic({"f": expression})])[0] / PARSIMONY

    nine, eleven = " + ".join("a" * 5), " + ".join("a" * 6)
    assert charge(nine, default="a") == pytest.approx(9)
    assert charge(eleven, default=eleven) == pytest.approx(11)
    assert charge(eleven, default="a") > 15
