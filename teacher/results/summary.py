"""The result of a round, worked out once and stored, so that showing it needs no pass over runs."""

import json
import zlib
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from teacher.errors import cause_of
from teacher.outcome import CAPPED
from teacher.results.history import History
from teacher.results.splits import stored_mixtures, stored_split
from teacher.results.validated import Row, against_baseline, finite_or_none, validated_bounds
from teacher.stats.bounds import bounded_verdict, broken
from teacher.stats.choice import distinct_rows, pwin_table
from teacher.stats.comparison import (
    gain_figures,
    has_enough_pairs,
    verdict,
)
from teacher.storage.database import Database
from teacher.storage.records import BASELINE, Round


@dataclass
class Summary:
    round: int
    pick: int
    runs: int
    seconds: float
    steps: dict[str, int]  # runs in each step
    statuses: dict[str, int]
    verdict: str | None = None
    test: Row = field(default_factory=dict)  # the one test behind the verdict
    validation: list[Row] = field(default_factory=list)
    rivals: dict[str, list[Row]] = field(default_factory=dict)  # their rows against the baseline
    named: dict[str, int] = field(default_factory=dict)
    pool: list[int] = field(default_factory=list)
    pwin: dict[str, list[float | None]] = field(default_factory=dict)  # in the order of the pool
    specialists: dict[str, int] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)  # the commonest causes
    pick_failures: int = 0
    beyond_limit: list[str] = field(default_factory=list)  # instances on which no run finished
    raced: list[int] = field(default_factory=list)  # the pool's numbers of cases, in its order
    split: Row | None = None  # groups of subdomains whose own picks beat the single one
    mixed: list[str] = field(default_factory=list)  # subdomains that do not look i.i.d.
    bounds: list[Row] = field(default_factory=list)  # how each stood in validation
    rival_bounds: dict[str, list[Row]] = field(default_factory=dict)
    breaking: list[int] = field(default_factory=list)  # of the pool, those past a bound in the race
    measure_pwin: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)
    capped: int = 0  # of the censored runs, those that adaptive capping stopped
    command_line: str | None = None  # for a program, the best as it is typed

    @property
    def best(self) -> int:
        return BASELINE if self.verdict == "worse" else self.pick

    @property
    def group_picks(self) -> list[int]:
        """If there is a split, each group's own candidate."""
        return [group["candidate"] for group in self.split["groups"]] if self.split else []

    def sealed(self) -> Row:
        """With a checksum, since every output trusts that the parts of a summary fit together."""
        fields = asdict(self)
        return fields | {"checksum": _checksum(fields)}

    @classmethod
    def unsealed(cls, stored: Row) -> Self:
        fields = {name: value for name, value in stored.items() if name != "checksum"}
        if stored.get("checksum") not in (None, _checksum(fields)):
            raise ValueError("its summary was changed after it was written")
        return cls(**fields)


def _checksum(fields: Row) -> int:
    return zlib.crc32(json.dumps(fields, sort_keys=True).encode())


def summarise_counts(database: Database, this: Round, seconds: float) -> Summary:
    """What can be said of a round at any moment."""
    steps, statuses = Counter[str](), Counter[str]()
    step_of = dict(database.rows("SELECT id, step FROM batches"))
    for batch, status, count in database.rows(
        "SELECT batch, status, count(*) FROM runs GROUP BY 1, 2"
    ):
        steps[step_of.get(batch, this.step)] += count
        statuses[status] += count
    summary = Summary(this.number, this.pick, steps.total(), seconds, dict(steps), dict(statuses))
    if statuses["censored"]:
        summary.capped = database.one("SELECT count(*) FROM runs WHERE error = ?", CAPPED)
    return summary


def summarise(database: Database, history: History, this: Round, seconds: float) -> Summary:
    setup = history.setup
    summary = summarise_counts(database, this, seconds)
    summary.named = this.rivals
    summary.specialists = {
        setup.subdomains[int(s)].name: best[0] for s, best in this.verified.items()
    }
    _add_pwin(summary, history, this)
    _add_troubles(summary, database, history)
    summary.split, summary.mixed = stored_split(history, this), stored_mixtures(history, this)
    if setup.validation:
        summary.validation, pairs = against_baseline(history, this.number, this.pick)
        summary.bounds = validated_bounds(history, this.number, this.pick)
        binding = summary.bounds if this.pick != BASELINE else []
        summary.verdict = bounded_verdict(verdict(pairs), binding)
        summary.test = {**gain_figures(pairs), "enough": has_enough_pairs(pairs)}
        for name, rival in this.rivals.items():
            summary.rivals[name] = against_baseline(history, this.number, rival)[0]
            summary.rival_bounds[name] = validated_bounds(history, this.number, rival)
    return summary


def _add_pwin(summary: Summary, history: History, this: Round) -> None:
    picking = history.setup.picking
    pool = list(dict.fromkeys([BASELINE, this.pick, *this.pool]))
    blocks = history.step_blocks(this.number, "generalize", pool, picking)
    costs = [history.costs(block) for block in blocks]
    measures = {
        bound.measure: [bound.sign * history.measure(block, bound.measure) for block in blocks]
        for bound in reversed(history.setup.bounds)
    }
    rows = sorted({*distinct_rows(sum(measures.values(), costs)), pool.index(this.pick)})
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
    if summary.statuses.get("failed"):
        causes = Counter[str]()
        for candidate, error in database.rows(
            "SELECT candidate, error FROM runs WHERE status = 'failed'"
        ):
            causes[cause_of(error)[:200]] += 1
            summary.pick_failures += candidate == summary.pick
        summary.failures = dict(causes.most_common(5))
    if summary.statuses.get("censored"):
        query = "SELECT subdomain, instance FROM runs GROUP BY 1, 2 HAVING min(status = 'censored')"
        names = [subdomain.instances for subdomain in history.setup.subdomains]
        summary.beyond_limit = [listed[i] for s, i in database.rows(query) if (listed := names[s])]
