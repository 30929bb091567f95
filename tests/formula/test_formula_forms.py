"""Every form of a formula gives the same numbers."""

import ctypes
import pickle
import random
import shutil
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy

from teacher import Expression, Formula, InputError
from teacher.formula import watching

LARGEST = sys.float_info.max
OWN = ["aq(a, b) = a / sqrt(1 + b*b)", "first(a, b) = a", "step(x) = aq(x, 2) if x > 0 else -1"]
EVERY = ["+", "-", "*", "/", "neg", "min", "max", "abs", "sqrt", "log", "exp", "if"]
EVERY += ["<", ">", "<=", ">=", "==", "!=", "sin", "cos", "tanh", "pow", *OWN]
VARIABLES = ["x", "double", "type"]  # names that mean something in C and in Python
GENES = [
    Formula(VARIABLES, default="x", operators=EVERY, bounds=bounds)
    for bounds in (None, (-2.5, 10), (0, None))
]
MILD = [0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 8.0]
WILD = [*MILD, 0.1, 3.7, 710.0, 1e-300, 5e-324, 1e155, -1e200, LARGEST]
XYZ = Formula(["x", "y", "z"], default="x")


def random_formulas(count, constants, sizes):
    rng = random.Random(0)

    def grow(nodes):
        if nodes <= 1:
            return rng.choice(rng.choice([VARIABLES, VARIABLES, constants]))
        name, arity = rng.choice([*GENES[0].arities.items(), *[(sign, 2) for sign in "+-*/"] * 2])
        cuts = [0, *sorted(rng.randrange(nodes) for _ in range(arity - 1)), nodes - 1]
        return (name, *map(grow, np.diff(cuts)))

    return [Expression(rng.choice(GENES), grow(rng.choice(sizes))) for _ in range(count)]


def by_keyword(formula, inputs):
    return formula(**dict(zip(VARIABLES, inputs, strict=True)))


FORMULAS = random_formulas(2000, WILD, sizes=[1, 3, 6, 12, 25])
TABLE = np.random.default_rng(0).choice([*WILD, *MILD, -0.0, np.inf, -np.inf, np.nan], (3, 40))
COLUMNS = TABLE.T.tolist()


@pytest.mark.slow
def test_kernel_calls_and_exported_python_agree_exactly():
    for formula in FORMULAS:
        exported = {}
        exec(formula.python("priority"), exported)
        scores = by_keyword(formula, TABLE).tolist()
        assert np.isfinite(scores).all(), formula
        assert scores == [formula.function(*column) for column in COLUMNS], formula
        assert scores == [by_keyword(formula, column) for column in COLUMNS], formula
        assert scores == [exported["priority"](*column) for column in COLUMNS], formula


@pytest.mark.slow
def test_exported_c_agrees_exactly(tmp_path):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    source, library = tmp_path / "formulas.c", tmp_path / "formulas.so"
    source.write_text("".join(formula.c(f"f{n}") for n, formula in enumerate(FORMULAS)))
    flags = ["-std=c99", "-ffp-contract=off", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, source, "-o", library, "-lm"], check=True)
    compiled = ctypes.CDLL(str(library))
    signature = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)
    for number, formula in enumerate(FORMULAS):
        function = signature((f"f{number}", compiled))
        assert [function(*c) for c in COLUMNS] == by_keyword(formula, TABLE).tolist(), formula


@pytest.mark.slow
def test_sympy_agrees_up_to_rounding():
    """The inputs are exact in binary and small: algebra knows nothing of overflow."""
    symbols = sympy.symbols(VARIABLES)
    table = np.random.default_rng(0).choice(MILD, (3, 12))
    for formula in random_formulas(200, MILD, sizes=[2, 4, 8, 12]):
        algebra, scores = formula.sympy(), by_keyword(formula, table)
        lambdified = sympy.lambdify(symbols, algebra, "numpy")(*table)
        assert lambdified + 0 * scores == pytest.approx(scores), formula
        for column, score in zip(table.T[:3].tolist(), scores, strict=False):
            value = algebra.subs(dict(zip(symbols, column, strict=True)))
            assert float(value) == pytest.approx(score), formula


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.float32, np.float16, bool])
def test_narrow_inputs_are_computed_as_doubles(dtype):
    table = np.random.default_rng(0).uniform(0, 127, (3, 6)).astype(dtype)
    for formula in FORMULAS[:300]:
        scores = by_keyword(formula, table.astype(float)).tolist()
        assert by_keyword(formula, table).tolist() == scores, formula
        assert [by_keyword(formula, column) for column in table.T] == scores, formula


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("3 / x", 0, 1),
        ("sqrt(x)", -4, 2),
        ("log(x)", 0, 0),
        ("log(x)", -np.e, 1),
        ("exp(x)", 1e9, np.exp(700)),
        ("x * x", 1e200, LARGEST),
        ("x * x - x * x", 1e200, -LARGEST),
        ("(x > 1) + (x <= 1) * 5", 2, 1),
        ("7 if x else 9", -0.5, 7),
        ("max(1, x, 3) + x ** -2", 2, 3.25),
    ],
)
def test_operators_are_protected_as_documented(text, x, expected):
    assert XYZ.parse(text)(x=x, y=0, z=0) == pytest.approx(expected)


def test_bounds_clip_the_result():
    formula = Formula(["x"], default="x", bounds=(0, 2)).default
    assert formula(x=[-1, 1, 3, np.nan]).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize("text", ["2", "x", "x + y * z"])
@pytest.mark.parametrize(
    "shapes",
    [
        *([(), (), (1000,)], [(2, 1), (), (3,)], [(), (), (0,)]),
        *([(0, 3), (), ()], [(1,), (1,), (4,)]),
        *([shape] * 3 for shape in [(), (1,), (300,), (2, 3)]),
    ],
)
def test_arrays_give_a_fresh_array_of_the_broadcast_shape(text, shapes):
    inputs = dict(zip("xyz", map(np.random.default_rng(0).random, shapes), strict=True))
    formula = XYZ.parse(text)
    scores = formula(**inputs)
    assert isinstance(scores, np.ndarray)
    assert scores.shape == np.broadcast_shapes(*shapes)
    assert (scores == eval(text, {}, inputs)).all()
    assert not any(np.shares_memory(scores, a) for a in [*inputs.values(), formula(**inputs)])


@pytest.mark.parametrize("scalar", [2, 2.0, np.float32(2), np.uint8(2), Fraction(2)])
def test_scalars_give_a_float(scalar):
    score = XYZ.parse("x / y")(x=1, y=scalar, z=True)
    assert type(score) is float
    assert score == 0.5


def test_more_variables_than_numpy_broadcasts_at_once():
    names = [f"v{n}" for n in range(100)]
    assert Formula(names, default="v99").default(**dict.fromkeys(names, (1, 2))).tolist() == [1, 2]


def test_a_wrong_call_is_named_even_if_the_formula_ignores_the_variable():
    with pytest.raises(TypeError, match=r"missing .* 'z'"):
        XYZ.default(x=1, y=2)
    with pytest.raises(TypeError, match="'w'"):
        XYZ.default(x=1, y=2, z=3, w=4)
    with pytest.raises(ValueError, match="broadcast"):
        XYZ.default(x=np.ones(2), y=np.ones(3), z=1)


@pytest.mark.slow
def test_a_users_kernel_evaluates_any_formula_with_one_compilation():
    import numba

    from teacher import evaluate_formula

    @numba.njit
    def score(program, table, count, scores):
        evaluate_formula(program, table, count, scores)

    for formula in FORMULAS[:200]:
        scores = np.full(40, 7.0)
        score(formula.program, TABLE, 30, scores)
        assert scores.tolist() == [formula.function(*c) for c in COLUMNS[:30]] + [7.0] * 10
    assert len(score.signatures) == 1
    with pytest.raises(ValueError, match="columns"):
        score(formula.program, TABLE, 41, scores)


def test_a_watched_formula_samples_every_kind_of_call():
    formula = XYZ.parse("x + 1").watched()
    assert formula(x=1, y=2, z=3) == 2
    assert formula.function(4, 5, z=6) == 5
    assert formula(x=[7, 8], y=9, z=0).tolist() == [8, 9]
    sampled = watching.decisions(formula.program.watch)
    assert sampled == [[[1, 2, 3]], [[4, 5, 6]], [[7, 9, 0], [8, 9, 0]]]


def test_formulas_and_their_algebra_survive_pickling():
    formula = Formula(["x"], default="aq(1, x) / x", operators=OWN).default
    score = formula(x=2)
    copy = pickle.loads(pickle.dumps(formula))
    assert (copy, copy(x=2)) == (formula, score)
    assert pickle.loads(pickle.dumps(formula.sympy())) == formula.sympy()


@pytest.mark.slow
def test_unprotected_sympy_is_ordinary_algebra():
    x, y = sympy.symbols("x y")
    assert XYZ.parse("x * y / y + log(y)").sympy(protected=False) == x + sympy.log(y)
    # Some have no value in algebra, such as min(x, log(-1)).
    for formula in random_formulas(300, MILD, sizes=[12]):
        assert formula.sympy(protected=False).free_symbols <= set(sympy.symbols(VARIABLES))


@pytest.mark.parametrize("name", ["class", "sqrt", "two words", "double"])
def test_an_export_refuses_a_name_that_would_not_compile(name):
    with pytest.raises(InputError, match="name of an exported function"):
        XYZ.default.c(name)
