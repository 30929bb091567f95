"""What the tests of the three exact solvers share."""

import csv
import random
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from teacher import InputError

ROOT = Path(__file__).parents[2]
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
JUNK = ["", "\n", " ", ",", ";", ":", "-", "0", "7", ".5", "e9", "nan", "inf", "x", "²", "9" * 50]


def steer(problem, formula):
    return problem.space.heuristic(dict.fromkeys(problem.space, formula))


def random_heuristics(problem, count=12):
    """The baseline, formulas that are flat, infinite or NaN for some or all, and random ones."""
    rng = random.Random(0)
    [gene] = problem.space.values()
    first = gene.variables[0]
    infinite = f"{first} * 1e300 * 1e300"
    sometimes = f"{first} * 5e307"

    def grow(depth):
        if depth == 0:
            return rng.choice([*gene.variables, "2"])
        return f"({grow(depth - 1)} {rng.choice('+-*/')} {grow(rng.randrange(depth))})"

    odd = ["0", infinite, f"-{infinite}", f"{infinite} - {infinite}", f"{sometimes} - {sometimes}"]
    formulas = [str(gene.default), *odd, *(grow(3) for _ in range(count))]
    return [steer(problem, formula) for formula in formulas]


def published(folder):
    """The folder of public instances, and their values by name."""
    data = ROOT.parent / "shared" / "data" / folder
    if not data.is_dir():
        pytest.skip(f"the public instances are not in ../shared/data/{folder}")
    rows = csv.DictReader((data / "values.csv").read_text().splitlines())
    return data, {row["instance"]: float(row["value"]) for row in rows}


def read(problem, folder, text, name="instance"):
    (folder / name).write_bytes(text.encode())
    return problem.read(folder / name)


def read_or_refused(problem, folder, text):
    """The instances in the text; none if it is refused, which must name the file and the line."""
    try:
        instances = read(problem, folder, text)
    except InputError as error:
        assert re.match(rf"{re.escape(str(folder))}.instance:\d+: ", str(error))
        return []
    return list(instances.values()) if isinstance(instances, dict) else instances


@st.composite
def damaged(draw, text):
    """The text with a stretch of it replaced by junk."""
    start = draw(st.integers(0, len(text)))
    end = start + draw(st.sampled_from([0, 1, 2, 5, len(text)]))
    return text[:start] + draw(st.sampled_from(JUNK)) + text[end:]


def assert_solved_or_refused(problem, folder, text):
    for instance in read_or_refused(problem, folder, text):
        assert problem.solve(problem.space.heuristic(), instance, 0).status == "finished"


def assert_twin_agrees(problem, twin_name, formula, instances):
    textbook = runpy.run_path(str(ROOT / "experiments" / "textbook.py"))
    heuristic = steer(problem, formula)
    [expression] = heuristic.values()
    primitives = textbook["primitive_set"](expression.formula.variables)
    score, used = textbook["compiled"](textbook["as_deap_tree"](expression, primitives), primitives)
    for seed, instance in enumerate(instances):
        measures = problem.solve(heuristic, instance, seed).value
        expected = textbook[twin_name](score, used, instance, seed)
        assert (measures["nodes"], measures["value"]) == expected


def assert_subdomains_suit_the_baseline(problem):
    subdomains = problem.subdomains()
    kinds = [(subdomain.role, subdomain.name.startswith("large-")) for subdomain in subdomains]
    kinds = [kind for kind in kinds if kind != ("pick", False)]
    assert kinds == 6 * [("learn", False)] + 6 * [("test", False)] + 4 * [("test", True)]
    baseline = problem.space.heuristic()
    for subdomain in subdomains:
        first, again = (problem.solve(baseline, subdomain.instances(1), 2) for _ in range(2))
        assert first.status == "finished"
        assert first == again


def assert_watching_changes_nothing(problem, instance):
    """A watched formula has every variable computed, and a plain one only those that it uses."""
    [(name, gene)] = problem.space.items()
    for variable in gene.variables:
        formula = gene.parse(f"{gene.default} + {variable} / 3")
        plain = problem.solve({name: formula}, instance, 0)
        assert problem.solve({name: formula.watched()}, instance, 0) == plain
