"""Decimal places, bounds that depend on other parameters, and the rules that go with them."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teacher import Categorical, InputError, Integer, Problem, Real, Space, Subdomain, learn, load

pytestmark = pytest.mark.filterwarnings("error")

SPACE = Space(
    {
        "elite": Integer(1, 100, default=5, at_most="ants / 2"),
        "ants": Integer(1, 100, default=20, at_least="10 * `low-rate`"),
        "kind": Categorical(["fixed", "cooling"], default="fixed"),
        "low-rate": Real(0.01, 1, log=True, digits=2, default=0.1),
        "rate": Real(0.001, 2, log=True, digits=3, default=0.5, at_least="`low-rate`"),
        "share": Real(0, 1, default=0.25, at_least="rate / 4", at_most="rate"),
    },
    conditions={"low-rate": "kind == 'cooling'"},
)


def obeys(h):
    low_rate = h.get("low-rate", 0)
    return (
        1 <= h["elite"] <= h["ants"] / 2
        and h["ants"] >= 10 * low_rate
        and low_rate <= h["rate"] == round(h["rate"], 3)
        and h["rate"] / 4 <= h["share"] <= min(h["rate"], 1)
        and type(h["elite"]) is type(h["ants"]) is int
    )


@given(st.integers(0, 8), st.booleans(), st.integers(1, 10**6))
def test_values_have_no_more_digits_than_asked(digits, log, high):
    gene = Real(1, high, default=1, log=log, digits=digits)
    values = gene.values_at(np.linspace(0, 1, 43))
    assert all(value == round(value, digits) for value in values)
    assert (values[0], values[-1]) == pytest.approx((1, high), rel=1e-4)


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_admitted_heuristics_are_within_their_bounds_and_stay_as_they_are(positions):
    genes = zip(SPACE.parameters.items(), positions, strict=True)
    values = {name: gene.values_at(np.array([at]))[0] for (name, gene), at in genes}
    heuristic = SPACE.admit(dict(values))
    if heuristic is None:
        assert values["ants"] == 1  # which leaves no room for an elite
    else:
        assert obeys(heuristic)
        assert SPACE.heuristic(json.loads(heuristic.json())) == heuristic
        assert SPACE.admit(values | dict(heuristic)) == heuristic


def test_values_from_outside_are_spread_over_the_range():
    values = (SPACE.admit({**SPACE.default, "low-rate": 1, "elite": n}) for n in range(1, 101))
    assert Counter(h["elite"] for h in values) == dict.fromkeys(range(1, 11), 10)


def test_a_default_gives_way_to_a_change_and_a_given_value_does_not():
    assert SPACE.heuristic({"ants": 7})["elite"] == 3
    with pytest.raises(InputError, match=r"elite is 5, but must be at most ants / 2: .* to 3\.5"):
        SPACE.heuristic({"ants": 7, "elite": 5})


def test_bounds_survive_json_and_pickling():
    for copy in (
        Space.from_plain(json.loads(json.dumps(SPACE.plain()))),
        pickle.loads(pickle.dumps(SPACE)),
    ):
        assert copy.plain() == SPACE.plain()
        assert copy.heuristic({"ants": 7})["elite"] == 3


def test_a_gene_without_them_is_stored_as_ever():
    assert list(Real(0, 1, default=0).arguments()) == ["low", "high", "default", "log", "step"]


@pytest.mark.parametrize("method", ["guided", "paper"])
@pytest.mark.slow
def test_a_study_keeps_within_the_bounds_and_reaches_one(method, tmp_path):
    class Elites(Problem):
        space = SPACE

        def subdomains(self):
            return [Subdomain("only", lambda seed: seed)]

        def solve(self, heuristic, instance, seed):
            assert obeys(heuristic)
            return 1000 - heuristic["elite"]

    study = learn(Elites(), budget=400, seed=1, n_jobs=1, method=method, path=tmp_path / "study")
    assert {run.status for run in study.runs} == {"finished"}
    assert load(tmp_path / "study").pick == study.pick
    assert study.pick["elite"] > (44 if method == "guided" else 5)


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("active(ants) and not active(`low-rate`)", True),
        ("not `low-rate` > 0.5", False),
        ("not holds(`low-rate` > 0.5)", True),
        ("floor(rate) + ceil(rate) + trunc(-rate) + round(2.5) == 3", True),
        ("round(share, 1) == 0.2 and sqrt(share) == rate and log(rate) < 0", True),
        ("active(float(kind))", False),
        ("divide(-ants, 0) < -1e300 and not active(divide(0, 0))", True),
        ("'`' != '``' and `ants` == 20", True),
    ],
)
def test_rules(rule, holds):
    genes = {**SPACE, "extra": Real(0, 1, default=0)}
    space = Space(genes, conditions={"low-rate": "kind == 'cooling'", "extra": rule})
    assert ("extra" in space.default) == holds


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Real(0.001, 1, default=1, digits=2), "0.001 has more decimal places"),
        (lambda: Real(0, 1, default=1, digits=2, step=0.5), "cannot go with a step"),
        (lambda: Real(0, 1, default=1, digits=-1), "digits must be"),
        (lambda: Space({**SPACE, "x": Real(0, 9, default=9, at_most="rate")}), "defaults are not"),
        (lambda: Space({**SPACE, "x": Real(0, 9, default=0, at_most="rat")}), "mean 'rate'"),
        (lambda: Space({**SPACE, "x": Real(0, 9, default=0, at_most="kind")}), "not a number"),
        (lambda: Space({**SPACE, "x": Real(0, 9, default=0, at_most=3)}), "must be text"),
        (lambda: Space({"x": Real(0, 9, default=0, at_most="x")}), "circle"),
        (lambda: Space(SPACE, forbidden=["`low rate` > 1"]), "mean 'low-rate'"),
        (lambda: Space(SPACE, forbidden=["`low-rate` >"]), "cannot read '`low-rate` >'"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()
