"""A learning job and all that it recorded."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from teacher.errors import InputError, brief
from teacher.results.history import History
from teacher.results.repicking import generalize
from teacher.results.summary import Summary, summarise_counts
from teacher.results.tables import Candidates, Grid, Heuristics, Runs, Table
from teacher.space import Heuristic
from teacher.storage.database import EVERY, FILE_NAME, Database
from teacher.storage.records import BASELINE
from teacher.storage.writer import save_copy


class Study:
    """What `learn` and `load` return. It needs none of the problem's code.

    While a first round is unfinished, `pick` is the leader so far and `verdict` is None. While a
    further round is, they are the last finished round's.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.setup = database.setup()
        self.progress = database.progress()
        stored = database.document("summary")
        summary = Summary(**stored) if stored else summarise_counts(database, self.progress)
        self.summary = summary
        shown = {BASELINE, summary.pick, summary.best, *summary.pool, *summary.specialists.values()}
        shown |= {*summary.group_picks, *summary.named.values()}
        self._shown = database.candidates(self.setup, list(shown))

    @property
    def path(self) -> Path | None:
        return self.database.folder

    @property
    def finished(self) -> bool:
        return self.progress.round.step == "done"

    @property
    def baseline(self) -> Heuristic:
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
    def command_line(self) -> str | None:
        """For a program, `best` as it is typed. None until a round has finished."""
        return self.summary.command_line

    @property
    def verdict(self) -> str | None:
        """ "better", "worse" or "inconclusive"; None if there was no validation."""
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
        """The same for each of the problem's named heuristics, in the place of the pick."""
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
        """The same for each bounded measure, in which a win is to be further inside the bound."""
        return {name: self._grid(table) for name, table in self.summary.measure_pwin.items()}

    @property
    def specialists(self) -> Heuristics:
        """Each learning subdomain's own best heuristic."""
        own = self.summary.specialists.items()
        return Heuristics({name: self.heuristic(best) for name, best in own})

    @cached_property
    def runs(self) -> Runs:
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

    def generalize(
        self,
        weights: Mapping[str, float] | None = None,
        *,
        rule: str | None = None,
        delta: float | None = None,
    ) -> "Choice":
        """Pick from the pool again, without a new run. The study itself does not change.

        `rule="mean"` is Eq. 3, with `weights` in place of those subdomains' own. `rule="delta"`,
        or a `delta`, is Eq. 4.
        """
        pool = self.pool
        name, delta, table = generalize(self.setup, self.summary, [*pool], weights, rule, delta)
        verdict = self.verdict if pool[name] == self.pick else None
        return Choice(name, pool[name], verdict, delta, table, self)

    def learned_digests(self) -> set[str]:
        """Those of the listed instances that took part in the search."""
        digests = [subdomain.digests for subdomain in self.setup.subdomains]
        met = self.database.counts("subdomain", "instance", case_number=EVERY)
        return {listed[i] for s, i in met if (listed := digests[s])}

    def heuristic(self, candidate: int) -> Heuristic:
        return (self._shown.get(candidate) or self.candidates[candidate]).heuristic

    def name(self, candidate: int) -> str:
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
            "rivals": self.summary.rivals,
            "statuses": self.summary.statuses,
            "beyond_limit": self.summary.beyond_limit,
            "split": self.summary.split,
            "mixed": self.summary.mixed,
            "bounds": self.summary.bounds,
            "rival_bounds": self.summary.rival_bounds,
            "best_of": self.setup.best_of,
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Copy the study to a folder that holds none. `learn` can resume or extend it there."""
        if not self.path or Path(path).resolve() != self.path.resolve():
            save_copy(self.database, Path(path))

    def _grid(self, table: Mapping[str, list[float | None]]) -> Grid:
        names = list(self.pool)
        return Grid({home: dict(zip(names, column, strict=True)) for home, column in table.items()})

    def __str__(self) -> str:
        from teacher.report.text import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from teacher.report.notebook import study_html

        return study_html(self)

    def __repr__(self) -> str:
        return f"<Study of {self.setup.problem}: {len(self.runs)} runs, verdict {self.verdict}>"


@dataclass(frozen=True)
class Choice:
    """A pick from a study's pool. Only the study's own pick has a verdict: no other was tested."""

    name: str
    pick: Heuristic
    verdict: str | None
    delta: float | None  # None for Eq. 3
    table: Table  # the pool: heuristic, mean_pwin, regret, cases and whether the rule kept it
    study: Study

    def plain(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = {"name": self.name, "pick": self.pick.plain(), "verdict": self.verdict}
        return found | {"delta": self.delta, "pool": self.table}

    def __str__(self) -> str:
        from teacher.report.findings import describe_choice

        return describe_choice(self)


def load(path: str | PathLike[str]) -> Study:
    """Open the study in a folder, even one that is still running. No code in it is ever run."""
    database = Database(Path(path))
    if not database.holds_study():
        inside = sorted(str(file.parent) for file in Path(path).glob(f"*/{FILE_NAME}"))
        hint = f"choose from {brief(inside)}" if inside else "give the folder that `learn` wrote"
        raise InputError(f"{path} holds no study; {hint}")
    with database.damage_reported():
        database.read_as_current()
        return Study(database)
