"""The result of a round, worked out once and stored, so that showing it needs no pass over runs."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from teacher.errors import cause_of
from teacher.outcome import Cause
from teacher.results.history import History
from teacher.results.mixtures import is_divided, mixed_subdomains
from teacher.results.validated import Row, against_baseline, finite_or_none, validated_bounds
from teacher.stats.bounds import broken
from teacher.stats.choice import distinct_rows, pwin_table
from teacher.stats.comparison import gain_figures
from teacher.storage.database import Database
from teacher.storage.records import BASELINE, Conclusion, Progress, State


@dataclass
class Summary:
    round: int
    conclusion: Conclusion
    runs: int
    seconds: float
    steps: dict[str, int]  # runs in each step
    statuses: dict[str, int]
    test: Row = field(default_factory=dict)  # the one test behind the verdict
    validation: list[Row] = field(default_factory=list)
    rivals: dict[str, list[Row]] = field(default_factory=dict)  # their rows against the baseline
    named: dict[str, int] = field(default_factory=dict)
    pool: list[int] = field(default_factory=list)
    pwin: dict[str, list[float | None]] = field(default_factory=dict)  # in the order of the pool
    specialists: dict[str, int] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)  # the commonest causes
    pick_failures: int = 0  # all that format 1 kept of `pick_statuses`
    beyond_limit: list[str] = field(default_factory=list)  # instances on which no run finished
    raced: list[int] = field(default_factory=list)  # the pool's numbers of cases, in its order
    is_divided: bool = False  # whether the subdomains disagree about the ranking
    mixed: list[str] = field(default_factory=list)  # subdomains that do not look i.i.d.
    bounds: list[Row] = field(default_factory=list)  # how each stood in validation
    rival_bounds: dict[str, list[Row]] = field(default_factory=dict)
    breaking: list[int] = field(default_factory=list)  # of the pool, those past a bound in the race
    measure_pwin: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)
    capped: int = 0  # of the censored runs, those that adaptive capping stopped
    command_line: str | None = None  # for a program, the best as it is typed
    options: dict[str, str | None] = field(default_factory=dict)  # for the solver, by candidate
    best_test: Row = field(default_factory=dict)  # like `test`, if the best is an earlier pick
    pick_statuses: dict[str, int] = field(default_factory=dict)  # of its own runs, and "capped"
    effort: float = 0.0
    date: str | None = None
    portfolio: Row = field(default_factory=dict)  # its members, and how the rule was judged
    front: list[Row] = field(default_factory=list)  # each member, with its figures by objective

    def __post_init__(self) -> None:
        if isinstance(self.conclusion, dict):
            self.conclusion = Conclusion(**self.conclusion)

    @property
    def pick(self) -> int:
        return self.conclusion.pick

    @property
    def best(self) -> int:
        return self.conclusion.best

    @property
    def verdict(self) -> str | None:
        return self.conclusion.verdict

    @property
    def members(self) -> list[int]:
        """Of the portfolio or the front."""
        return self.portfolio.get("members") or [row["candidate"] for row in self.front]


def summarise_counts(database: Database, progress: Progress) -> Summary:
    """What can be said of a round at any moment."""
    steps, statuses, step_of = Counter[str](), Counter[str](), database.steps()
    this, capped = progress.round, 0
    for (batch, status, cause), count in database.counts("batch", "status", "cause").items():
        steps[step_of[batch][1] if batch in step_of else this.step] += count
        statuses[status] += count
        capped += count * (cause == Cause.CAPPED)
    pick = progress.state.pick
    so_far = Conclusion(pick, pick if database.setup().validation == 0 else BASELINE)
    counts = steps.total(), progress.seconds_spent, dict(steps), dict(statuses)
    return Summary(this.number, so_far, *counts, capped=capped)


def summarise(database: Database, history: History, progress: Progress) -> Summary:
    setup, state, rivals = history.setup, progress.state, progress.round.rivals
    summary = summarise_counts(database, progress)
    summary.conclusion, summary.named = progress.conclusion, rivals
    summary.effort, summary.date = history.effort, date.today().isoformat()
    summary.specialists = {
        setup.subdomains[int(s)].name: best[0] for s, best in state.specialists.items()
    }
    _add_pwin(summary, history, state)
    _add_troubles(summary, database, history)
    if not setup.others_validated:
        summary.is_divided = is_divided(history, progress)
        summary.mixed = mixed_subdomains(history, progress)
    if setup.validation != 0:
        summary.validation, pairs = against_baseline(history, summary.pick)
        summary.bounds = validated_bounds(history, summary.pick)
        summary.test = gain_figures(pairs)
        if summary.best not in (BASELINE, summary.pick):
            summary.best_test = gain_figures(against_baseline(history, summary.best)[1])
        for name, rival in rivals.items():
            summary.rivals[name] = against_baseline(history, rival)[0]
            summary.rival_bounds[name] = validated_bounds(history, rival)
    return summary


def _add_pwin(summary: Summary, history: History, state: State) -> None:
    picking = history.setup.picking
    pool = list(dict.fromkeys([BASELINE, state.pick, *state.pool]))
    blocks = history.step_blocks(summary.round, "generalize", pool, picking)
    costs = [history.costs(block) for block in blocks]
    measures = {
        bound.measure: [bound.sign * history.measure(block, bound.measure) for block in blocks]
        for bound in reversed(history.setup.bounds)
    }
    rows = sorted({*distinct_rows(sum(measures.values(), costs)), pool.index(state.pick)})
    summary.pool = [pool[row] for row in rows]
    summary.raced = np.isfinite(np.hstack(costs)[rows]).sum(axis=1).tolist()
    summary.breaking = [c for c in summary.pool if broken(history.measurements(c, picking))]
    names = [history.setup.subdomains[subdomain].name for subdomain in picking]

    def pwins(tables: list[np.ndarray]) -> dict[str, list[float | None]]:
        columns = pwin_table([table[rows] for table in tables]).T
        return {
            n: list(map(finite_or_none, column)) for n, column in zip(names, columns, strict=True)
        }

    summary.pwin = pwins(costs)
    summary.measure_pwin = {measure: pwins(tables) for measure, tables in measures.items()}


def _add_troubles(summary: Summary, database: Database, history: History) -> None:
    of_pick = database.counts("status", "cause", candidate=summary.pick)
    for (status, cause), count in of_pick.items():
        kind = "capped" if cause == Cause.CAPPED else status
        summary.pick_statuses[kind] = summary.pick_statuses.get(kind, 0) + count
    if summary.statuses.get("failed"):
        errors = (cause_of(error)[:200] for (error,) in database.runs("error", status="failed"))
        summary.failures = dict(Counter(errors).most_common(5))
    if summary.statuses.get("censored", 0) > summary.capped:
        met = database.counts("subdomain", "instance", "status")
        within = {(s, instance) for s, instance, status in met if status != "censored"}
        beyond = sorted({(s, instance) for s, instance, _ in met} - within)
        names = [subdomain.instances for subdomain in history.setup.subdomains]
        summary.beyond_limit = [listed[i] for s, i in beyond if (listed := names[s])]
