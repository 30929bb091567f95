"""Spaces from the files of other tuners."""

import csv
import json

import numpy as np
import pytest

from teacher import Categorical, InputError, Integer, Ordinal, Real, read_space
from teacher.external.scenario import Scenario

OLD = """
# a comment
@kind {luby, geo, off}[luby]   # and another
first [1,1000] [100]il
growth [1.1, 4] [1.5] l
decay [0, 1] [.95]
Conditionals:
first | @kind in {luby, geo}
growth | @kind in {geo}
growth | first in {100, 200}
Forbidden:
{@kind=off, decay=0}
"""
NEW = """
depth ordinal {low, mid, high} [mid]
n integer [1, 64] [8] log
rate real [1e-5, 1] [0.1]log
kind categorical {"a", "b"} [a]
rate | depth > low && n < 10 || kind != a
{ (n >= 32) && (kind == b || rate > n) }
"""


@pytest.fixture
def read(tmp_path):
    def space_in(text, name="space.pcs"):
        (tmp_path / name).write_text(text)
        return read_space(tmp_path / name)

    return space_in


def sampled(space, count):
    rng = np.random.default_rng(0)
    columns = [gene.values_at(rng.random(count)) for gene in space.values()]
    return [dict(zip(space, row, strict=True)) for row in zip(*columns, strict=True)]


def test_the_old_syntax(read):
    space = read(OLD)
    assert list(map(repr, space.values())) == [
        repr(Categorical(["luby", "geo", "off"], default="luby")),
        repr(Integer(1, 1000, default=100, log=True)),
        repr(Real(1.1, 4, default=1.5, log=True)),
        repr(Real(0, 1, default=0.95)),
    ]
    assert "growth" in space.heuristic({"@kind": "geo", "first": 200})
    assert "growth" not in space.heuristic({"@kind": "geo", "first": 201})
    assert list(space.heuristic({"@kind": "off"})) == ["@kind", "decay"]
    with pytest.raises(InputError, match="forbidden"):
        space.heuristic({"@kind": "off", "decay": 0})


def test_the_new_syntax(read):
    space = read(NEW)
    assert isinstance(space["depth"], Ordinal) and space["n"].log and space["rate"].log
    for values in sampled(space, 200):
        depth, n, _, kind = values.values()
        heuristic = space.admit(dict(values))
        assert (heuristic is None) == (n >= 32 and kind == "b")
        if heuristic:
            assert ("rate" in heuristic) == ((depth != "low" and n < 10) or kind != "a")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x [1, 9]", "cannot read"),
        ("x 1, 9", "cannot read"),
        ("x [1, 9] [3] x", "cannot read"),
        ("x [0,5, 9] [3]", "cannot read"),
        ("x [1, 9] [10]", "not a number from"),
        ("x [1, nine] [3]", "'nine' is not a number"),
        ("x [0, 9] [3]l", "needs low above 0"),
        ("x {a b} [a]", "one comma"),
        ("x {a, b} [c]", "not one of"),
        ("n [1, 2] [1]", "already defined"),
        ("n | knd in {a}", "did you mean 'kind'"),
        ("m | kind in {a}", "unknown parameter 'm'"),
        ("n | kind in {c}", "not one of"),
        ("n | kind > a", "categorical"),
        ("n | kind == a and kind == b", "cannot read 'and'"),
        ("n | kind == a kind == b", "cannot read"),
        ("n |", "cannot read"),
        ("{kind=b, n=2", "must end with"),
    ],
)
def test_no_line_is_skipped(read, line, cause):
    with pytest.raises(InputError, match=f"space.pcs:3: .*{cause}"):
        read(f"kind {{a, b}} [a]\nn [1, 9] [3]i\n{line}\n")


def test_iraces_file(read):
    space = read('kind "--kind " c (a, b)\nn "-n " i (1, 9) | kind == "a"', "parameters.txt")
    assert space.default == {"kind": "a", "n": 5}


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_configspaces_own_files_allow_the_same_configurations(tmp_path, form):
    cs = pytest.importorskip("ConfigSpace")
    theirs = cs.ConfigurationSpace({"kind": ["a", "b", None], "m": (1, 9), "n": (1, 9), "c": 7})
    theirs.add(cs.Float("rate", (1e-5, 1), default=1e-3, log=True))
    theirs.add(cs.OrdinalHyperparameter("depth", ["low", "mid", "high"], default_value="mid"))
    kind, m, n, rate, depth = (theirs[name] for name in ("kind", "m", "n", "rate", "depth"))
    either = cs.InCondition(rate, kind, ["a"]), cs.GreaterThanCondition(rate, depth, "mid")
    both = cs.ForbiddenEqualsClause(kind, "b"), cs.ForbiddenInClause(m, [1, 2])
    theirs.add(cs.OrConjunction(*either), cs.NotEqualsCondition(depth, kind, "b"))
    theirs.add(cs.ForbiddenAndConjunction(*both), cs.ForbiddenGreaterThanRelation(m, n))
    getattr(theirs, f"to_{form}")(tmp_path / f"space.{form}")
    ours = read_space(tmp_path / f"space.{form}")
    assert ours.default == dict(theirs.get_default_configuration()) and ours["rate"].log
    for heuristic in filter(None, map(ours.admit, sampled(ours, 200))):
        cs.Configuration(theirs, dict(heuristic))
    theirs.seed(0)
    for configuration in map(dict, theirs.sample_configuration(200)):
        assert ours.heuristic(configuration) == configuration


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "not a space as ConfigSpace"),
        ({}, "'hyperparameters' is missing"),
        ({"hyperparameters": []}, "defines no parameter"),
        ({"hyperparameters": [{"name": "x", "type": "odd"}]}, "x: unknown type 'odd'"),
    ],
)
def test_faulty_json(read, data, cause):
    with pytest.raises(InputError, match=f"space.json: .*{cause}"):
        read(json.dumps(data), "space.json")


def test_a_toml_scenario_names_a_file(read, tmp_path):
    wanted = read(OLD)
    lines = 'command = ["echo", "{parameters}"]\nspace = "space.pcs"\nforbidden = ["decay > 0.99"]'
    (tmp_path / "s.toml").write_text(lines)
    problem = Scenario(tmp_path / "s.toml")
    assert problem.space.default == wanted.default and len(problem.space.forbidden) == 2
    assert problem.command_line(wanted.default) == "echo --@kind=luby --first=100 --decay=0.95"


def test_published_spaces(shared_data):
    rows = list(csv.DictReader((shared_data / "pcs" / "counts.csv").read_text().splitlines()))
    assert len(rows) == 26
    for row in rows:
        space = read_space(shared_data / "pcs" / row["file"])
        counts = [int(row[key]) for key in ("parameters", "active_by_default", "forbidden")]
        assert [len(space), len(space.default), len(space.forbidden)] == counts, row["file"]
