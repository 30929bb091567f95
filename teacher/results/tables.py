"""A study's tables as its user sees them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

from teacher.space import Heuristic
from teacher.storage.database import PAGE, Database
from teacher.storage.records import Candidate, Setup

_PLACE = ("id", "batch", "candidate", "subdomain", "case_number", "instance", "seed")
_RESULT = ("status", "value", "measures", "solution", "error", "seconds", "cause", "cap")


def data_frame(rows: Any, **options: Any) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_pandas needs pandas: pip install pandas") from None
    return pandas.DataFrame(rows, **options)


class Table(list[dict[str, Any]]):
    """Rows as dicts."""

    def to_pandas(self) -> Any:
        """As a DataFrame. It needs pandas."""
        return data_frame(self)


class Grid(dict[str, dict[str, float | None]]):
    """For each subdomain, a figure for each heuristic. In pandas, a subdomain is a row."""

    def to_pandas(self) -> Any:
        """As a DataFrame. It needs pandas."""
        return data_frame(list(self.values()), index=list(self), dtype=float)


class Heuristics(dict[str, Heuristic]):
    """Heuristics by name. In pandas, each is a row and each gene a column."""

    def to_pandas(self) -> Any:
        """As a DataFrame. It needs pandas."""
        return data_frame([heuristic.plain() for heuristic in self.values()], index=list(self))


class Candidates(dict[int, Candidate]):
    """Every heuristic that a study tried, by id."""

    def to_pandas(self) -> Any:
        """As a DataFrame. It needs pandas."""
        rows = [
            {"origin": origin, "parents": parents}
            | {f"heuristic.{name}": value for name, value in heuristic.plain().items()}
            for heuristic, origin, parents in self.values()
        ]
        return data_frame(rows, index=list(self))


@dataclass(frozen=True)
class Run:
    """One call of the solver. Two are equal if all but their seconds are."""

    id: int
    round: int  # from 0; each raised limit adds one
    step: str  # "survey", "evolve", "verify", "generalize" or "validate"
    batch: int  # runs of one batch were decided together
    candidate: int  # the heuristic's id
    heuristic: Heuristic
    subdomain: str
    case: int  # its number in the subdomain; negative in validation
    instance: str | int  # its name, or the seed that generated it
    seed: int
    status: str  # as in `teacher.Status`
    value: float | None  # the objective, with any penalty
    measures: dict[str, float | None]
    solution: Any
    error: str | None
    seconds: float = field(compare=False)
    cause: str | None = None  # why it has no ordinary result, as in `teacher.Cause`
    cap: float | None = None  # if it was given one below the cutoff


class Runs(Sequence[Run]):
    """Every run of a study, in the order in which they were decided. They are read as needed."""

    def __init__(self, database: Database, setup: Setup) -> None:
        self._database, self._setup = database, setup
        self._count, self._end = database.extent()

    @cached_property
    def candidates(self) -> Candidates:
        """Every heuristic that the study tried, by id."""
        with self._database.damage_reported():
            return Candidates(self._database.candidates(self._setup))

    @cached_property
    def measures(self) -> list[str]:
        """The names of the measures that any run returned."""
        return self._database.measure_names()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Run]:
        start = 0
        while page := self._select(start, limit=PAGE):
            yield from page
            start = page[-1].id + 1

    @overload
    def __getitem__(self, index: int) -> Run: ...
    @overload
    def __getitem__(self, index: slice) -> list[Run]: ...
    def __getitem__(self, index: int | slice) -> Run | list[Run]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[index]
        if self._end == len(self):  # no gaps, so the position is the id
            return self._select(position, limit=1)[0]
        return self._select(0, limit=1, skip=position)[0]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence) or len(self) != len(other):
            return False
        return all(ours == theirs for ours, theirs in zip(self, other, strict=True))

    def __repr__(self) -> str:
        return f"<{len(self)} runs>"

    def rows(self) -> Iterator[dict[str, Any]]:
        """Flat rows, with `heuristic.NAME` for each gene and `measure.NAME` for each measure."""
        for run in self:
            row = dict(vars(run))
            values = row.pop("heuristic").plain()
            row |= {f"heuristic.{name}": values.get(name) for name in self._setup.space}
            measures = row.pop("measures")
            yield row | {f"measure.{name}": measures.get(name) for name in self.measures}

    def to_pandas(self) -> Any:
        """`rows` as a DataFrame. It needs pandas."""
        return data_frame(self.rows())

    @cached_property
    def _steps(self) -> dict[int, tuple[int, str]]:
        return self._database.steps()

    def _select(self, start: int, **page: int) -> list[Run]:
        rows = self._database.runs(*_PLACE, *_RESULT, id=range(start, self._end), **page)
        with self._database.damage_reported():
            return list(map(self._run, rows))

    def _run(self, row: tuple[Any, ...]) -> Run:
        number, batch, candidate, subdomain, case, instance, seed, *result = row
        status, value, measures, solution, *details = result
        home, heuristic = self._setup.subdomains[subdomain], self.candidates[candidate].heuristic
        return Run(
            number, *self._steps[batch], batch, candidate, heuristic, home.name, case,
            home.instances[instance] if home.instances else instance, seed, status, value,
            json.loads(measures) if measures else {}, solution and json.loads(solution), *details,
        )  # fmt: skip
