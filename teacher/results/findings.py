"""What a study found, as data. `Study` adds the ways to show it."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from teacher.errors import InputError, unknown
from teacher.results.gains import Scale
from teacher.results.history import History
from teacher.results.summary import Summary, summarise_counts
from teacher.results.tables import Candidates, Grid, Heuristics, Runs, Table
from teacher.space import Heuristic
from teacher.stats.rule import Rule, checked_features
from teacher.storage.database import EVERY, Database
from teacher.storage.formats import current_summary
from teacher.storage.records import BASELINE


class Findings:
    """A study's results, read from its file."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.setup = database.setup()
        self.progress = database.progress()
        if stored := database.document("summary"):
            summary = Summary(**current_summary(stored, self.setup.maximize))
        else:
            summary = summarise_counts(database, self.progress)
        self.summary, self.scale = summary, Scale.of(self.setup)
        shown = {BASELINE, summary.pick, summary.best, *summary.pool, *summary.specialists.values()}
        shown |= {*summary.members, *summary.named.values()}
        self._shown = database.candidates(self.setup, list(shown))

    @property
    def title(self) -> str:
        """The problem's `title`, or else its class's name."""
        return self.setup.title or self.setup.problem

    @property
    def path(self) -> Path | None:
        """The study's folder, or None if it is in memory."""
        return self.database.folder

    @property
    def finished(self) -> bool:
        """Whether the latest round has ended."""
        return self.progress.round.step == "done"

    @property
    def baseline(self) -> Heuristic:
        """The space's defaults, against which every gain is measured."""
        return self._shown[BASELINE].heuristic

    @property
    def pick(self) -> Heuristic:
        """The heuristic that generalization chose."""
        return self._shown[self.summary.pick].heuristic

    @property
    def best(self) -> Heuristic:
        """The one to use: the last pick that was shown to be better, or else the baseline."""
        return self._shown[self.summary.best].heuristic

    @property
    def portfolio(self) -> list[Heuristic]:
        """The heuristics that complement each other, or `best` alone if more do not pay."""
        return list(map(self.heuristic, self.summary.portfolio.get("members", ["best"])))

    @property
    def front(self) -> list[Heuristic]:
        """With several objectives, the trade-off between them, the best in the first one first.

        It is empty with one objective, and until a round has finished.
        """
        return [self.heuristic(row["candidate"]) for row in self.summary.front]

    @property
    def front_table(self) -> Table:
        """A row for each member of `front` and each objective, from fresh cases.

        It has the scaled `gain` over the baseline and the `ratio` to it, with 95% intervals.
        """
        return Table(
            {"heuristic": self.name(row["candidate"]), "objective": objective, **figures}
            for row in self.summary.front
            for objective, figures in row["figures"].items()
        )

    @cached_property
    def rule(self) -> Rule | None:
        """What chooses among the `portfolio`, proved or not. None if there is nothing to choose."""
        if not self.summary.portfolio.get("has_rule"):
            return None
        with self.database.damage_reported():
            stored = self.database.document(f"policy {self.summary.portfolio['round']}")
            return Rule(**stored["rule"])

    @property
    def uses_rule(self) -> bool:
        """Whether `choose` follows the rule: it was shown to beat `best`, or nothing was tested."""
        return bool(self.rule) and self.summary.portfolio["verdict"] in ("better", None)

    def choose(self, features: Mapping[str, float] | str) -> Heuristic:
        """The heuristic for an instance, from its features or else from its subdomain's name.

        It is `best` unless `uses_rule`. A feature that is absent counts as missing. With no feature
        that the rule reads, or a subdomain that it has not learned on, it is the best all-rounder.
        """
        known = features if isinstance(features, str) else checked_features(features)
        if not (self.rule and self.uses_rule):
            return self.best
        if self.rule.subdomains and not isinstance(known, str):
            raise InputError("this rule chooses by subdomain; give a subdomain's name")
        if not self.rule.subdomains and isinstance(known, str):
            raise InputError("this rule chooses by features; give problem.features(instance)")
        return self.heuristic(self.summary.members[self.rule.choose(known)])

    @property
    def command_line(self) -> str | None:
        """For a program, `best` as it is typed. None until a round has finished."""
        return self.summary.command_line

    @property
    def verdict(self) -> str | None:
        """One of "better", "worse" and "inconclusive"; None if there was no validation."""
        return self.summary.verdict

    @property
    def scope(self) -> str:
        """What the verdict speaks of: "new instances", or "these instances" if there are few."""
        return self.setup.scope

    @property
    def validation(self) -> Table:
        """The pick against the baseline: a row for each subdomain."""
        return Table(self.summary.validation)

    @property
    def bounds(self) -> Table:
        """How the pick stood against each bound in validation: a row for each subdomain."""
        return Table(
            {key: bound[key] for key in ("measure", "kind", "limit")} | row
            for bound in self.summary.bounds
            for row in bound["subdomains"]
        )

    @property
    def rivals(self) -> dict[str, Table]:
        """Like `validation`, for each named heuristic in the place of the pick."""
        return {name: Table(rows) for name, rows in self.summary.rivals.items()}

    @property
    def pool(self) -> Heuristics:
        """The heuristics that generalization chose from, by the names that `pwin` uses."""
        return Heuristics(
            {self.name(number): self.heuristic(number) for number in self.summary.pool}
        )

    @property
    def pwin(self) -> Grid:
        """For each subdomain, the paired Pwin of each heuristic of the pool."""
        return self._grid(self.summary.pwin)

    @property
    def measure_pwin(self) -> dict[str, Grid]:
        """Like `pwin`, for each bounded measure. To win is to be further inside the bound."""
        return {name: self._grid(table) for name, table in self.summary.measure_pwin.items()}

    @property
    def specialists(self) -> Heuristics:
        """Each learning subdomain's own best heuristic."""
        own = self.summary.specialists.items()
        return Heuristics({name: self.heuristic(best) for name, best in own})

    @cached_property
    def runs(self) -> Runs:
        """Every call of the solver, as a sequence of `Run` that is read as needed."""
        return Runs(self.database, self.setup)

    @property
    def candidates(self) -> Candidates:
        """Every heuristic that the study tried, with its origin and parents, by id."""
        return self.runs.candidates

    @cached_property
    def history(self) -> History:
        """All results in memory, for analyses."""
        with self.database.damage_reported():
            return History.load(self.database, self.setup)

    def learned_digests(self) -> set[str]:
        """Those of the listed instances that took part in the search."""
        digests = [subdomain.digests for subdomain in self.setup.subdomains]
        met = self.database.counts("subdomain", "instance", case_number=EVERY)
        return {listed[i] for s, i in met if (listed := digests[s])}

    def heuristic(self, name: int | str) -> Heuristic:
        """By id, or by any name that is printed: "best", "h12", a rival's, or a subdomain's."""
        summary = self.summary
        known = summary.named | summary.specialists | {self.name(c): c for c in self._shown}
        known |= {"best": summary.best, "pick": summary.pick}
        numbered = re.fullmatch(r"h?([0-9]{1,18})", str(name))
        number = known.get(name) if isinstance(name, str) else None
        if number is None and numbered:
            number = int(numbered[1])
        if number is None or not (found := self._shown.get(number) or self.candidates.get(number)):
            raise unknown("heuristic", name, known)
        return found.heuristic

    def name(self, candidate: int) -> str:
        """The name that is printed for the candidate with this id: "pick", "baseline" or "h12"."""
        return {self.summary.pick: "pick", BASELINE: "baseline"}.get(candidate, f"h{candidate}")

    def plain(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "best": self.best.plain(),
            "pick": self.pick.plain(),
            "verdict": self.verdict,
            "scope": self.scope,
            "reason": self.summary.conclusion.reason,
            "needed": self.summary.conclusion.needed,
            "runs": len(self.runs),
            "validation": self.summary.validation,
            "finished": self.finished,
            "baseline": self.baseline.plain(),
            "command_line": self.command_line,
            "capped": self.summary.capped,
            "test": self.summary.test,
            "best_test": self.summary.best_test,
            "rivals": self.summary.rivals,
            "statuses": self.summary.statuses,
            "beyond_limit": self.summary.beyond_limit,
            "divided": self.summary.is_divided,
            "mixed": self.summary.mixed,
            "bounds": self.summary.bounds,
            "rival_bounds": self.summary.rival_bounds,
            "best_of": self.setup.best_of,
            "portfolio": [heuristic.plain() for heuristic in self.portfolio],
            "policy": self.summary.portfolio or None,
            "front": [
                {"name": self.name(row["candidate"]), "heuristic": own.plain(), **row}
                for row, own in zip(self.summary.front, self.front, strict=True)
            ],
        }

    def _grid(self, table: Mapping[str, list[float | None]]) -> Grid:
        names = list(self.pool)
        return Grid({home: dict(zip(names, column, strict=True)) for home, column in table.items()})
