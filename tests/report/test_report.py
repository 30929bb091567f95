"""The displays of a study: text, tables, plots and the page."""

import base64
import html
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import inspected
from inspected import ODD_NAMES, Groups, Listed, Odd, study_of
from teacher import Formula, InputError, Learner, Outcome, ablate, html_report, learn, load
from teacher.analysis import stored
from teacher.report import plots
from teacher.report.figures import image
from toys import Dispatcher, Planted


@pytest.fixture
def ax():
    return Figure().add_subplot()


def words_in_images(page):
    drawings = map(base64.b64decode, re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page))
    return {words for svg in drawings for words in ElementTree.fromstring(svg).itertext()}


@pytest.mark.slow
def test_the_page_is_whole_and_names_stay_text():
    page = html_report(study_of(Odd, 120))
    for heading in (
        "responds to",
        "other measures",
        "Wins and ties",
        "formula size",
        "first failure",
    ):
        assert heading in page
    assert not re.search(r"<script|<i>|<b>|<waiting|href=|src=\"(?!data:)", page)
    assert "&lt;script&gt;alert(1)" in page
    assert set(ODD_NAMES) <= words_in_images(page)


def test_the_text_and_a_notebook_show_the_same_result():
    study = study_of(Odd, 120)
    sentence = str(study).splitlines()[-1]
    assert sentence.startswith(f"Verdict: {study.verdict}.")
    assert sentence in study._repr_html_()
    assert "<script" not in study._repr_html_()
    assert all(name in str(study) for name in ODD_NAMES)


def test_every_table_converts_to_pandas():
    study = study_of(Odd, 120)
    assert len(study.runs.to_pandas()) == len(study.runs)
    assert list(study.validation.to_pandas().subdomain) == ODD_NAMES
    assert list(study.pwin.to_pandas().columns) == list(study.pool.to_pandas().index)
    assert list(study.specialists.to_pandas().index) == ODD_NAMES[:3]
    assert study.candidates.to_pandas().loc[0, "heuristic.class"] == "λ"


def test_a_study_with_no_run_yet_has_a_page(tmp_path):
    with Learner(Dispatcher(), path=tmp_path):
        page = html_report(load(tmp_path))
    assert "The leader so far" in page and "unfinished" in page
    with pytest.raises(InputError, match="finish"):
        load(tmp_path).generalize()


def test_a_study_without_validation_has_a_page():
    study = learn(Planted(), budget=100, validation=0, n_jobs=1, method="paper")
    page = html_report(study)
    assert "validation was skipped" in page and "Gain on fresh cases" not in page


@pytest.mark.slow
def test_many_subdomains_stay_legible(ax):
    study = learn(Groups([0.2, 0.8] * 30), budget=1500, n_jobs=1, method="paper")
    assert len(plots.pwin(study, ax).get_xticklabels()) <= 40
    assert len(html_report(study)) < 1e6


@pytest.mark.slow
def test_pwin_has_a_line_for_each_heuristic(ax):
    study = study_of(Groups)
    lines = [line.get_ydata() for line in plots.pwin(study, ax).lines]
    np.testing.assert_array_equal(lines, study.pwin.to_pandas().T)


@pytest.mark.slow
def test_gains_keep_held_out_subdomains_apart(ax):
    study = study_of(Dispatcher, 150)
    lines = {line.get_label(): line.get_xdata() for line in plots.gains(study, ax).lines}
    assert (len(lines["learning subdomains"]), len(lines["held out"])) == (2, 1)
    assert lines["overall"] == pytest.approx([study.summary.test["ratio"]])


def test_each_instance_is_a_point_of_the_pick_against_the_baseline(ax):
    study = study_of(Dispatcher, 150)
    (held_out,) = (row for row in study.validation if row["role"] == "test")
    lines = {line.get_label(): line.get_xydata() for line in plots.instances(study, ax).lines}
    assert len(lines["held out"]) == held_out["instances"]
    means = [held_out["baseline_mean"], held_out["pick_mean"]]
    assert lines["held out"].mean(axis=0) == pytest.approx(means)


@pytest.mark.slow
def test_the_page_stands_alone():
    class Titled(Listed):
        title, objective, cutoff = "Night shift", "nodes", 3.5

        def solve(self, heuristic, instance, seed, cap):
            nodes = super().solve(heuristic, instance, seed)
            return nodes if nodes < cap else Outcome(cap, status="censored")

    study = learn(Titled([0.8]), budget=200, seed=3, n_jobs=1)
    page, summary = html.unescape(html_report(study)), study.summary
    for words in (
        "<h1>Night shift</h1>",
        "nodes, lower is better; cutoff 3.5, penalty 10 cutoffs",
        "plain (16 instances; 5 held back)",
        "learn(Titled(...), budget=200, seed=3)",
        f"teacher {study.setup.version}",
        summary.date,
        f"{summary.effort:.4g} in all runs",
        f"{summary.pick_statuses['finished']} finished",
    ):
        assert words in page
    study.setup.note = "teacher learn night.toml"
    assert "teacher learn night.toml" in html_report(study)


@pytest.mark.parametrize(("shift", "words"), [(-9, "% lower"), (-2, "as a share of the mean size")])
@pytest.mark.slow
def test_results_below_zero_are_shown(shift, words):
    class Shifted(Groups):
        def solve(self, heuristic, instance, seed):
            return super().solve(heuristic, instance, seed) / instance[1] + shift

    problem = Shifted([0.8] * 2)
    study = learn(problem, budget=150, n_jobs=1)
    page = html_report(study, ablation=ablate(study, problem, cases=8, n_jobs=1))
    assert words in str(study).splitlines()[-1] and words in page
    assert any(tick.endswith("% lower") for tick in words_in_images(page))


def test_responses_use_the_inputs_that_the_solver_gave(ax):
    plots.response(study_of(Dispatcher, 150), ax, variable="weight")
    weights, percentiles = ax.lines[0].get_data()  # the baseline, which is `weight`
    assert set(weights) <= set(range(1, 20)) and len(weights) > 8
    assert (np.diff(percentiles) > 0).all()


def test_measures_agree_with_the_validation():
    study = study_of(Odd, 120)
    changes = [r["change"] for r in stored.measure_changes(study) if r["measure"] == "cost $"]
    assert changes == pytest.approx([-r["gain"] for r in study.validation if r["gain"] is not None])


def test_wins_and_ties_count_every_validation_case():
    study = learn(Dispatcher(), budget=150, validation=0.4, n_jobs=1, method="paper")
    baseline, smith = stored.wins_and_ties(study)
    assert sum(baseline[k] for k in ("wins", "ties", "losses")) == study.summary.test["pairs"]
    assert (smith["rival"], smith["wins"]) == ("Smith", 0)  # his rule is optimal


def test_a_shorter_formula_is_offered_only_if_it_is_as_good():
    rows = [
        {"heuristic": "h1", "as_good": False},
        {"heuristic": "h2", "as_good": True},
        {"heuristic": "pick", "as_good": True},
    ]
    assert stored.shortest_as_good(rows) == rows[1]
    assert stored.shortest_as_good(rows[::2]) is None
    table = {row["heuristic"]: row for row in stored.sizes(study_of(Dispatcher, 150))}
    assert table["pick"]["as_good"] and not table["baseline"]["as_good"]


@pytest.mark.parametrize(
    "source",
    [
        " + ".join(["1e-7 * a / b"] * 12),
        "abs(" * 30 + "a" + ")" * 30,
        "my_op(a, -b) if a <= b else sqrt(-(a != 2))",
    ],
)
def test_any_formula_can_be_drawn(source):
    expression = Formula(["a", "b"], default=source, operators=["my_op(x, y) = x * y"]).default
    for plot in (plots.formula, plots.tree):
        address = image(lambda ax, plot=plot: plot(expression, ax), 9, 4)
        assert "".join(words_in_images(f'src="{address}"')).strip()


@pytest.mark.slow
def test_the_command_adds_what_needs_the_problem(cli, tmp_path):
    optima = [0.15, 0.85, 0.85, 0.85]
    learn(Groups(optima), budget=600, n_jobs=1, method="paper", path=tmp_path / "study")
    problem = f"{inspected.__file__}:Groups", "--option", f"optima={optima}"
    printed = json.loads(
        cli("report", "study", "--problem", *problem, "--jobs", 1, "--json").stdout
    )
    page = (tmp_path / printed["report"]).read_text("utf-8")
    assert printed["ablation"] and "clearly needs" in page
    assert "--force" in cli("report", "study", status=2).stderr


SELF_PLANNING = """
from teacher import Problem, Real, Space, Subdomain

class Planning(Problem):
    space = Space({"x": Real(1, 2, default=2)})

    def subdomains(self):
        return []

    def subdomains_in_folder(self, path):
        return [Subdomain("family", [int(file.name) for file in sorted(path.iterdir())])]

    def plan_cutoff(self, seconds, cutoff):
        self.cutoff = cutoff or seconds / 10

    def solve(self, heuristic, instance, seed, cap):
        return heuristic["x"] * instance
"""


@pytest.mark.slow
def test_the_command_sets_a_problem_up_as_learn_did(cli, tmp_path):
    (tmp_path / "planning.py").write_text(SELF_PLANNING)
    (tmp_path / "data").mkdir()
    for name in "123":
        (tmp_path / "data" / name).touch()
    same = "planning.py", "--data", "data", "--jobs", 1
    cli("learn", *same, "--effort", 500, "--out", "study")
    printed = cli("report", "study", "--problem", *same, "--json").stdout
    assert [row["gene"] for row in json.loads(printed)["ablation"]] == ["x"]


@pytest.mark.slow
def test_a_rival_that_was_never_run_is_named():
    small, large = (learn(Planted(), budget=b, validation=0.2, n_jobs=1) for b in (60, 300))
    assert "no runs to spare for these rivals: optimum." in str(small)
    assert "gain of optimum" in str(large)
    assert "to spare" not in str(large)
