"""One run of a solver, wherever it takes place."""

import math
import os
import random
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from teacher.effort import CLOCKS
from teacher.evaluation.snapshot import Snapshot
from teacher.evaluation.stopwatch import Stopwatch, leave_out_loading
from teacher.formula import watching
from teacher.outcome import Cause, Outcome, Result, as_result, failure
from teacher.problem import (
    Problem,
    Subdomain,
    first_objective,
    listed,
    noise_of,
    objectives_of,
    takes_cap,
)
from teacher.problem_checks import check_problem, checked_subdomains
from teacher.space import Heuristic
from teacher.unused_settings import warn_of_unused_settings

_KEPT_INSTANCES = 32
_GRACE_SECONDS = 0.25  # for a solver that stops itself at its cap to do so
_TRACEBACK_LENGTH = 4000
_QUICK_COPY_BYTES = 100_000
_OUR_FRAMES = (str(Path(__file__).parent), "<frozen importlib")


class Task(NamedTuple):
    """A run that is yet to be made."""

    id: int
    heuristic: Heuristic
    subdomain: int
    instance: int  # a position in the subdomain's list, or a seed for its generator
    seed: int
    watch: bool = False  # whether to sample what the formulas are called on
    cap: float = math.inf  # the effort after which it is stopped, if that is below the cutoff


class Job:
    """A problem with its subdomains: all that a worker needs in order to make runs."""

    def __init__(self, problem: Problem, subdomains: Sequence[Subdomain]) -> None:
        self.problem, self.subdomains = problem, subdomains
        self.rules = problem.effort_rules()
        self.stopwatch = Stopwatch(counts_cpu="cpu_time" in objectives_of(problem))
        self._clock = next((name for name in objectives_of(problem) if name in CLOCKS), None)
        self._takes_cap, self._noise = takes_cap(problem), noise_of(problem)
        # Until a run has finished, this is a guess at whether `solve` leaves the clock to us.
        self.is_stopped_at_cap = self.needs_sandbox
        self._bounded = (*problem.at_most, *problem.at_least, *objectives_of(problem)[1:])
        self._instances = [listed(subdomain) for subdomain in subdomains]
        self._snapshots: dict[tuple[int, int], Snapshot] = {}

    @property
    def needs_sandbox(self) -> bool:
        """Whether runs have a cutoff at which only a kill can stop them."""
        return bool(self._clock and self.rules.cutoff and not self._takes_cap)

    def run(self, task: Task) -> Result:
        """Never raises for the solver's faults: they are results too."""
        heuristic = watched(task.heuristic) if task.watch else task.heuristic
        cap = self.rules.cap(task.cap)
        try:
            returned = self._solve(heuristic, task, cap)
        except (Exception, SystemExit) as error:
            _raise_any_interrupt(error)
            return self.rules.settled(failure(describe(error), self.stopwatch.seconds), cap)
        if self._clock:
            is_capped = self._clock == first_objective(self.problem)
            returned = self._timed(self._clock, returned, cap if is_capped else math.inf)
        result = self.result(returned, self.stopwatch.seconds, cap)
        return result._replace(inputs=sampled_inputs(heuristic)) if task.watch else result

    def result(self, returned: Any, seconds: float, cap: float = math.inf) -> Result:
        """What `solve` returned, checked, and with its effort and any penalty."""
        objective, has_cutoff = first_objective(self.problem), bool(self.rules.cutoff)
        result = as_result(returned, objective, seconds, self._bounded, has_cutoff)
        return self.rules.settled(result, cap)

    def instance(self, task: Task) -> Any:
        """A copy that the solver may change without harm to another run."""
        key = task.subdomain, task.instance
        if key not in self._snapshots:
            if len(self._snapshots) >= _KEPT_INSTANCES:
                del self._snapshots[next(iter(self._snapshots))]
            source = self._instances[task.subdomain]
            with self.stopwatch.paused():
                instance = source(task.instance) if callable(source) else source[task.instance]
                self._snapshots[key] = Snapshot(instance)
        snapshot = self._snapshots[key]
        if snapshot.size < _QUICK_COPY_BYTES:
            return snapshot.copy()
        with self.stopwatch.paused():
            return snapshot.copy()

    def _solve(self, heuristic: Heuristic, task: Task, cap: float) -> Any:
        pid, keywords = os.getpid(), {"cap": cap} if self._takes_cap else {}
        limit = cap + _GRACE_SECONDS * self._takes_cap
        if self._clock:
            leave_out_loading()
        self.stopwatch.reset()
        try:
            instance = self.instance(task)
            self.stopwatch.start(limit if self.is_stopped_at_cap else math.inf)
            returned = self.problem.solve(heuristic, instance, task.seed, **keywords)
        except BaseException as error:
            self._end_run(pid, error)
            raise
        self._end_run(pid, None)
        return returned

    def _end_run(self, pid: int, error: BaseException | None) -> None:
        if os.getpid() != pid:
            _exit_as_python_would(error)
        self.stopwatch.stop()

    def _timed(self, clock: str, returned: Any, cap: float) -> Outcome:
        """With our own reading of the clock, unless the solver gave one."""
        outcome = returned if isinstance(returned, Outcome) else Outcome(returned)
        measures = {} if outcome.value is None else outcome.value
        is_finished = outcome.status == "finished"
        if not (isinstance(measures, Mapping) or self._takes_cap) and is_finished:
            measures = {"value": measures}  # only a measure of the clock's name is a reading of it
        if not isinstance(measures, Mapping) or clock in measures:
            self.is_stopped_at_cap &= not is_finished
            return outcome
        self.is_stopped_at_cap |= is_finished and cap < math.inf
        if is_finished and self._noise != "timed":
            error = f'a measured {clock} never repeats exactly, so remove noise = "{self._noise}"'
            return Outcome(status="failed", error=error, cause=Cause.OUTPUT)
        seconds = self.stopwatch.cpu_seconds if clock == "cpu_time" else self.stopwatch.seconds
        if is_finished and seconds >= cap:  # it ended before it could be stopped
            return replace(outcome, status="censored")
        return replace(outcome, value={**measures, clock: seconds})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_snapshots": {}}


def job_of(problem: Problem) -> Job:
    """The problem, checked, with its own subdomains."""
    check_problem(problem)
    warn_of_unused_settings(problem)
    with random_state_kept():
        return Job(problem, checked_subdomains(problem))


def watched(heuristic: Heuristic) -> Heuristic:
    copies = {name: expression.watched() for name, expression in heuristic.formulas.items()}
    return Heuristic({**heuristic, **copies})


def sampled_inputs(heuristic: Heuristic) -> dict[str, watching.Decisions]:
    return {name: watching.decisions(e.program.watch) for name, e in heuristic.formulas.items()}


def describe(error: BaseException) -> str:
    """The user's own traceback, without our frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if not f.filename.startswith(_OUR_FRAMES)]
    return "".join(report.format()).strip()[-_TRACEBACK_LENGTH:]


@contextmanager
def random_state_kept() -> Iterator[None]:
    """A user's code may seed the global generators; our caller should not notice."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _exit_as_python_would(error: BaseException | None) -> NoReturn:
    """A child that the solver forked must not go on to answer for runs, or with the study."""
    code = error.code if isinstance(error, SystemExit) else error and describe(error)
    try:
        if not isinstance(code, int | None):
            print(code, file=sys.stderr)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code & 255 if isinstance(code, int) else int(code is not None))


def _raise_any_interrupt(error: BaseException | None) -> None:
    """Ctrl-C inside compiled code can come out as the cause of a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    if isinstance(error, KeyboardInterrupt | BdbQuit):
        raise error from None
