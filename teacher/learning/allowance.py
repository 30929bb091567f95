"""How a round's runs and seconds are shared among the steps."""

import math
from typing import NamedTuple

from teacher.archive.records import Setup
from teacher.learning.search import Search

DEFAULT_BUDGET = 2000
_FIRST_BATCH = 12  # runs to make before their speed is known
_GRACE = 0.05  # the share of the seconds by which a run may outlast its step


class Shares(NamedTuple):
    """Of the runs for learning, those for steps 2 and 3. Evolution gets the rest."""

    verify: float
    generalize: float


class Allowance:
    """What the current step may still spend."""

    def __init__(self, search: Search, shares: Shares) -> None:
        self._progress, self._round = search.progress, search.round
        self.spent = search.history.runs + search.progress.runs_abandoned - search.round.runs_before
        setup, step = search.setup, search.round.step
        after = {"verify": shares.generalize, "generalize": 0.0, "validate": 0.0}
        share_after = after.get(step, shares.verify + shares.generalize)
        self._share_by_end = 1 if step == "validate" else (1 - setup.validation) * (1 - share_after)
        self._runs_by_end: float = math.inf
        if self._round.budget is not None:
            self._runs_by_end = total = self._round.budget - self._round.runs_before
            if step != "validate":
                self._runs_by_end -= validation_runs(setup, total)
            if share_after:
                self._runs_by_end -= max(share_after * self._runs_by_end, 3 * len(search.picking))

    @property
    def seconds(self) -> float:
        if self._round.seconds is None:
            return math.inf
        start, end = self._round.seconds_before, self._round.seconds
        return start + (end - start) * self._share_by_end - self._progress.seconds_spent

    @property
    def grace(self) -> float:
        return ((self._round.seconds or 0) - self._round.seconds_before) * _GRACE

    @property
    def runs(self) -> int:
        """By the budget, and by the clock at the speed of the latest batch."""
        by_clock = self.seconds
        if 0 < by_clock < math.inf:
            speed = self._progress.runs_a_second
            by_clock = by_clock * speed if speed else _FIRST_BATCH
        return int(max(0, min(self._runs_by_end - self.spent, by_clock)))


def validation_runs(setup: Setup, total: float) -> int:
    """The share asked for, but a pair for each subdomain, and no more than there are cases for."""
    if not setup.validation:
        return 0
    wanted = max(round(total * setup.validation), 2 * len(setup.subdomains))
    return int(min(wanted, 3 * sum(cases.validation_capacity for cases in setup.cases)))


def least_budget(setup: Setup) -> int:
    """The fewest runs in which every step can do its job in every subdomain."""
    learning = max(12, 3 * len(setup.with_role("learn"))) + 3 * len(
        setup.with_role("learn", "pick")
    )
    budget = learning
    while budget - validation_runs(setup, budget) < learning:
        budget += 1
    return budget
