"""Dealing a batch's tasks out in chunks, and taking the results in."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence

from teacher.evaluation.job import Task
from teacher.evaluation.pool import Report
from teacher.outcome import Cause, Result

_OVERHEAD_SECONDS = 2e-5  # of a run, beside the solver's own time
_REMEMBERED_RUNS = 100


class Pace:
    """How many runs fill a chunk of the wanted length, judging by the latest ones."""

    def __init__(self, chunk_seconds: float) -> None:
        self._chunk_seconds = chunk_seconds
        self._runs, self._mean_seconds = 0, 0.0

    def note(self, seconds: float) -> None:
        self._runs += 1
        self._mean_seconds += (seconds - self._mean_seconds) / min(self._runs, _REMEMBERED_RUNS)

    def chunk_size(self, tasks: int, workers: int) -> int:
        """Chunks shrink as the tasks run out, so that the workers finish together."""
        by_time = self._chunk_seconds / (self._mean_seconds + _OVERHEAD_SECONDS)
        by_share = math.ceil(tasks / (3 * workers))
        return max(1, min(int(by_time), by_share, self._runs))


class Dealer:
    """Safe to use from several threads. Once it is closed, or `report` has raised, it is deaf."""

    def __init__(self, tasks: Sequence[Task], report: Report, pace: Pace) -> None:
        self._tasks = {task.id: task for task in tasks}
        self._undealt = deque(tasks)
        self._report, self._pace = report, pace
        self._stopped_once: set[int] = set()
        self._lock = threading.Lock()
        self._is_open = True

    @property
    def has_tasks(self) -> bool:
        return bool(self._undealt)

    def deal(self, workers: int, deadline: float) -> Iterator[list[Task]]:
        while self._undealt and self._is_open and time.time() < deadline:
            size = self._pace.chunk_size(len(self._undealt), workers)
            yield [self._undealt.popleft() for _ in range(size)]

    def give_back(self, ids: Sequence[int]) -> None:
        self._undealt.extendleft(self._tasks[task_id] for task_id in reversed(ids))

    def take(self, task_id: int, result: Result) -> None:
        with self._lock:
            if result.cause == Cause.STOPPED and task_id not in self._stopped_once:
                self._stopped_once.add(task_id)  # twice, and it is the solver's doing after all
                self.give_back([task_id])
            elif self._is_open:
                self._pace.note(result.seconds)
                try:
                    self._report(task_id, result)
                except BaseException:
                    self._is_open = False
                    raise

    def close(self) -> None:
        with self._lock:
            self._is_open = False
