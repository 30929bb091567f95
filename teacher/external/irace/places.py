"""Lines of irace's files, and errors that say where they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teacher.errors import InputError
from teacher.files import read_text


@contextmanager
def at(place: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that says something, after its place. As in irace, no quote protects a `#`."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if text := line.partition("#")[0].strip():
            yield f"{path}:{number}", text
