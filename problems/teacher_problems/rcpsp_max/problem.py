"""RCPSP/max, as teacher sees it."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from teacher import Heuristic, Outcome, Subdomain
from teacher_problems.dispatching import Dispatching, solved
from teacher_problems.rcpsp_max.instances import Project, random_project
from teacher_problems.rcpsp_max.reader import read_project
from teacher_problems.rcpsp_max.variables import VARIABLES

FAMILIES = {  # name: activities, resource strength, maximum lags per activity, role
    "scarce-few-windows": (30, 0.1, 0.2, "learn"),
    "scarce-many-windows": (30, 0.1, 0.6, "learn"),
    "ample-few-windows": (50, 0.35, 0.2, "learn"),
    "ample-many-windows": (50, 0.35, 0.6, "learn"),
    "small": (15, 0.2, 0.4, "test"),
    "large": (100, 0.2, 0.4, "test"),
}
FULL_EFFORT_SIZE = 100  # activities
NONE_FOUND = Outcome(None, status="unsolved")
INFEASIBLE = Outcome({"value": None, "infeasible": 1}, status="unsolved")


@dataclass(kw_only=True, eq=False)
class RcpspMax(Dispatching):
    """Schedule a project for the least makespan, under resource limits and time lags.

    Parameters
    ----------
    backtracks
        The times that one serial schedule may take activities out again.
    nodes
        The effort of one neighbourhood search, and of its search for a first schedule. The
        former shrinks on projects of more than 100 activities.
    """

    backtracks: int = 200
    nodes: int = 10_000

    budget = 15_000
    variables = VARIABLES
    heuristics = {
        "LST": {"priority": "1 / (1 + latest)", "exponent": 10},
        "MST": {"priority": "1 / (1 + latest - earliest)", "exponent": 10},
        "MTS": {"priority": "successors", "exponent": 2},
        "LPF": {"priority": "tail", "exponent": 3},
        "RSM": {"priority": "1 / (1 + delay_caused)", "exponent": 4},
        # Learned with teacher 0.2.0 by experiments/scheduling_rules.py, with seed 0.
        "learned": {
            "priority": "6.6 * log(latest) + 30 * setbacks - 3.5 * (latest + delay_caused)"
            " - log(earliest)"
            " * (1.3 * min(duration, delay_caused) + 2.4 * log(window) + 0.25 - 1.9 * load)",
            "exponent": 7.2,
        },
    }
    searches = ("none", "neighbourhoods")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_count("backtracks")
        self.check_count("nodes", least=1)

    def subdomains(self) -> list[Subdomain]:
        return [
            Subdomain(name, partial(random_project, size=n, strength=rs, windows=lags), role=role)
            for name, (n, rs, lags, role) in FAMILIES.items()
        ]

    def read(self, path: Path) -> list[Project]:
        return [read_project(path)]

    def solve(self, heuristic: Heuristic, instance: Project, seed: int) -> Outcome:
        from teacher_problems.choosing import seed_choices
        from teacher_problems.rcpsp_max.conflicts import EXHAUSTED, FOUND
        from teacher_problems.rcpsp_max.neighbourhoods import first_schedule, improve
        from teacher_problems.rcpsp_max.serial import serial_schedule

        if instance.is_impossible:
            return INFEASIBLE
        seed_choices(seed)
        start = serial_schedule(self.rule(heuristic), instance, self.backtracks)
        is_optimal = False
        if self.chosen_search == "neighbourhoods":
            if not len(start):
                ending, start = first_schedule(instance, self.nodes)
                if ending != FOUND:
                    return INFEASIBLE if ending == EXHAUSTED else NONE_FOUND
            # A node's cost grows with the square of the size, and a restart must stay short.
            shrinkage = min(1.0, (FULL_EFFORT_SIZE / (len(start) - 2)) ** 2)
            start, is_optimal = improve(instance, start, math.ceil(self.nodes * shrinkage))
        return solved(start[-1], start, is_optimal) if len(start) else NONE_FOUND
