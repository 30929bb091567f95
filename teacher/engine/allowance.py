"""How a round's runs, seconds and effort are shared among the steps."""

import math
import sys
from statistics import NormalDist

from teacher.engine.ledger import Ledger
from teacher.evaluation.job import Task
from teacher.outcome import Result
from teacher.search.method import Shares
from teacher.stats.comparison import MIN_PAIRS
from teacher.storage.records import Amounts, Round

_LEAST_BATCH = 4
_FIRST_BATCH = 12  # runs to make before it is known what a run takes
# The share of the seconds by which a run may outlast a step of learning, and validation.
_GRACE, _LAST_GRACE = 0.03, 0.05
_LEAST_PATIENCE, _MOST_PATIENCE = 0.02, 0.25  # as shares of the seconds
_TIMES_THE_LONGEST = 10
_MOST_RESERVE = 0.4
_LEAST_LAG = 8
_LEAST_LAG_SHARE, _MOST_LAG_SHARE = 0.02, 0.3  # of the round


class Allowance:
    """What the round has left, in runs. Runs that are decided count as spent.

    `speed` is in runs a second, and 0 if it is not known.
    """

    def __init__(self, ledger: Ledger, speed: float, workers: int) -> None:
        history, progress = ledger.history, ledger.progress
        self._setup, self._round = setup, this = history.setup, progress.round
        self._now, self._workers, self._speed = progress.seconds_spent, workers, speed
        self._pending = pending = math.ceil(len(ledger.unseen) / setup.best_of)
        each = history.usual_effort(with_baseline=this.step != "evolve") * setup.best_of
        self._price = Amounts(1, 1 / speed if speed else 0, each)
        # With no cutoff, a run that is dearer than was foreseen should not pass the limit.
        effort = history.effort + 2 * history.most_effort * (not setup.cutoff)
        seen = history.runs + progress.runs_abandoned, progress.seconds_spent, effort
        self._spent = Amounts(*(s + pending * p for s, p in zip(seen, self._price, strict=True)))
        # What a run takes of a clock or of effort is a guess, good for about as many as were seen.
        self.is_guess = bool((this.seconds and not speed) or (this.effort and not history.runs))
        self.is_rough = self.is_guess or bool(this.effort and 4 * pending > history.runs)
        self._horizon = max(_FIRST_BATCH, 2 * workers, 2 * history.runs)
        self._horizon = self._horizon if this.seconds or this.effort else sys.maxsize
        left = min(self._left(1.0), 20 * self._horizon if self.is_guess else sys.maxsize)
        self.total = self._spent.runs - this.before.runs + max(0, left)

    def runs(self, shares: Shares) -> int:
        """For the current step."""
        foreseeable = self._horizon - self._pending * self.is_guess
        return int(max(0, min(self._left(self._end(shares)) + 1e-6, foreseeable, self.total)))

    def all_runs(self) -> int:
        """For this step and the later ones."""
        return int(max(0, min(self._left(1.0), self.total)))

    def fixed_lag(self) -> int:
        """The latest runs that a decision does without, so that a slow one holds up no worker."""
        # With log-normal times, the round's slowest run outlasts so many of each other worker's.
        slowest = math.exp(-NormalDist().inv_cdf(1 / (self.total + 2)) - 0.5)
        wanted = slowest * self._workers if self._workers > 1 else 0
        least = max(_LEAST_LAG, self.total * _LEAST_LAG_SHARE)
        return int(min(max(wanted, least), self.total * _MOST_LAG_SHARE, self._horizon))

    def queue_length(self, thinking: float) -> int:
        """If every result is seen as it comes, only the seconds of a decision need covering."""
        while_thinking = min(self._speed * thinking, self.total * _LEAST_LAG_SHARE)
        return int(1.5 * self._workers + while_thinking) if self._workers > 1 else 0

    def seconds(self, shares: Shares) -> float:
        """Until the current step must start no more runs."""
        this = self._round
        if not this.seconds:
            return math.inf
        return this.before.seconds + self._end(shares) * round_seconds(this) - self._now

    @property
    def grace(self) -> float:
        is_last = self._round.step == "validate" or self._setup.validation == 0
        return round_seconds(self._round) * (_LAST_GRACE if is_last else _GRACE)

    def _left(self, share: float) -> float:
        """The runs until that share of the round is spent, by the tightest limit."""

        def runs(limit: float, before: float, spent: float, price: float) -> float:
            left = before + share * (limit - before) - spent if limit < math.inf else limit
            return left / price if price else math.copysign(math.inf, left)

        this = self._round
        by_budget, by_clock, by_effort = map(
            runs, this.limits, this.before, self._spent, self._price
        )
        # One slow run must not end a step that has time left. The clock will cut what is too much.
        has_time = self._now < this.before.seconds + share * round_seconds(this)
        return min(by_budget, max(by_clock, _LEAST_BATCH * has_time), by_effort)

    def _end(self, shares: Shares) -> float:
        """The share of the round at which the current step ends."""
        this, setup, total = self._round, self._setup, max(self.total, 1)
        if this.step == "validate":
            return 1.0
        reserve, least_race = this.reserve or 0.0, 3 * len(setup.picking) / total
        if this.seconds or not this.budget:  # the runs may be too few for every step's least
            reserve = min(reserve, max(_MOST_RESERVE, setup.validation or 0))
            least_race = min(least_race, 1 / 4)
        if this.seconds and setup.validation != 0:  # enough pairs, even after a late run
            pairs = 2 * max(MIN_PAIRS, len(setup.subdomains)) / total
            reserve = max(reserve + _GRACE, min(pairs, 1 / 3))
        if this.step == "generalize":
            return 1 - reserve
        later = shares.generalize + shares.verify * (this.step != "verify")
        return 1 - reserve - max(later * (1 - reserve), least_race)


class Patience:
    """The timeout of a study that has a clock and was given none, so that no hang eats it up."""

    def __init__(self) -> None:
        self.seconds = math.inf  # the round's
        self._longest: dict[int, float] = {}

    def note(self, subdomain: int, result: Result) -> None:
        if result.status != "failed" and result.seconds >= self._longest.get(subdomain, 0.0):
            self._longest[subdomain] = result.seconds

    def __call__(self, task: Task) -> float:
        usual = _TIMES_THE_LONGEST * self._longest.get(task.subdomain, math.inf)
        least, most = self.seconds * _LEAST_PATIENCE, self.seconds * _MOST_PATIENCE
        return float(f"{min(max(usual, least), most):.2g}")


def round_seconds(this: Round) -> float:
    return this.limits.seconds - this.before.seconds
