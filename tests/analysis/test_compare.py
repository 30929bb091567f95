"""Pwin for results made anywhere, and tables as spreadsheets save them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from teacher import InputError, compare

CLEAN = """heuristic,subdomain,case,value
a,small,1,12.5
a,small,2,13.25
a,small,3,11
b,small,1,12.1
b,small,2,13.5
b,small,3,10.2
a,large,1,1250.5
a,large,2,1301
b,large,1,1260
b,large,2,1288.5
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def compared(tmp_path):
    def run(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return compare(tmp_path / "t.csv", **options)

    return run


def test_without_cases_it_gives_table_2_of_the_paper():
    table, rows = [(43.2, 13.5, 10), (46.2, 6.4, 12), (44.9, 2.5, 10), (33.6, 25.9, 8)], []
    for name, (mean, sd, count) in enumerate(table):
        steps = np.arange(count)
        values = mean + sd * (steps - steps.mean()) / steps.std(ddof=1)
        rows += [{"heuristic": name, "subdomain": "d", "value": value} for value in values]
    result = compare(rows, maximize=True)
    expected = [0.4787, 0.7976, 0.6006, 0.1231]
    assert list(result.pwin["d"].values()) == pytest.approx(expected, abs=1e-4)
    assert (result.best, result.paired) == ("1", [])


def test_cases_pair_the_results(compared):
    leads = np.array([0.4, -0.25, 0.8])
    expected = norm.cdf(leads.mean() / leads.std(ddof=1) * 3**0.5)
    assert compared(CLEAN).pwin["small"]["b"] == pytest.approx(expected)
    assert compared(CLEAN, maximize=True).pwin["small"]["a"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        GERMAN,
        GERMAN.replace("1250,5", "1.250,5").replace("1301", "1.301"),
        CLEAN.replace("1250.5", '"1,250.5"').replace("1301", '"1,301"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        'Results, "final\n\n' + CLEAN.replace("11\n", "11\n,,,\n\n"),
        CLEAN.replace("heuristic,subdomain,case,value", " Heuristic ,Sub Domain,CASE,Value,,"),
        CLEAN.replace("a,large,1", "heuristic,subdomain,case,value\na,large,1"),
        CLEAN.replace("value", "Value (s)"),
        CLEAN.replace("value", "value,value (sd)"),
        CLEAN.replace("12.5", "\uff11\uff12\uff0e\uff15"),
        f"```csv\n{CLEAN}```\n",
        re.sub(r"(?m)(?<=\d)$", "%", CLEAN),
        re.sub(r"(?m)(?<=\d)$", "\u00a0€", GERMAN),
        re.sub(r"(?m),(?=[\d.]+$)", ",$", CLEAN),
    ],
)
def test_a_spreadsheets_file_gives_the_clean_result(compared, text):
    assert compared(text) == compared(CLEAN)


def test_every_kind_of_space_in_a_name_is_alike(compared):
    spaced = CLEAN.replace("small", "very small")
    assert compared(spaced.replace(" ", "\u00a0", 1)) == compared(spaced)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN.replace("value\n", "value\n,,,ms\n"), "units was left out at .*t.csv:2"),
        (CLEAN.replace("value\n", "value\n[-],[-],,[s]\n"), "units was left out at .*t.csv:2"),
        (CLEAN + "Total,,,5172.55\n", "totals was left out at .*t.csv:12"),
        (CLEAN + "Sum,,,5172.55\n,,Average:,517\n", "totals was left out at .*t.csv:13"),
    ],
)
def test_rows_of_units_and_totals_are_left_out_and_named(compared, text, note):
    result = compared(text)
    assert result.pwin == compared(CLEAN).pwin
    assert re.search(note, result.notes[0])


def test_totals_that_look_like_results_are_counted_and_named(compared):
    result = compared(CLEAN + "a,Total,1,9\nb,Total,1,8\n")
    assert "named like totals: Total." in " ".join(result.notes)
    assert "mean" in compared(CLEAN.replace("b,", "mean,")).mean_pwin


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("13.25", "13,25"), "t.csv:3: more cells"),
        (CLEAN.replace("13.25", '"13,25"'), "t.csv:3: 13,25 has a decimal comma"),
        (CLEAN.replace("13.25", ""), "t.csv:3: the value is missing"),
        (CLEAN.replace("13.25", "1_0"), "t.csv:3: '1_0' is not"),
        (CLEAN.replace("13.25", "1e999"), "t.csv:3: 1e999 is too large"),
        (CLEAN.replace("a,small,2", ",small,2"), "t.csv:3: the heuristic is blank"),
        (CLEAN.replace("a,small,2", '"a,small,2'), "check the quotes"),
        (CLEAN.replace("a,small,2", "a,small,1"), "t.csv:3: a has case '1' twice"),
        (CLEAN + "c,small,1,3\n", "'large' has no result for c"),
        (CLEAN.replace("case", "Value"), "two columns are named value"),
        (CLEAN.replace("heuristic", "who"), "t.csv:1: no column names the heuristics"),
        (
            "Title\n" + CLEAN.replace("case,value", "size,cost"),
            r"t.csv:2: .*\(size, cost\).*--value",
        ),
        (CLEAN.replace("subdomain", "kind"), "the column 'kind' .* separates"),
        (CLEAN.replace("13.25", "13.25%"), "t.csv:3: '13.25%' is not"),
        (CLEAN.replace("13.25", "10²"), "t.csv:3: '10²' is not"),
        (CLEAN + ",,,12\n", "t.csv:12: the heuristic is blank"),
        ("\n", "the file is empty"),
        ("heuristic;subdomain;value\na;d;1.234\nb;d;987\n", "t.csv:2: 1.234 may have"),
        ('heuristic,subdomain,value\na,d,"1,234"\nb,d,987\n', "t.csv:2: 1,234 may have"),
        ("heuristic,subdomain,value\n", "no results"),
    ],
)
def test_doubt_is_an_error_that_names_its_cause(compared, text, message):
    with pytest.raises(InputError, match=message):
        compared(text)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("algorithm,instance,run,value", {}),
        ("Method,Data set,Seed,Cost (s)", {}),
        ("Solver name,family,instance_id,makespan", {}),
        ("Algorithm\nconfig,problem,fold,error", {}),
        ("a,b,c,d", {"heuristic": "a", "subdomain": "b", "case": "c"}),
        ("solver,run,dataset,value", {"subdomain": "run", "case": "dataset"}),
    ],
)
def test_columns_are_found_by_their_usual_titles_or_named(compared, header, options):
    result = compared(CLEAN.replace("heuristic,subdomain,case,value", header), **options)
    assert (result.pwin, result.paired) == (compared(CLEAN).pwin, ["small", "large"])


def test_a_measure_whose_title_says_that_more_is_better_is_maximized(compared):
    text = CLEAN.replace("value", "Test accuracy")
    assert compared(text).pwin == compared(CLEAN, maximize=True).pwin
    assert compared(text, maximize=False).pwin == compared(CLEAN).pwin


def experiment(**columns):
    """Six runs each of two heuristics, of which a is the better. A column is a function of both."""
    return [
        {"heuristic": name, "subdomain": "d", "value": run + rival / 2 + rival * run / 100}
        | {title: cell(rival, run) for title, cell in columns.items()}
        for rival, name in enumerate("ab")
        for run in range(6)
    ]


@pytest.mark.parametrize(
    "columns",
    [
        {"metric": lambda rival, run: "time" if run + rival else "cost"},
        {"what": lambda rival, run: ["cost", "time"][run % 2], "run": lambda rival, run: run // 2},
        {"what": lambda rival, run: "xy"[run % 2], "seed": lambda rival, run: 9 * rival + run},
        {"size": lambda rival, run: 10 ** (run % 3)},
        {"size": lambda rival, run: 10**run},
        {"setting": lambda rival, run: f"k={rival}{run % 2}"},
        {"version": lambda rival, run: rival * run % 2},
    ],
)
def test_rows_that_a_column_separates_are_not_pooled(columns):
    title = next(iter(columns))
    with pytest.raises(InputError, match=f"the column '{title}' .* separates"):
        compare(experiment(**columns))


def test_the_ways_out_of_a_column_that_separates():
    rows = experiment(size=lambda rival, run: 10 ** (run % 2))
    assert compare(rows, where={"size": 10}).pwin == compare(rows[1::2]).pwin
    assert list(compare(rows, subdomain=["subdomain", "size"]).pwin) == ["d / 1", "d / 10"]
    assert compare(rows, ignore="size").pwin == compare(experiment()).pwin
    with pytest.raises(InputError, match="unknown size '7'"):
        compare(rows, where={"size": 7})


def test_other_measures_and_remarks_separate_nothing():
    rows = experiment(
        seconds=lambda rival, run: 1.5 * run + rival,
        bins=lambda rival, run: 7 + (run < 2),
        status=lambda rival, run: ["ok", "timeout"][run % 2],
        remark=lambda rival, run: "rerun" * (run + rival == 0),
    )
    assert compare(rows).pwin == compare(experiment()).pwin


def test_a_case_is_as_many_columns_as_tell_the_rows_apart():
    rows = experiment(
        instance=lambda rival, run: run // 2,
        run=lambda rival, run: run % 2,
        seed=lambda rival, run: 9 * rival + run,
    )
    paired = compare(experiment(case=lambda rival, run: run)).pwin
    assert compare(rows).pwin == paired
    assert compare(experiment(instance=lambda rival, run: run // 2)).pwin == paired


def test_the_decimal_mark_can_be_given(compared):
    text = "heuristic;subdomain;value\na;d;1.234\nb;d;987\n"
    assert [compared(text, decimal=mark).best for mark in ".,"] == ["a", "b"]
    assert compared(text.replace(";", ",")).best == "a"


def test_what_is_missing_can_be_skipped_but_is_named(compared):
    result = compared(CLEAN.replace("13.25", "") + "c,small,1,3\nc,small,3,4\n", skip_missing=True)
    assert result.pwin["large"]["c"] is None
    assert all(word in " ".join(result.notes) for word in ("t.csv:3", "absent", "lack cases"))


def test_cases_that_are_not_shared_fall_back_on_eq_2():
    rows = [{"heuristic": "ab"[n % 2], "subdomain": "d", "value": n**2} for n in range(8)]
    numbered = compare([row | {"case": n} for n, row in enumerate(rows)])
    assert numbered.pwin == compare(rows).pwin
    assert "Eq. 2 is used" in numbered.notes[0]


def test_equal_results_tie_whatever_their_number():
    rows = [{"heuristic": name, "subdomain": "d", "value": 0.1} for name in "aaabbbbbbb"]
    result = compare(rows)
    assert result.pwin == {"d": {"a": 0.5, "b": 0.5}}
    assert result.notes == ["Level at the top: a, b."]


def test_weights_move_the_pick():
    results = [("a", "x", 1), ("b", "x", 2), ("a", "y", 2), ("b", "y", 1)]
    frame = pd.DataFrame(results, columns=["heuristic", "subdomain", "value"])
    assert [compare(frame, weights={name: 2}).best for name in "xy"] == ["a", "b"]
    assert compare(frame).to_pandas().loc["x", "a"] == 1


@pytest.mark.slow
def test_the_command(cli, compared, tmp_path):
    expected = compared(GERMAN)
    printed = json.loads(cli("compare", "t.csv", "--json").stdout)
    assert (printed["best"], printed["pwin"]) == (expected.best, expected.pwin)
    narrowed = cli("compare", "t.csv", "--where", "subdomain=small", "--value", "value", "--json")
    assert json.loads(narrowed.stdout)["pwin"] == {"small": expected.pwin["small"]}
    assert str(expected).endswith(f"(paired by case): {expected.best}")
