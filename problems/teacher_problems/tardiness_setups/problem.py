"""Weighted tardiness with setups, as teacher sees it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from teacher import Heuristic, Outcome, Subdomain
from teacher_problems.dispatching import Dispatching, solved
from teacher_problems.tardiness_setups.instances import Shop, random_shop
from teacher_problems.tardiness_setups.reader import read_shop
from teacher_problems.tardiness_setups.variables import VARIABLES

FAMILIES = {  # name: jobs, tightness and spread of the due dates, severity of the setups, role
    "loose-light": (60, 0.3, 0.25, 0.25, "learn"),
    "loose-heavy": (60, 0.3, 0.25, 0.75, "learn"),
    "medium-light": (60, 0.6, 0.75, 0.25, "learn"),
    "medium-heavy": (60, 0.6, 0.25, 0.75, "learn"),
    "tight-light": (60, 0.9, 0.25, 0.25, "learn"),
    "tight-heavy": (60, 0.9, 0.75, 0.75, "learn"),
    "small": (30, 0.75, 0.5, 0.5, "test"),
    "large": (120, 0.45, 0.5, 0.5, "test"),
}


@dataclass(kw_only=True, eq=False)
class TardinessSetups(Dispatching):
    """Order jobs with sequence-dependent setups for the least total weighted tardiness.

    Parameters
    ----------
    kicks
        The kicks in one restart of the iterated search.
    """

    kicks: int = 1000

    budget = 30_000
    variables = VARIABLES
    heuristics = {
        "ATCS": {
            "priority": "weight / time * exp(-slack / slack_scale - setup / setup_scale)",
            "exponent": 5,
        },
        # Learned with teacher 0.2.0 by experiments/scheduling_rules.py, with seed 0.
        # The exponent is ATCS's.
        "learned": {
            "priority": "weight / time * exp(9.2e-08 * due * mean_slack - slack / slack_scale"
            " - 0.013 * next_setup - 0.77 * setup / setup_scale)",
            "exponent": 5,
        },
    }
    searches = ("none", "hill-climbing", "iterated")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_count("kicks")

    def subdomains(self) -> list[Subdomain]:
        return [
            Subdomain(
                name, partial(random_shop, size=n, tightness=tau, spread=r, severity=eta), role=role
            )
            for name, (n, tau, r, eta, role) in FAMILIES.items()
        ]

    def read(self, path: Path) -> list[Shop]:
        return [read_shop(path)]

    def solve(self, heuristic: Heuristic, instance: Shop, seed: int) -> Outcome:
        from teacher_problems.choosing import seed_choices
        from teacher_problems.tardiness.timeline import COST_BEFORE
        from teacher_problems.tardiness_setups.descent import lay_out
        from teacher_problems.tardiness_setups.dispatch import dispatch
        from teacher_problems.tardiness_setups.search import iterated_search

        seed_choices(seed)
        order = dispatch(self.rule(heuristic), instance)
        if self.chosen_search == "none":
            cost = lay_out(instance, order)[COST_BEFORE, -1]
        else:
            kicks = self.kicks if self.chosen_search == "iterated" else 0
            cost, order = iterated_search(instance, order, kicks)
        return solved(cost, order, is_optimal=cost == 0)
