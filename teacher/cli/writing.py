"""Files that commands write. None replaces another unless the user asks."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import click

from teacher.cli.options import output_to_stderr
from teacher.errors import InputError, SolverError, StorageError
from teacher.problem import Problem

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

force = click.option("--force", is_flag=True, help="Replace the file if it exists.")
solution_out = click.option(
    "--out", multiple=True, type=click.Path(path_type=Path), metavar="FILE",
    help="Save the solution in the format that the suffix names.",
)  # fmt: skip


@contextlib.contextmanager
def new_path(path: Path, may_replace: bool) -> Iterator[Path]:
    """A bad path is refused before the work, and the file appears only once it is whole."""
    draft = path.parent / f".{os.getpid()}.{path.name}"
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; give the name of one")
        if path.exists() and not may_replace:
            raise InputError(f"{path} exists; give --force to replace it, or choose another name")
        draft.touch()
    except OSError as error:
        kind = StorageError if error.errno in _NO_ROOM else InputError
        raise kind(f"cannot write {path}: {error.strerror}") from None
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def new_file(path: Path, may_replace: bool) -> Iterator[IO[str]]:
    with (
        new_path(path, may_replace) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


@contextlib.contextmanager
def solution_files(
    problem: Problem, instances: Sequence[Any], paths: Sequence[Path], may_replace: bool
) -> Iterator[Callable[[Any], None]]:
    """Yields a function that saves a solution to each of the paths, through the problem."""
    for path in paths:
        if not problem.writes:
            raise InputError("this problem writes no files; --json prints its solution")
        if path.suffix.lower() not in problem.writes:
            raise InputError(f"--out {path}: the name must end in {', '.join(problem.writes)}")
        if len(instances) > 1:
            raise InputError(f"--out saves one instance's solution, but there are {len(instances)}")

    def save(solution: Any) -> None:
        for draft in drafts:
            if solution is None:
                raise SolverError("no solution was found, so no file was written")
            with output_to_stderr():
                problem.write(instances[0], solution, draft)

    with contextlib.ExitStack() as stack:
        distinct = {path.resolve(): path for path in paths}.values()
        drafts = [stack.enter_context(new_path(path, may_replace)) for path in distinct]
        yield save
