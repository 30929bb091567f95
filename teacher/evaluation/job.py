"""One run of a solver, wherever it takes place."""

import re
import time
import traceback
from bdb import BdbQuit
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from teacher.evaluation.instances import Snapshot, listed
from teacher.formula import Expression, watching
from teacher.outcome import Result, as_result, failure
from teacher.problem import Problem, Subdomain
from teacher.space import Heuristic

_KEPT_INSTANCES = 32
_TRACEBACK_LENGTH = 4000
_FOLDERS = re.compile(r"""(?<=["'])/(?:[^/"'\n]+/)+|(?<=\s)/(?:[^/\s]+/)+""")


class Task(NamedTuple):
    """A run that is yet to be made."""

    id: int
    heuristic: Heuristic
    subdomain: int
    instance: int  # a position in the subdomain's list, or a seed for its generator
    seed: int
    watch: bool = False  # whether to sample what the formulas are called on


class Stopwatch:
    """Times a run. A sandbox has one that also leaves out imports and compilation."""

    def now(self) -> float:
        return time.perf_counter()

    def paused(self) -> AbstractContextManager[None]:
        return nullcontext()


class Job:
    """A problem with its subdomains: all that a worker needs in order to make runs."""

    def __init__(self, problem: Problem, subdomains: Sequence[Subdomain]) -> None:
        self.problem = problem
        self.stopwatch = Stopwatch()
        self._instances = [listed(subdomain) for subdomain in subdomains]
        self._snapshots: dict[tuple[int, int], Snapshot] = {}

    def run(self, task: Task) -> Result:
        """Never raises for the solver's faults: they are results too."""
        heuristic = watched(task.heuristic) if task.watch else task.heuristic
        started = None
        try:
            instance = self.instance(task)
            started = self.stopwatch.now()
            returned = self.problem.solve(heuristic, instance, task.seed)
        except BdbQuit:
            raise
        except (Exception, SystemExit) as error:
            return failure(describe(error), self.stopwatch.now() - started if started else 0.0)
        result = as_result(returned, self.problem.objective, self.stopwatch.now() - started)
        return result._replace(inputs=sampled_inputs(heuristic)) if task.watch else result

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
        return self._snapshots[key].copy()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_snapshots": {}}


def watched(heuristic: Heuristic) -> Heuristic:
    return Heuristic(
        {name: v.watched() if isinstance(v, Expression) else v for name, v in heuristic.items()}
    )


def sampled_inputs(heuristic: Heuristic) -> dict[str, watching.Decisions]:
    return {
        name: watching.decisions(value.program.watch)
        for name, value in heuristic.items()
        if isinstance(value, Expression)
    }


def describe(error: BaseException) -> str:
    """The user's own traceback, without our frame and without the folders of this machine."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    return _FOLDERS.sub("", "".join(report.format())).strip()[-_TRACEBACK_LENGTH:]
