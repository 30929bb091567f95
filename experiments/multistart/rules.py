"""A study's dispatch rule against the published ones, on the public instances, without search."""

import numpy as np
from common import interval, listed_values, parser, restart, show, wt100

from teacher import load
from teacher.multistart.arms import as_arms
from teacher_problems.tardiness import Tardiness
from teacher_problems.tardiness_setups import TardinessSetups


def public(kind, folder):
    """The instances and their optima."""
    if kind is Tardiness:
        return wt100(folder)[::2]
    listed = listed_values(folder)
    optima = np.array([kinds["optimal"] for kinds in listed.values()])
    return [kind().read(folder / name)[0] for name in listed], optima


def against_baseline(name, costs, baseline, optima):
    excess = f"{costs.sum() / optima.sum() - 1:.2%}"
    if costs is baseline:
        return [name, excess, "-", "-", "-"]
    saved = interval(100 * (baseline - costs) / baseline.mean(), 2)
    return [name, excess, saved, (costs < baseline).sum(), (costs > baseline).sum()]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("studies", nargs="+")
    arguments = options.parse_args()
    studies = {path: load(path) for path in arguments.studies}
    kinds = {kind.__name__: kind for kind in (Tardiness, TardinessSetups)}
    kind = kinds[studies[arguments.studies[0]].setup.problem]
    problem = kind(sampler="greedy", search="none")
    instances, optima = public(kind, arguments.data)
    learned = {path: study.best.plain() for path, study in studies.items()}
    costs = {
        name: np.array([restart(problem, rule, instance, 0).value for instance in instances])
        for name, rule in as_arms(problem, [problem.heuristics, learned]).items()
    }
    baseline = next(iter(costs.values()))
    show(
        ["rule", "total above the optima", "% of the baseline's total saved", "better", "worse"],
        *(against_baseline(name, own, baseline, optima) for name, own in costs.items()),
    )
    for path, genes in learned.items():
        print(f"{path}: {genes['priority']}")
