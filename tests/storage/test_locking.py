"""One writer and its readers, with nothing shared but the folder and its locks."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from teacher import InputError, StorageError
from teacher.outcome import Result
from teacher.storage import locking
from teacher.storage.database import Database
from teacher.storage.writer import Writer


@pytest.fixture
def writer(tmp_path, monkeypatch):
    monkeypatch.setattr(locking, "_WRITERS_PATIENCE", 0.01)
    with closing(Writer(tmp_path / "study")) as writer:
        writer.write({"setup": {}})
        add_run(writer, 0)
        yield writer


def add_run(writer, number):
    writer.add_run((number, 0, 0, 0, 0, 0, 0), 1.0, Result("finished", 1.0))
    writer.flush()


def ids(folder):
    return [number for (number,) in Database(folder).runs("id")]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_study_has_no_write_ahead_log_and_ends_as_one_file(writer):
    assert set(contents(writer.folder)) == {"study.db", "study.db-journal", "study.lock"}
    writer.close()
    assert set(contents(writer.folder)) == {"study.db", "study.lock"}


def test_a_stopped_reader_keeps_no_run_from_the_disk_and_keeps_its_view(writer):
    (writer.folder / "study.db").chmod(0o660)
    with Database(writer.folder).connection() as stopped:
        add_run(writer, 1)
        add_run(writer, 2)
        assert ids(writer.folder) == [0, 1, 2]
        assert stopped.execute("SELECT id FROM runs").fetchall() == [(0,)]
    assert (writer.folder / "study.db").stat().st_mode & 0o777 == 0o660


def test_a_reader_whose_file_goes_stale_reads_the_new_one(writer, monkeypatch):
    def go_stale(self):
        monkeypatch.undo()
        writer._file._leave_to_readers()
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(locking.ReadableFile, "_open_in_place", go_stale)
    assert ids(writer.folder) == [0]


def test_a_file_that_another_program_is_writing_is_not_replaced(writer):
    with closing(sqlite3.connect(writer.folder / "study.db")) as other:
        other.execute("DELETE FROM candidates")
        with pytest.raises(StorageError, match="locked"):
            add_run(writer, 1)


@pytest.mark.parametrize("mode", ["TRUNCATE", "WAL"])
def test_what_a_kill_left_is_read_untouched_and_resumed(mode, writer, tmp_path):
    writer.close()
    killed = tmp_path / "killed"
    with closing(locking.connect(writer.folder / "study.db")) as connection:
        connection.executescript(
            f"PRAGMA journal_mode = {mode}; PRAGMA cache_size = 1; INSERT INTO runs(id) VALUES (1);"
            "BEGIN; UPDATE runs SET id = id + 7, error = zeroblob(100000)"
        )
        shutil.copytree(writer.folder, killed)
    before, reader = contents(killed), Database(killed)
    assert reader.runs("id") == [(0,), (1,)]
    assert contents(killed) == before
    with closing(Writer(killed)) as resumed:
        add_run(resumed, 2)
    assert reader.runs("id") == [(0,), (1,), (2,)]
    assert set(contents(killed)) == {"study.db", "study.lock"}


def test_a_second_writer_is_told_apart_from_a_file_system_without_locks(writer, monkeypatch):
    with pytest.raises(InputError, match="another call is writing"):
        Writer(writer.folder)
    monkeypatch.setattr(locking, "_lock", lambda file: None)
    with pytest.raises(StorageError, match=r"^the file system of .* has no file locks"):
        Writer(writer.folder)
