"""Formulas as text: what reads back, and what is refused."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from teacher import Expression, Formula, InputError
from teacher.formula.operators import OPERATORS
from teacher.formula.tree import depth

GENE = Formula(["x", "größe"], default="x", operators=[*OPERATORS, "aq(a, b) = a / sqrt(1 + b*b)"])
TREES = st.recursive(
    st.sampled_from(GENE.variables) | st.floats(allow_nan=False, allow_infinity=False),
    lambda trees: st.one_of(
        st.tuples(st.just(name), *[trees] * arity) for name, arity in GENE.arities.items()
    ),
    max_leaves=12,
)


def balanced_sum(term, levels):
    for _ in range(levels):
        term = f"({term}+{term})"
    return term


@settings(max_examples=300)
@given(TREES)
@example(("neg", 1.0))
@example(("neg", ("neg", -1.0)))
@example(("+", "x", ("+", "x", "x")))
@example(("<", ("<", "x", 1.0), ("if", ("if", "x", "x", "x"), ("if", "x", "x", "x"), "x")))
def test_text_reads_back_exactly(tree):
    assert GENE.parse(str(Expression(GENE, tree))).tree == tree


@settings(max_examples=200)
@given(st.text("x1e.+-*/()<=, \n\\#'[]_", max_size=8) | st.text(max_size=8))
@pytest.mark.slow
def test_any_text_is_a_formula_or_an_input_error(text):
    try:
        formula = GENE.parse(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert GENE.parse(str(formula)) == formula


def test_formulas_at_the_limits_read_back_and_run():
    deep = GENE.parse("abs(" * 99 + "-2" + ")" * 99)
    assert depth(deep.tree) == 100
    wide = GENE.parse(balanced_sum("-1.2345678901234567e-100 * -größe", 8))
    for formula in (deep, wide):
        assert GENE.parse(str(formula)) == formula
        assert formula(x=[1], größe=2) == formula.function(1, 2) > 0


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("  +x\r\n * 2.0  # twice", "x * 2"),
        ("x ** 2 + x ** 0.5", "x * x + sqrt(x)"),
        ("min(x, 1, 2)", "min(min(x, 1), 2)"),
        ("-2 ** 2", "-(2 * 2)"),
    ],
)
def test_other_spellings(text, printed):
    assert str(GENE.parse(text)) == printed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot read"),
        ("x; x", "cannot read"),
        ("x\0", "cannot read"),
        ("x # one\n + 1", "comment"),
        ("grösse", "did you mean 'größe'"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("aq(x)", "takes 2"),
        ("x ^ 2", "not allowed"),
        ("0 < x < 1", "one comparison"),
        ("x.real", "not allowed"),
        ("(lambda: 1)()", "not allowed"),
        ("[x for x in (1,)]", "not allowed"),
        ("True", "not allowed"),
        ("1j", "not allowed"),
        ("-1e999", "finite"),
        ("mean(x)", 'use="choice"'),
        pytest.param("0x" + "f" * 5000, "not allowed", id="huge number"),
        pytest.param("x" + " " * 100_000, "limit", id="long"),
        pytest.param("x" + "+x" * 100, "limit", id="one level too deep"),
        pytest.param("x" + "+x" * 40_000, "limit", id="long sum"),
        pytest.param("-" * 40_000 + "x", "limit", id="many signs"),
        pytest.param("(" * 500 + "x" + ")" * 500, "nested", id="many parentheses"),
        pytest.param("(" * 40 + "x" + "**8)" * 40, "limit", id="powers of powers"),
        pytest.param(balanced_sum("((x**8)**8)**8", 12), "limit", id="many powers"),
    ],
)
def test_odd_text_is_refused_in_a_short_line(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        GENE.parse(text)
    assert len(str(refusal.value)) < 400


def test_text_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for settings_ in ({"default": code}, {"default": "x", "operators": [f"f(a) = {code}"]}):
        with pytest.raises(InputError):
            Formula(["x"], **settings_)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("body", ["f{0}(f{0}(a))", "abs(" * 90 + "f{0}(a)" + ")" * 90])
def test_own_operators_cannot_expand_without_limit(body):
    operators = ["f0(a) = a + a", *(f"f{n + 1}(a) = {body.format(n)}" for n in range(49))]
    gene = Formula(["x"], default="f1(x)", operators=operators)
    with pytest.raises(InputError, match=r"limit|too deeply"):
        gene.parse("f49(x)")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"variables": "xy"}, "list of texts"),
        ({"variables": {"x", "y"}}, "list of texts"),
        ({"variables": iter("xy")}, "list of texts"),
        ({"variables": ["x", "x"]}, "twice"),
        ({"variables": ["x", "due date"]}, "must be a letter"),
        ({"variables": ["x", "log"]}, "reserved"),
        ({"variables": ["x", "lambda"]}, "reserved"),
        ({"default": lambda x: x}, "must be text"),
        ({"operators": ["sqr"]}, "did you mean 'sqrt'"),
        ({"operators": [["+"]]}, "unknown operator"),
        ({"operators": ["f = a"]}, r"name\(a, b\) = formula"),
        ({"operators": ["f(1) = 1"]}, "parameter name"),
        ({"operators": ["f(a) = x"]}, "unknown variable 'x'"),
        ({"operators": ["f(a) = f(a)"]}, "unknown function 'f'"),
        ({"operators": ["x(a) = a"]}, "both a variable and an operator"),
        ({"use": "order"}, "value, rank"),
        ({"bounds": (1, 0)}, "low < high"),
        ({"max_size": 0}, "at least 1"),
        ({"max_size": 10**6}, "limit"),
    ],
)
def test_a_mistake_in_a_formula_gene_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        Formula(**{"variables": ["x"], "default": "x", **changes})


def test_a_default_may_be_a_number_or_use_any_operator():
    assert str(Formula(["x"], default=0.5).default) == "0.5"
    assert Formula(["x"], default="sqrt(x)", operators=["+"]).default(x=9) == 3
