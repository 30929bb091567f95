"""The TimberWolf experiment of Ieumwananonthachai and Wah (1995), on our annealer.

Each study learns on three small (circuit, fast-n) pairs; `learned` and `compact` ship by name.
The picks and the published one then meet the baseline on seven circuits at fast-n 1, 5 and 10.
Prints Markdown tables, and draws the paper's Figure 3.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from placement_circuits import add_data_option, read_circuit
from scipy import stats

from teacher import Paper, Subdomain, evaluate, learn
from teacher.stats import symmetric_ratio
from teacher_problems.placement import Placement

LEARNING = [("fract", 5), ("struct", 10), ("industry1", 10)]
STUDIES = {  # name: objective, and the arguments of `learn`
    "paper-method": ("wire_length", {"method": Paper(runs=800)}),
    "learned": ("wire_length", {"budget": 1500}),
    "compact": ("area", {"budget": 800}),
}
SMALL, LARGE = ["fract", "primary1-sized", "struct", "industry1"], ["biomed", "ibm01", "industry2"]
MARKERS = {1: "o", 5: "s", 10: "^"}  # for each fast-n
MEASURES = ["wire_length", "area", "moves"]


class Pairs(Placement):
    def __init__(self, data, pairs, **options):
        super().__init__(**options)
        circuits = {name: read_circuit(data, name) for name in dict(pairs)}
        self.pairs = [(name, circuits[name]._replace(fast=fast)) for name, fast in pairs]

    def subdomains(self):
        return [Subdomain(f"{name} {circuit.fast}", [circuit]) for name, circuit in self.pairs]


def validate(picks, options):
    """A row for each run."""
    field, runs = {"baseline": {}, **picks, "paper": "paper"}, []
    for names, seeds in ((SMALL, options.seeds), (LARGE, options.large_seeds)):
        problem = Pairs(options.data, [(name, fast) for name in names for fast in MARKERS])
        runs += evaluate(problem, field, cases=seeds, n_jobs=options.jobs).runs
    return runs


def by_pair(runs, heuristic):
    """For each pair, a table of seeds by measures."""
    tables = {}
    for run in runs:
        if run["heuristic"] == heuristic:
            tables.setdefault(run["subdomain"], []).append([run[f"measure.{m}"] for m in MEASURES])
    return {pair: np.array(table) for pair, table in tables.items()}


def changes(baseline, rival):
    """Eq. 5 of the means, in a table of pairs by measures. Below zero is better."""
    return np.array([symmetric_ratio(rival[p].mean(0), baseline[p].mean(0)) for p in baseline])


def print_pairs(baseline, rival):
    print("\n| circuit | fast-n | seeds | baseline's wire length | wire length | area | moves |")
    print("|---" * 7 + "|")
    for (pair, table), row in zip(baseline.items(), changes(baseline, rival), strict=True):
        cells = [*pair.split(), str(len(table)), f"{table[:, 0].mean():,.0f}"]
        print(f"| {' | '.join(cells + [f'{change:+.1%}' for change in row])} |")


def print_tally(baseline, rivals):
    """The interval is over circuits, since one circuit's three pairs are not independent."""
    print(f"\n| setting | measure | no worse, of {len(baseline)} | mean change (95%) |")
    print("|---" * 4 + "|")
    for name, rival in rivals.items():
        for measure, column in zip(MEASURES, changes(baseline, rival).T, strict=True):
            circuits = column.reshape(-1, len(MARKERS)).mean(axis=1)
            low, high = stats.ttest_1samp(circuits, 0).confidence_interval()
            change = f"{column.mean():+.1%} ({low:+.1%} to {high:+.1%})"
            print(f"| {name} | {measure} | {(column <= 0).sum()} | {change} |")


def draw(baseline, rivals, path):
    figure = Figure((7.5, 3.2), dpi=100, layout="constrained")
    fasts = np.array([int(pair.split()[1]) for pair in baseline])
    for column, ax in enumerate(figure.subplots(1, 2)):
        for (name, rival), color in zip(rivals.items(), ("C0", "C1"), strict=True):
            for fast, marker in MARKERS.items():
                points = changes(baseline, rival)[fasts == fast][:, [2, column]].T
                ax.plot(*points, marker, color=color, mfc="none", label=f"{name}, fast-n {fast}")
        ax.axhline(0, color="0.5", linewidth=0.8)
        ax.axvline(0, color="0.5", linewidth=0.8)
        ax.set(xlabel="change in moves", ylabel=f"change in {MEASURES[column].replace('_', ' ')}")
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--out", type=Path, default=Path("runs/timberwolf"))
    parser.add_argument("--seeds", type=int, default=10, help="up to 2,271 cells")
    parser.add_argument("--large-seeds", type=int, default=10, help="from 6,417 cells")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    picks = {}
    for name, (objective, settings) in STUDIES.items():
        problem, path = Pairs(options.data, LEARNING, objective=objective), options.out / name
        study = learn(problem, seed=1, validation=0, path=path, n_jobs=options.jobs, **settings)
        print(study, flush=True)
        picks[name] = study.pick
    runs = validate(picks, options)
    baseline = by_pair(runs, "baseline")
    rivals = {name: by_pair(runs, name) for name in (*picks, "paper")}
    print_pairs(baseline, rivals["learned"])
    print_tally(baseline, rivals)
    lengths = rivals["learned"]["primary1-sized 1"][:, 0]
    print(
        f"\nlearned on primary1's WS02 rows: mean {lengths.mean():,.0f}, worst {max(lengths):,.0f}"
    )
    draw(
        baseline, {name: rivals[name] for name in ("learned", "paper")}, options.out / "figure3.png"
    )


if __name__ == "__main__":
    main()
