"""Files that commands write. None replaces another unless the user asks."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import click

from teacher.errors import InputError

force = click.option("--force", is_flag=True, help="Replace the file if it exists.")


@contextlib.contextmanager
def new_file(path: Path, may_replace: bool) -> Iterator[IO[str]]:
    """A bad path is refused before the work, and the file appears only once it is whole."""
    draft = path.parent / f".{path.name}.{os.getpid()}"
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; give the name of one")
        if path.exists() and not may_replace:
            raise InputError(f"{path} exists; give --force to replace it, or choose another name")
        file = draft.open("w", encoding="utf-8", errors="backslashreplace", newline="")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
