"""Writing a study so that a kill at any moment leaves one that resumes."""

import contextlib
import json
import math
import re
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from operator import methodcaller
from pathlib import Path
from typing import Any

from teacher.errors import InputError, StorageError
from teacher.outcome import Result
from teacher.storage.database import Database
from teacher.storage.formats import FORMAT_VERSION, migrate, tables
from teacher.storage.locking import WritableFile, claim, connect
from teacher.storage.records import Batch, Candidate

# A commit waits for the disk, so runs that end soon after one wait for company.
_PAUSE_PER_COMMIT = 50  # times as long as it took
_LEAST_PAUSE, _MOST_PAUSE = 0.1, 2.0
_ADD_RUN = f"REPLACE INTO runs VALUES ({', '.join('?' * 17)})"  # a failed commit may be repeated
_FOLDERS = re.compile(r"""(?<=["'])/(?:[^/"'\n]+/)+|(?<![^\s=(\[,])/(?:[^/\s]+/)+""")


class Writer:
    """The one writer of a study, in a folder or, with none, in memory."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.is_closed = False
        self._lock = threading.RLock()
        self._waiting: list[tuple[Any, ...]] = []
        self._next_commit = 0.0
        self._timer: threading.Timer | None = None
        with self._storage_errors(), contextlib.ExitStack() as stack:
            if folder:
                stack.callback(claim(folder).close)
                Database(folder).holds_study()  # a foreign file is refused before it is touched
                self._file = stack.enter_context(contextlib.closing(WritableFile(folder)))
                self.database = Database(folder)
                with self.database.damage_reported():
                    migrate(self._free_connection())
            else:
                self._memory = connect(":memory:")
                self.database = Database(self._memory)
            self._opened = stack.pop_all()

    def write(
        self,
        documents: Mapping[str, Any],
        candidates: Mapping[int, Candidate] | None = None,
        batch: Batch | None = None,
    ) -> None:
        """Commit the waiting runs and all of the arguments, or none of them."""
        with self._lock, self._storage_errors(), self._begin() as connection:
            if (
                "setup" in documents
                and not connection.execute("PRAGMA table_info(runs)").fetchall()
            ):
                for statement in (*tables(), f"PRAGMA user_version = {FORMAT_VERSION}"):
                    connection.execute(statement)
            connection.executemany(_ADD_RUN, self._waiting)
            for name, document in documents.items():
                connection.execute("REPLACE INTO documents VALUES (?, ?)", (name, _json(document)))
            connection.executemany(
                "INSERT INTO candidates VALUES (?, ?, ?, ?)",
                [
                    (number, new.heuristic.json(), new.origin, _json(new.parents))
                    for number, new in (candidates or {}).items()
                ],
            )
            if batch:
                row = (*batch[:-2], _json(batch.blocks), _json(batch.reused))
                connection.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?)", row)
            started = time.monotonic()
            connection.commit()
            self._waiting.clear()
            pause = _PAUSE_PER_COMMIT * (time.monotonic() - started)
            self._next_commit = time.monotonic() + min(max(pause, _LEAST_PAUSE), _MOST_PAUSE)

    def add_run(self, place: tuple[int, ...], cap: float, result: Result) -> None:
        """`place` is the run's id, batch, candidate, subdomain, case, instance and seed."""
        status, value, measures, solution, error, seconds, inputs, cause, effort = result
        row = (
            *place, status, value, _json(measures) if measures else None, solution,
            error and portable(error), seconds, _json(inputs) if inputs else None,
            cause, effort, cap if cap < math.inf else None,
        )  # fmt: skip
        with self._lock:
            self._waiting.append(row)
            if not self.folder:
                return
            pause = self._next_commit - time.monotonic()
            if pause <= 0:
                self.flush()
            elif not self._timer:
                self._timer = threading.Timer(pause, self._flush_in_background)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        with self._lock:
            if self._waiting:
                self.write({})

    def clear(self) -> None:
        """Forget a study in which no run gave a result, so that the mended solver starts anew."""
        with self._lock, self._storage_errors(), self._begin() as connection:
            self._waiting.clear()
            for table in ("documents", "candidates", "batches", "runs"):
                connection.execute(f"DELETE FROM {table}")

    def close(self) -> None:
        with self._lock, self._opened:
            try:
                self.flush()
            finally:
                self._waiting.clear()
                self.is_closed = True

    def _begin(self) -> sqlite3.Connection:
        return self._file.begin() if self.folder else self._memory.execute("BEGIN").connection

    def _free_connection(self) -> sqlite3.Connection:
        """Rid of slow readers, for code that begins its own transaction."""
        with self._begin() as connection:
            return connection

    def _flush_in_background(self) -> None:
        # On an error the runs keep waiting, and the next write in the foreground reports it.
        with self._lock, contextlib.suppress(StorageError):
            self._timer = None
            self.flush()

    @contextlib.contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
        except StorageError:
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError(
                f"cannot write the study in {self.folder} ({error}). Is the disk full, or the "
                "folder read-only? What was saved is intact: mend that and make the same call again"
            ) from error


def save_copy(database: Database, folder: Path) -> None:
    """Copy a study, even one that is being written, into a folder that holds none."""
    writer = Writer(folder)
    with contextlib.closing(writer):
        if writer.database.holds_study():
            raise InputError(f"{folder} already holds a study; choose another folder")
        with database.connection() as source, writer._storage_errors():
            source.backup(writer._free_connection())


def portable(error: object) -> str:
    """Valid text without the folders of this machine, because studies get shared."""
    return _FOLDERS.sub("", str(error)).encode(errors="backslashreplace").decode()


_json = json.JSONEncoder(separators=(",", ":"), default=methodcaller("tolist")).encode
