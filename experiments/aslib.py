"""The share of the gap to an oracle that a portfolio's rule closes on ASlib's run times and folds.

python experiments/aslib.py FOLDER [--selector readable]

FOLDER holds ASlib scenarios. "teacher" is a whole study, and "readable" its rule with no forest.
The peers are scikit-learn's random forests on PAR-10 and on its log.
"""

import argparse
import csv
import re
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import teacher
from teacher.stats.rule import checked_features
from teacher.stats.selection import Costs, select


def records(file):
    lines = re.split("(?i)@data", file.read_text(encoding="utf-8"))[1].splitlines()
    return [row for row in csv.reader(lines, quotechar="'") if row and row[0][:1] != "%"]


def read(folder):
    """PAR-10, features and folds, each with a row for every instance."""
    cutoff = re.search(r"algorithm_cutoff_time:(.*)", (folder / "description.txt").read_text())[1]
    times = {}
    for instance, _, solver, seconds, *_, status in records(folder / "algorithm_runs.arff"):
        par = float(seconds) if status.strip() == "ok" else 10 * float(cutoff)
        times.setdefault(instance, {})[solver] = par
    features, folds = (
        {row[0]: [float(cell.replace("?", "nan")) for cell in row[2:]] for row in records(file)}
        for file in (folder / "feature_values.arff", folder / "cv.arff")
    )
    costs = {name: [own[solver] for solver in sorted(own)] for name, own in times.items()}
    return [np.array([part[name] for name in sorted(times)]) for part in (costs, features, folds)]


def by_name(row):
    return checked_features(dict(enumerate(row.tolist())))


class Replay(teacher.Problem):
    noise = "none"

    def __init__(self, costs, table):
        self.costs, self.table, best = costs, table, int(costs.sum(axis=0).argmin())
        solver = teacher.Categorical(list(range(costs.shape[1])), default=best)
        self.space = teacher.Space({"solver": solver})

    def subdomains(self):
        return [teacher.Subdomain("all", range(len(self.costs)))]

    def features(self, instance):
        return by_name(self.table[instance])

    def solve(self, heuristic, instance, seed):
        return self.costs[instance, heuristic["solver"]]


def by_study(costs, features, unseen):
    settings = {"budget": 2 * costs.size, "portfolio": costs.shape[1], "validation": 0, "n_jobs": 1}
    study = teacher.learn(Replay(costs, features), **settings)
    return [study.choose(by_name(row))["solver"] for row in unseen]


def by_tree(costs, features, unseen):
    table = Costs(costs, np.ones(len(costs)), list(map(by_name, features)))
    members, rule = select(table, costs.shape[1], readable=True)
    return [members[rule.choose(by_name(row)) if rule else 0] for row in unseen]


def by_forest(scale, costs, features, unseen):
    features, unseen = (np.nan_to_num(x, nan=-512).clip(-1e30, 1e30) for x in (features, unseen))
    forest = RandomForestRegressor(max_features="sqrt", random_state=0).fit(features, scale(costs))
    return forest.predict(unseen).argmin(axis=1)


SELECTORS = {
    "teacher": by_study,
    "readable": by_tree,
    "forest": partial(by_forest, np.array),
    "log-forest": partial(by_forest, np.log1p),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--selector", choices=SELECTORS, default="teacher")
    options = parser.parse_args()
    for file in sorted(options.folder.glob("*/cv.arff")):
        costs, features, folds = read(file.parent)
        ours = single = 0.0
        for held in folds.ravel() == np.unique(folds)[:, None]:
            chosen = SELECTORS[options.selector](costs[~held], features[~held], features[held])
            ours += costs[np.flatnonzero(held), chosen].sum()
            single += costs[held, costs[~held].sum(axis=0).argmin()].sum()
        closed = (single - ours) / (single - costs.min(axis=1).sum())
        print(f"{file.parent.name}: {closed:.3f}", flush=True)


if __name__ == "__main__":
    main()
