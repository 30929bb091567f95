"""Lines of irace's files, each with its place."""

from collections.abc import Iterator
from pathlib import Path

from teacher.errors import InputError, errors_at
from teacher.external.irace.r_syntax import Parser, Tree
from teacher.files import read_text


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that says something, after its place. As in irace, no quote protects a `#`."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if text := line.partition("#")[0].strip():
            yield f"{path}:{number}", text


def statements_of(path: Path) -> list[tuple[str, Tree]]:
    """Each expression in a file of R, after its place."""
    text = read_text(path)
    with errors_at(path):
        parser = Parser(text)
    try:
        return [(f"{path}:{line}", tree) for line, tree in parser.statements()]
    except InputError as error:
        raise InputError(f"{path}:{parser.line}: {error}") from None
