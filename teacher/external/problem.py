"""What all problems share whose solver is another program."""

import contextlib
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from teacher.data import files_below, read_subdomains
from teacher.errors import InputError
from teacher.external.process import MAX_OUTPUT_BYTES, Ended, Launch, run
from teacher.external.strays import strays_among
from teacher.outcome import Cause, Outcome
from teacher.problem import Problem, Subdomain, is_set
from teacher.processes.environment import SCRATCH
from teacher.space import Heuristic


class RunError(Exception):
    """Why a run has no result, in one line. What was printed is added to it."""

    def __init__(self, message: str, cause: Cause = Cause.ERROR) -> None:
        super().__init__(message)
        self.cause = cause


class OutputError(RunError):
    """The program ended well, but its output lacks a result."""

    def __init__(self, message: str) -> None:
        super().__init__(f"output: {message}", Cause.OUTPUT)


class External(Problem):
    """A subclass says what to start, and what the program's output means."""

    notes: Sequence[str] = ()  # what the user should know about how the set-up was read
    is_verbose = False  # whether runs that work also say what was run and printed

    def solve(
        self, heuristic: Heuristic, instance: Any, seed: int, cap: float = math.inf
    ) -> Outcome:
        """A run that reaches `cap` or the cutoff is censored there, with no penalty."""
        raise NotImplementedError

    def subdomains_in_folder(self, path: Path) -> list[Subdomain]:
        return read_subdomains(self, path, skip=strays_among(files_below(path), self.space))

    def command_line(self, heuristic: Heuristic) -> str:
        """The heuristic as a user would type it."""
        raise NotImplementedError

    def how_to_run(self, heuristic: Heuristic) -> str:
        return self.command_line(heuristic)

    def as_solver_options(self, heuristic: Heuristic) -> str:
        return self.command_line(heuristic) + "\n"

    def with_threads(self, launch: Launch) -> Launch:
        """Only a stated `threads` changes the user's own setting. BLAS libraries read this too."""
        if not is_set(self, "threads"):
            return launch
        threads = {"OMP_NUM_THREADS": str(int(self.threads))}
        return launch._replace(environment={**threads, **(launch.environment or {})})

    def run(
        self, launch_in: Callable[[Path], Launch], read: Callable[[Ended, Path], Outcome]
    ) -> Outcome:
        """One run. Both functions are given a new folder, which is removed afterwards.

        `read` also sees a run that was cut off, and raises RunError if there is no result.
        """
        with _scratch_folder() as folder:
            launch = self.with_threads(launch_in(folder))
            try:
                ended = run(launch)
            except OSError as error:
                return _failed(f"cannot start {launch.arguments[0]}: {_why(error)}")
            try:
                if ended.is_flooding:
                    raise RunError(f"the program printed more than {MAX_OUTPUT_BYTES >> 20} MB")
                outcome = read(ended, folder)
            except RunError as error:
                # A study's summary takes the last line for the cause, as in a traceback.
                return _failed(f"{ended.transcript()}\n{error}", error.cause)
        if self.is_verbose:
            return replace(outcome, error=f"{ended.transcript(lines=3)}\n{ended.ending}")
        return outcome


def find_program(name: str, folder: Path) -> str:
    """The full path of a program on PATH or, if its name has a slash, seen from `folder`."""
    local = (folder / Path(name).expanduser()).absolute()
    if found := shutil.which(local if os.sep in name else name):
        return str(Path(found).absolute())
    if os.sep in name:
        cause = "is not executable (chmod +x)" if local.is_file() else "does not exist"
        raise InputError(f"the program {local} {cause}")
    hint = f"write ./{name} for the file of that name" if local.is_file() else "is it installed?"
    raise InputError(f"the program {name!r} is not on PATH; {hint}")


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Most stay empty, and are removed in a fraction of the time that TemporaryDirectory takes."""
    # A worker's guardian sets the prefix, and by it finds what a killed run has left.
    folder = Path(tempfile.mkdtemp(prefix=os.environ.get(SCRATCH, "teacher-")))
    try:
        yield folder
    finally:
        try:
            folder.rmdir()
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)


def _why(error: OSError) -> str:
    """The system's words mislead if it is a script's first line that is wrong."""
    is_script_fault = isinstance(error, FileNotFoundError) or "format" in str(error.strerror)
    hint = " (a script needs a #! line that names an installed program, and Unix line ends)"
    return f"{error.strerror}{hint * is_script_fault}"


def _failed(message: str, cause: Cause = Cause.ERROR) -> Outcome:
    return Outcome(status="failed", error=message, cause=cause)


def bad_ending(ended: Ended, hint: str = "") -> RunError:
    """The error for an exit code that does not mean success."""
    return RunError(ended.ending, Cause.CRASH) if ended.code < 0 else RunError(ended.ending + hint)
