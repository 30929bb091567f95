"""The tutorial's tour rules over several learning seeds, beside nearest neighbour and ReEvo's."""

import argparse
import csv
import runpy
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist

from teacher import Subdomain, evaluate_formula, kernel, learn
from teacher_problems.tsp import TravellingSalesman

TUTORIAL = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "tours.py"))
Tours, random_distances = TUTORIAL["Tours"], TUTORIAL["random_distances"]
FRESH = 2**40  # instance seeds from here on are past any that a study draws
MEAN_DISTANCE = 0.5214  # in the unit square


@kernel
def tour_length(program, distances):
    """The tutorial's loop. The cities left are kept in front, so `between` needs no copy."""
    between, count = distances[1:, 1:].copy(), len(distances) - 1
    table, scores, length = np.stack((distances[0, 1:], distances[0, 1:])), np.empty(count), 0.0
    while count:
        evaluate_formula(program, table, count, scores, (between[:count, :count],))
        best, count = scores[:count].argmax(), count - 1
        length += table[0, best] + (0 if count else table[1, best])
        for city in range(count + 1):
            table[0, city] = between[best, city]
        table[0, best], table[1, best] = table[0, count], table[1, count]
        for city in range(count + 1):
            between[best, city] = between[count, city]
        for city in range(count):
            between[city, best] = between[city, count]
    return length


def several(cities, count, seed):
    return [random_distances(cities, [seed, number]) for number in range(count)]


class CompiledTours(Tours):
    """The tutorial's problem, at more tours a second."""

    def subdomains(self):
        return [
            Subdomain(f"{cities} cities", partial(several, cities, count), weight=weight)
            for cities, count, weight in ((50, 8, 1), (100, 2, 1), (200, 1, 0.5))
        ]

    def solve(self, heuristic, maps, seed):
        return sum(tour_length(heuristic["rule"].program, each) for each in maps) / len(maps)


def reevo(away, home, between):
    """The rule of Ye et al. (NeurIPS 2024). Its mean and spread leave out the city itself."""
    others = max(len(away) - 1, 1)
    mean = between.sum(axis=1) / others
    spread = np.sqrt(np.abs((between**2).sum(axis=1) / others - mean**2))
    return 0.25 * (mean - spread) + 0.1 * home - 0.4 * away


def reevo_sets():
    rng = np.random.RandomState(1234)
    drawn = [rng.rand(64, n, 2) for n in (50, 20, 50, 100, 200, 20, 50, 100, 200)]
    return {f"ReEvo's {len(maps[0])}": [cdist(p, p) for p in maps] for maps in drawn[-3:]}


def tsplib(folder):
    """Each instance, scaled like the unit square, and its optimum in the same units."""
    with (folder / "values.csv").open() as file:
        for row in csv.DictReader(file):
            distances = TravellingSalesman().read(folder / row["instance"])[0].distances
            np.fill_diagonal(distances, 0)
            if 50 <= len(distances) <= 200:
                scale = MEAN_DISTANCE / distances.mean()
                yield distances * scale, float(row["value"]) * scale


def lengths(rule, maps):
    if rule is reevo:
        return np.array([Tours().solve({"rule": rule}, distances, 0) for distances in maps])
    return np.array([tour_length(rule.program, distances) for distances in maps])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsplib", type=Path, help="instances, and values.csv: instance,value")
    parser.add_argument("--budget", type=int, default=60_000)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    rules = {"nearest neighbour": Tours.rule.default, "ReEvo": reevo}
    for seed in range(options.seeds):
        start, path = time.process_time(), f"runs/tours/{options.budget}-{seed}"
        study = learn(CompiledTours(), budget=options.budget, seed=seed, n_jobs=1, path=path)
        rules[f"seed {seed}"] = rule = study.best["rule"]
        print(f"seed {seed}, {time.process_time() - start:.0f} CPU s: {rule}", flush=True)

    sets, check = reevo_sets(), random_distances(30, FRESH)
    assert np.isclose(Tours().solve({"rule": rule}, check, 0), tour_length(rule.program, check))
    for cities, count in ((50, 600), (100, 300), (200, 100)):
        sets[f"fresh {cities}"] = [random_distances(cities, FRESH + seed) for seed in range(count)]
    columns = {
        name: [lengths(rule, maps) for rule in rules.values()] for name, maps in sets.items()
    }
    if options.tsplib:
        maps, optima = zip(*tsplib(options.tsplib), strict=True)
        excesses = [100 * (lengths(rule, maps) / optima - 1) for rule in rules.values()]
        columns[f"{len(maps)} of TSPLIB, % over the optimum"] = excesses
    for name, results in columns.items():
        means, gains = np.mean(results, axis=1), np.mean(results[2:], axis=0) - results[1]
        print(f"\n{name}:", *(f"{rule} {x:.3f};" for rule, x in zip(rules, means, strict=True)))
        margin = stats.sem(gains) * stats.t.ppf(0.975, len(gains) - 1)
        print(f"median seed {np.median(means[2:]):.3f}; ", end="")
        print(f"mean of the seeds less ReEvo {gains.mean():+.3f} ± {margin:.3f}")


if __name__ == "__main__":
    main()
