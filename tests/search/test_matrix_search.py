"""The search over formulas with matrices."""

import os
import subprocess
import sys

import numpy as np
import pytest

from teacher import Formula, Problem, Space, Subdomain, export, learn, load
from teacher.formula import watching
from teacher.formula.tree import subtrees
from teacher.search.behaviour import Behaviour
from teacher.search.proposers.deap_operators import seeded
from teacher.search.proposers.formulas import FormulaBreeder

GENE = Formula(["cost"], matrices=["gains", "other"], default="-cost", use="choice")


def offer(seed):
    rng = np.random.default_rng(seed)
    return {"cost": rng.random(12), "gains": rng.random((12, 3)), "other": rng.random((12, 5))}


class Offers(Problem):
    """An offer is worth its best gain, less half its cost."""

    space = Space({"rule": GENE})
    noise = "none"

    def subdomains(self):
        return [Subdomain("offers", lambda seed: [offer([seed, n]) for n in range(10)])]

    def solve(self, heuristic, instance, seed):
        regret = 1.0
        for inputs in instance:
            worth = inputs["gains"].max(axis=1) - inputs["cost"] / 2
            regret += worth.max() - worth[heuristic["rule"](**inputs).argmax()]
        return regret


def behaviour(gene=GENE, decisions=30):
    formula = gene.default.watched()
    for seed in range(decisions):
        formula(**{name: offer(seed)[name] for name in gene.inputs})
    return Behaviour(gene, [watching.decisions(formula.program.watch)])


def lineage(gene=GENE, decisions=30):
    breeder = FormulaBreeder(behaviour(gene, decisions))
    with seeded(np.random.default_rng(0)):
        found = [breeder.random() for _ in range(20)]
        for number in range(200):
            found.append(breeder.child(found[-7], found[number]))
    return found


@pytest.mark.slow
def test_a_study_finds_the_feature_that_matters_and_opens_again(tmp_path):
    study = learn(Offers(), budget=600, seed=0, n_jobs=1, path=tmp_path)
    rule = load(tmp_path).best["rule"]
    assert study.verdict == "better" and rule == study.best["rule"]
    assert ("row_most", "gains") in [part for _, part in subtrees(rule.tree)]
    assert "row_most" in export(study, "python")


def test_probes_score_as_the_call_does():
    probes = behaviour().probes
    rule = GENE.parse("row_sum(gains / row_most(other) - least(gains)) / mean(row_spread(other))")
    for start, count in zip(probes.starts, probes.sizes, strict=True):
        gains, other = probes.stack[:, start : start + count]
        called = rule(cost=0, gains=gains[:, :3], other=other)
        assert probes.scores(rule.tree)[start : start + count] == pytest.approx(called)


@pytest.mark.parametrize(
    ("gene", "decisions"),
    [
        (GENE, 30),
        (GENE, 0),
        (Formula([], matrices=["gains"], default="0", operators=["row_sum"], use="choice"), 30),
        (Formula(**GENE.arguments() | {"operators": ["if", "f(a, b) = row_sum(a) * b"]}), 30),
    ],
)
@pytest.mark.slow
def test_every_offspring_reads_back_and_runs_though_rows_differ_in_length(gene, decisions):
    inputs = {name: offer(0)[name] for name in gene.inputs}
    for child in lineage(gene, decisions):
        assert gene.parse(str(child)) == child and child.size <= gene.max_size
        assert child(**inputs).shape == (12,)


@pytest.mark.slow
def test_another_process_breeds_the_same():
    code = f"import runpy; print(runpy.run_path({__file__!r})['lineage']())"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.strip() == str(lineage())
