"""irace's parameter and configuration files."""

import contextlib
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teacher import InputError
from teacher.external.irace.configurations import start_of
from teacher.external.irace.parameters import read_parameters
from teacher.search.proposers.genetic import Breeder

BASE = """\
mode      "--"       c     (a, "b, c", 10, 1.0, 100000)
sp.level  "-l "      o     (1, 2, 3)
lambda    "-lambda=" r     (0, 1e1)
n         "-n "      i,log (1L, 2^6)
off       ""         c     (x, y)  | mode == "b, c"
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("irace")

    def read(parameters, configurations=None):
        (folder / "parameters.txt").write_text(parameters)
        (folder / "start.txt").write_text(configurations or "")
        return start_of(
            read_parameters(folder / "parameters.txt"), configurations and folder / "start.txt"
        )

    return read


def sample(space, count):
    parents = SimpleNamespace(space=space, behaviours={})
    breeder, rng, bred = Breeder(parents), np.random.default_rng(1), []
    while len(bred) < count:
        bred += breeder.random(count, rng)
    return [candidate.heuristic for candidate in bred[:count]]


def test_types_scales_and_the_stand_in(start):
    space, rivals, [note] = start(BASE + "[global]\ndigits = 2")
    kinds = [type(gene).__name__ for gene in space.values()]
    assert kinds == ["Categorical", "Ordinal", "Real", "Integer", "Categorical"]
    assert space["mode"].choices == ("a", "b, c", "10", "1.0", "100000")
    assert (space["n"].log, space["n"].high, space["lambda"].digits) == (True, 64, 2)
    assert space.default == {"mode": "a", "sp.level": "2", "lambda": 5, "n": 6}
    assert not rivals and "no true baseline" in note and "middle" in note


@pytest.mark.parametrize(
    ("condition", "mode", "is_active"),
    [
        ("mode == 10", "10", True),
        ("mode == 1", "1.0", False),  # compared as text
        ("mode == 100000", "100000", False),  # R writes 1e+05
        ("mode == 100000L", "100000", True),
        ("mode > 5", "10", False),
        ("5 < as.numeric(mode)", "10", True),
        ("as.numeric(mode) < 5", "a", False),
        ("mode %in% c('a', 10) & sp.level %in% 1:2", "10", True),
        ("mode %in% list('a', 10)", "10", True),
        ("mode == 'typo'", "a", False),
        ("off != 'x'", "a", False),  # off is NA
        ("!(off %in% c('x'))", "a", True),
        ("!off == 'x'", "a", False),
        ("off == 'x' | n == '6'", "a", True),
        ("off == 'x' || is.na(off) && T", "a", True),  # as irace 3 has it
        ("-lambda^2 == -25 & n %% 4 * 2 == 4", "a", True),
        ("off %!in% c('x') & mode %not_in% 10 & is.element(n, 1:9)", "a", True),
        ("all(n == 6, any(mode == 'a', n == 1), xor(n == 6, mode == 10))", "a", True),
        ("!isTRUE(off == 'x')", "a", True),
        ("n / (lambda - 5) > 1e9", "a", True),
        (" | ".join(f"n == {n}" for n in range(500)), "a", True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_condition_means_what_it_does_in_r(start, condition, mode, is_active):
    space = start(f'child "" r (0, 1) | {condition}\n{BASE}').space
    assert ("child" in space.heuristic({"mode": mode})) == is_active


def test_dependent_bounds(start):
    space = start("""
        k "" i ("x / 2", min(n, 50))
        y "" r (x, "x + 0.1")
        n "" i (1, 100) | on == 1
        x "" r (-5, 5)
        on "" c (0, 1)
    """).space
    assert [(space[name].low, space[name].high) for name in "ky"] == [(-2, 50), (-5, 5.1)]
    for h in sample(space, 300):
        assert h["x"] <= h["y"] == round(h["y"], 4) <= h["x"] + 0.1
        assert ("k" in h) == (h["on"] == "1")
        assert "k" not in h or int(h["x"] / 2) <= h["k"] <= min(h["n"], 50)


def test_a_forbidden_middle_gives_way_to_a_random_stand_in(start):
    space, _, [note] = start(BASE + "[forbidden]\nlambda > 1\noff == 'x'")
    assert space.default["lambda"] <= 1 and "random" in note


def test_configurations(start):
    table = """
        n mode  sp.level lambda off  # in any order
        1 3 a 1 9 NA
        2 4 "b, c" 2 0.123456 'y'
        3 5 1.0 3 2 <NA>
    """
    space, rivals, notes = start(BASE + 'fixed "" c (k)\n[forbidden]\nlambda == 9', table)
    assert list(space.default.values()) == ["b, c", "2", 0.1235, 4, "y", "k"]
    assert rivals == {
        "configuration-3": {"mode": "1.0", "sp.level": "3", "lambda": 2, "n": 5, "fixed": "k"}
    }
    assert re.search(r"start.txt:3 is dropped, as .*parameters.txt:8", notes[0])


def test_what_only_irace_3_took(start):
    parameters = """
        level "" o (3, 2, 1)
        sign  "" c ("a|b", c) | level == 1
        rate  "" r,log (0.000001, 1,)
        step  "" i (1, 9) | level == 1
    """
    rows = ['2 "" 0.000002 ""', "2 NA 2e-6 -", '1 "a|b" 1 1e0']
    space, rivals, notes = start(parameters, "\n".join(["level sign rate step", *rows]))
    assert space.default == {"level": "2", "rate": 2e-6} and space["rate"].digits == 6
    assert rivals == {"configuration-3": {"level": "1", "sign": "a|b", "rate": 1, "step": 1}}
    assert "start.txt:3 is dropped, as it repeats" in notes[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('a-b "" c (1)', "expected a name"),
        ("a -a c (1)", "expected a switch"),
        ('a "" b (1)', "expected a type"),
        ('a "" c,log (1)', "expected a type"),
        ('a "" c ("#")', "expected a domain"),
        ('a "" c (1) n > 1', "or | and a condition"),
        ('n "" c (1)', "already defined at .*:4"),
        ('a "" c (1, 1)', "distinct"),
        ('a "" c ("b\\"c", d)', "a comma must follow"),
        ('a "" i (1, 2, 3)', "two bounds"),
        ('a "" i (1, 2.5)', "must be whole"),
        ('a "" r (1, 1)', "must be below"),
        ('a "" r (0, Inf)', "finite"),
        ('a "" r,log (0, 1)', "above 0"),
        ('a "" r (0, mode)', "mode is text"),
        ('a "" r (0, m)', "unknown parameter 'm'"),
        ('a "" r (0, n^2)', "a bound can use"),
        ('a "" r (0, 1 / lambda)', "no limit"),
        ('a "" r (0, system("touch x"))', "`system` here"),
        ('a "" c (1) | mode == b', "text needs quotes"),
        ('a "" c (1) | mode = "a"', "`=` here"),
        ('a "" c (1) | mode == c("a", "b")', "use %in%"),
        ('a "" c (1) | mode + 1 > 2', "as.numeric"),
        ('a "" c (1) | mode < n', "as.numeric"),
        ('a "" c (1) | grepl("a", mode)', "`grepl` here"),
        ('a "" c (1) | n == NA', "is.na"),
        ('a "" c (1) | (n > 1', "unfinished"),
        ('a "" c (1) | n %in% 1:1e12', "limit"),
        ('a "" c (1) | ' + "(" * 10**5, "limit"),
        ('a "" c (1) | ' + "n + " * 10**4 + "1", "limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_line_is_named(start, line, cause):
    with pytest.raises(InputError, match=f"parameters.txt:6: .*{cause.replace('|', '.')}"):
        start(BASE + line)


@pytest.mark.parametrize(
    ("parameters", "table", "cause"),
    [
        ("# nothing", None, "defines no parameter"),
        ('a "" r (0, b)\nb "" r (0, 1) | a > 0', None, "circle"),
        (BASE + "[forbidden]\nn > 0", None, "allow none"),
        (BASE + "[global]\ndigits = 16", None, ":7: digits must be"),
        (BASE, "mode,n", ":1: blanks or tabs"),
        (BASE, "mode sp.level lambda n off", "no row of values"),
        (BASE, "mode n", ":1: the header lacks sp.level, lambda, off"),
        (BASE, "mode sp.level lambda n off\na 1 1 1 x", ":2: off is inactive"),
        (BASE, "mode sp.level lambda n off\na 1 NA 1 NA", ":2: lambda is active"),
        (BASE, "mode sp.level lambda n off\na 1 11 1 NA", ":2: lambda: 11.0 is not a number from"),
        (BASE, "mode sp.level lambda n off\na 1 1 1", ":2: expected 5 values"),
        (BASE, "mode sp.level lambda n off\na 1 - 1 NA", ":2: lambda is active"),
        ('a "" r (0, b)\nb "" r (0, 1)', "a b\n1 0.5", ":2: a is 1.0, but must be at most b"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_bad_file_is_named(start, parameters, table, cause):
    with pytest.raises(InputError, match=cause):
        start(parameters, table)


WORDS = """n mode lambda off 1 0 'a' NA TRUE Inf 1e308 ( ) ( ) , c( min( round( floor( is.na(
    ! - / * ^ : == < & %in% %%"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_text_is_read_or_refused_clearly(start, text):
    for line in (f'a "" c (1) | {text}', f'a "" r (-1, {text})', f'a "" i (-1, round(n, {text}))'):
        with contextlib.suppress(InputError):
            space = start(BASE + line).space
            assert space.heuristic(space.default) == space.default


class Choice(str):
    """As in R, it equals a number that is written the same."""

    def __eq__(self, other):
        return str(self) == (
            other if isinstance(other, str) else f"{other:g}".replace("0.0001", "1e-04")
        )

    def __ne__(self, other):
        return not self == other


def is_true(condition, heuristic):
    """A judge that shares no code with the reader. It knows no `!`, so NA can count as false."""

    def holds(comparison):
        name, sign, rest = comparison.groups()
        value = heuristic.get(name)
        scope = {"x": Choice(value) if isinstance(value, str) else value, "c": lambda *items: items}
        return str(value is not None and eval(f"x {sign.strip('%')} {rest}", scope))

    truths = re.sub(r'([\w.]+) *(%in%|[<>=!]=?) *(c\(.*?\)|"[^"]*"|[\d.]+)', holds, condition)
    return eval(truths.replace("||", "|"))


@pytest.mark.slow
def test_a_thousand_heuristics_obey_each_published_file(shared_data):
    files = (shared_data / "irace-formats" / "irace").rglob("*.txt*")
    paths = [path for path in files if re.search("parameters|dependencies", path.name)]
    assert len(paths) == 18
    for path in paths:
        space = start_of(read_parameters(path)).space
        text = re.sub(r"#.*|\[global\]|digits *=.*", "", path.read_text())
        declared, _, forbidden = text.partition("[forbidden]")
        lines = [line.strip() for line in declared.splitlines() if line.strip()]
        assert [line.split()[0] for line in lines] == list(space)
        conditions = {
            line.split()[0]: line.partition("|")[2].strip() for line in lines if "|" in line
        }
        rules = [line for line in forbidden.splitlines() if line.strip()]
        for h in sample(space, 1000):
            assert set(space) - set(h) == {n for n, c in conditions.items() if not is_true(c, h)}
            assert not any(is_true(rule, h) for rule in rules)
            if "dependencies" in path.name:
                assert h.get("param1", 1) <= int(h["real"]) <= h.get("param2", 10)


def test_published_configurations(shared_data):
    root = shared_data / "irace-formats" / "irace"

    def start(folder, parameters, table):
        return start_of(read_parameters(root / folder / parameters), root / folder / table)

    baseline = start(
        "devel-examples/vignette-example", "parameters.txt", "default.txt"
    ).space.default
    assert list(baseline.values()) == ["as", "0", 1, 1, 0.95, 10, "5"]
    assert len(start("devel-examples/nsga2", "parameters-nsga2.txt", "default.txt").rivals) == 1
    assert len(start("tests/testthat", "parameters.txt", "configurations.txt").rivals) == 3
    with pytest.raises(InputError, match="q0 is inactive"):  # irace refuses these too
        start("inst/examples/acotsp", "parameters-acotsp.txt", "default.txt")
    with pytest.raises(InputError, match="lacks logreal"):
        start("inst/templates", "parameters.txt.tmpl", "configurations.txt.tmpl")
