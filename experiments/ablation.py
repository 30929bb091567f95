"""What each mechanism of the guided method is worth: the same studies with one switched off."""

import argparse
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from scipy import stats

from landscapes import Landscape
from paper import measure
from small_solvers import SOLVERS
from teacher import learn
from teacher.learning import generation, guided, model, pool, search
from teacher.learning.formula_breeding import FormulaBreeder
from teacher_problems.vertex_cover import VertexCover

FIRST = 100_000  # the defaults were chosen on lower seeds, and on landscapes with lower numbers


def at_random(self, heuristics, count, boldness):
    return self.search.rng.permutation(len(heuristics))[:count].tolist()


def uncentred(model, known_scores, starts):
    return [model.search.history.candidates[start] for start in starts]


FOR_PARAMETERS = {
    "the model's choice of offspring": patch.object(model.Model, "most_promising", at_random),
    "centring": patch.object(pool, "centres", uncentred),
    "weighting by what is at stake": patch.object(model, "MOST_STAKE", 1.0),
    "pessimism far from all runs": patch.object(model, "PESSIMISM", 0.0),
    "doubled doubt": patch.object(generation, "BOLDNESS", 1.0),
    "the race (one case each instead)": patch.object(guided, "RACE_SHARE", 0.001),
}
FOR_FORMULAS = {
    "the model's choice of offspring": FOR_PARAMETERS["the model's choice of offspring"],
    "the solver's own inputs as probes": patch.object(search.Search, "survey", lambda self: []),
    "weighted new terms": patch.object(FormulaBreeder, "_add_term", lambda self, tree, _=0: tree),
    "shortened forms in the race": patch.object(pool, "shortenings", lambda *_: []),
    "the charge for length": patch.object(search, "PARSIMONY", 0.0),
}


def learned(problem, budget, seed, method):
    return learn(problem, budget=budget, seed=seed, n_jobs=1, validation=0, method=method).pick


def landscape_figures(problem, seed, method):
    return [problem.regret(learned(problem, 500, seed, method))]


def solver_figures(problem, seed, method):
    return [problem.test_cost(learned(problem, 500, seed, method))]


def as_wins(costs, whole):
    """The share of the whole method's studies of that solver that each study beats, in percent.

    The solvers' scales differ a hundredfold, and a few total misses would decide a mean.
    """
    costs, whole = (table.reshape(-1, len(SOLVERS)) for table in (costs, whole))
    return (50 + 50 * np.sign(whole[:, None] - costs).mean(axis=0)).reshape(-1, 1)


def formula_figures(problem, seed, method):
    pick = learned(problem, 1000, seed, method)
    held_out = [s for s in problem.subdomains() if s.role == "test" and "large" not in s.name]
    rivals = [problem.space.default, pick]
    nodes = np.array([measure(problem, s, rivals, 15, seed)[..., 0].mean(axis=1) for s in held_out])
    return [100 * np.mean(nodes[:, 1] / nodes[:, 0]), pick["priority"].size]


def print_table(columns, figures, problems, switches, rescale=lambda results, whole: results):
    def run(switch, method="guided"):
        with switch:
            return np.array([figures(p, seed, method) for seed, p in enumerate(problems, FIRST)])

    whole = run(nullcontext())
    print(f"\n| without | {' | '.join(f'{name} | change' for name in columns)} |")
    print("|---" * (1 + 2 * len(columns)) + "|")
    variants = {"nothing": whole} | {name: run(switch) for name, switch in switches.items()}
    variants['all of it: `method="paper"`'] = run(nullcontext(), "paper")
    for name, raw in variants.items():
        results = rescale(raw, whole)
        change = results - rescale(whole, whole)
        reach = stats.sem(change) * stats.t.ppf(0.975, len(change) - 1)
        cells = zip(results.mean(axis=0), change.mean(axis=0), reach, strict=True)
        row = " | ".join(
            f"{m:.3g} | {c:+.2g} ± {r:.2g}" if r else f"{m:.3g} |" for m, c, r in cells
        )
        print(f"| {name} | {row} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--landscapes", type=int, default=30)
    parser.add_argument("--solver-seeds", type=int, default=20, help="for each small solver")
    parser.add_argument("--formula-seeds", type=int, default=8, help="for vertex cover")
    options = parser.parse_args()
    if solvers := SOLVERS * options.solver_seeds:
        print_table(["wins, %"], solver_figures, solvers, FOR_PARAMETERS, as_wins)
    if landscapes := [Landscape(FIRST + number) for number in range(options.landscapes)]:
        print_table(["regret"], landscape_figures, landscapes, FOR_PARAMETERS)
    if covers := [VertexCover()] * options.formula_seeds:
        columns = ["nodes, % of the baseline's", "formula size"]
        print_table(columns, formula_figures, covers, FOR_FORMULAS)


if __name__ == "__main__":
    main()
