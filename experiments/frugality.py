"""Formulas: `learn` against a textbook DEAP run that gets twice the solver runs.

Both use the compiled solver, the same variables and operators and the same learning subdomains.
Their formulas then meet the same fresh cases of the held-out subdomains.
"""

import argparse
import operator
import random
from functools import partial

import numpy as np
from deap import algorithms, gp, tools
from joblib import Parallel, delayed

from paper import PROBLEMS, measure, with_interval
from speed import constant, creator, textbook_toolbox
from teacher import Expression, learn
from teacher.search.proposers.deap_operators import from_deap, to_deap
from teacher.stats import symmetric_ratio


def textbook(problem, budget, seed, cases):
    """eaSimple on the mean cost, relative to the baseline's, of fixed cases of every subdomain."""
    [(name, formula)] = problem.space.items()
    primitives = gp.PrimitiveSet("formula", 0)
    for sign, arity in formula.arities.items():
        primitives.addPrimitive(sign, arity, sign)
    for variable in formula.variables:
        primitives.addTerminal(variable, variable)
    primitives.addEphemeralConstant("constant", constant)
    random.seed(seed)
    learning = [each for each in problem.subdomains() if each.role == "learn"]
    instances = [
        [each.instances(random.getrandbits(31)) for _ in range(cases)] for each in learning
    ]
    costs = {}

    def heuristic(individual):
        return problem.space.heuristic({name: Expression(formula, from_deap(individual))})

    def nodes(rule):
        if rule not in costs:  # a formula that was seen before is not run again
            table = [[problem.solve(rule, x, 0).value["nodes"] for x in row] for row in instances]
            costs[rule] = np.mean(table, axis=1)
        return costs[rule]

    baseline = nodes(problem.space.default)
    toolbox, grow = textbook_toolbox(primitives)
    toolbox.register("evaluate", lambda tree: (np.mean(nodes(heuristic(tree)) / baseline),))
    toolbox.register(  # tournaments of 3, with DEAP's usual pressure against bloat
        "select",
        partial(tools.selDoubleTournament, fitness_size=3, parsimony_size=1.4, fitness_first=True),
    )
    evaluations = budget // (cases * len(learning))
    population = [creator.Individual(grow()) for _ in range(max(30, evaluations // 10))]
    population[0] = creator.Individual(to_deap(formula.default.tree))
    best = tools.HallOfFame(1, operator.eq)
    while len(costs) < evaluations:
        population, _ = algorithms.eaSimple(
            population, toolbox, 0.8, 0.2, ngen=1, halloffame=best, verbose=False
        )
    return heuristic(best[0])


def replicate(problem, seed, options):
    settings = {"seed": seed, "validation": 0, "n_jobs": 1}
    rivals = {
        f"learn, {options.budget:,} runs": learn(problem, budget=options.budget, **settings).pick
    }
    for cases in options.fixed_cases:
        label = f"eaSimple, {2 * options.budget:,} runs, {cases} case(s) a subdomain"
        rivals[label] = textbook(problem, 2 * options.budget, seed, cases)
    gains = []
    for subdomain in problem.subdomains():
        if subdomain.role == "test" and not subdomain.name.startswith("large-"):
            heuristics = [problem.space.default, *rivals.values()]
            baseline, *nodes = measure(problem, subdomain, heuristics, 30, seed)[..., 0].mean(
                axis=1
            )
            gains.append(symmetric_ratio(baseline, nodes))
    sizes = [sum(formula.size for formula in rival.values()) for rival in rivals.values()]
    return list(rivals), np.mean(gains, axis=0), sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=["vertex-cover", "tsp"])
    parser.add_argument(
        "--budget", type=int, default=2000, help="ours; the textbook gets twice this"
    )
    parser.add_argument("--fixed-cases", type=int, nargs="*", default=[1, 3])
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print("| problem | search | held-out gain | ours minus this | nodes in the formula |")
    print("|---" * 5 + "|")
    for name in options.problems:
        jobs = (
            delayed(replicate)(PROBLEMS[name](objective="nodes"), s, options)
            for s in range(options.seeds)
        )
        labels, gains, sizes = zip(*Parallel(options.jobs)(jobs), strict=True)
        gains = np.transpose(gains)
        for label, gain, size in zip(labels[0], gains, np.mean(sizes, axis=0), strict=True):
            lead = "" if label == labels[0][0] else with_interval(gains[0] - gain)
            print(f"| {name} | {label} | {with_interval(gain)} | {lead} | {size:.1f} |", flush=True)


if __name__ == "__main__":
    main()
