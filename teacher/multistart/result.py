"""What a multistart returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from teacher.errors import cause_of
from teacher.formatting import counted, layout, number, p_value, printable
from teacher.multistart.bandit import Bandit
from teacher.multistart.fitting import Fit, goodness_of_fit
from teacher.multistart.models import MODELS, KernelDensity, Model
from teacher.space import Heuristic

_ENDINGS = {
    "target": "; it meets the target",
    "optimal": "; it is proved optimal",
    "infeasible": "; it is proved that there is none",
    "exhausted": "; the seed changes nothing, so each arm ran once",
    "interrupted": "; interrupted",
}


@dataclass(frozen=True, eq=False)
class Arm:
    """One heuristic's restarts. `values` are those of its solutions, in the order of the pulls."""

    name: str
    heuristic: Heuristic
    statuses: Mapping[str, int]  # how many restarts ended in each way
    error: str | None  # of the first that failed
    values: np.ndarray
    maximize: bool  # whether higher values are better
    kind: str  # of its model

    @property
    def pulls(self) -> int:
        """The number of its restarts, with or without a solution."""
        return sum(self.statuses.values())

    @property
    def best(self) -> float | None:
        """The best of `values`, or None if it found no solution."""
        return float(self._sign * (self._sign * self.values).max()) if len(self.values) else None

    @property
    def model(self) -> dict[str, Any] | None:
        """The fitted parameters, in the units of the values. None without a solution."""
        if (fitted := self._fitted) is None:
            return None
        if isinstance(fitted, KernelDensity):
            return {"kind": self.kind, "bandwidth": fitted.bandwidth}
        return {"kind": self.kind, **fitted._asdict(), "location": self._sign * fitted.location}

    def chance_to_beat(self, value: float | None) -> float | None:
        """The model's chance that one more restart gives a solution better than this.

        The models are continuous, so they put about half of a heap of tied values beyond it. The
        chance is therefore at most (k + 1) / (n + 1) where k of n values were better, the limit
        that ranks alone set. None with fewer than two values, which say nothing of their spread.
        """
        if self._fitted is None or len(self.values) < 2 or value is None:
            return None
        reward, count = self._sign * value, len(self.values)
        by_rank = (int((self._sign * self.values > reward).sum()) + 1) / (count + 1)
        return min(self._fitted.chance_above(reward), by_rank) * count / self.pulls

    def goodness_of_fit(self) -> list[Fit]:
        """`teacher.goodness_of_fit` of its values."""
        return goodness_of_fit(self.values, maximize=self.maximize)

    @property
    def _sign(self) -> int:
        return 1 if self.maximize else -1

    @cached_property
    def _fitted(self) -> Model | None:
        return MODELS[self.kind](self._sign * self.values) if len(self.values) else None


class Multistart:
    """The best restart on one instance, and how the restarts were shared.

    Attributes
    ----------
    value, solution, status, measures, error
        Those of the best restart. The first two are None if no restart gave a solution.
    arm, found_at
        The name of its arm, and its place among the restarts, from 1.
    restarts, seconds
        What was spent.
    stopped
        Why it ended: `"restarts"`, `"seconds"`, `"target"`, `"optimal"`, `"infeasible"`,
        `"exhausted"` (the seed changes nothing, and every arm has run) or `"interrupted"`.
    arms
        Each `Arm`, by name.
    """

    def __init__(
        self, bandit: Bandit, arms: Mapping[str, Heuristic], kind: str, seconds: float, stopped: str
    ) -> None:
        assert bandit.best
        self.result = best = bandit.best
        self.value, self.status, self.error = best.value, best.status, best.error
        self.solution = json.loads(best.solution or "null")
        self.measures = best.measures or {}
        self.arm, self.found_at = list(arms)[bandit.best_arm], bandit.best_restart
        self.restarts, self.seconds, self.stopped = bandit.restarts, seconds, stopped
        self.arms = {}
        for row, (name, heuristic) in enumerate(arms.items()):
            statuses, error = dict(bandit.statuses[row]), bandit.errors.get(row)
            values = bandit.sign * np.array(bandit.records[row].rewards)
            self.arms[name] = Arm(name, heuristic, statuses, error, values, bandit.sign > 0, kind)

    @property
    def pulls(self) -> dict[str, int]:
        """The number of each arm's restarts, by its name."""
        return {name: arm.pulls for name, arm in self.arms.items()}

    def plain(self) -> dict[str, Any]:
        """What `--json` adds to the best restart's line."""
        return {
            "seconds": round(self.seconds, 6),
            "restarts": self.restarts,
            "stopped": self.stopped,
            "arm": self.arm,
            "found_at": self.found_at,
            "pulls": self.pulls,
            "arms": {
                name: {
                    "statuses": arm.statuses,
                    "error": arm.error,
                    "best": arm.best,
                    "chance": arm.chance_to_beat(self.value),
                    "model": arm.model,
                }
                for name, arm in self.arms.items()
            },
        }

    def __str__(self) -> str:
        spent = f"{counted(self.restarts, 'restart')} in {self.seconds:.2f} s"
        if self.status in ("unsolved", "failed"):
            headline = f"No solution from {spent}"
        else:
            remark = " (censored)" if self.status == "censored" else ""
            headline = f"Best of {spent}: {_value(self.value)}{remark}, from {printable(self.arm)}"
        rows = [_arm_row(arm, self.value) for arm in self.arms.values()]
        header = ["arm", "model", "pulls", "unsolved", "failed", "best", "chance of better"]
        failures = [
            printable(f"{arm.name} first failed with {cause_of(arm.error)}")
            for arm in self.arms.values()
            if arm.error
        ]
        table = layout([header, *rows], left=2)
        return "\n".join([f"{headline}{_ENDINGS.get(self.stopped, '')}.", table, *failures])

    def __repr__(self) -> str:
        return f"<Multistart: {self.status}, value {self.value}, {self.restarts} restarts>"


def describe_fits(fits: Sequence[Fit]) -> str:
    if not any(fit.freedom for fit in fits):
        return "too few values, or too many equal ones, to test a fit"
    rows = [[fit.name, number(fit.chi_square), fit.freedom, _chance(fit.p_value)] for fit in fits]
    return layout([["distribution", "chi-square", "freedom", "p"], *rows])


def _arm_row(arm: Arm, best: float | None) -> list[object]:
    parameters = arm.model or {}
    kind = parameters.pop("kind", None)
    model = f"{kind}({', '.join(map(number, parameters.values()))})" if kind else "-"
    misses = [arm.statuses.get(status, 0) for status in ("unsolved", "failed")]
    chance = _chance(arm.chance_to_beat(best))
    return [arm.name, model, arm.pulls, *misses, _value(arm.best), chance]


def _chance(chance: float | None) -> str:
    return "-" if chance is None else p_value(chance)


def _value(value: float | None) -> str:
    """In full, since the best values of two arms may differ in the last digit."""
    return "-" if value is None else f"{value + 0.0:.15g}"
