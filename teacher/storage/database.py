"""The SQLite file of a study: its format, and reading it."""

import json
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from teacher.errors import InputError
from teacher.outcome import Result
from teacher.results.history import History
from teacher.storage.records import Batch, Block, Candidate, Progress, Setup

FILE_NAME = "study.db"
FORMAT_VERSION = 1
TABLES = (
    "CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE candidates (id INTEGER PRIMARY KEY, heuristic TEXT, origin TEXT, parents TEXT)",
    "CREATE TABLE batches (id INTEGER PRIMARY KEY, round INTEGER, step TEXT, first_run INTEGER,"
    " blocks TEXT)",
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, batch INTEGER, candidate INTEGER,"
    " subdomain INTEGER, case_number INTEGER, instance INTEGER, seed INTEGER, status TEXT,"
    " value REAL, measures TEXT, solution TEXT, error TEXT, seconds REAL, inputs TEXT)",
)


class Database:
    """Reads a study, from a folder or from a connection that holds one in memory."""

    def __init__(self, source: Path | sqlite3.Connection) -> None:
        self.folder = source.absolute() if isinstance(source, Path) else None
        self._shared = None if isinstance(source, Path) else source
        if self._shared:  # it is the study, so it lasts as long as its reader does
            weakref.finalize(self, self._shared.close).atexit = False

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A folder is opened for each query, so a reader never holds a writer up."""
        if self._shared:
            yield self._shared
            return
        assert self.folder
        try:
            uri = f"{(self.folder / FILE_NAME).as_uri()}?{_access(self.folder)}"
            with closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.folder / FILE_NAME}: not a readable study ({error})") from None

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

    def rows(self, query: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        with self.connection() as connection:
            yield from connection.execute(query, parameters)

    def one(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        found = list(self.rows(query, *parameters))
        return found[0][0] if found else None

    def holds_study(self) -> bool:
        """False for no file or an empty one; InputError for a file that is something else."""
        if self.folder and not (self.folder / FILE_NAME).is_file():
            return False
        tables = [sql for (sql,) in self.rows("SELECT sql FROM sqlite_master") if sql]
        version = self.one("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.folder} has study format {version}; upgrade teacher to open it"
            )
        # Anything more, such as a view or a trigger, would be someone else's code.
        if tables and sorted(tables) != sorted(TABLES):
            raise InputError(f"{self.folder}: {FILE_NAME} is a database, but not a teacher study")
        return bool(tables) and self.document("setup") is not None

    def document(self, name: str) -> Any:
        with self.damage_reported():
            return json.loads(self.one("SELECT json FROM documents WHERE name = ?", name) or "null")

    def setup(self) -> Setup:
        return Setup(**self.document("setup"))

    def progress(self) -> Progress:
        return Progress(**self.document("progress"))

    def candidates(self, setup: Setup, ids: list[int] | None = None) -> dict[int, Candidate]:
        if ids is None:
            rows = self.rows("SELECT * FROM candidates")
        else:
            query = "SELECT * FROM candidates WHERE id IN (SELECT value FROM json_each(?))"
            rows = self.rows(query, json.dumps(ids))
        return {
            number: Candidate(setup.space.heuristic(json.loads(values)), origin, (*json.loads(up),))
            for number, values, origin, up in rows
        }

    def batches(self) -> list[Batch]:
        return [
            Batch(number, round_number, step, first_run, [Block(*b) for b in json.loads(blocks)])
            for number, round_number, step, first_run, blocks in self.rows("SELECT * FROM batches")
        ]

    def history(self, setup: Setup, before_run: int = 2**62) -> History:
        history = History(setup)
        history.candidates = list(self.candidates(setup).values())
        history.batches = self.batches()
        for _, *run in self.results(setup, 0, before_run):
            history.add(*run)
        return history

    def results(self, setup: Setup, start: int, end: int = 2**62) -> Iterator[tuple[Any, ...]]:
        """Each run's id, candidate, subdomain and case, and what learning needs of its result."""
        query = (
            "SELECT id, candidate, subdomain, case_number, status, value,"
            " CASE WHEN ? THEN measures END FROM runs WHERE id >= ? AND id < ?"
        )
        for *place, status, value, text in self.rows(query, bool(setup.bounds), start, end):
            yield *place, Result(status, value, text and json.loads(text))


def _access(folder: Path) -> str:
    """Read-only, unless a kill has left the file in a state that SQLite cannot read that way."""
    if (folder / f"{FILE_NAME}-journal").exists():
        return "mode=rw"  # to roll back a change of journal mode
    if not os.access(folder, os.W_OK) and not (folder / f"{FILE_NAME}-wal").exists():
        return "immutable=1"  # or it might try to create a log
    return "mode=ro"
