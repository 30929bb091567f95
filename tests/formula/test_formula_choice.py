"""Formulas that score all the options of one decision, and may set one against the others."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

from teacher import Formula, InputError, evaluate_formula
from teacher.formula import watching

GENE = Formula(["x", "range"], default="x", use="choice")
MEANINGS = {
    "2 * x": lambda x, y: 2 * x,
    "x / mean(x)": lambda x, y: x / x.mean(),
    "(x - least(x)) * most(range)": lambda x, y: (x - x.min()) * y.max(),
    "range / spread(x + 1)": lambda x, y: y / x.std(),
    "rank(x)": lambda x, y: (x[:, None] > x).mean(axis=1),
    "mean(rank(x) * 2) + rank(mean(x)) - least(3)": lambda x, y: (
        2 * (x[:, None] > x).mean() - 3 + 0 * x
    ),
}


def decision(count):
    return np.random.default_rng(count).integers(1, 50, (2, count)) / 7


@pytest.mark.parametrize("count", [3, 700])
@pytest.mark.parametrize("text", MEANINGS)
@pytest.mark.slow
def test_every_form_sets_an_option_against_all_the_others(text, count):
    formula, table, exported = GENE.parse(text), decision(count), {}
    called, scores = formula(x=table[0], range=table[1]), np.empty(count)
    assert called == pytest.approx(MEANINGS[text](*table))
    evaluate_formula(formula.program, table, count, scores)
    exec(formula.python(), exported)
    assert called.tolist() == scores.tolist() == exported["formula"](*table)
    assert formula.choose(zip(*table, strict=True)) == called.argmax()
    assert GENE.parse(str(formula)) == formula


def test_exported_c_scores_a_decision(tmp_path):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    formulas, table = [GENE.parse(text) for text in MEANINGS], decision(9)
    source, library = tmp_path / "formulas.c", tmp_path / "formulas.so"
    source.write_text("".join(formula.c(f"f{n}") for n, formula in enumerate(formulas)))
    flags = ["-std=c99", "-ffp-contract=off", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, source, "-o", library, "-lm"], check=True)
    for number, formula in enumerate(formulas):
        scores = np.empty(9)
        ctypes.CDLL(str(library))[f"f{number}"](9, *(row.ctypes for row in (*table, scores)))
        assert scores.tolist() == formula(x=table[0], range=table[1]).tolist()


def test_a_lone_option_is_its_own_mean_and_rows_are_decisions():
    formula = GENE.parse("x - mean(x) + rank(x)")
    assert formula(x=5, range=0) == formula.function(5, 0) == 0
    assert formula(x=[[1, 3], [10, 30]], range=0).tolist() == [[-1, 1.5], [-10, 10.5]]


def test_a_watch_keeps_the_best_options_of_decisions_from_the_whole_run():
    formula = GENE.default.watched()
    for call in range(2000):
        assert formula.choose((x % 97, call) for x in range(90, 190)) == 6
    sampled = np.array(
        [np.array(rows).max(axis=0) for rows in watching.decisions(formula.program.watch)]
    )
    assert sampled[:, 0].tolist() == [96] * watching.SAMPLES
    assert np.histogram(sampled[:, 1], 4, (0, 2000))[0].min() >= 8


def test_only_a_choice_has_other_options():
    with pytest.raises(InputError, match='use="choice"'):
        Formula(["x"], default="x", operators=["+", "mean"], use="rank")


def test_variables_and_own_operators_may_have_the_newer_functions_names():
    own = ["+", "tanh(a) = 2 * a"]
    gene = Formula(["rank", "sin"], default="tanh(rank(rank)) + sin", operators=own, use="choice")
    assert gene.default(rank=[5, 7], sin=1).tolist() == [1, 2]
    with pytest.raises(InputError, match="both a variable and an operator"):
        gene.parse("sin(rank)")
