"""SCIP's branching as a problem to learn on."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import Self, cast

import numpy as np

from teacher import Formula, Heuristic, InputError, Outcome, Problem, Space, Subdomain
from teacher_problems.scip_branching import generators
from teacher_problems.scip_branching.instances import SETTINGS, Instance
from teacher_problems.scip_branching.reader import read_program
from teacher_problems.scip_branching.variables import VARIABLES

# A constant prefers no candidate, so the baseline is SCIP's own rule.
SCORE = Formula(VARIABLES, default="0", use="rank")

FAMILIES = {  # name: generator, its sizes for learning, and those held out
    "set-cover": (generators.set_cover, (300, 400), (450, 700)),
    "auction": (generators.auction, (50, 250), (70, 350)),
    "facilities": (generators.facility_location, (25, 25), (40, 40)),
    "independent-set": (generators.independent_set, (260, 4), (450, 4)),
}
_QUICK_RULE = SCORE.parse("balance * objective * locks")
_PRACTICE_WORK = 1500, 12_000  # less leaves a rule nothing to decide, and more is slow to learn on
_PRACTICE_DRAWS, _PRACTICE_PATIENCE = 100, 5


@dataclass(kw_only=True, eq=False)
class ScipBranching(Problem):
    """Mixed-integer programs in SCIP: which variable to branch on.

    Parameters
    ----------
    settings
        For files and held-out instances: `"default"`, which is SCIP as it comes, or `"tree"`,
        which is branch and bound alone.
    work_limit
        Where a run on those stops, in LP iterations: 500,000 in learning, and never in solving.
    """

    settings: str = "default"
    work_limit: float | None = None

    space = Space({"score": SCORE})
    objective = "work"
    budget = 700
    heuristics = {
        "pseudocost": {"score": "pseudocost"},
        "most-fractional": {"score": "balance"},
        # Learned with teacher 0.1.0 (commit 3365d97) by
        # teacher learn scip-branching --budget 5000 --validation 0 --seed 1
        "learned": {"score": "locks * (balance * (crowding + down) - 1.3)"},
    }

    def __post_init__(self) -> None:
        require_scip()
        if self.settings not in SETTINGS:
            raise InputError(
                f"settings must be one of {', '.join(SETTINGS)}, not {self.settings!r}"
            )
        limit = self.work_limit
        if limit is not None and not (isinstance(limit, Real) and limit >= 1):
            raise InputError(f"work_limit must be a number of at least 1, not {limit!r}")

    def subdomains(self) -> list[Subdomain]:
        learning, held_out = [], []
        for name, (generator, small, large) in FAMILIES.items():
            learning.append(Subdomain(name, partial(practice, partial(generator, *small))))
            unseen = partial(self.generated, partial(generator, *large))
            held_out.append(Subdomain(f"large-{name}", unseen, role="test"))
        return learning + held_out

    def solve(self, heuristic: Heuristic, instance: Instance, seed: int) -> Outcome:
        from teacher_problems.scip_branching.solving import answer, trial

        run = answer if self.objective == "cost" else trial
        return run(heuristic["score"], instance, seed)

    def read(self, path: Path) -> list[Instance]:
        return [self._instance(*read_program(path))]

    def generated(self, generator: Callable[[int], str], seed: int) -> Instance:
        """The generator's instance as it comes, to be run as a file would be."""
        return self._instance(generator(seed), "lp")

    def for_solving(self) -> Self:
        """No limit unless one was given, and restarts are ranked by their solutions."""
        solving = copy(self)
        solving.work_limit, solving.objective = self.work_limit or math.inf, "cost"
        return solving

    def _instance(self, text: str, form: str) -> Instance:
        return Instance(text, form, self.settings, self.work_limit or 500_000)


def practice(generator: Callable[[int], str], seed: int) -> Instance:
    """An instance on which a run is quick, and says much about branching.

    On small models SCIP spends nearly all its time at the root, so everything but the tree is
    switched off. The optimum is given, which removes the luck of finding it.
    """
    from teacher_problems.scip_branching.solving import trial

    least, most = _PRACTICE_WORK
    for draw in np.random.default_rng(seed).integers(2**31, size=_PRACTICE_DRAWS).tolist():
        instance = Instance(generator(draw), settings="tree", work_limit=most)
        solved = trial(_QUICK_RULE, instance, seed=0)
        work = cast(dict[str, int], solved.value)["work"]
        if solved.status == "finished" and work >= least:
            return instance._replace(work_limit=_PRACTICE_PATIENCE * work, start=solved.solution)
    raise InputError(f"no instance took {least:,} to {most:,} units of work; change the sizes")


def require_scip() -> None:
    if find_spec("pyscipopt") is None:
        raise InputError('scip-branching needs the extra "scip": pip install ".[scip]"')
