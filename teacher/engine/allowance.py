"""How a round's runs and seconds are shared among the steps."""

import math
from typing import NamedTuple

from teacher.evaluation.job import Task
from teacher.outcome import Result
from teacher.search.view import Search
from teacher.stats.comparison import MIN_PAIRS
from teacher.storage.records import Round, Setup

_FIRST_BATCH = 12  # runs to make before their speed is known
# The share of the seconds by which a run may outlast a step of learning, and validation.
_GRACE, _LAST_GRACE = 0.03, 0.05
_LEAST_PATIENCE, _MOST_PATIENCE = 0.02, 0.25  # as shares of the seconds
_TIMES_THE_LONGEST = 10


class Shares(NamedTuple):
    """Of the runs for learning, those for steps 2 and 3. Evolution gets the rest."""

    verify: float
    generalize: float


class Allowance:
    """What the current step may still spend."""

    def __init__(self, search: Search, shares: Shares) -> None:
        self._search, self._progress, self._round = search, search.progress, search.round
        self._is_last = search.round.step == "validate"
        self._least_race = 3 * len(search.picking)  # runs
        # Of what is for learning, the share that later steps need.
        later = {"verify": shares.generalize, "generalize": 0.0, "validate": 0.0}
        self._share_after = later.get(search.round.step, shares.verify + shares.generalize)

    @property
    def runs(self) -> int:
        """By the budget, and by the clock at the speed so far."""
        by_clock = self.seconds
        if 0 < by_clock < math.inf:
            speed = self._speed
            by_clock = by_clock * speed if speed else max(_FIRST_BATCH, self._search.setup.width)
        return int(max(0, min(self._runs_by_budget, by_clock)))

    @property
    def seconds(self) -> float:
        if self._round.seconds is None:
            return math.inf
        end = total = _round_seconds(self._round)
        if not self._is_last:
            end -= self._validation_seconds(total)
        if self._share_after:
            needed = self._least_race / self._speed if self._speed else 0.0
            end -= max(self._share_after * end, min(needed, end / 3))
        return self._round.seconds_before + end - self._progress.seconds_spent

    @property
    def grace(self) -> float:
        return _round_seconds(self._round) * (_LAST_GRACE if self._is_last else _GRACE)

    @property
    def _runs_by_budget(self) -> float:
        search, this = self._search, self._round
        if this.budget is None:
            return math.inf
        end: float = this.budget - this.runs_before
        if not self._is_last:
            end -= validation_runs(search.setup, end)
        if self._share_after:
            end -= max(self._share_after * end, self._least_race)
        return this.runs_before + end - search.history.runs - self._progress.runs_abandoned

    @property
    def _speed(self) -> float:
        """In runs a second. Start-up spoils the mean, and one hang the latest batch's figure."""
        mean = self._search.history.runs / max(self._progress.seconds_spent, 1e-9)
        return max(mean, self._progress.runs_a_second)

    def _validation_seconds(self, total: float) -> float:
        """Its share even after a late run, or with slow runs up to a third, for enough pairs."""
        setup, speed = self._search.setup, self._speed
        needed = 2 * max(MIN_PAIRS, len(setup.subdomains)) / speed if speed else 0.0
        wanted = max(total * setup.validation + self.grace, min(needed, total / 3))
        return wanted if setup.validation else 0.0


class Patience:
    """The timeout of a study that has a clock and was given none, so that no hang eats it up."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._longest: dict[int, float] = {}

    def note(self, subdomain: int, result: Result) -> None:
        if result.status != "failed" and result.seconds >= self._longest.get(subdomain, 0.0):
            self._longest[subdomain] = result.seconds

    def __call__(self, task: Task) -> float:
        total = _round_seconds(self._search.round)
        usual = _TIMES_THE_LONGEST * self._longest.get(task.subdomain, math.inf)
        return float(f"{min(max(usual, total * _LEAST_PATIENCE), total * _MOST_PATIENCE):.2g}")


def validation_runs(setup: Setup, total: float) -> int:
    """The share asked for, but a pair for each subdomain, and no more than there are cases for."""
    if not setup.validation:
        return 0
    wanted = max(round(total * setup.validation), 2 * len(setup.subdomains))
    return int(min(wanted, 3 * sum(cases.validation_capacity for cases in setup.cases)))


def least_budget(setup: Setup) -> int:
    """The fewest runs in which every step can do its job in every subdomain."""
    evolving, picking = len(setup.learning), len(setup.picking)
    budget = learning = max(12, 3 * evolving) + 3 * picking
    while budget - validation_runs(setup, budget) < learning:
        budget += 1
    return budget


def _round_seconds(this: Round) -> float:
    return (this.seconds or math.inf) - this.seconds_before
