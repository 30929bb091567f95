"""The table for a paper, and picking from a pool again."""

import json
import random

import pytest
from scipy.stats import ttest_rel

from inspected import Drifting, Groups, Listed, Odd, study_of
from teacher import InputError, Subdomain, compare, evaluate, learn
from toys import Planted

FIELD = {"baseline": {}, "optimum": "optimum", "same": "baseline"}


def test_the_figures_follow_from_the_runs():
    result = evaluate(Planted(), FIELD, cases=10, n_jobs=1)
    runs = result.runs.to_pandas().query("subdomain == 'small'")
    base, new = (runs.query("heuristic == @name").value for name in ("baseline", "optimum"))
    row = result.to_pandas().set_index(["subdomain", "heuristic"]).loc["small", "optimum"]
    assert [row["mean"], row.sd] == pytest.approx([new.mean(), new.std()])
    assert row.p_value == pytest.approx(ttest_rel(base, new).pvalue)
    assert [(r["wins"], r["ties"], r["verdict"]) for r in result.overall[1:]] == [
        (30, 0, "better"),
        (0, 30, "inconclusive"),
    ]
    assert compare(result.runs).pwin["small"] == pytest.approx(result.pwin["small"])
    assert "30/0/0" in str(result) and not result.maximize
    assert result.latex().count(r"\textbf") == 3


def test_higher_is_better_when_maximizing():
    class Upside(Planted):
        maximize = True

    result = evaluate(Upside(), FIELD, cases=10, n_jobs=1)
    assert result.maximize and result.overall[1]["verdict"] == "worse"


def test_the_cases_follow_from_the_seed_and_are_new_to_a_study():
    study = study_of(Groups)

    def instances(field, seed=0):
        return {
            r["instance"] for r in evaluate(Groups(), field, cases=30, seed=seed, n_jobs=1).runs
        }

    assert instances({"a": {}}) == instances({"b": study}) != instances({"a": {}}, seed=1)
    assert not instances({"b": study}) & {run.instance for run in study.runs}


@pytest.mark.slow
def test_listed_instances_that_a_study_learned_on_are_named_or_left_out(tmp_path):
    study = learn(Listed(), budget=200, n_jobs=1, method="paper", path=tmp_path)
    field = {"baseline": {}, "ours": tmp_path}
    flattered = evaluate(Listed(), field, cases=16, n_jobs=1)
    assert all("ours learned on instances" in t for t in (str(flattered), flattered.latex()))
    fair = evaluate(Listed(), field, cases=16, unseen=True, n_jobs=1)
    learned = {run.instance for run in study.runs if run.step != "validate"}
    assert len(fair.runs) == 64
    assert not learned & {run["instance"] for run in fair.runs}


def test_failures_are_losses_and_are_shown():
    result = evaluate(Odd(), {"baseline": {}, "broken": {"<script>": 0.9}}, cases=4, n_jobs=1)
    assert result.overall[1]["verdict"] == "worse"
    assert "[4 failed]" in str(result)


@pytest.mark.parametrize("seed", range(3))
def test_no_entry_gains_from_a_warm_cache(seed):
    field = {"first": {}, "second": {"a": 0.1}, "third": {"b": 0.1}}
    result = evaluate(Drifting(), field, cases=30, seed=seed, n_jobs=1)
    assert [row["ratio"] for row in result.overall] == pytest.approx([1] * 3, abs=0.003)
    assert {row["verdict"] for row in result.overall} == {"inconclusive"}


@pytest.mark.parametrize("harm", [lambda cost: 1 / 0, lambda cost: 3 * cost])
def test_a_gain_elsewhere_does_not_make_up_for_harm_in_one_subdomain(harm):
    class Harmed(Groups):
        def solve(self, heuristic, instance, seed):
            cost = super().solve(heuristic, instance, seed)
            return harm(cost) if instance[0] < 0.5 < heuristic["x"] else cost

    result = evaluate(Harmed([0.4] + [1] * 7), {"old": {}, "new": {"x": 1}}, cases=10, n_jobs=1)
    assert result.overall[1]["low"] > 0 and result.overall[1]["verdict"] == "worse"
    assert "new is clearly and badly worse in s0." in str(result)


@pytest.mark.parametrize(("lists", "size"), [(2, 8), (3, 1)])
def test_an_instance_in_several_subdomains_is_one_observation(lists, size):
    class Copied(Groups):
        noise = "none"

        def subdomains(self):
            instances = [(0.5 + n / 20, 1 + n) for n in range(size)]
            return [Subdomain(f"s{n}", instances) for n in range(len(self.optima))]

    field = {"old": {}, "new": {"x": 0.5}}
    once, copied = (
        evaluate(Copied([0] * n, spread=0), field, cases=8, n_jobs=1).overall[1] for n in (1, lists)
    )
    assert copied["p_value"] == pytest.approx(once["p_value"])


@pytest.mark.parametrize("field", [{}, {"a": "optimun"}, {"a": {"z": 1}}, {"a": 3}])
def test_a_bad_field_is_refused(field):
    with pytest.raises(InputError):
        evaluate(Planted(), field, cases=2)


def test_other_weights_give_another_pick_without_the_old_verdict():
    study = study_of(Groups)
    left, right = (study.generalize({name: 100}) for name in ("s0", "s3"))
    assert left.pick["x"] < 0.5 < right.pick["x"]
    for choice in (left, right):
        assert choice.verdict == (study.verdict if choice.pick == study.pick else None)
        assert ("No verdict" in str(choice)) == (choice.verdict is None)


def test_eq_4_minimizes_the_worst_regret():
    study = study_of(Groups)
    pwin = study.pwin.to_pandas().fillna(0.5)
    regret = pwin.rsub(pwin.max(axis=1), axis=0).max()
    choice = study.generalize(rule="delta")
    assert regret[choice.name] == pytest.approx(choice.delta) == regret.min()
    assert all(row["kept"] for row in study.generalize(delta=1).table)


@pytest.mark.parametrize(
    "arguments",
    [
        {"delta": 0},
        {"weights": {"s9": 1}},
        {"weights": {"s0": -1}},
        {"weights": {"s0": 1}, "delta": 1},
    ],
)
def test_a_bad_rule_is_refused(arguments):
    with pytest.raises(InputError):
        study_of(Groups).generalize(**arguments)


@pytest.mark.slow
def test_show_picks_again(cli, tmp_path):
    study = study_of(Groups)
    study.save(tmp_path / "study")
    printed = json.loads(cli("show", "study", "--weight", "s0=100", "--json").stdout)
    assert printed == study.generalize({"s0": 100}).plain()


def test_a_problem_that_seeds_the_global_generator_leaves_the_callers_alone():
    class Seeding(Planted):
        def subdomains(self):
            random.seed(1)
            return super().subdomains()

    random.seed(2)
    before = random.getstate()
    evaluate(Seeding(), {"baseline": {}}, cases=2, n_jobs=1)
    assert random.getstate() == before
