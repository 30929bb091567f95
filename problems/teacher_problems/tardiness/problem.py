"""The weighted tardiness problem, as teacher sees it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from teacher import Categorical, Heuristic, Outcome, Subdomain
from teacher_problems.dispatching import Dispatching, solved
from teacher_problems.tardiness.instances import Jobs, random_jobs
from teacher_problems.tardiness.reader import read_jobs
from teacher_problems.tardiness.variables import VARIABLES

FAMILIES = {  # name: jobs, tightness and spread of the due dates, role
    "loose-narrow": (100, 0.3, 0.2, "learn"),
    "loose-wide": (100, 0.4, 0.6, "learn"),
    "medium-narrow": (100, 0.6, 0.3, "learn"),
    "medium-wide": (100, 0.6, 0.9, "learn"),
    "tight-narrow": (100, 0.8, 0.3, "learn"),
    "tight-wide": (100, 0.8, 0.9, "learn"),
    "overdue": (100, 1.0, 0.8, "learn"),
    "small": (40, 0.7, 0.8, "test"),
    "large": (200, 0.5, 0.4, "test"),
}


@dataclass(kw_only=True, eq=False)
class Tardiness(Dispatching):
    """Order jobs on one machine for the least total weighted tardiness.

    Parameters
    ----------
    moves
        `"swap"`, or `"gpi"` for insertions too. `"auto"` is GPI for iterated dynasearch only.
    kicks
        The kicks in one restart of iterated dynasearch.
    """

    moves: str = "auto"
    kicks: int = 100

    budget = 15_000
    variables = VARIABLES
    more_genes = {"direction": Categorical(["forward", "backward"], default="forward")}
    heuristics = {
        "R&M": {"priority": "weight / time * exp(-slack / (3 * mean_time))", "exponent": 2},
        "COVERT": {"priority": "weight / time * max(0, 1 - slack / (3 * time))", "exponent": 3},
        "WSPT": {"priority": "weight / time", "exponent": 1},
        "EDD": {"priority": "1 / (1 + due)", "exponent": 4},
        "WMDD": {"priority": "weight / (time + slack)", "exponent": 6},
        "backward": {
            "priority": "time / (weight * overrun)",
            "exponent": 2,
            "direction": "backward",
        },
        # Learned with teacher 0.2.0 by experiments/scheduling_rules.py, with seed 0.
        # This is the exponential of the pick, with WMDD's exponent.
        "learned": {
            "priority": "weight / (time + 0.74 * slack * (late_share + 0.78))",
            "exponent": 6,
        },
    }
    searches = ("none", "hill-climbing", "dynasearch", "iterated-dynasearch")
    cheap_search = "dynasearch"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("moves", ("auto", "swap", "gpi"))
        self.check_count("kicks")

    def subdomains(self) -> list[Subdomain]:
        return [
            Subdomain(name, partial(random_jobs, size=size, tightness=tf, spread=rdd), role=role)
            for name, (size, tf, rdd, role) in FAMILIES.items()
        ]

    def read(self, path: Path) -> list[Jobs] | dict[str, Jobs]:
        return read_jobs(path)

    def solve(self, heuristic: Heuristic, instance: Jobs, seed: int) -> Outcome:
        from teacher_problems.choosing import seed_choices
        from teacher_problems.tardiness.dispatch import dispatch, dispatch_backward
        from teacher_problems.tardiness.dynasearch import descend, iterated_dynasearch, lay_out
        from teacher_problems.tardiness.timeline import COST_BEFORE

        seed_choices(seed)
        build = dispatch if heuristic["direction"] == "forward" else dispatch_backward
        order = build(self.rule(heuristic), instance)
        match self.chosen_search:
            case "none":
                cost = lay_out(instance, order)[COST_BEFORE, -1]
            case "iterated-dynasearch":
                cost, order = iterated_dynasearch(instance, order, self.moves != "swap", self.kicks)
            case search:
                cost = descend(instance, order, self.moves == "gpi", search == "dynasearch")
        return solved(cost, order, is_optimal=cost == 0)
