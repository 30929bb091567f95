"""What a solver returns, and the checked form in which it is kept."""

import json
import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from teacher.errors import unknown


class Status(StrEnum):
    """How a run ended, from best to worst."""

    FINISHED = "finished"
    CENSORED = "censored"  # stopped at a limit: the value is a bound or a penalty
    UNSOLVED = "unsolved"  # no solution was found, which is an ordinary result
    FAILED = "failed"  # an exception, a crash, a hang, or no usable number


class Cause(StrEnum):
    """Why a run has no ordinary result. Its `error` says the same for a person."""

    ERROR = "error"  # an exception, or a failure that the solver reported
    OUTPUT = "output"  # the solver ended well, but gave no usable number
    CRASH = "crash"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    STOPPED = "stopped"  # from outside, as by a job scheduler
    CAPPED = "capped"  # at a cap below the cutoff, so the value is only a lower bound
    REJECTED = "rejected"  # the solver says that this heuristic must never be used


SEVERITY = {status: rank for rank, status in enumerate(Status)}


@dataclass(frozen=True)
class Outcome:
    """A solver's result with a solution or a status.

    `value` is a number or a mapping of measures, and may be None if the run is unsolved or failed.
    `solution` is anything that JSON can hold; numpy arrays become lists. `error` says to a person
    why the run has no ordinary result, and `cause` says it to a program.
    """

    value: float | Mapping[str, float | None] | None = None
    solution: Any = None
    status: Status | str = Status.FINISHED
    error: str | None = None
    cause: Cause | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.status, str) or self.status not in SEVERITY:
            raise unknown("status", self.status, map(str, Status))


class Result(NamedTuple):
    """An outcome as plain data. `value` is the objective, finite unless the status excuses it."""

    status: str
    value: float | None
    measures: dict[str, float | None] | None = None  # None if the solver returned a bare number
    solution: str | None = None  # as JSON
    error: str | None = None
    seconds: float = 0.0
    inputs: dict[str, Any] | None = None  # samples of what each watched formula was called on
    cause: str | None = None
    effort: float | None = None  # what it takes from a budget in effort, if that is known

    @property
    def has_value(self) -> bool:
        return self.status in ("finished", "censored")


def failure(error: str, seconds: float = 0.0, cause: Cause = Cause.ERROR) -> Result:
    return Result("failed", None, error=error, seconds=seconds, cause=cause)


def best_result(results: Sequence[Result], maximize: bool) -> Result:
    """One case's runs as one: the best status and value, and the mean of each other measure."""
    sign = -1 if maximize else 1
    best = min(results, key=lambda r: (SEVERITY[Status(r.status)], sign * (r.value or 0)))
    counted = [r.measures or {} for r in results if r.has_value]
    means: dict[str, float | None] = {}
    for name in best.measures or ():
        values = [value for each in counted if (value := each.get(name)) is not None]
        means[name] = math.fsum(values) / len(values) if values else None
    return best._replace(measures=means or None)


def as_result(
    returned: Any,
    objective: str | None,
    seconds: float = 0.0,
    bounded: Sequence[str] = (),
    has_cutoff: bool = False,
) -> Result:
    """Check whatever `solve` returned. Anything unusable is a failure that names its cause."""
    if type(returned) is float and math.isfinite(returned) and not bounded:
        return Result("finished", returned, None, None, None, seconds)
    outcome = returned if isinstance(returned, Outcome) else Outcome(returned)
    if outcome.status == Status.FAILED:
        error = str(outcome.error or "the solver reported a failure")
        return failure(error, seconds, outcome.cause or Cause.ERROR)
    is_cut_off = has_cutoff and outcome.status == Status.CENSORED  # its cap will be its value
    needs_value = outcome.status != Status.UNSOLVED and not is_cut_off
    try:
        value, measures = _measures(outcome.value, objective, needs_value)
        solution = None if outcome.solution is None else _encode_solution(outcome.solution)
    except (TypeError, ValueError, OverflowError, RecursionError) as fault:
        return failure(str(fault), seconds, Cause.OUTPUT)
    for name in bounded if outcome.status == Status.FINISHED else ():
        if (measures or {}).get(name) is None:
            error = f"solve returned no finite number for the measure {name!r}"
            return failure(
                f"{error}; its measures are {list(measures or ())}", seconds, Cause.OUTPUT
            )
    note = None if outcome.error is None else str(outcome.error)
    return Result(
        str(outcome.status), value, measures, solution, note, seconds, cause=outcome.cause
    )


def _measures(
    returned: Any, objective: str | None, is_required: bool
) -> tuple[float | None, dict[str, float | None] | None]:
    measures = None
    if isinstance(returned, Mapping):
        measures = {str(name): _number(value, name) for name, value in returned.items()}
        name = objective or (next(iter(measures)) if len(measures) == 1 else None)
        if name not in measures and is_required:
            raise ValueError(
                f"solve returned the measures {list(measures)}, and the problem's objective is "
                f"{objective!r}; set `objective` to the one to optimise"
            )
        returned = returned.get(name)
    value = _number(returned, "its result")
    if value is None and is_required:
        raise ValueError(f"solve returned {returned}, not a finite number")
    return (None if value is None else float(value)), measures


def _number(value: Any, what: str) -> float | None:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if value is None:
        return None
    if isinstance(value, np.ndarray) or not hasattr(value, "__float__"):
        hint = "; to add a solution, return Outcome(value, solution)" * isinstance(value, tuple)
        raise TypeError(f"solve returned {reprlib.repr(value)} as {what}, not a number{hint}")
    if not math.isfinite(value):
        return None
    return int(value) if isinstance(value, int) else float(value)


def _encode_solution(solution: Any) -> str:
    try:
        return _encode(solution)
    except TypeError:  # json has no hook for keys, and looking at them all is slow
        return _encode(_with_plain_keys(solution))


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_with_plain_keys(item) for item in value]
    if isinstance(value, Mapping):
        keys = (key.item() if isinstance(key, np.generic) else key for key in value)
        return dict(zip(keys, map(_with_plain_keys, value.values()), strict=True))
    return value


def _as_plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset | range):
        return sorted(value)
    raise TypeError(
        f"a solution holds a {type(value).__name__}; use lists, dicts, text and numbers"
    )


_encode = json.JSONEncoder(separators=(",", ":"), default=_as_plain).encode
