"""Cicirello's tables on wt100: the goodness of fit, and the schedules at 400 and 1,600 restarts.

A restart is VBSS and a descent by swap dynasearch. All policies draw on the same restarts, and a
trial stops at the value of list b, which is optimal.
With --using, only those arms are run, under the default policy.
"""

from collections import defaultdict
from functools import cache

import numpy as np
from common import CICIRELLOS_RULES, interval, parser, percent_above, replay, restart, show, wt100

from teacher import goodness_of_fit, load
from teacher.multistart.arms import as_arms
from teacher.multistart.policies import DEFAULT_POLICY, SCHEDULES
from teacher_problems.tardiness import Tardiness

PROBLEM = Tardiness(search="dynasearch", moves="swap")
POLICIES = [(schedule, model) for model in ("kde", "gev") for schedule in SCHEDULES]
POLICIES += [("round-robin", "gev"), ("max-ucb", "gev")]
SAMPLE, LEVEL = 1000, 0.001


def fit_figures(problem, instances, seed):
    """By distribution, over the instances with enough different values for all five tests."""
    rows, rule, rng = defaultdict(list), problem.space.default, np.random.default_rng(seed)
    for jobs in instances:
        seeds = rng.integers(2**31, size=SAMPLE).tolist()
        fits = goodness_of_fit([restart(problem, rule, jobs, own).value for own in seeds])
        if len(fits) == 5 and all(fit.freedom for fit in fits):
            closest = min(fits, key=lambda fit: (-fit.p_value, fit.chi_square))
            for fit in fits:
                rows[fit.name].append((fit.chi_square, fit.p_value >= LEVEL, fit is closest))
    return {
        name: (len(kept), np.median(chi_squares), 100 * kept.mean(), 100 * closest.mean())
        for name, row in rows.items()
        for chi_squares, kept, closest in [np.transpose(row)]
    }


def fit_table(problem, instances, seeds, every):
    found = [fit_figures(problem, instances[seed % every :: every], seed) for seed in range(seeds)]
    print(f"R&M, search {problem.search}, {SAMPLE} restarts on each instance")
    show(
        ["distribution", "instances", "median chi-square", f"% kept at {LEVEL}", "% fits best"],
        *([name, *map(interval, np.transpose([f[name] for f in found]))] for name in found[0]),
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
    options.add_argument("--only", choices=["fit", "schedules"])
    options.add_argument("--every", type=int, default=1, help="fit every nth instance in a seed")
    options.add_argument("--using", nargs="+", help="studies' folders and named heuristics")
    arguments = options.parse_args()
    trials = arguments.data, arguments.seeds
    if arguments.using:
        given = [name if name in PROBLEM.heuristics else load(name) for name in arguments.using]
        budgets = (100, 200, 400, 800)
        schedule_table(as_arms(PROBLEM, given), *trials, [(DEFAULT_POLICY, "gev")], budgets)
    else:
        if arguments.only != "schedules":
            for problem in (Tardiness(search="none"), PROBLEM):
                fit_table(problem, wt100(arguments.data)[0], arguments.seeds, arguments.every)
        if arguments.only != "fit":
            schedule_table(as_arms(PROBLEM, CICIRELLOS_RULES), *trials, POLICIES, (400, 800, 1600))
