"""Compare the policies, on generated instances only.

Each arm of each instance has one pool of real restarts. A trial deals the pools out in a new
order, the same for every policy. A policy's score is the share of the others that it beats in a
trial, with a tie as half. Intervals are over instances.
"""

import random
from itertools import product

import numpy as np
from common import CICIRELLOS_RULES, PROJECT_RULES, interval, parser, replay, restart, show

from teacher import Integer, Problem, Space, Subdomain
from teacher.multistart.arms import as_arms
from teacher.multistart.models import MODELS
from teacher.multistart.policies import DEFAULT_POLICY, MODEL_FREE, SCHEDULES
from teacher_problems.rcpsp_max import RcpspMax
from teacher_problems.tardiness import Tardiness
from teacher_problems.tardiness_setups import TardinessSetups


class Dice(Problem):
    """Five arms of whole numbers, whose means and spreads are drawn anew for each instance."""

    space = Space({"arm": Integer(0, 4, default=0)})
    heuristics = {f"arm {number}": {"arm": number} for number in range(5)}

    def subdomains(self):
        def arms(seed):
            rng = np.random.default_rng(seed)
            return rng.normal(1000, 30, 5), rng.lognormal(2.5, 1, 5)

        return [Subdomain("dice", arms)]

    def solve(self, heuristic, instance, seed):
        mean, spread = (column[heuristic["arm"]] for column in instance)
        return round(random.Random(int(seed)).gauss(mean, spread))


BUDGETS = (50, 200, 800)
SCENARIOS = {  # a problem and its arms
    "tardiness": (Tardiness(), CICIRELLOS_RULES),
    "setups": (TardinessSetups(), {f"ATCS^{n}": {"exponent": n} for n in (2, 5, 12, 30, 80)}),
    "rcpsp-max": (RcpspMax(), PROJECT_RULES),
    "dice": (Dice(), None),
}
POLICIES = {name: (name, "gev") for name in (DEFAULT_POLICY, *MODEL_FREE)} | {
    f"{schedule}, {model}": (schedule, model) for schedule, model in product(SCHEDULES, MODELS)
}


def pools_of(problem, arms, number):
    families = [family for family in problem.subdomains() if family.role == "learn"]
    instance = families[number % len(families)].instances(number)
    rng = np.random.default_rng(number)
    return {
        name: [restart(problem, arm, instance, seed) for seed in rng.choice(2**31, max(BUDGETS))]
        for name, arm in as_arms(problem, arms).items()
    }


def scores(pools, policies, trials):
    """By policy and budget."""
    costs = np.empty((trials, len(policies), len(BUDGETS)))
    for trial in range(trials):
        rng = np.random.default_rng(trial)
        orders = [[pool[i] for i in rng.permutation(len(pool))] for pool in pools.values()]
        for row, (policy, model) in enumerate(policies.values()):
            decks = list(map(iter, orders))

            def draw(arm, _, decks=decks):
                return next(decks[arm])

            costs[trial, row] = replay(draw, list(pools), policy, model, trial, BUDGETS)
    own, other = costs[:, :, None], costs[:, None]
    wins = ((own < other) + (own == other) / 2).sum(axis=2) - 0.5
    return 100 * wins.mean(axis=0) / (len(policies) - 1)


def report(found, policies):
    """`found` has, for each scenario, scores by instance, policy and budget."""
    every = np.concatenate(list(found.values()))
    columns = {name: table.mean(axis=2) for name, table in found.items()}
    columns |= {f"{budget} restarts": every[:, :, i] for i, budget in enumerate(BUDGETS)}
    columns["all"] = every.mean(axis=2)
    rows = [
        [name, *(interval(c[:, i]) for c in columns.values())] for i, name in enumerate(policies)
    ]
    show(["policy", *columns], *(rows[i] for i in np.argsort(-columns["all"].mean(axis=0))))


if __name__ == "__main__":
    options = parser(__doc__, seeds=4, data=False)
    options.add_argument("--instances", type=int, default=42)
    arguments = options.parse_args()
    numbers = range(1000, 1000 + arguments.instances)  # those below 1000 served to design with
    found = {
        name: np.array([scores(pools_of(*scenario, n), POLICIES, arguments.seeds) for n in numbers])
        for name, scenario in SCENARIOS.items()
    }
    report(found, POLICIES)
