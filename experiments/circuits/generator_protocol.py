"""The paper's experiment on test generation: learn on five circuits, and try the pick on all.

Prints the pick, which is the heuristic `learned`, and Markdown tables. The studies are kept in
`--out`, so a second call only evaluates.
"""

import argparse
from pathlib import Path

import numpy as np
from iscas89 import HELD_OUT, LARGE, LEARN, PICK, Iscas89, add_options
from scipy import stats

from teacher import Paper, evaluate, learn

PROTOCOL = Paper(runs=1000, verified=20, verification_cases=10, top=5, generalization_cases=10)
SEEDS = 10
TARGETS, TARGET_SEEDS = ["s444", "s1196"], 100
# The baseline, with the two parameters that only buy time at their most.
LAVISH = {"patience": 800, "concatenation": 10}


def study_of(names, picking=(), budget=None):
    problem, path = Iscas89(arguments.data, names, picking), arguments.out / "+".join(names)
    return learn(
        problem, method=PROTOCOL, budget=budget, validation=0, path=path, n_jobs=arguments.jobs
    )


def specialist(name, study):
    if name not in LEARN:
        study = study_of([name], budget=arguments.large_runs if name in LARGE else arguments.runs)
    return study.specialists[name]


def measured(name, field, seeds):
    """For each measure and heuristic, an array over the seeds."""
    runs = evaluate(Iscas89(arguments.data, [name]), field, cases=seeds, n_jobs=arguments.jobs).runs
    return {
        measure: {
            who: np.array([run[f"measure.{measure}"] for run in runs if run["heuristic"] == who])
            for who in field
        }
        for measure in ("coverage", "cycles", "vectors")
    }


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_tallies(results):
    print_header("`learned` against", "by best", "by mean", "its cycles", "its vectors")
    for rival in ("baseline", "lavish", "specialist"):
        cells = []
        for figure in (np.max, np.mean):
            gaps = [
                figure(r["coverage"]["learned"]) - figure(r["coverage"][rival]) for r in results
            ]
            signs = np.sign(np.round(gaps, 9))
            cells.append(" / ".join(str(np.sum(signs == sign)) for sign in (1, 0, -1)))
        for measure in ("cycles", "vectors"):
            means = [(r[measure]["learned"].mean(), r[measure][rival].mean()) for r in results]
            cells.append(f"{stats.gmean([own / its for own, its in means if own and its]):.2f}")
        print_row(rival, *cells)


def main():
    study = study_of(LEARN, PICK)
    print(dict(study.pick), f"from {len(study.runs):,} runs", flush=True)
    field, results = {"baseline": {}, "lavish": LAVISH, "learned": study.pick}, []
    print_header("circuit", *field)
    for name in TARGETS:
        samples = measured(name, field, TARGET_SEEDS)["coverage"].values()
        factor = stats.t.ppf(0.975, TARGET_SEEDS - 1)
        print_row(name, *(f"{s.mean():.2f} ± {factor * stats.sem(s):.2f}" for s in samples))
    print_header("circuit", "role", *field, "specialist")
    for role, names in {"learn": LEARN, "pick": PICK, "held out": HELD_OUT}.items():
        for name in names:
            results.append(measured(name, field | {"specialist": specialist(name, study)}, SEEDS))
            samples = results[-1]["coverage"].values()
            print_row(name, role, *(f"{s.max():.2f} / {s.mean():.2f}" for s in samples))
    print_tallies(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--out", type=Path, default=Path("runs/iscas89"))
    parser.add_argument("--runs", type=int, default=150, help="for each further specialist")
    parser.add_argument("--large-runs", type=int, default=30, help=f"the same, for {LARGE}")
    arguments = parser.parse_args()
    main()
