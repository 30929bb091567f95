"""What the scheduling problems share: a priority formula, sampled with a bias, then a search."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from teacher import Formula, Heuristic, InputError, Outcome, Problem, Program, Real, Space

SAMPLERS = {"vbss": "value", "hbss": "rank", "greedy": "choice"}  # and their use of the scores
OPERATORS = ("+", "-", "*", "/", "min", "max", "exp", "log")


class Rule(NamedTuple):
    """A heuristic in the form that kernels take."""

    program: Program
    exponent: float
    by_rank: bool


@dataclass(kw_only=True, eq=False)
class Dispatching(Problem):
    """A problem whose solutions are built one choice at a time, and then improved.

    The first of a subclass's named heuristics is its baseline.

    Parameters
    ----------
    sampler
        `"vbss"` or `"hbss"` to choose at random, biased by score or rank; `"greedy"` for the best.
    search
        The local search. `"auto"` is a cheap one, and the strongest after `for_solving()`.
    best_of
        As for any problem: above 1, learning favours a good best over a good average.
    """

    sampler: str = "vbss"
    search: str = "auto"
    best_of: int = 1

    objective = "value"
    variables: ClassVar[Sequence[str]]
    searches: ClassVar[Sequence[str]]  # from none to the strongest, which alone is random
    cheap_search: ClassVar[str] = "none"
    more_genes: ClassVar[Mapping[str, Any]] = {}

    def __post_init__(self) -> None:
        self.check_choice("sampler", list(SAMPLERS))
        self.check_choice("search", ("auto", *self.searches))
        baseline = next(iter(self.heuristics.values()))
        priority, exponent = baseline["priority"], baseline["exponent"]
        use = SAMPLERS[self.sampler]
        self.space = Space(
            {
                "priority": Formula(self.variables, default=priority, operators=OPERATORS, use=use),
                "exponent": Real(0.5, 100, log=True, default=exponent),
                **self.more_genes,
            },
            # Inactive rather than absent, so that one heuristic can be used with every sampler.
            conditions={"exponent": "False"} if self.sampler == "greedy" else None,
        )
        is_random = self.sampler != "greedy" or self.chosen_search == self.searches[-1]
        self.noise = "seeded" if is_random else "none"

    @property
    def chosen_search(self) -> str:
        return self.cheap_search if self.search == "auto" else self.search

    def for_solving(self) -> Self:
        if self.search != "auto":
            return self
        strongest = copy(self)
        strongest.search, strongest.noise = self.searches[-1], "seeded"
        return strongest

    def rule(self, heuristic: Heuristic) -> Rule:
        exponent = math.inf if self.sampler == "greedy" else float(heuristic["exponent"])
        return Rule(heuristic["priority"].program, exponent, self.sampler == "hbss")

    def check_choice(self, option: str, choices: Sequence[str]) -> None:
        if (value := getattr(self, option)) not in choices:
            raise InputError(f"{option} must be one of {', '.join(choices)}, not {value!r}")

    def check_count(self, option: str, least: int = 0) -> None:
        value = getattr(self, option)
        if type(value) is not int or not least <= value <= 10**9:
            raise InputError(f"{option} must be a whole number from {least} to 10^9, not {value!r}")


def solved(cost: int, solution: np.ndarray, is_optimal: bool) -> Outcome:
    """The measure `optimal` lets a multistart stop."""
    measures = {"value": int(cost), "optimal": 1}
    return Outcome(measures if is_optimal else int(cost), solution.tolist())
