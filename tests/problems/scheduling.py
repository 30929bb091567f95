"""What the tests of the three scheduling problems share."""

import csv
import pickle

import numpy as np

from teacher.formula.watching import decisions


def named(problem):
    return [problem.space.heuristic(changes) for changes in problem.heuristics.values()]


def odd_heuristics(problem):
    """Formulas that are flat, negative or overflowing, and one that reads every variable."""
    first = problem.variables[0]
    formulas = ["0", f"-{first}", f"({first} - 3) * 1e308", " + ".join(problem.variables)]
    return [problem.space.heuristic({"priority": formula}) for formula in formulas]


def published_values(folder, kinds=("optimal",)):
    rows = csv.DictReader((folder / "values.csv").read_text().splitlines())
    return {r["instance"]: r["value"] and int(r["value"]) for r in rows if r["kind"] in kinds}


def restarts(problem, instance, count):
    """Outcomes from the named heuristics in turn, made only as they are asked for."""
    heuristics = named(problem)
    for seed in range(count):
        yield problem.solve(heuristics[seed % len(heuristics)], instance, seed)


def tardiness(jobs, order, setup=None):
    assert sorted(order) == list(range(len(jobs.time)))
    order = list(order)
    spans = jobs.time[order] + (0 if setup is None else setup[[-1, *order[:-1]], order])
    return int(jobs.weight[order] @ np.maximum(0, spans.cumsum() - jobs.due[order]))


def exchanged(order, a, b, c, d):
    return order[:a] + order[c:d] + order[b:c] + order[a:b] + order[d:]


def assert_subdomains_repeat(problem):
    subdomains, baseline = problem.subdomains(), problem.space.default
    assert {subdomain.role for subdomain in subdomains} == {"learn", "test"}
    copy = pickle.loads(pickle.dumps(problem))
    for subdomain in subdomains:
        instance = subdomain.instances(1)
        first = problem.solve(baseline, instance, 2)
        assert pickle.dumps(instance) == pickle.dumps(subdomain.instances(1))
        assert copy.solve(baseline, instance, 2) == first


def assert_learned_beats_the_baseline(problem, cases):
    """In total cost, on the held-out subdomains."""
    learned = problem.space.heuristic(problem.heuristics["learned"])
    held_out = [subdomain for subdomain in problem.subdomains() if subdomain.role == "test"]
    instances = [subdomain.instances(seed) for subdomain in held_out for seed in range(cases)]
    new, old = (
        sum(value(problem.solve(rule, instance, 0)) for instance in instances)
        for rule in (learned, problem.space.default)
    )
    assert new < 0.99 * old


def variables_seen(problem, instance, decision=0):
    """Each variable's values over the candidates of an early decision, as a formula sees them."""
    formula = problem.space.default["priority"].watched()
    problem.solve({**problem.space.default, "priority": formula, "exponent": 1}, instance, 0)
    columns = zip(*decisions(formula.program.watch)[decision], strict=True)
    return dict(zip(problem.variables, map(list, columns), strict=True))


def value(outcome):
    return outcome.value["value"] if isinstance(outcome.value, dict) else outcome.value
