"""The one way to state a gain: "17 times faster", "23% less", "4.1% more"."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from teacher.formatting import number
from teacher.storage.records import Setup

_TIMES = 2  # a factor from which on it is clearer than a percentage
_NEARLY_SAME = 0.1  # nearer than this to no change, a factor would round to 1


class Change(NamedTuple):
    """How far a result has moved up, with a 95% interval whose open ends are infinite.

    By `kind`, that is a share of a base above zero ("ratio"), of the size of one below zero
    ("negative"), or of both results' mean size, where their signs differ or the base is zero
    ("scaled"); or else it is in the objective's own units ("amount").
    """

    kind: str
    mean: float
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def signed(cls, kind: str, sign: int, mean: float, low: Any, high: Any) -> Self:
        ends = (-math.inf if low is None else low, math.inf if high is None else high)
        return cls(kind, sign * mean, *sorted(sign * end for end in ends))

    @property
    def is_large(self) -> bool:
        return self.kind == "ratio" and self.mean > -1 and not 1 / _TIMES < 1 + self.mean < _TIMES


class Scale(NamedTuple):
    """What words must know of an objective."""

    maximize: bool = False
    is_clock: bool = False

    @classmethod
    def of(cls, setup: Setup) -> Self:
        return cls(setup.maximize, setup.is_clock)

    def change(self, figures: Mapping[str, Any]) -> Change | None:
        """From those of `gain_figures`, or a row of validation."""
        is_row = "difference" in figures
        gain, ratio = figures.get("difference" if is_row else "gain"), figures.get("ratio")
        if gain is None:
            return None
        if ratio is None:
            kind, sign = "amount" if is_row else "scaled", 1 if self.maximize else -1
            return Change.signed(kind, sign, gain, figures["low"], figures["high"])
        low, high = (figures[end] for end in ("ratio_low", "ratio_high"))
        growth = ratio - 1, low - 1 if low else None, None if high is None else high - 1
        # A ratio is of sizes, and a result below zero falls as its size grows.
        has_risen = (gain > 0) == self.maximize
        if not math.isclose(ratio, 1) and has_risen != (ratio > 1):
            return Change.signed("negative", -1, *growth)
        return Change.signed("ratio", 1, *growth)

    def gain(self, figures: Mapping[str, Any], label: str = "") -> str:
        """With its interval in the same words, and the `label` before that."""
        if (change := self.change(figures)) is None:
            return "-"
        interval = self._interval(change)
        of_what = ", as a share of the mean size" * (change.kind == "scaled" and bool(change.mean))
        return self.words(change) + f" ({label}{interval})" * bool(interval) + of_what

    def words(self, change: Change | None) -> str:
        return " ".join(self._parts(change, change.mean)) if change else "-"

    def _interval(self, change: Change) -> str:
        worst, best = (change.low, change.high) if self.maximize else (change.high, change.low)
        if worst == best:
            return ""
        if math.isinf(worst) and math.isinf(best):
            return "unbounded" * (change.kind != "amount" and change.mean not in (0, -1))
        if math.isinf(worst) or math.isinf(best):
            side, end = ("best", best) if math.isinf(worst) else ("worst", worst)
            return " ".join(["at", side, *self._parts(change, end)])
        first, last = self._parts(change, worst), self._parts(change, best)
        if first[1:] == last[1:]:
            near, far = (first, last) if abs(worst) < abs(best) else (last, first)
            return " ".join([near[0], "to", *far])
        return " ".join([*first, "to", *last])

    def _parts(self, change: Change, value: float) -> tuple[str, ...]:
        """The figure and its words, in the form that suits the change's mean."""
        if abs(value) < 1e-10 * (change.kind != "amount") or not value:
            return ("the same",)
        is_up = value > 0
        if change.kind != "ratio":
            size = number(abs(value)) if change.kind == "amount" else percent(abs(value))
            return size, "higher" if is_up else "lower"
        if change.is_large and value > -1 and abs(value) > _NEARLY_SAME:
            down, up = ("faster", "slower") if self.is_clock else ("less", "more")
            return _two_digits(max(1 + value, 1 / (1 + value))), f"times {up if is_up else down}"
        return percent(abs(value)), ("more" if is_up else "less") + " time" * self.is_clock


def percent(share: float) -> str:
    return f"{_two_digits(100 * share)}%"


def _two_digits(value: float) -> str:
    return number(float(f"{value:.2g}"))
