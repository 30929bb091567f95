"""The errors that teacher raises on purpose, and helpers for wording them."""

import math
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """A mistake in a problem, an argument or a file. The message names it and the way out."""


class AnotherStudyError(InputError):
    """A folder holds a study that this call cannot resume."""


class SolverError(RuntimeError):
    """The solver cannot be run at all. The message holds its own traceback."""


class StorageError(OSError):
    """A study or a result cannot be written. What was written before is intact."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest meaning."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {brief(names) or 'nothing'}"
    return InputError(f"unknown {what} {name!r}; {hint}")


def located(error: Exception, file: str) -> InputError:
    """A user's exception in one line, with the last line of their file that it passed through."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    cause = cause_of(str(error)) if isinstance(error, SolverError) else f"{kind}{error}"
    return InputError(f"{file}:{lines[-1] if lines else 1}: {cause}")


@contextmanager
def as_input_error() -> Iterator[None]:
    """Round a call of the user's code that sets a problem up, such as by reading its files."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        called = frames[min(2, len(frames) - 1)]  # after this frame and the one with the `with`
        raise located(error, called.filename) from error


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Say where a mistake is, such as in which file and line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def cause_of(error: str) -> str:
    """A failed run's error in one line: a traceback's exception, or else the last line."""
    _, heading, trace = error.rpartition("Traceback (most recent call last):\n")
    raised = [line for line in trace.splitlines() if heading and not line.startswith(" ")]
    return raised[0] if raised else error.strip().rpartition("\n")[2]


def brief(names: Iterable[str], most: int = 20) -> str:
    """A list of names short enough for a message."""
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def is_finite(value: Any) -> bool:
    """Whether this is a number that a float can hold. True and False do not count."""
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def is_list(value: Any) -> bool:
    """Whether this holds items in the same order in every process. Text does not count."""
    return isinstance(value, Collection) and not isinstance(value, str | bytes | set | frozenset)


def whole(name: str, value: Any, least: int = 1) -> int:
    """Check an argument that must be a whole number of at least `least`."""
    if not (isinstance(value, Integral) or is_finite(value)) or value % 1 or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive(name: str, value: Any) -> float:
    """Check an argument that must be a number above zero."""
    if not is_finite(value) or value <= 0:
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return float(value)
