"""Users' files: their text, their digests, and telling them from teacher's own."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from os import PathLike
from pathlib import Path

from teacher.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
STUDY_FILE, LOCK_FILE = "study.db", "study.lock"
_OUTPUT_SUFFIXES = (".html", ".csv", ".py", ".c", ".h", ".tex")
_OUTPUT_START = re.compile(
    rb"\s*<!DOCTYPE html>.*what was learned"  # a report
    rb"|id,round,step,batch,"  # the runs
    rb'|("""|/\* |% )(Learned for|The baseline of) ',  # a heuristic as code
    re.DOTALL,
)


def read_text(path: str | PathLike[str]) -> str:
    """The text of a UTF-8 file, with any line ends as `\\n`; InputError if there is none.

    Stray bytes become escapes, so an accent in a comment does not make a file unreadable.
    """
    file = Path(path)
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        text = file.read_text(encoding="utf-8-sig", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; unpack it, or save it as UTF-8")
    return text


def is_file(path: str | PathLike[str]) -> bool:
    """Unlike `Path.is_file`, this accepts text that is too long or odd to be a path."""
    return os.path.isfile(path)  # noqa: PTH113


def file_digest(file: str | PathLike[str]) -> str:
    with Path(file).open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def users_own(paths: Iterable[Path], root: Path) -> list[Path]:
    """Of the files and folders below `root`, those that are no study, report or export.

    Taken for instances, these would make a study differ the next time that it is run.
    """

    @cache
    def is_in_study(folder: Path) -> bool:
        if folder == root or not folder.is_relative_to(root):
            return False
        is_study = folder.name == "__pycache__" or is_file(folder / STUDY_FILE)
        return is_study or is_in_study(folder.parent)

    def is_ours(path: Path) -> bool:
        if not path.is_dir():
            return is_in_study(path.parent) or _is_output(path)
        is_runs = path.name == "runs" and not users_own(path.iterdir(), path)
        return is_runs or is_in_study(path)

    return [path for path in paths if not is_ours(path)]


def _is_output(file: Path) -> bool:
    if file.suffix.lower() in _OUTPUT_SUFFIXES and file.is_file() and os.access(file, os.R_OK):
        with file.open("rb") as opened:
            return bool(_OUTPUT_START.match(opened.read(1000)))
    return file.name.partition("-")[0] in (STUDY_FILE, LOCK_FILE)  # SQLite adds -wal and the like
