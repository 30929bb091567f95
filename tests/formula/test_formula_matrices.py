"""Formulas over matrices, in every form, against plain numpy."""

import ctypes
import pickle
import shutil
import subprocess

import numba
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from teacher import Formula, InputError, Space, evaluate_formula
from teacher.formula import Expression, watching
from teacher.formula.operators import ALONG

GENE = Formula(["x", "range"], matrices=["m", "int"], default="x", use="choice")
NUMPY = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "min": np.minimum, "max": np.maximum,
    "<": np.less, "abs": np.abs, "neg": np.negative,
}  # fmt: skip
FOLDS = {"sum": np.sum, "mean": np.mean, "least": np.min, "most": np.max, "spread": np.std}
TEXTS = [
    "row_mean(m) - row_spread(m) / x",
    "row_sum(m * int) + row_least(m - x) * row_most(exp(-int))",
    "row_most(m / row_sum(m)) - mean(row_least(int))",
    "row_sum(m / mean(m) + rank(int) - least(m * range) + spread(m))",
    "row_mean(m if int > x else log(m)) + row_sum(x)",
    "range",
]


def trees(leaves, unary):
    def grown(parts):
        binary = st.sampled_from(["+", "-", "*", "min", "max"])
        return st.tuples(binary, parts, parts) | st.tuples(st.sampled_from(unary), parts)

    return st.recursive(st.sampled_from(leaves), grown, max_leaves=8)


TREES = trees(["x", "range", "m", "int", "m", 2.0], [*ALONG, "abs", "mean", "least", "most"])


def by_numpy(tree, inputs):
    """A number for each option is a column, and broadcasting does the rest."""
    if not isinstance(tree, tuple):
        return inputs.get(tree, np.full_like(inputs["x"], 2.0))
    name, operands = tree[0], [by_numpy(operand, inputs) for operand in tree[1:]]
    if name in NUMPY:
        return NUMPY[name](*operands)
    axis = int(name.startswith("row_"))
    folded = FOLDS[name.removeprefix("row_")](operands[0], axis=axis, keepdims=True)
    return folded + np.zeros_like(inputs["x"])


def decision(options, columns, seed=0, odd=()):
    rng = np.random.default_rng(seed)
    values = [*np.arange(-4, 9) / 4, *odd, *odd]
    shapes = [options, options, (options, columns), (options, columns)]
    return {
        name: rng.choice(values, shape) for name, shape in zip(GENE.inputs, shapes, strict=True)
    }


@numba.njit
def in_kernel(program, table, first, second):
    scores = np.empty(table.shape[1])
    evaluate_formula(program, table, len(scores), scores, (first, second))
    return scores


@settings(max_examples=150, deadline=None, derandomize=True)
@given(TREES, st.integers(1, 7), st.integers(1, 6), st.integers(0, 99))
@pytest.mark.slow
def test_the_call_agrees_with_numpy(tree, options, columns, seed):
    formula, inputs = Expression(GENE, tree), decision(options, columns, seed)
    columns = {name: values.reshape(options, -1) for name, values in inputs.items()}
    expected = by_numpy(tree, columns).mean(axis=1)
    assert formula(**inputs) == pytest.approx(expected, abs=1e-7)
    assert GENE.parse(str(formula)) == formula


@settings(max_examples=150, deadline=None, derandomize=True)
@given(TREES, st.integers(0, 5), st.integers(0, 5), st.integers(0, 99))
@pytest.mark.slow
def test_the_call_the_kernel_and_python_agree_on_any_numbers(tree, options, columns, seed):
    inputs = decision(options, columns, seed, odd=[np.nan, np.inf, -np.inf, 1e300][: seed % 5])
    formula, exported, (x, y, first, second) = Expression(GENE, tree), {}, inputs.values()
    exec(formula.python(), exported)
    called = formula(**inputs)
    assert np.isfinite(called).all()
    assert called.tolist() == in_kernel(formula.program, np.array([x, y]), first, second).tolist()
    assert called.tolist() == exported["formula"](**inputs)


def test_exported_c_agrees(tmp_path):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    formulas = list(map(GENE.parse, TEXTS))
    source, library = tmp_path / "formulas.c", tmp_path / "formulas.so"
    source.write_text("".join(formula.c(f"f{n}") for n, formula in enumerate(formulas)))
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, source, "-o", library, "-lm"], check=True)
    for options, columns, odd in [(6, 9, []), (6, 9, [np.nan, np.inf]), (1, 1, []), (3, 0, [])]:
        inputs, scores = decision(options, columns, odd=odd), np.empty(options)
        x, y, first, second = (values.ctypes for values in inputs.values())
        for number, formula in enumerate(formulas):
            function = ctypes.CDLL(str(library))[f"f{number}"]
            function(options, x, y, first, columns, second, columns, scores.ctypes)
            assert scores.tolist() == formula(**inputs).tolist()


@pytest.mark.parametrize("text", TEXTS)
def test_sympy_agrees_and_latex_can_be_set(text):
    formula, inputs = GENE.parse(text), decision(5, 4)
    symbolic = pickle.loads(pickle.dumps(formula.sympy()))
    function = sympy.lambdify(sympy.symbols(GENE.inputs), symbolic, "numpy", dummify=True)
    found = function(*(values.reshape(5, -1) for values in inputs.values()))
    assert found.ravel() == pytest.approx(formula(**inputs))
    MathTextParser("path").parse(f"${formula.latex()}$")


@pytest.mark.parametrize("name", FOLDS)
def test_nan_is_a_missing_entry_and_an_empty_row_gives_0(name):
    rows = [[1, np.nan, 4, 9], [np.nan, 2, np.nan, np.nan], [np.nan] * 4]
    formula = GENE.parse(f"row_{name}(min(m, 5))")
    assert formula(x=0, range=0, m=rows, int=rows) == pytest.approx(
        [FOLDS[name]([1, 4, 5]), FOLDS[name]([2]), 0]
    )
    assert formula(x=0, range=0, m=[[], []], int=[[], []]).tolist() == [0, 0]


def test_a_column_is_reduced_over_the_options_that_have_it():
    rows = [[1, np.nan], [3, 10], [np.nan, 30]]
    formula = GENE.parse("row_sum(m - mean(m)) + 100 * row_sum(m == least(m))")
    assert formula(x=0, range=0, m=rows, int=rows) == pytest.approx([99, 91, 10])


def test_a_matrix_may_be_of_any_type_and_is_built_only_if_it_is_read():
    formula, ones = GENE.parse("row_sum(m)"), np.ones((4, 3), bool)
    for matrix in (ones, np.ones((3, 8), np.int8).T[::2], np.broadcast_to(1.0, (4, 3))):
        assert formula(x=0, range=0, m=lambda m=matrix: m, int=pytest.fail).tolist() == [3] * 4
    assert formula.reads == {"m"} and formula.program.uses.tolist() == [False, False, True, False]
    assert formula.choose([(0, 0, [1, 2], []), (0, 0, [2, 2], [])]) == 1
    assert formula.function(0, 0, [1, 2], int=[]) == 3
    assert formula.price(1, 10, columns=50) > formula.price(1, 10, columns=5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"m": np.ones(3)}, r"matrix m needs a row .* shape \(3,\)"),
        ({"m": [[1, 2], [3], [4]]}, "fill up short rows with NaN"),
        ({"m": None}, "matrix m needs a row"),
        ({"m": np.ones((4, 2))}, "x has 3, range has 3, m has 4"),
        ({"x": np.ones((3, 2))}, "variable x needs one number"),
        ({"m": np.ones((3, 5))}, "rows differ in length: m has 5, int has 2"),
    ],
)
def test_a_wrong_shape_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        GENE.parse("row_sum(m * int)")(**decision(3, 2) | changes)


@pytest.mark.slow
def test_a_kernel_takes_matrices_of_unlike_types():
    program, table = GENE.parse("row_sum(m * int)").program, np.ones((2, 2))
    sliced = np.arange(9.0).reshape(3, 3)[:, 1:]
    assert in_kernel(program, table, np.eye(2, dtype=bool), sliced).tolist() == [1, 5]


def test_a_kernel_checks_its_matrices():
    program, table = GENE.parse("row_sum(m)").program, np.ones((2, 3))
    with pytest.raises(ValueError, match="a row for each of the `count` options"):
        in_kernel(program, table, np.ones((2, 2)), np.ones((3, 2)))
    with pytest.raises(TypeError, match="as a tuple of arrays"):
        evaluate_formula(program, table, 3, np.empty(3), np.ones((3, 2)))
    with pytest.raises(ValueError, match="give the Formula's matrices"):
        evaluate_formula(program, table, 3, np.empty(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"default": "x - mean(m)"}, "gives a row for each option"),
        ({"use": "rank"}, 'needs use="choice"'),
        ({"matrices": "m"}, "matrices must be a list"),
        ({"matrices": ["x"]}, "given twice"),
        ({"matrices": [], "default": "row_sum(x)"}, "needs matrices="),
    ],
)
def test_a_wrong_gene_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Formula(["x"], **{"matrices": ["m"], "default": "x", "use": "choice"} | arguments)


def test_a_gene_is_rebuilt_from_its_arguments():
    assert Formula(**GENE.arguments()).inputs == GENE.inputs
    assert "matrices" not in Formula(["x"], default="x").arguments()  # as older studies have it
    assert str(Space({"rule": GENE}).heuristic({"rule": "row_sum(m)"})["rule"]) == "row_sum(m)"


def test_a_watch_keeps_each_option_with_its_own_rows_and_stays_small():
    formula, x = GENE.default.watched(), np.arange(40.0)
    for _ in range(100):
        formula(x=x, range=0, m=lambda: x[:, None] + np.arange(3), int=np.ones((40, 5000)))
    decisions = watching.decisions(formula.program.watch)
    assert 8 <= len(decisions) < watching.SAMPLES
    for own, _, short, long in (option for options in decisions for option in options):
        assert watching.row_of(short).tolist() == [own, own + 1, own + 2]
        assert 300 < len(watching.row_of(long)) <= watching.COLUMNS


SMALL = Formula(["x"], matrices=["m"], default="row_mean(m) + x", use="choice")


def test_masked_entries_are_missing():
    masked = np.ma.masked_greater([[1, 3, 99], [2, 99, 99]], 50)
    assert SMALL.default(x=0, m=masked).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("x", "m", "message"),
    [
        (None, [[1]], "variable x .* it is None"),
        (1, np.array([[1j]]), "matrix m .* complex"),
        (1, np.array([["a", 1]], object), "matrix m .* no array of numbers"),
    ],
)
def test_what_is_no_number_is_named(x, m, message):
    with pytest.raises(InputError, match=message):
        SMALL.default(x=x, m=m)


def test_choose_says_what_is_wrong_with_its_options():
    with pytest.raises(InputError, match="no options"):
        SMALL.default.choose([])
    with pytest.raises(InputError, match="a value for each of x, m"):
        SMALL.default.choose([(1, [2]), (1,)])


def test_the_usual_names_of_reductions_lead_to_ours():
    with pytest.raises(InputError, match="did you mean 'row_most'"):
        SMALL.parse("row_max(m)")


def test_sympy_takes_empty_rows_down_the_columns():
    formula = SMALL.parse("row_sum(m / mean(m) + rank(m)) + x")
    function = sympy.lambdify(sympy.symbols("x m"), formula.sympy())
    assert function(np.ones((3, 1)), np.empty((3, 0))).ravel().tolist() == [1, 1, 1]
