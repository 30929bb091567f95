"""Keeping one instance's restarts within its seconds."""

import math
import time
from collections.abc import Sequence

from teacher.evaluation.job import Task
from teacher.evaluation.workers import Workers
from teacher.outcome import Result

_BATCH_SECONDS = 0.1  # long enough for the hand-over to the workers not to matter
_OVERHEAD_SECONDS = 5e-5  # of a restart, beside the solver's own time


def grace(seconds: float) -> float:
    """How long past the limit a restart may go on. Killing it costs a worker's start-up."""
    return max(0.1, seconds / 20)


class Clock:
    """Runs batches, and counts their time against a limit."""

    def __init__(self, workers: Workers, limit: float = math.inf) -> None:
        self.spent = 0.0
        self._workers, self._limit = workers, limit
        self._restarts, self._solver_seconds = 0, 0.0
        self._last_ended = time.perf_counter()

    @property
    def seconds_to_start(self) -> float:
        """How much longer a typical restart can begin and still end in time."""
        return self._limit - self.spent - self._typical_seconds

    @property
    def width(self) -> int:
        """Enough restarts to be worth handing over, and no more than there is evidence for."""
        each = int(_BATCH_SECONDS / (self._typical_seconds + _OVERHEAD_SECONDS))
        return self._workers.count * max(1, min(each, self._restarts))

    def run(self, tasks: Sequence[Task], results: dict[int, Result], is_cold: bool) -> None:
        """Fill in the results of the tasks that end in time.

        A cold batch may have to start workers, import and compile. So it has no deadline, only the
        workers' timeout, and costs what their stopwatches say, which leave all that out.
        """
        started = time.perf_counter()
        self.spent += started - self._last_ended  # the time taken to choose these tasks
        to_start = math.inf if is_cold else self.seconds_to_start
        overtime = self._typical_seconds + grace(self._limit)
        results.update(self._workers.as_completed(tasks, to_start, overtime))
        seconds = [result.seconds for result in results.values()]
        shared_out = max([sum(seconds) / self._workers.count, *seconds])
        self._last_ended = time.perf_counter()
        self.spent += shared_out if is_cold else self._last_ended - started
        self._restarts += len(seconds)
        self._solver_seconds += sum(seconds)

    @property
    def _typical_seconds(self) -> float:
        return self._solver_seconds / max(1, self._restarts)
