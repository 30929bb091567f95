"""Sharing a study's file between one writer and any readers, on any host.

The file has a rollback journal, because SQLite's write-ahead log needs memory that all share.
"""

import os
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from teacher.errors import InputError, StorageError
from teacher.files import LOCK_FILE, STUDY_FILE

# How long the writer waits for a reader. Windows cannot replace a file that is open.
_WRITERS_PATIENCE = 2.0 if os.name == "posix" else 86_400.0
_READERS_PATIENCE = 10.0
_COPY_ATTEMPTS = 20
_LOCK_ERRORS = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR_LOCK, sqlite3.SQLITE_IOERR_RDLOCK)

_Stamps = dict[Path, tuple[int, int]]


def connect(file: Path | str, timeout: float = 0.0) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout, isolation_level=None, check_same_thread=False, uri=True)


def claim(folder: Path) -> sqlite3.Connection:
    """A lock that a second writer cannot take, and that dies with its process."""
    for part in (folder, *folder.parents):
        if part.exists() and not part.is_dir():
            raise InputError(f"{part} is a file; a study needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if lock := _lock(folder / LOCK_FILE):
        return lock
    # SQLite reports a lock that cannot be had as one that is held, so try one that nobody holds.
    with tempfile.TemporaryDirectory(dir=folder) as private:
        if lock := _lock(Path(private, "lock")):
            lock.close()
            raise InputError(f"{folder} is in use: another call is writing this study")
    raise StorageError(
        f"the file system of {folder} has no file locks, which a study needs. Choose a folder on "
        "another, or have locks turned on: Lustre's mount option flock, or NFS's lock service"
    )


def _lock(file: Path) -> sqlite3.Connection | None:
    lock = connect(file.absolute())
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        lock.close()
        if error.sqlite_errorcode in _LOCK_ERRORS:
            return None
        raise
    return lock


class WritableFile:
    """The file of a claimed folder. No reader can hold it up for long."""

    def __init__(self, folder: Path) -> None:
        self._file = folder.absolute() / STUDY_FILE
        self._spare = self._file.with_name(f"{STUDY_FILE}-new")
        self._spare.unlink(missing_ok=True)  # left by a kill
        self._open()

    def begin(self) -> sqlite3.Connection:
        """A connection in a transaction that nothing can keep from committing."""
        while True:
            try:
                return self.connection.execute("BEGIN EXCLUSIVE").connection
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            self._leave_to_readers()

    def close(self) -> None:
        with closing(self.connection), suppress(sqlite3.Error):
            self.connection.execute("PRAGMA journal_mode = DELETE")  # to leave one plain file

    def _open(self) -> None:
        self.connection = connect(self._file, _WRITERS_PATIENCE)
        # This also folds in a write-ahead log. To truncate is quicker than to delete and create.
        self.connection.execute("PRAGMA journal_mode = TRUNCATE")
        self.connection.execute("PRAGMA synchronous = NORMAL")

    def _leave_to_readers(self) -> None:
        """Put a copy in the file's place. A reader that is slow or stopped keeps the original."""
        self.connection.executescript("BEGIN IMMEDIATE; ROLLBACK")  # fails if it is no mere reader
        try:
            with closing(connect(self._spare)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                self.connection.backup(copy)
            shutil.copymode(self._file, self._spare)
            self._spare.replace(self._file)
        finally:
            self._spare.unlink(missing_ok=True)
        self.connection.close()
        self._open()


class ReadableFile:
    """A study's file as of its last commit. Reading it changes nothing in its folder."""

    def __init__(self, folder: Path) -> None:
        self._file = folder.absolute() / STUDY_FILE
        self._copy: tuple[_Stamps, sqlite3.Connection] | None = None

    @property
    def inode(self) -> int | None:
        return self._file.stat().st_ino if self._file.exists() else None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        if self._copy and self._copy[0] == self._stamps():
            yield self._copy[1]
        elif in_place := self._open_in_place():
            with closing(in_place):
                yield in_place
        else:
            self._copy = self._repaired_copy()
            yield self._copy[1]

    def _open_in_place(self) -> sqlite3.Connection | None:
        """None if a kill has left something to repair, or if the file cannot be locked."""
        if Path(f"{self._file}-wal").exists():
            return None
        connection = connect(f"{self._file.as_uri()}?mode=ro", _READERS_PATIENCE)
        try:
            connection.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        except sqlite3.DatabaseError as error:
            connection.close()
            if isinstance(error, sqlite3.OperationalError):
                return None
            raise
        return connection

    def _repaired_copy(self) -> tuple[_Stamps, sqlite3.Connection]:
        for _ in range(_COPY_ATTEMPTS):
            with tempfile.TemporaryDirectory() as private, suppress(FileNotFoundError):
                stamps = self._stamps()
                for file in stamps:
                    shutil.copyfile(file, Path(private, file.name))
                if self._stamps() == stamps:
                    in_memory = connect(":memory:")
                    weakref.finalize(self, in_memory.close).atexit = False
                    with closing(connect(Path(private, STUDY_FILE))) as copy:
                        copy.execute("PRAGMA journal_mode = DELETE")
                        copy.backup(in_memory)
                    return stamps, in_memory
        raise sqlite3.OperationalError("it cannot be locked, and keeps changing")

    def _stamps(self) -> _Stamps:
        stamps = {}
        for file in (Path(f"{self._file}{ending}") for ending in ("", "-journal", "-wal")):
            with suppress(FileNotFoundError):
                stat = file.stat()
                stamps[file] = stat.st_size, stat.st_mtime_ns
        return stamps
