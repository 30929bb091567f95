"""Writes a folder of instances for the tutorials: python generate.py FAMILY FOLDER."""

import itertools
import random
from pathlib import Path

import click

from teacher_problems.scip_branching import generators


def cnf(clauses):
    variables = max(abs(literal) for clause in clauses for literal in clause)
    lines = (" ".join(map(str, [*clause, 0])) for clause in clauses)
    return "\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""])


def random_sat(size, seed):
    """Uniform 3-SAT at the threshold, where about half the formulas are satisfiable."""
    rng = random.Random(seed)
    triples = (rng.sample(range(1, size + 1), 3) for _ in range(round(4.26 * size)))
    return cnf([[rng.choice([v, -v]) for v in triple] for triple in triples])


def colouring(size, seed, colours=4):
    """Of a random graph that has about as many edges as so many colours allow."""
    rng = random.Random(seed)
    edges = rng.sample(list(itertools.combinations(range(size), 2)), round(4.4 * size))
    has = [range(vertex * colours + 1, (vertex + 1) * colours + 1) for vertex in range(size)]
    return cnf(has + [(-a, -b) for u, v in edges for a, b in zip(has[u], has[v], strict=True)])


def job_shop(size, seed):
    """So many jobs, each of which visits as many machines in an order of its own."""
    from ortools.sat.python import cp_model

    rng, model, horizon = random.Random(seed), cp_model.CpModel(), 100 * size**2
    makespan, machines = model.new_int_var(0, horizon, ""), [[] for _ in range(size)]
    for _ in range(size):
        end = 0
        for machine in rng.sample(machines, size):
            start, length = model.new_int_var(0, horizon, ""), rng.randint(1, 99)
            machine.append(model.new_fixed_size_interval_var(start, length, ""))
            model.add(start >= end)
            end = start + length
        model.add(makespan >= end)
    for machine in machines:
        model.add_no_overlap(machine)
    model.minimize(makespan)
    return str(model.proto)


def knapsacks(size, seed, dimensions=5):
    """One choice of items that must fit in several dimensions."""
    from ortools.sat.python import cp_model

    rng, model = random.Random(seed), cp_model.CpModel()
    taken = [model.new_bool_var("") for _ in range(size)]
    rows = [[rng.randint(1, 1000) for _ in taken] for _ in range(dimensions)]
    for row in rows:
        model.add(cp_model.LinearExpr.weighted_sum(taken, row) <= sum(row) // 2)
    profits = [sum(item) // dimensions + rng.randint(1, 500) for item in zip(*rows, strict=True)]
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, profits))
    return str(model.proto)


FAMILIES = {  # name: the suffix, the usual size, and a function of size and seed
    "auction": ("lp", 20, lambda size, seed: generators.auction(size, 5 * size, seed)),
    "set-cover": ("lp", 100, lambda size, seed: generators.set_cover(size, 2 * size, seed)),
    "facilities": ("lp", 15, lambda size, seed: generators.facility_location(size, size, seed)),
    "random-sat": ("cnf", 170, random_sat),
    "colouring": ("cnf", 95, colouring),
    "job-shop": ("pbtxt", 8, job_shop),
    "knapsacks": ("pbtxt", 25, knapsacks),
}


def generate(family, folder, count=60, scale=1.0, first_seed=0):
    suffix, size, make = FAMILIES[family]
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{family}-{n}.{suffix}": n for n in range(first_seed, first_seed + count)}
    for file, seed in files.items():
        file.write_text(make(round(size * scale), seed), encoding="utf-8")
    return list(files)


@click.command()
@click.argument("family", type=click.Choice(list(FAMILIES)))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--count", default=60, show_default=True)
@click.option("--scale", default=1.0, show_default=True, help="A factor on the family's size.")
@click.option("--first-seed", default=0, show_default=True)
def main(**arguments):
    generate(**arguments)


if __name__ == "__main__":
    main()
