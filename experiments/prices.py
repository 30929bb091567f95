"""Time the steps that `work` counts, and show how closely work follows CPU time.

It prints the prices that fit this machine best, beside those in use.
"""

import time

import numpy as np
from numba import njit
from scipy.optimize import nnls

from teacher import Formula, evaluate_formula
from teacher_problems.knapsack import Knapsack
from teacher_problems.tsp import TravellingSalesman
from teacher_problems.vertex_cover import VertexCover

CALLS = 2000
OPERATORS = ["x + y", "x / y", "x ** y"]
OPERATORS += [f"{name}(x)" for name in ("sqrt", "log", "exp", "sin", "cos", "tanh", "mean", "rank")]


def nanoseconds(function, *arguments):
    """The least of three timings."""
    times = []
    for _ in range(3):
        start = time.process_time_ns()
        function(*arguments)
        times.append(time.process_time_ns() - start)
    return min(times)


@njit
def call_often(program, table, scores):
    for _ in range(CALLS):
        evaluate_formula(program, table, len(scores), scores)


def operators():
    gene = Formula(["x", "y"], default="x", use="choice")
    print("| formula | options | nanoseconds a call | price |\n|---|---|---|---|")
    for text in ["x", "x" + " + y" * 20, *OPERATORS]:
        for count in (2, 40):
            formula, table = gene.parse(text), np.random.default_rng(0).uniform(1, 9, (2, count))
            taken = nanoseconds(call_often, formula.program, table, np.empty(count)) / CALLS
            print(f"| `{text[:12]}` | {count} | {taken:.0f} | {formula.price(1, count):.0f} |")


def solver(problem):
    ((name, gene),) = problem.space.formulas.items()
    rng, effort, rows = np.random.default_rng(0), problem.effort, []

    def counting(formula, tally, *steps):
        rows[-1] = [formula.price(*tally[1:]), *tally, *steps]
        return effort(formula, tally, *steps)

    problem.effort, times = counting, []
    for seed, subdomain in enumerate(problem.subdomains() * 6):
        terms = rng.choice(gene.variables, rng.integers(4), replace=False)
        text = " + ".join([str(gene.default), *(f"0.001 * log({term})" for term in terms)])
        rows.append([])
        arguments = {name: gene.parse(text)}, subdomain.instances(seed), 0
        times.append(nanoseconds(problem.solve, *arguments))
    table, times = np.array(rows), np.array(times)
    steps = np.column_stack([table[:, 1:], np.ones(len(times))])
    fitted = nnls(steps / times[:, None], 1 - table[:, 0] / times)[0]
    print(f"{type(problem).__name__}: in use {problem.prices}, fitted {fitted.round(1).tolist()}")
    ratios = ((table @ [1, *problem.prices]) / times)[times > 3e5]
    print(f"  work over time, 10%, 50% and 90%: {np.percentile(ratios, [10, 50, 90]).round(2)}")


if __name__ == "__main__":
    operators()
    for kind in (VertexCover, TravellingSalesman, Knapsack):
        solver(kind(node_limit=10_000))
