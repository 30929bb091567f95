"""Cicirello's tables on wt100: the goodness of fit, and the schedules at 400 and 1,600 restarts.

A restart is VBSS and a descent by swap dynasearch. All policies draw on the same restarts, and a
trial stops at the value of list b, which is optimal. With --using, only that study's arms are run.
"""

from collections import defaultdict
from functools import cache

import numpy as np
from common import interval, parser, percent_above, replay, restart, show, wt100

from teacher import goodness_of_fit, load
from teacher.multistart.arms import as_arms
from teacher.multistart.policies import DEFAULT_POLICY, SCHEDULES
from teacher_problems.tardiness import Tardiness

PROBLEM = Tardiness(search="dynasearch", moves="swap")
POLICIES = [(schedule, model) for model in ("kde", "gev") for schedule in SCHEDULES]
POLICIES += [("round-robin", "gev"), (DEFAULT_POLICY, "gev")]
SAMPLE, LEVEL = 1000, 0.001


def fit_table(problem, instances):
    """Over the instances with enough different values for all five tests."""
    rows, tested, rule = defaultdict(list), 0, problem.space.default
    for number, jobs in enumerate(instances):
        seeds = range(number * SAMPLE, (number + 1) * SAMPLE)
        fits = goodness_of_fit([restart(problem, rule, jobs, seed).value for seed in seeds])
        if len(fits) == 5 and all(fit.freedom for fit in fits):
            tested += 1
            closest = min(fits, key=lambda fit: (-fit.p_value, fit.chi_square))
            for fit in fits:
                rows[fit.name].append((fit.chi_square, fit.p_value >= LEVEL, fit is closest))
    print(f"R&M, search {problem.search}: {tested} instances, {SAMPLE} restarts on each")
    columns = {name: np.array(row).T for name, row in rows.items()}
    show(
        ["distribution", "median chi-square", f"not rejected at {LEVEL}", "fits best"],
        *(
            [n, f"{np.median(x):.1f}", int(k.sum()), int(b.sum())]
            for n, (x, k, b) in columns.items()
        ),
    )


def trial(arms, jobs, optimum, seed, policies, budgets):
    heuristics = list(arms.values())
    draw = cache(lambda arm, own_seed: restart(PROBLEM, heuristics[arm], jobs, own_seed))
    return [replay(draw, list(arms), *policy, seed, budgets, optimum) for policy in policies]


def schedule_table(arms, data, seeds, policies, budgets):
    instances, old, new = wt100(data)
    costs = np.array(
        [
            # Each instance has seeds of its own, so that the instances' luck is independent.
            [trial(arms, jobs, new[n], 1000 * seed + n, policies, budgets) for seed in range(seeds)]
            for n, jobs in enumerate(instances)
        ]
    ).transpose(2, 3, 1, 0)
    show(
        ["policy", "restarts", "list a", "list b", "% above list a"],
        *(
            [
                f"{policy}, {model}" if policy in SCHEDULES else policy,
                budget,
                interval((found <= old).sum(axis=1)),
                interval((found <= new).sum(axis=1)),
                interval(percent_above(found, old), 3),
            ]
            for (policy, model), by_budget in zip(policies, costs, strict=True)
            for budget, found in zip(budgets, by_budget, strict=True)
        ),
    )


if __name__ == "__main__":
    options = parser(__doc__, seeds=10)
    options.add_argument("--using", help="a study's folder")
    arguments = options.parse_args()
    trials = arguments.data, arguments.seeds
    if arguments.using:
        learned = as_arms(PROBLEM, load(arguments.using))
        schedule_table(learned, *trials, [(DEFAULT_POLICY, "gev")], (100, 200, 400, 800))
    else:
        for problem in (Tardiness(search="none"), PROBLEM):
            fit_table(problem, wt100(arguments.data)[0])
        schedule_table(as_arms(PROBLEM, None), *trials, POLICIES, (400, 800, 1600))
