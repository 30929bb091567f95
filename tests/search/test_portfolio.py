"""Learning several heuristics and a rule, and using them."""

import json
import math
import random
import shutil
import subprocess
import time
from functools import cache, partial

import numpy as np
import pytest

import regimes
import teacher
from regimes import Featured, Sides, uniform
from teacher import Categorical, Formula, InputError, Learner, Outcome, Real, Space, Subdomain
from teacher.multistart.arms import as_arms


def run(problem, budget=600, **settings):
    usual = {"portfolio": 3, "n_jobs": 1, "method": teacher.Guided(generations=10)}
    return teacher.learn(problem, budget=budget, **usual | settings)


@cache
def study_of(kind):
    return run(kind())


def chosen(study, *instances):
    return [study.choose(Featured().features(instance))["x"] for instance in instances]


def exported(study):
    exec(teacher.export(study, "python"), names := {})
    return names["choose"]


@pytest.mark.slow
def test_each_side_gets_its_own_heuristic_by_a_readable_rule():
    study = study_of(Featured)
    assert chosen(study, 0.2, 0.8) == pytest.approx([0.15, 0.85], abs=0.15)
    assert len(study.portfolio) == 2 and len(study.runs) <= 600
    assert 'if the "side" */ > 0.' in str(study) and "Use the rule." in str(study)
    assert all(test["low"] > 0 for test in study.plain()["policy"]["tests"].values())
    assert "The portfolio" in teacher.html_report(study)


@pytest.mark.slow
def test_without_features_the_rule_goes_by_subdomain():
    study = study_of(Sides)
    xs = [study.choose(name)["x"] for name in ("low", "high")]
    assert xs == pytest.approx([0.15, 0.85], abs=0.15)
    assert [exported(study)(name)["x"] for name in ("low", "high")] == xs
    assert study.choose("another") in study.portfolio
    with pytest.raises(InputError, match="by subdomain"):
        study.choose({"size": 1})


@pytest.mark.slow
def test_one_heuristic_is_left_where_one_is_enough():
    study = run(Featured((0.8, 0.8)))
    assert study.portfolio == [study.best] and study.rule is None
    assert chosen(study, 0.2) == [study.best["x"]] and study.verdict == "better"
    assert {*as_arms(Featured(), study).values()} == {*study.pool.values()}
    with pytest.raises(InputError, match="no rule"):
        teacher.export(study, "c", heuristic="portfolio")


def test_with_nothing_to_choose_by_the_members_are_arms():
    class Blind(Sides):
        subdomains = Featured.subdomains

    study = run(Blind())
    xs = [arm["x"] for arm in as_arms(Blind(), study).values()]
    assert (min(xs), max(xs)) == pytest.approx((0.15, 0.85), abs=0.15)
    assert study.choose({}) == study.best and "no rule" in str(study)


@pytest.mark.slow
def test_a_rule_whose_features_cost_more_time_than_it_saves_is_not_used():
    class Slow(Featured):
        objective, noise = "wall_time", "seeded"

        def features(self, instance):
            time.sleep(0.002)
            return super().features(instance)

        def solve(self, heuristic, instance, seed):
            return {"wall_time": self.cost(heuristic, instance, seed) / 1e4}

    study = run(Slow())
    assert len(study.portfolio) > 1 and study.summary.portfolio["verdict"] == "worse"
    assert chosen(study, 0.2, 0.8) == [study.best["x"]] * 2


@pytest.mark.slow
def test_a_study_that_is_stopped_again_and_again_ends_as_one_that_was_not(tmp_path):
    def stop(update):
        if update.runs in (100, 400, 500):
            raise KeyboardInterrupt

    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            run(Featured(), path=tmp_path, progress=stop)
    study, whole = run(Featured(), path=tmp_path), study_of(Featured)
    assert study.runs == whole.runs and teacher.load(tmp_path).rule == whole.rule
    with pytest.raises(InputError, match="its portfolio is 3"):
        run(Featured(), path=tmp_path, portfolio=2)
    longer = run(Featured(), 1200, path=tmp_path)
    assert chosen(longer, 0.2, 0.8) == pytest.approx([0.15, 0.85], abs=0.15)
    assert longer.summary.portfolio["round"] == 1


@pytest.mark.slow
def test_answers_in_any_order_give_the_same_study():
    problem, method = Featured(), teacher.Guided(generations=10)
    with Learner(problem, budget=600, portfolio=3, method=method) as learner:
        while not learner.done:
            for request in reversed(learner.ask()):
                learner.tell(request, request.run(problem))
        assert learner.study.runs == study_of(Featured).runs


@pytest.mark.parametrize("settings", [{"n_jobs": 2}, {"width": 16}, {"effort": 1500}])
@pytest.mark.slow
def test_other_ways_to_run(settings):
    study = run(Featured(), **settings)
    assert chosen(study, 0.2, 0.8) == pytest.approx([0.15, 0.85], abs=0.15)


@pytest.mark.slow
def test_with_a_cutoff():
    class Cut(Featured):
        cutoff, penalty = 3, 2

        def solve(self, heuristic, instance, seed, cap):
            cost = self.cost(heuristic, instance, seed)
            return cost if cost < cap else Outcome(cap, status="censored")

    assert chosen(run(Cut()), 0.2, 0.8) == pytest.approx([0.15, 0.85], abs=0.15)


@pytest.mark.slow
def test_a_member_that_hangs_away_from_home_is_stopped_early_and_is_not_the_pick():
    class Hanging(Sides):
        cutoff = 1000

        def solve(self, heuristic, instance, seed, cap):
            hangs = heuristic["x"] > 0.7 and instance < 0.5
            cost = math.inf if hangs else self.cost(heuristic, instance, seed)
            return cost if cost < cap else Outcome(cap, status="censored")

    study = run(Hanging())
    race = [study.history.costs(b) for b in study.history.blocks_of(0, "generalize")]
    assert 4 < max(costs.max() for costs in race) < 100
    assert study.pick["x"] <= 0.7 < study.choose("high")["x"]


@pytest.mark.slow
def test_a_rule_over_members_that_rarely_hang_is_not_used():
    class Hasty(Featured):
        space = Space({"x": Real(0, 1, default=0.4), "haste": Real(0, 1, default=0.0)})

        def solve(self, heuristic, instance, seed):
            haste = heuristic["haste"]
            hangs = random.Random(f"{seed} {heuristic.json()} !").random() < 0.01 * haste
            return 1000 if hangs else self.cost(heuristic, instance, seed) * (1 - haste / 2)

    studies = [run(Hasty(), 1000, portfolio=2, seed=seed) for seed in range(6)]
    assert "risk" in [study.summary.portfolio["reason"] for study in studies]
    sides = list(map(Hasty().features, (0.2, 0.8)))
    assert all(study.choose(side)["haste"] < 0.05 for study in studies for side in sides)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_cases_near_a_border_skew_neither_the_pick_nor_the_shares(seed):
    class Lopsided(Featured):
        space = Space({"kind": Categorical(["plain", "rare", "usual"], default="plain")})

        def solve(self, heuristic, instance, seed):
            costs = {"plain": (1.8, 1.8), "rare": (2, 1), "usual": (1, 4.5)}[heuristic["kind"]]
            return costs[instance < 0.15] * random.Random(f"{seed} {heuristic}").uniform(0.95, 1.05)

    study = run(Lopsided(), 1500, portfolio=2, seed=seed)
    assert study.pick["kind"] == study.choose({})["kind"] == "usual"
    assert min(study.summary.portfolio["shares"]) == pytest.approx(0.15, abs=0.08)


@pytest.mark.slow
def test_a_formula_in_more_subdomains_than_the_niches_have_met():
    class Many(teacher.Problem):
        space = Space({"rule": Formula(["a", "b"], default="a")})

        def subdomains(self):
            return [Subdomain(str(n), lambda seed, n=n: (n % 2, seed)) for n in range(20)]

        def solve(self, heuristic, instance, seed):
            a, b = np.random.default_rng(instance[1]).random((2, 5))
            return 1 + abs(instance[0] - b[heuristic["rule"](a=a, b=b).argmax()])

    assert teacher.learn(Many(), budget=300, portfolio=2, n_jobs=1).finished


@pytest.mark.slow
def test_the_race_ends_on_cases_near_the_border():
    study = study_of(Featured)
    *_, last = study.history.blocks_of(0, "generalize")
    instances = [uniform(0, 1, study.setup.cases[0].instance(case)) for case in last.cases]
    assert np.mean(abs(np.array(instances) - 0.5) < 0.2) > 0.8


@pytest.mark.slow
def test_members_keep_the_bounds():
    class Bounded(Featured):
        objective, at_most = "cost", {"x": 1.6}

        def solve(self, heuristic, instance, seed):
            return {"cost": self.cost(heuristic, instance, seed), "x": heuristic["x"]}

    low, high = chosen(run(Bounded()), 0.2, 0.8)
    assert low < 0.3 and 0.5 < high <= 0.64


@pytest.mark.slow
def test_formulas_are_members_too():
    class Ranking(Featured):
        space = Space({"priority": Formula(["a", "b"], default="a", use="rank")})

        def solve(self, heuristic, instance, seed):
            a, b = np.random.default_rng(seed).random((2, 20))
            first = np.argsort(-heuristic["priority"](a=a, b=b))[:5]
            return 1 + (1 - (b if instance > 0.5 else a)[first]).sum()

    study = run(Ranking(), portfolio=2)
    for side, sign in (0.2, 1), (0.8, -1):
        priority = exported(study)(Ranking().features(side))["priority"]
        assert sign * (priority(a=0.9, b=0.1) - priority(a=0.1, b=0.9)) > 0


class Solvers(Featured):
    """Few enough to be run on every instance. No small tree follows the border."""

    space, noise = Space({"solver": Categorical(["a", "b", "c"], default="c")}), "none"

    def subdomains(self):
        return [Subdomain("all", np.random.default_rng(0).random((300, 4)).tolist())]

    def features(self, instance):
        return {f"f{n}": value for n, value in enumerate(instance)}

    def solve(self, heuristic, instance, seed):
        return {"a": 1 + sum(instance), "b": 5 - sum(instance), "c": 4}[heuristic["solver"]]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("kind", [Featured, Solvers])
@pytest.mark.slow
def test_exports_choose_as_the_study_does(kind, tmp_path):
    study = study_of(kind) if kind is Featured else run(kind(), 1000, validation=0)
    assert (len(study.rule.roots) > 1) == (kind is Solvers)
    rng, names = np.random.default_rng(1), study.rule.features
    table = np.where(rng.random((40, len(names))) < 0.2, math.nan, rng.random((40, len(names))))
    rows = [dict(zip(names, row, strict=True)) for row in table.tolist()]
    members = [study.choose(row) for row in rows]
    assert list(map(exported(study), rows)) == members and len(set(members)) == 2
    values = str(table.tolist()).replace("nan", "NAN").replace("[", "{").replace("]", "}")
    main = f"double rows[][FEATURE_COUNT] = {values};\n#include <stdio.h>\n"
    main += 'int main(void) { for (int i = 0; i < 40; i++) printf("%d ", choose(rows[i])); }'
    (tmp_path / "rule.c").write_text(teacher.export(study, "c") + main)
    subprocess.run(["cc", "-Wall", "-Werror", "rule.c"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"], text=True)
    assert [study.portfolio[int(n)] for n in printed.split()] == members


@pytest.mark.parametrize("kind", [Featured, Sides])
@pytest.mark.slow
def test_solve_follows_the_rule(kind, cli, tmp_path):
    study_of(kind).save(tmp_path / "study")
    for name, instance in ("low", "0.2"), ("high", "0.8"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "one.txt").write_text(instance)
    problem = f"{regimes.__file__}:{kind.__name__}"
    arguments = "low/one.txt", "high/one.txt", "--using", "study", "--jobs", 1, "--json"
    lines = cli("solve", problem, *arguments).stdout.splitlines()
    assert [json.loads(x)["solution"] for x in lines] == pytest.approx([0.15, 0.85], abs=0.15)


def test_check_tries_the_features(cli, tmp_path):
    source = "import regimes\n\n\nclass Mine(regimes.Featured):\n    features = lambda _, x: {}\n"
    for name, features, said in ("good", "{'x': x}", "1 feature for"), ("bad", "1 / 0", "ZeroDiv"):
        (tmp_path / f"{name}.py").write_text(source.format(features))
        assert said in cli("check", f"{name}.py:Mine", "--jobs", 1).stdout


def test_mistakes_are_named():
    class Broken(Featured):
        def subdomains(self):
            return [Subdomain("all", partial(uniform, 0, 1))]

        def features(self, instance):
            return {"x": instance / 0}

    with pytest.raises(InputError, match=r"(?s)`features` failed on seed .*ZeroDivision"):
        run(Broken())
    with pytest.raises(InputError, match="portfolio must be a whole number"):
        run(Sides(), portfolio=0)
    with pytest.raises(InputError, match="guided"):
        run(Sides(), method="paper")
