"""The SQLite file of a study: its format, and reading it."""

import json
import math
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from teacher.errors import InputError, StorageError
from teacher.files import STUDY_FILE
from teacher.outcome import Result
from teacher.storage.formats import FORMAT_VERSION, migrate, tables
from teacher.storage.locking import ReadableFile, connect
from teacher.storage.records import Batch, Block, Candidate, Progress, Setup

PAGE = 5000  # runs read at a time
EVERY = range(2**62)


class Database:
    """Reads a study, from a folder or from a connection that holds one in memory."""

    def __init__(self, source: Path | sqlite3.Connection) -> None:
        self.folder = source.absolute() if isinstance(source, Path) else None
        self._shared: sqlite3.Connection | None = None
        if isinstance(source, Path):
            self._file = ReadableFile(source)
        else:
            self._keep(source)

    def read_as_current(self) -> None:
        """Migrate a copy in memory if the format is an earlier one: a reader changes nothing."""
        if self._one("PRAGMA user_version") < FORMAT_VERSION:
            copy = connect(":memory:")
            with self.connection() as connection:
                connection.backup(copy)
                migrate(copy)
            self._keep(copy)

    def _keep(self, in_memory: sqlite3.Connection) -> None:
        """It is the study, so it lasts as long as its reader does."""
        self._shared = in_memory
        weakref.finalize(self, in_memory.close).atexit = False

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A folder is opened for each query, so that a reader seldom holds the writer up."""
        if self._shared:
            yield self._shared
            return
        assert self.folder
        try:
            with self._file.connection() as connection:
                yield connection
        except StorageError:
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            file = self.folder / STUDY_FILE
            raise InputError(f"{file}: not a readable study ({error})") from None

    @contextmanager
    def damage_reported(self) -> Iterator[None]:
        """For code that makes sense of what it reads, and fails in any way if that is nonsense."""
        try:
            yield
        except InputError:
            raise
        except (TypeError, LookupError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{self.folder}: the study is damaged ({type(error).__name__}: {error})"
            ) from None

    def _rows(self, query: str, *parameters: Any) -> list[tuple[Any, ...]]:
        inode = None if self._shared else self._file.inode
        try:
            with self.connection() as connection:
                return connection.execute(query, parameters).fetchall()
        except InputError:
            if self._shared or self._file.inode == inode:
                raise
        return self._rows(query, *parameters)  # on NFS, a file that is replaced is gone at once

    def _one(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        found = self._rows(query, *parameters)
        return found[0][0] if found else None

    def holds_study(self) -> bool:
        """False for no file or an empty one; InputError for a file that is something else."""
        if self.folder and not (self.folder / STUDY_FILE).is_file():
            return False
        found = [sql for (sql,) in self._rows("SELECT sql FROM sqlite_master") if sql]
        version = self._one("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.folder} has study format {version}; upgrade teacher to open it"
            )
        # Anything more, such as a view or a trigger, would be someone else's code.
        if found and sorted(found) != sorted(tables(version)):
            raise InputError(f"{self.folder}: {STUDY_FILE} is a database, but not a teacher study")
        return bool(found) and self.document("setup") is not None

    def document(self, name: str) -> Any:
        with self.damage_reported():
            return json.loads(
                self._one("SELECT json FROM documents WHERE name = ?", name) or "null"
            )

    def setup(self) -> Setup:
        return Setup(**self.document("setup"))

    def progress(self) -> Progress:
        return Progress.from_plain(self.document("progress"))

    def candidates(self, setup: Setup, ids: list[int] | None = None) -> dict[int, Candidate]:
        if ids is None:
            rows = self._rows("SELECT * FROM candidates")
        else:
            query = "SELECT * FROM candidates WHERE id IN (SELECT value FROM json_each(?))"
            rows = self._rows(query, json.dumps(ids))
        return {
            number: Candidate(setup.space.heuristic(json.loads(values)), origin, (*json.loads(up),))
            for number, values, origin, up in rows
        }

    def batches(self) -> list[Batch]:
        return [
            Batch._make([*head, [Block(*b) for b in json.loads(blocks)], json.loads(used or "[]")])
            for *head, blocks, used in self._rows("SELECT * FROM batches")
        ]

    def steps(self) -> dict[int, tuple[int, str]]:
        """Each batch's round and step."""
        return {row[0]: row[1:] for row in self._rows("SELECT id, round, step FROM batches")}

    def runs(
        self, *columns: str, limit: int = -1, skip: int = 0, **where: Any
    ) -> list[tuple[Any, ...]]:
        """Columns of the runs, in their order. A condition is a value, a list or a range."""
        condition, values = _condition(where)
        query = f"SELECT {', '.join(columns)} FROM runs WHERE {condition} ORDER BY id"
        return self._rows(f"{query} LIMIT ? OFFSET ?", *values, limit, skip)

    def counts(self, *columns: str, **where: Any) -> Counter[tuple[Any, ...]]:
        """The number of runs with each combination of these columns' values."""
        condition, values = _condition(where)
        names = ", ".join(columns)
        query = f"SELECT {names}, count(*) FROM runs WHERE {condition} GROUP BY {names}"
        return Counter({row[:-1]: row[-1] for row in self._rows(query, *values)})

    def extent(self) -> tuple[int, int]:
        """The number of runs, and the id after the last."""
        return self._rows("SELECT count(*), ifnull(max(id) + 1, 0) FROM runs")[0]

    def results(self, ids: range, with_measures: bool) -> Iterator[tuple[Any, ...]]:
        """Each run's id, candidate, subdomain, case and cap, and what learning needs of it."""
        place = ("id", "candidate", "subdomain", "case_number", "cap")
        measures = "measures" if with_measures else "NULL"
        outcome = ("status", "value", measures, "seconds", "inputs", "cause", "effort")
        while page := self.runs(*place, *outcome, id=ids, limit=PAGE):
            for *head, cap, status, value, measures, seconds, inputs, cause, effort in page:
                measures, inputs = (text and json.loads(text) for text in (measures, inputs))
                result = Result(status, value, measures, None, None, seconds, inputs, cause, effort)
                yield *head, cap or math.inf, result
            ids = range(page[-1][0] + 1, ids.stop)

    def measure_names(self) -> list[str]:
        query = "SELECT DISTINCT m.key FROM runs, json_each(runs.measures) AS m"
        return [name for (name,) in self._rows(query)]

    def samples(self) -> list[dict[str, Any]]:
        """For each run that was watched, what its formulas were called on."""
        query = "SELECT inputs FROM runs WHERE inputs NOT NULL"
        return [json.loads(text) for (text,) in self._rows(query)]


def _condition(where: dict[str, Any]) -> tuple[str, list[Any]]:
    parts, values = ["1"], list[Any]()
    for column, wanted in where.items():
        if isinstance(wanted, range):
            parts.append(f"{column} >= ? AND {column} < ?")
            values += [wanted.start, wanted.stop]
        elif isinstance(wanted, list | tuple):
            parts.append(f"{column} IN (SELECT value FROM json_each(?))")
            values.append(json.dumps(wanted))
        else:
            parts.append(f"{column} IS ?")
            values.append(wanted)
    return " AND ".join(parts), values
