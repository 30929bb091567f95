"""Objectives that are a run's own effort: the cutoff, its penalty, and lower caps."""

import math
from typing import NamedTuple

from teacher.outcome import Cause, Result

CLOCKS = ("cpu_time", "wall_time")
USUAL_PENALTY = 10
USUAL_CAPPING = 2


class Effort(NamedTuple):
    """How a problem's runs are limited and charged."""

    cutoff: float | None = None  # set only if the objective is the effort
    penalty: float = USUAL_PENALTY
    capping: float = 0.0  # a cap is so many times the leader's longest recent run; 0 for none
    is_clock: bool = False  # whether the objective is measured time
    measure: str | None = None  # what a budget in effort counts, if that is not the objective

    def cap(self, wanted: float) -> float:
        """The most that a run may spend."""
        return min(wanted, self.cutoff) if self.cutoff else math.inf

    def settled(self, result: Result, cap: float) -> Result:
        """The result with the effort that it took and, if it reached the cutoff, its penalty."""
        cap, spent = self.cap(cap), self._spent(result)
        if not self.cutoff:
            return result._replace(effort=spent)
        if result.status == "censored" and cap < self.cutoff:
            return result._replace(value=cap, cause=Cause.CAPPED, effort=cap)
        if result.status == "censored" or (result.has_value and (spent or 0) >= self.cutoff):
            return result._replace(status="censored", value=self.penalty * self.cutoff, effort=cap)
        return result._replace(effort=cap if spent is None else min(spent, cap))

    def _spent(self, result: Result) -> float | None:
        reported = (result.measures or {}).get(self.measure) if self.measure else result.value
        if reported is None:
            return result.seconds if self.is_clock or self.measure else None
        return max(0.0, reported)
