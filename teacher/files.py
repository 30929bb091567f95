"""The one way that users' files become text."""

from os import PathLike
from pathlib import Path

from teacher.errors import InputError

MAX_FILE_BYTES = 256 * 2**20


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
