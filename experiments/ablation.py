"""What each mechanism of the guided method is worth: the same studies with one switched off."""

import argparse
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy import stats

from landscapes import Landscape
from small_solvers import SOLVERS
from tardiness import LogTardiness
from tardiness_setups import LogSetups
from teacher import evaluate, learn
from teacher.search.guided import evolution as generation
from teacher.search.guided import guided, model, pool, search
from teacher.search.proposers.formulas import FormulaBreeder
from teacher_problems.bin_packing import BinPacking
from teacher_problems.vertex_cover import VertexCover

FIRST = 100_000  # the defaults were chosen on lower seeds, and on landscapes with lower numbers
FORMULA_STUDIES = {  # a study's runs, and the fresh cases of each subdomain that score its pick
    VertexCover(): (1000, 15),
    LogTardiness(sampler="greedy", search="none"): (4000, 100),
    LogSetups(sampler="greedy", search="none"): (4000, 100),
    BinPacking(): (4000, 100),
}


def at_random(self, heuristics, count, boldness):
    return self.search.rng.permutation(len(heuristics))[:count].tolist()


def uncentred(model, known_scores, starts):
    return [model.search.history.candidates[start] for start in starts]


@contextmanager
def together(*switches):
    with ExitStack() as stack:
        for switch in switches:
            stack.enter_context(switch)
        yield


FOR_PARAMETERS = {
    "the model's choice of offspring": patch.object(model.Model, "most_promising", at_random),
    "centring": together(*(patch.object(m, "centres", uncentred) for m in (pool, guided))),
    "weighting by what is at stake": patch.object(model, "MOST_STAKE", 1.0),
    "pessimism far from all runs": patch.object(model, "PESSIMISM", 0.0),
    "doubled doubt": patch.object(generation, "BOLDNESS", 1.0),
    "the race (one case each instead)": patch.object(guided, "RACE_SHARE", 0.001),
}
GUIDES = {
    "the model's choice of offspring": FOR_PARAMETERS["the model's choice of offspring"],
    "the solver's own inputs as probes": patch.object(search.Search, "survey", lambda self: []),
    "weighted new terms": patch.object(FormulaBreeder, "_add_term", lambda self, tree, _=0: tree),
}
FOR_FORMULAS = GUIDES | {
    "those three together": together(*GUIDES.values()),
    "shortened forms in the race": patch.object(pool, "shortenings", lambda *_: []),
    "the charge for length": patch.object(search, "PARSIMONY", 0.0),
}


def learned(problem, budget, seed, method):
    return learn(problem, budget=budget, seed=seed, n_jobs=1, validation=0, method=method).pick


def landscape_figures(budget, problem, seed, method):
    return [problem.regret(learned(problem, budget, seed, method))]


def solver_figures(budget, problem, seed, method):
    return [problem.test_cost(learned(problem, budget, seed, method))]


def formula_figures(problem, seed, method):
    budget, cases = FORMULA_STUDIES[problem]
    pick = learned(problem, budget, seed, method)
    _, result = evaluate(problem, {"baseline": {}, "pick": pick}, cases=cases, n_jobs=1).overall
    return [-result["gain"], pick["priority"].size]


def as_wins(figures, whole, problems):
    """The first figure as the share of the whole method's studies of that problem that it beats.

    The problems' scales differ a hundredfold, and a few total misses would decide a mean.
    """
    costs, rivals = (table[:, 0].reshape(-1, problems) for table in (figures, whole))
    wins = 50 + 50 * np.sign(rivals[:, None] - costs).mean(axis=0)
    return np.column_stack([wins.ravel(), figures[:, 1:]])


def print_table(columns, figures, problems, switches, rescale=lambda results, whole: results):
    def run(switch, method="guided"):
        with switch:
            return np.array([figures(p, seed, method) for seed, p in enumerate(problems, FIRST)])

    whole = run(nullcontext())
    print(f"\n| without | {' | '.join(f'{name} | change' for name in columns)} |")
    print("|---" * (1 + 2 * len(columns)) + "|")
    variants = {"nothing": whole.copy} | {name: partial(run, s) for name, s in switches.items()}
    variants['all of it: `method="paper"`'] = partial(run, nullcontext(), "paper")
    for name, studies in variants.items():
        results = rescale(studies(), whole)
        change = results - rescale(whole, whole)
        reach = stats.sem(change) * stats.t.ppf(0.975, len(change) - 1)
        cells = zip(results.mean(axis=0), change.mean(axis=0), reach, strict=True)
        row = " | ".join(
            f"{m:.3g} | {c:+.2g} ± {r:.2g}" if r else f"{m:.3g} |" for m, c, r in cells
        )
        print(f"| {name} | {row} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--landscapes", type=int, default=150)
    parser.add_argument("--solver-seeds", type=int, default=60, help="for each small solver")
    parser.add_argument("--formula-seeds", type=int, default=16, help="for each formula problem")
    parser.add_argument("--budget", type=int, default=500, help="of a study of parameters")
    options = parser.parse_args()
    if solvers := SOLVERS * options.solver_seeds:
        wins = partial(as_wins, problems=len(SOLVERS))
        figures = partial(solver_figures, options.budget)
        print_table(["wins, %"], figures, solvers, FOR_PARAMETERS, wins)
    if landscapes := [Landscape(FIRST + number) for number in range(options.landscapes)]:
        figures = partial(landscape_figures, options.budget)
        print_table(["regret"], figures, landscapes, FOR_PARAMETERS)
    if problems := [*FORMULA_STUDIES] * options.formula_seeds:
        wins = partial(as_wins, problems=len(FORMULA_STUDIES))
        print_table(["wins, %", "formula size"], formula_figures, problems, FOR_FORMULAS, wins)


if __name__ == "__main__":
    main()
