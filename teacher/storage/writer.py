"""Writing a study so that a kill at any moment leaves one that resumes."""

import contextlib
import json
import math
import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from teacher.errors import InputError, StorageError
from teacher.outcome import Result
from teacher.storage.database import FILE_NAME, Database
from teacher.storage.formats import FORMAT_VERSION, migrate, tables
from teacher.storage.records import Batch, Candidate

# A commit for each run would cost more than a quick run does, so quick runs wait for company.
_COMMIT_INTERVAL = 0.25
_UNCOMMITTED_WORK = 0.05
_ADD_RUN = f"REPLACE INTO runs VALUES ({', '.join('?' * 17)})"  # a failed commit may be repeated
_FOLDERS = re.compile(r"""(?<=["'])/(?:[^/"'\n]+/)+|(?<![^\s=(\[,])/(?:[^/\s]+/)+""")


class Writer:
    """The one writer of a study, in a folder or, with none, in memory."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.is_closed = False
        self._lock = threading.RLock()
        self._waiting: list[tuple[Any, ...]] = []
        self._waiting_work = 0.0
        self._timer: threading.Timer | None = None
        with self._storage_errors(), contextlib.ExitStack() as stack:
            if folder:
                stack.callback(_claim(folder).close)
                Database(folder).holds_study()  # a foreign file is refused before it is touched
                self._connection = _connect(folder / FILE_NAME)
                stack.callback(_fold_log_and_close, self._connection)
                self._connection.execute("PRAGMA journal_mode = WAL")
                self._connection.execute("PRAGMA synchronous = NORMAL")
                with Database(folder).damage_reported():
                    migrate(self._connection)
            else:
                self._connection = _connect(":memory:")
            self._opened = stack.pop_all()
        self.database = Database(folder or self._connection)

    def write(
        self,
        documents: Mapping[str, Any],
        candidates: Mapping[int, Candidate] | None = None,
        batch: Batch | None = None,
    ) -> None:
        """Commit the waiting runs and all of the arguments, or none of them."""
        with self._lock, self._storage_errors(), self._connection as connection:
            connection.execute("BEGIN")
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
            connection.commit()
            self._waiting.clear()
            self._waiting_work = 0.0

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
            self._waiting_work += seconds
            if self.folder and self._waiting_work >= _UNCOMMITTED_WORK:
                self.flush()
            elif self.folder and not self._timer:
                self._timer = threading.Timer(_COMMIT_INTERVAL, self._flush_in_background)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        with self._lock:
            if self._waiting:
                self.write({})

    def clear(self) -> None:
        """Forget a study in which no run gave a result, so that the mended solver starts anew."""
        with self._lock, self._storage_errors(), self._connection as connection:
            self._waiting.clear()
            connection.execute("BEGIN")
            for table in ("documents", "candidates", "batches", "runs"):
                connection.execute(f"DELETE FROM {table}")

    def close(self) -> None:
        with self._lock, self._opened:
            try:
                self.flush()
            finally:
                self._waiting.clear()
                self.is_closed = True

    def _flush_in_background(self) -> None:
        # On an error the runs keep waiting, and the next write in the foreground reports it.
        with self._lock, contextlib.suppress(StorageError):
            self._timer = None
            self.flush()

    @contextlib.contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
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
            source.backup(writer._connection)


def _claim(folder: Path) -> sqlite3.Connection:
    """A lock that a second writer cannot take, and that dies with its process."""
    for part in (folder, *folder.parents):
        if part.exists() and not part.is_dir():
            raise InputError(f"{part} is a file; a study needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    claim = _connect(folder / "study.lock", timeout=0)
    try:
        claim.execute("PRAGMA journal_mode = OFF")
        claim.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        claim.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{folder} is in use: another call is writing this study") from None
        raise
    return claim


def _fold_log_and_close(connection: sqlite3.Connection) -> None:
    """Leave one plain file. A reader at work prevents that, and the log simply stays beside it."""
    with contextlib.closing(connection), contextlib.suppress(sqlite3.Error):
        connection.execute("PRAGMA busy_timeout = 0")
        connection.execute("PRAGMA journal_mode = DELETE")


def portable(error: object) -> str:
    """Valid text without the folders of this machine, because studies get shared."""
    return _FOLDERS.sub("", str(error)).encode(errors="backslashreplace").decode()


def _connect(file: Path | str, timeout: float = 30) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=timeout, isolation_level=None, check_same_thread=False)


_json = json.JSONEncoder(separators=(",", ":")).encode
