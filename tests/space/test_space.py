"""Genes, the rules between them, and heuristics."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teacher import Categorical, Formula, InputError, Integer, Ordinal, Real, Space

pytestmark = pytest.mark.filterwarnings("error")

POSITIONS = np.linspace(0, 1, 41)
GENES = {
    "kind": Categorical(["as", "acs", "mmas"], default="as"),
    "q0": Real(0, 1, default=0.9),
    "decay": Real(0.01, 1, log=True, default=0.1),
    "ants": Integer(5, 100, step=5, default=10),
    "depth": Ordinal([1, 2, None], default=1),
    "shape": Categorical([(1, "a"), (2, "b")], default=(1, "a")),
    "rule": Formula(["x"], default="sq(x)", operators=["+", "sq(a) = a*a"], bounds=(0, None)),
}
SPACE = Space(
    GENES,
    conditions={"decay": "q0 > 0.5", "q0": "kind == 'acs'"},
    forbidden=["ants > 50 and kind in ('as', 'mmas')", "q0 == 0"],
)


def ranges(numbers):
    return st.tuples(numbers, numbers).map(sorted)


@given(ranges(st.floats(-8e307, 8e307)))
def test_reals_stay_in_any_range(bounds):
    low, high = bounds
    values = Real(low, high, default=low).values_at(POSITIONS)
    assert values == sorted(values)
    assert all(type(value) is float and low <= value <= high for value in values)


@given(ranges(st.floats(1e-300, 1e308)).filter(lambda r: r[1] > r[0] * 1.000001), st.booleans())
def test_positions_of_reals_round_trip(bounds, log):
    gene = Real(*bounds, default=bounds[0], log=log)
    assert gene.positions_of(gene.values_at(POSITIONS)) == pytest.approx(POSITIONS, abs=1e-4)


@given(ranges(st.integers(1, 10**12)), st.integers(1, 1000), st.booleans())
def test_integers_are_on_their_grid_and_round_trip(bounds, step, log):
    low, high = bounds
    gene = Integer(low, high, default=low, step=step, log=log)
    values = gene.values_at(POSITIONS)
    assert all(type(value) is int and value in range(low, high + 1, step) for value in values)
    assert gene.values_at(gene.positions_of(values)) == values


@given(ranges(st.integers(-(10**30), 10**30)))
def test_integers_beyond_the_floats_stay_in_range(bounds):
    low, high = bounds
    values = Integer(low, high, default=low).values_at(POSITIONS)
    assert all(type(value) is int and low <= value <= high for value in values)


@given(st.integers(-500, 500), st.integers(1, 20), st.integers(1, 30), st.integers(0, 12))
def test_a_decimal_grid_is_exact_and_reaches_both_ends(start, count, step, decimals):
    grid = [(start + n * step) / 10**decimals for n in range(count + 1)]
    gene = Real(grid[0], grid[-1], step=step / 10**decimals, default=grid[0])
    assert sorted(set(gene.values_at(POSITIONS))) == grid


@pytest.mark.parametrize(
    "gene",
    [
        Integer(np.int8(-100), np.int8(100), step=100, default=0),
        Real(0, 1, step=0.4, default=0),
        GENES["kind"],
        GENES["depth"],
    ],
)
def test_discrete_values_are_equally_likely(gene):
    values = gene.values_at((np.arange(300) + 0.5) / 300)
    assert [values.count(value) for value in set(values)] == [100] * 3
    assert gene.values_at(gene.positions_of(values)) == values


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_admitted_heuristics_obey_the_rules_and_survive_json(positions):
    genes = zip(SPACE.parameters.items(), positions, strict=True)
    values = {name: gene.values_at(np.array([at]))[0] for (name, gene), at in genes}
    is_acs = values["kind"] == "acs"
    heuristic = SPACE.admit({**values, "rule": GENES["rule"].default})
    assert (heuristic is None) == (values["q0"] == 0 if is_acs else values["ants"] > 50)
    if heuristic is not None:
        assert ("q0" in heuristic) == is_acs
        assert ("decay" in heuristic) == (is_acs and values["q0"] > 0.5)
        assert SPACE.heuristic(json.loads(heuristic.json())) == heuristic


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("5 < ants <= 10", True),
        ("ants % 3 + max(ants, 20) // 2 == 11", True),
        ("'as' == kind and depth is not None", True),
        ("kind not in ['as']", False),
        ("shape == (1, 'a') and 'a' in shape", True),
        ("q0 > 0 or ants == 10", True),
        ("not q0 > 5", False),  # q0 is inactive
        ("1 / (ants - 10) > 0", False),
        ("(-ants) ** 0.5 > 0", False),
        ("ants ** 9 ** 9 ** 9 > 0", False),
    ],
)
def test_rules(rule, holds):
    space = Space(GENES, conditions={"q0": "kind == 'acs'", "rule": rule})
    assert ("rule" in space.default) == holds


def test_a_space_survives_json_and_pickling():
    as_json = json.dumps(SPACE.plain())
    for copy in (Space.from_plain(json.loads(as_json)), pickle.loads(pickle.dumps(SPACE))):
        assert copy.plain() == SPACE.plain()
        assert copy.heuristic({"kind": "acs"}) == SPACE.heuristic({"kind": "acs"})


def test_a_heuristic_is_read_only_and_plain():
    heuristic = SPACE.heuristic({"ants": np.float64(20), "kind": np.str_("acs"), "q0": 1})
    assert [type(heuristic[name]) for name in ("ants", "kind", "q0")] == [int, str, float]
    assert len({heuristic, SPACE.heuristic(heuristic), SPACE.default}) == 2
    with pytest.raises(TypeError):
        heuristic["ants"] = 5


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Real(1, 0, default=0), "low <= high"),
        (lambda: Real(0, np.inf, default=0), "finite"),
        (lambda: Real(0, 1, default=2), "default .* from 0.0 to 1.0"),
        (lambda: Real(0, 1, log=True, default=1), "low above 0"),
        (lambda: Real(0, 1, step=0, default=1), "step must be"),
        (lambda: Real(0, 1e300, step=1e-300, default=1), "too fine"),
        (lambda: Integer(0, 5, default=1.5), "use Real"),
        (lambda: Categorical("ab", default="a"), "list of choices"),
        (lambda: Categorical({"a", "b"}, default="a"), "list of choices"),
        (lambda: Categorical(["a", "a"], default="a"), "distinct"),
        (lambda: Categorical([min, max], default=min), "give it a name"),
        (lambda: Ordinal([1, 2], default=3), "not one of"),
        (lambda: Space({}), "named genes"),
        (lambda: Space({"x": (0, 1)}), "make it one of"),
        (lambda: Space(GENES, forbidden="ants > 5"), "list of rules"),
        (lambda: Space(GENES, forbidden=["ants > 5"]), "defaults are not allowed"),
        (lambda: Space(GENES, forbidden=["ant > 50"]), "did you mean 'ants'"),
        (lambda: Space(GENES, forbidden=["kind == 'ACS'"]), "not one of"),
        (lambda: Space(GENES, forbidden=["'ACS' == kind"]), "not one of"),
        (lambda: Space(GENES, forbidden=["kind in ('acs', 'mas')"]), "not one of"),
        (lambda: Space(GENES, forbidden=["ants == '20'"]), "not a number"),
        (lambda: Space(GENES, forbidden=["kind > 'as'"]), "with ==, != or `in`"),
        (lambda: Space(GENES, forbidden=["depth > 1"]), "depth > 1.*NoneType"),
        (lambda: Space(GENES, forbidden=["kind.upper()"]), "not allowed"),
        (lambda: Space(GENES, forbidden=[lambda values: False]), "must be text"),
        (lambda: Space(GENES, conditions={"q": "ants > 5"}), "did you mean 'q0'"),
        (lambda: Space(GENES, conditions={"q0": "ants > 5", "ants": "q0 > 0"}), "circle"),
        (lambda: SPACE.heuristic({"ants": True}), "ants: True is not a number"),
        (lambda: SPACE.heuristic({"ants": 60}), "forbidden by"),
        (lambda: SPACE.heuristic({"rule": "y"}), "rule: .*unknown variable"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()
