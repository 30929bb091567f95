"""Online bin packing as a problem to learn on."""

from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from teacher import Formula, Heuristic, InputError, Outcome, Problem, Space, Subdomain
from teacher_problems.bin_packing.distributions import generated, up_to
from teacher_problems.bin_packing.items import Items
from teacher_problems.bin_packing.reader import read_items
from teacher_problems.bin_packing.variables import VARIABLES

SEEN = (
    "any-size", "small", "middling", "fine", "coarse",
    "normal", "halves", "two-modes", "exponential", "catalogue",
)  # fmt: skip
UNSEEN = (
    "uniform", "weibull", "lognormal", "triangular", "three-modes", "u-shaped",
    "pareto", "poisson", "large", "thirds", "long-catalogue",
)  # fmt: skip
SUBDOMAINS = {
    "mixed": [
        *(generated(name, count) for name in SEEN for count in (100, 1000)),
        *(generated(name, 500, "test") for name in UNSEEN),
    ],
    "uniform": [generated("uniform", count) for count in (120, 250, 500, 1000)],
    "uniform-any-length": [up_to("uniform", 300), up_to("uniform", 1000)],
    "weibull": [
        generated("weibull", 5000),
        generated("weibull", 10_000, "test"),
        generated("weibull", 20_000, "pick", weight=0.5),
    ],
}

# With no other variable, a rule must tell ranges of the gap apart, and so it needs comparisons.
RAW_OPERATORS = ("+", "-", "*", "/", "min", "max", "<", "mean", "least", "most")
RAW_SPACE = Space(
    {
        "priority": Formula(
            ["item", "room"], default="item - room", operators=RAW_OPERATORS, use="choice"
        )
    }
)
RAW_HEURISTICS = {
    "first-fit": {"priority": "0"},
    "best-fit": {"priority": "item - room"},
    # Learned with teacher 0.2.0: --option sizes=uniform --option inputs=raw --budget 480000
    "uniform": {"priority": "max(-9.8, item - room) + 3.2 * (item - room < -22) + (room < 130)"},
}


@dataclass(kw_only=True, eq=False)
class BinPacking(Problem):
    """Online bin packing: which bin an arriving item goes into.

    Parameters
    ----------
    sizes
        What to learn on: `"mixed"` distributions, OR-Library's `"uniform"`, the same sizes in
        lists of `"uniform-any-length"`, or `"weibull"`.
    inputs
        What the formula sees: `"designed"` variables, or `"raw"` for FunSearch's alone.
    solutions
        Whether a run returns each item's bin, as it does after `for_solving()`. A study would
        store them all, at a few kilobytes a run.
    """

    sizes: str = "mixed"
    inputs: str = "designed"
    solutions: bool = False

    space = Space({"priority": Formula(VARIABLES, default="-gap", use="rank")})
    objective = "excess"
    noise = "none"
    start_from = ("sum-of-squares",)
    budget = 40_000
    heuristics = {
        "first-fit": {"priority": "-position"},
        "best-fit": {"priority": "-gap"},
        "sum-of-squares": {"priority": "-squares - gap"},
        # Learned with teacher 0.1.0 (commit 3365d97) by
        # `teacher learn bin-packing --seed 3`. The next three had their own `--option sizes=`,
        # budgets of 240,000, 240,000 and 15,000, and seeds 4, 1 and 4.
        "learned": {"priority": "min(-2.1 * loss, position) - waste"},
        # For 120 items or more: it opens bins early, for items that must still come.
        "uniform": {"priority": "4.8 * new - seen * loss + seen"},
        "uniform-any-length": {"priority": "0.001 * seen + item - waste - loss"},
        "weibull": {"priority": "n_gap / -gap - waste * (squares - fits + 0.15)"},
    }

    def __post_init__(self) -> None:
        if self.sizes not in list(SUBDOMAINS):
            raise InputError(f"sizes must be one of {', '.join(SUBDOMAINS)}, not {self.sizes!r}")
        if self.inputs not in ("designed", "raw"):
            raise InputError(f"inputs must be designed or raw, not {self.inputs!r}")
        if self.inputs == "raw":
            vars(self).update(space=RAW_SPACE, heuristics=RAW_HEURISTICS, start_from=())
        if not isinstance(self.solutions, bool):
            raise InputError(f"solutions must be true or false, not {self.solutions!r}")

    def subdomains(self) -> list[Subdomain]:
        return list(SUBDOMAINS[self.sizes])

    def for_solving(self) -> Self:
        """Runs return their packings, and a multistart and its target count in bins."""
        solving = copy(self)
        solving.solutions, solving.objective = True, "value"
        return solving

    def solve(self, heuristic: Heuristic, instance: Items, seed: int) -> Outcome:
        from teacher_problems.bin_packing import packing, raw

        items, pack = instance.checked(), raw.pack if self.inputs == "raw" else packing.pack
        bins = pack(heuristic["priority"].program, items.sizes, items.capacity)
        used, bound = int(bins.max()) + 1, items.bound
        measures = {"excess": 100 * (used - bound) / bound, "value": used, "bound": bound}
        return Outcome(measures, bins.tolist() if self.solutions else None)

    def read(self, path: Path) -> list[Items] | dict[str, Items]:
        return read_items(path)
