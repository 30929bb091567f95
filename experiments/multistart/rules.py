"""A problem's named rules, `learned` among them, on the public instances without a search.

The two tardiness problems take one greedy pass. RCPSP/max takes the best of five samples.
"""

import numpy as np
from common import interval, listed_values, parser, restart, show, wt100

from teacher.multistart.arms import as_arms
from teacher_problems.rcpsp_max import RcpspMax
from teacher_problems.tardiness import Tardiness
from teacher_problems.tardiness_setups import TardinessSetups

SAMPLES = 5


def greedy_table(kind, instances, optima):
    problem = kind(sampler="greedy", search="none")
    costs = {
        name: np.array([restart(problem, rule, instance, 0).value for instance in instances])
        for name, rule in as_arms(problem, None).items()
    }
    learned = costs["learned"]
    show(
        ["rule", "total above the optima", "% that learned saves", "better on", "worse on"],
        *(
            [
                *(name, f"{own.sum() / optima.sum() - 1:.2%}"),
                interval(100 * (own - learned) / own.mean(), 2),
                *((learned < own).sum(), (learned > own).sum()),
            ]
            for name, own in costs.items()
        ),
    )


def tardiness(folder, seeds):
    greedy_table(Tardiness, *wt100(folder)[::2])


def setups(folder, seeds):
    listed = listed_values(folder)
    shops = [TardinessSetups().read(folder / name)[0] for name in listed]
    greedy_table(TardinessSetups, shops, np.array([kinds["optimal"] for kinds in listed.values()]))


def projects(folder, seeds):
    problem = RcpspMax()
    known = {
        name: kinds.get("optimal") or kinds["best-known"]
        for name, kinds in listed_values(folder).items()
        if "infeasible" not in kinds
    }
    instances = [problem.read(folder / name)[0] for name in known]

    def best(rule, project, seed):
        samples = range(seed * SAMPLES, (seed + 1) * SAMPLES)
        return min(restart(problem, rule, project, own).value or np.inf for own in samples)

    rules = as_arms(problem, None)
    makespans = [
        [[best(rule, project, seed) for project in instances] for seed in range(seeds)]
        for rule in rules.values()
    ]
    excess = 100 * (makespans / np.array([*known.values()]) - 1)
    all_solved = np.isfinite(excess).all(axis=0)
    show(
        ["rule", f"schedules of {len(known)}", "best known values", "% above, where all have one"],
        *(
            [
                *(name, interval(np.isfinite(own).sum(axis=1)), interval((own <= 0).sum(axis=1))),
                interval(own.mean(axis=1, where=all_solved), 2),
            ]
            for name, own in zip(rules, excess, strict=True)
        ),
    )


TABLES = {"tardiness": tardiness, "tardiness-setups": setups, "rcpsp-max": projects}

if __name__ == "__main__":
    options = parser(__doc__, seeds=10)
    options.add_argument("problem", choices=TABLES)
    arguments = options.parse_args()
    TABLES[arguments.problem](arguments.data, arguments.seeds)
