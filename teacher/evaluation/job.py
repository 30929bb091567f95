"""One run of a solver, wherever it takes place."""

import math
import random
import time
import traceback
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from teacher.evaluation.snapshot import Snapshot, listed
from teacher.formula import watching
from teacher.outcome import Result, as_result, failure
from teacher.problem import Problem, Subdomain, check_problem, checked_subdomains, takes_cap
from teacher.space import Heuristic

_KEPT_INSTANCES = 32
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


class Stopwatch:
    """Times a run. A sandbox has one that also leaves out imports and compilation."""

    def now(self) -> float:
        return time.perf_counter()

    def paused(self) -> AbstractContextManager[None]:
        return nullcontext()


class Job:
    """A problem with its subdomains: all that a worker needs in order to make runs."""

    def __init__(self, problem: Problem, subdomains: Sequence[Subdomain]) -> None:
        self.problem, self.subdomains = problem, subdomains
        self.rules = problem.effort_rules()
        self.stopwatch = Stopwatch()
        self._takes_cap = takes_cap(problem)
        self._bounded = (*problem.at_most, *problem.at_least)
        self._instances = [listed(subdomain) for subdomain in subdomains]
        self._snapshots: dict[tuple[int, int], Snapshot] = {}

    def run(self, task: Task) -> Result:
        """Never raises for the solver's faults: they are results too."""
        heuristic = watched(task.heuristic) if task.watch else task.heuristic
        cap, started = self.rules.cap(task.cap), None
        limits = {"cap": cap} if self._takes_cap else {}
        try:
            instance = self.instance(task)
            started = self.stopwatch.now()
            returned = self.problem.solve(heuristic, instance, task.seed, **limits)
        except (Exception, SystemExit) as error:
            _raise_any_interrupt(error)
            seconds = self.stopwatch.now() - started if started else 0.0
            return self.rules.settled(failure(describe(error), seconds), cap)
        result = self.result(returned, self.stopwatch.now() - started, cap)
        return result._replace(inputs=sampled_inputs(heuristic)) if task.watch else result

    def result(self, returned: Any, seconds: float, cap: float = math.inf) -> Result:
        """What `solve` returned, checked, and with its effort and any penalty."""
        result = as_result(returned, self.problem.objective, seconds, self._bounded)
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

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_snapshots": {}}


def job_of(problem: Problem) -> Job:
    """The problem, checked, with its own subdomains."""
    check_problem(problem)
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


def _raise_any_interrupt(error: BaseException | None) -> None:
    """Ctrl-C inside compiled code can come out as the cause of a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    if isinstance(error, KeyboardInterrupt | BdbQuit):
        raise error from None
